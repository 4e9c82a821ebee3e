"""A run as a terminal sees it: progress on standard error, questions at the keyboard, signals as Stop."""

import asyncio
import os
import signal
import sys
import threading
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager, suppress

from gptstudio.cli.messages import say
from gptstudio.cli.outlets import Outlets
from gptstudio.runtime.calls import Sink
from gptstudio.runtime.engine import Action, Engine, call_tool
from gptstudio.runtime.outcome import CallError, Ending, NotStartedError, Outcome
from gptstudio.runtime.request import RunRequest
from gptstudio.runtime.spool import Stream
from gptstudio.runtime.threads import DaemonThreads
from gptstudio.runtime.user import Field, Permission, Question, unanswered
from gptstudio.storage.settings import Settings


def run_to_the_end(
    request: RunRequest, shown: Container[Stream], result: Sink | None = None, action: Action = call_tool
) -> Outcome:
    """Those streams of every call go to standard error, and the result, unless told, to standard output."""
    outlets = Outlets(request.timeout, shown)

    async def run() -> Outcome:
        loop = asyncio.get_running_loop()
        loop.set_default_executor(DaemonThreads())
        engine = Engine(TerminalUser(), Settings(say))
        started = engine.start(request, outlets.show_progress, result or outlets.write_result, action)

        def stop(number: int, _frame: object) -> None:
            outlets.stop_waiting()
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(started.stop, Outcome(Ending.STOPPED, 128 + number))

        # Tools run in sessions of their own, so the terminal's signals reach only us.
        for number in filter(None, (getattr(signal, name, None) for name in ("SIGINT", "SIGTERM", "SIGHUP"))):
            if number.name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
                signal.signal(number, stop)
        try:
            return await started.finished
        finally:
            await engine.close()
            started.discard()

    outcome = asyncio.run(run())
    outlets.end_line()
    return outcome


class TerminalUser:
    def __init__(self) -> None:
        self._turn = asyncio.Lock()

    async def answer(self, question: Question) -> Mapping[str, str]:
        if not _has_terminal():
            raise CallError(
                f"'{question.asker}' has a question, and there is no terminal to ask at: {question.message}"
            )
        async with self._turn:
            _show(f"{question.asker}: {question.message}\n")
            return {field.name: await self._field(field) for field in question.fields}

    async def permit(self, permission: Permission) -> bool:
        if not _has_terminal():
            raise NotStartedError(f"{permission.question} There is no terminal to ask at; pass --yes to agree.")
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
    """Read in a thread that nothing waits for, so that Ctrl+C and a time limit still end the run."""
    loop = asyncio.get_running_loop()
    typed: asyncio.Queue[str] = asyncio.Queue()

    def read() -> None:
        line = ""
        with suppress(OSError, EOFError):
            line = _read_typed_line(hidden=hidden)
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(typed.put_nowait, line)

    with _echo(enabled=not hidden):
        _show(prompt)
        threading.Thread(target=read, daemon=True).start()
        line = await typed.get()
    if not line:
        raise unanswered()
    return line.rstrip("\r\n")


def _read_typed_line(*, hidden: bool) -> str:
    if sys.platform == "win32":
        from getpass import getpass

        return (getpass("") if hidden else input()) + "\n"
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


def _has_terminal() -> bool:
    return bool(sys.stdin) and sys.stdin.isatty() and sys.stderr.isatty()


def _show(text: str) -> None:
    print(text, end="", file=sys.stderr, flush=True)
