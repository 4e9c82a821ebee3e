"""The signals that ask a command to end. Tools run in sessions of their own, so these reach only us."""

import signal
from collections.abc import Callable
from contextlib import suppress


def on_signals(handle: Callable[[int], object]) -> None:
    """`handle` gets the signal's number at once, even while the event loop is held up."""

    def handler(number: int, _frame: object) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            handle(number)

    for number in filter(None, (getattr(signal, name, None) for name in ("SIGINT", "SIGTERM", "SIGHUP"))):
        if number.name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, handler)
