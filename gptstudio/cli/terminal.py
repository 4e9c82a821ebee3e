"""A run as a terminal sees it: progress on standard error, questions at the keyboard, signals as Stop."""

import asyncio
import gc
import os
import signal
import sys
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager, suppress

from gptstudio.agent import new_engine
from gptstudio.cli.messages import say
from gptstudio.cli.outlets import Outlets
from gptstudio.history.store import History
from gptstudio.runtime.calls import Sink
from gptstudio.runtime.engine import Action, Engine, call_tool
from gptstudio.runtime.events import Call
from gptstudio.runtime.outcome import CallError, Ending, Outcome
from gptstudio.runtime.request import RunRequest
from gptstudio.runtime.spool import Stream
from gptstudio.runtime.threads import DaemonThreads
from gptstudio.runtime.user import Approval, Consent, Field, Nobody, Permission, Question, unanswered
from gptstudio.storage.settings import Settings


def terminal_engine() -> Engine:
    has_terminal = sys.stdin.isatty() and sys.stderr.isatty()
    return new_engine(TerminalUser() if has_terminal else Nobody("pass --yes to agree"), Settings(say))


def run_to_the_end(
    request: RunRequest, shown: Container[Stream], result: Sink | None = None, action: Action = call_tool
) -> Outcome:
    """Those streams of every call go to standard error, and the result, unless told, to standard output."""
    gc.freeze()  # What has been imported stays to the end, where looking for garbage in it would delay the exit.
    outlets = Outlets(request.timeout, shown)

    async def run() -> Outcome:
        loop = asyncio.get_running_loop()
        loop.set_default_executor(DaemonThreads())
        engine = terminal_engine()
        started = engine.start(request, outlets.show_progress, result or outlets.write_result, action)
        history = History(engine.settings, say)
        if action is call_tool:
            history.follow(started, "command line")

        def stop(number: int) -> None:
            outlets.stop_waiting()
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
    outlets.end_line()
    return outcome


def on_signals(stop: Callable[[int], object]) -> None:
    """Tools run in sessions of their own, so the terminal's signals reach only us. `stop` may interrupt any code."""

    def handle(number: int, _frame: object) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            stop(number)

    for number in filter(None, (getattr(signal, name, None) for name in ("SIGINT", "SIGTERM", "SIGHUP"))):
        if number.name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, handle)


class TerminalUser:
    can_chat = True

    def __init__(self) -> None:
        self._turn = asyncio.Lock()

    async def chat(self, run: Call, name: str) -> str | None:
        """Ctrl+D ends the chat."""
        async with self._turn:
            with suppress(CallError):
                while not (message := await read_line(f"{name}> ")).strip():
                    pass
                return message
        _show("\n")
        return None

    async def approve(self, approval: Approval) -> Consent:
        async with self._turn:
            _show(f"'{approval.asker}' wants to call {approval.tool}:\n{approval.detail}\n")
            typed = await read_line("Allow? [y]es once, [a]ll in this run, [N]o: ")
        choices = {"y": Consent.ONCE, "yes": Consent.ONCE, "a": Consent.FOR_THIS_RUN, "all": Consent.FOR_THIS_RUN}
        return choices.get(typed.strip().lower(), Consent.DENIED)

    async def answer(self, question: Question) -> Mapping[str, str]:
        async with self._turn:
            _show(f"{question.asker}: {question.message}\n")
            return {field.name: await self._field(field) for field in question.fields}

    async def permit(self, permission: Permission) -> bool:
        async with self._turn:
            _show(f"{permission.detail}\n")
            return (await read_line(f"{permission.question} [y/N] ")).strip().lower() in ("y", "yes")

    async def _field(self, field: Field) -> str:
        hints = "; ".join(filter(None, [field.description, " / ".join(field.options)]))
        while True:
            value = await read_line(f"{field.name}{f' ({hints})' if hints else ''}: ", hidden=field.sensitive)
            if not field.options or value in field.options:
                return value


async def read_line(prompt: str, *, hidden: bool = False) -> str:
    with _echo(enabled=not hidden):
        _show(prompt)
        line = await _typed_line(hidden=hidden)
    if not line:
        raise unanswered()
    return line.rstrip("\r\n")


async def _typed_line(*, hidden: bool) -> str:
    """Empty at the end of input. A wait that is cancelled must not swallow the next line."""
    if sys.platform == "win32":
        from getpass import getpass

        with suppress(EOFError):
            return await asyncio.to_thread(getpass if hidden else input, "") + "\n"
        return ""
    loop, is_ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, is_ready.set)
    try:
        await is_ready.wait()
    finally:
        loop.remove_reader(sys.stdin)
    return os.read(sys.stdin.fileno(), 2**16).decode(errors="replace")


@contextmanager
def _echo(*, enabled: bool) -> Iterator[None]:
    if enabled or sys.platform == "win32":
        yield
        return
    import termios

    before = termios.tcgetattr(sys.stdin)
    quiet = [*before[:3], before[3] & ~termios.ECHO | termios.ECHONL, *before[4:]]
    termios.tcsetattr(sys.stdin, termios.TCSADRAIN, quiet)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSADRAIN, before)


def _show(text: str) -> None:
    print(text, end="", file=sys.stderr, flush=True)
