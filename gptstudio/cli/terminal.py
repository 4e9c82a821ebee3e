"""A run as a terminal sees it: progress on standard error, signals as Stop."""

import asyncio
import os
import signal
import sys
from collections.abc import Callable, Container
from contextlib import suppress

from gptstudio.agent import LiveModels
from gptstudio.cli.messages import say
from gptstudio.cli.streams import TerminalStreams
from gptstudio.cli.turns import Turns
from gptstudio.composition import new_engine
from gptstudio.config.config import Config
from gptstudio.config.settings import Settings
from gptstudio.history.store import History
from gptstudio.runtime.engine import Action, Engine, call_tool
from gptstudio.runtime.outcome import Ending, Outcome
from gptstudio.runtime.output.call_output import Sink
from gptstudio.runtime.questions.user import Nobody, User
from gptstudio.runtime.request import RunRequest
from gptstudio.runtime.spool import Stream
from gptstudio.runtime.threads import DaemonThreads, watch_children_without_threads


def terminal_engine() -> Engine:
    return new_engine(Config(Settings(say)))


def terminal_user() -> User:
    """With our streams redirected we ask nothing, but a tool may still open the terminal we were started at."""
    turns, can_ask = Turns(), sys.stdin.isatty() and sys.stderr.isatty()
    terminal = None
    if sys.platform != "win32":
        with suppress(OSError):
            os.close(os.open("/dev/tty", os.O_RDWR))
            from gptstudio.cli.shared_terminal import SharedTerminal

            terminal = SharedTerminal(turns)
    if not can_ask:
        return Nobody("pass --yes to agree, or just --allow-{grant}", terminal)
    from gptstudio.cli.terminal_user import TerminalUser

    return TerminalUser(turns, terminal)


def run_to_the_end(
    request: RunRequest, shown: Container[Stream], sink: Sink | None = None, action: Action = call_tool
) -> Outcome:
    """Make a run. The `shown` streams go to standard error, and the result, with no sink, to standard output."""
    streams = TerminalStreams(request.timeout, shown)

    async def run() -> Outcome:
        loop = asyncio.get_running_loop()
        loop.set_default_executor(DaemonThreads())
        watch_children_without_threads()
        engine = terminal_engine()
        started = engine.start(
            request,
            terminal_user(),
            LiveModels(),
            listener=streams.show_progress,
            sink=sink or streams.write_result,
            action=action,
        )
        history = History(engine.config.settings, say)
        if action is call_tool:
            history.follow(started, "command line")

        def stop(number: int) -> None:
            streams.stop_waiting()
            end = started.interrupt if number == signal.SIGINT else started.stop
            loop.call_soon_threadsafe(end, Outcome(Ending.STOPPED, 128 + number))

        on_signals(stop)
        try:
            return await started.finished
        finally:
            await engine.close()
            await history.flush()
            started.discard()

    outcome = asyncio.run(run())
    streams.end_line()
    return outcome


def on_signals(stop: Callable[[int], object]) -> None:
    """Tools run in sessions of their own, so the terminal's signals reach only us. `stop` may interrupt any code."""

    def handle(number: int, _frame: object) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            stop(number)

    for number in filter(None, (getattr(signal, name, None) for name in ("SIGINT", "SIGTERM", "SIGHUP"))):
        if number.name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, handle)
