"""Questions, approvals and chats at the keyboard."""

import asyncio
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from gptstudio.cli.turns import Turns
from gptstudio.runtime.events import Call
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.processes.process import Terminal
from gptstudio.runtime.questions.user import (
    ALTERNATIVE,
    Approval,
    Consent,
    Field,
    Permission,
    Question,
    UnansweredError,
)
from gptstudio.secrets.masking import MASK


class TerminalUser:
    can_chat = True

    def __init__(self, turns: Turns, terminal: Terminal | None) -> None:
        self.terminal = terminal
        self._turns = turns

    async def chat(self, run: Call, name: str) -> str | None:
        """Ctrl+D ends the chat."""
        async with self._turns.taken():
            with suppress(CallError):
                while not (message := await _read_line(f"{name}> ")).strip():
                    pass
                return message
        _show("\n")
        return None

    async def approve(self, approval: Approval) -> Consent:
        async with self._turns.taken():
            _show(f"'{approval.asker}' wants to call {approval.tool}:\n{approval.detail}\n")
            always = " al[w]ays," if approval.can_remember else ""
            typed = await _read_line(f"Allow? [y]es once, [a]ll in this run,{always} [N]o: ")
        choices = {"y": Consent.ONCE, "yes": Consent.ONCE, "a": Consent.FOR_THIS_RUN, "all": Consent.FOR_THIS_RUN}
        choices |= dict.fromkeys(("w", "always") if always else (), Consent.ALWAYS)
        return choices.get(typed.strip().lower(), Consent.DENIED)

    async def answer(self, question: Question) -> Mapping[str, str]:
        async with self._turns.taken():
            heading = ": ".join(filter(None, [question.title or question.asker, question.message]))
            _show("".join(f"{line}\n" for line in (question.problem, heading, question.link) if line))
            if question.link:
                await asyncio.to_thread(_open_in_browser, question.link)
            if question.alternative and await self._prefers(question):
                return ALTERNATIVE
            try:
                return {field.name: await self._field(field) for field in question.fields}
            except (asyncio.CancelledError, CallError):
                _show("\n")  # The line that waited for an answer is still open.
                raise

    async def permit(self, permission: Permission) -> bool:
        async with self._turns.taken():
            _show(f"{permission.detail}\n")
            return (await _read_line(f"{permission.question} [y/N] ")).strip().lower() in ("y", "yes")

    async def _prefers(self, question: Question) -> bool:
        choices = f"1: enter {', '.join(field.name for field in question.fields)}; 2: {question.alternative}"
        while (typed := (await _read_line(f"Choose ({choices}): ")).strip()) not in ("1", "2"):
            pass
        return typed == "2"

    async def _field(self, field: Field) -> str:
        hints = "; ".join(filter(None, [field.description, " / ".join(filter(None, field.options))]))
        default = field.value and f" [{MASK if field.sensitive else field.value}]"
        while True:
            typed = await _read_line(f"{field.name}{f' ({hints})' if hints else ''}{default}: ", hidden=field.sensitive)
            value = typed or field.value
            if value in field.options if field.options else value or not field.is_required:
                return value


def _open_in_browser(address: str) -> None:
    """With no display, the browser would be one that takes over the terminal. The address has been shown."""
    import webbrowser

    if sys.platform != "linux" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"}:
        webbrowser.open(address)


async def _read_line(prompt: str, *, hidden: bool = False) -> str:
    with _echo(enabled=not hidden):
        _show(prompt)
        line = await _typed_line(hidden=hidden)
    if not line:
        raise UnansweredError()
    return line.rstrip("\r\n")


async def _typed_line(*, hidden: bool) -> str:
    """The next line, which is empty at the end of input. A wait that is cancelled must not swallow the next line."""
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
