"""The sandbox that the current call is in. Only this module is loaded for a run that has none.

The door sets it for each call, and tasks and threads inherit it. Whatever starts a process, sends a request or reads a
file looks it up here, so a kind of tool is confined without knowing of it.
"""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from gptstudio.library.files import read_check

if TYPE_CHECKING:
    from gptstudio.runtime.sandbox.sandbox import Sandbox

T = TypeVar("T")

current_sandbox: "ContextVar[Sandbox | None]" = ContextVar("current_sandbox", default=None)


@contextmanager
def confined_to(sandbox: "Sandbox | None") -> Iterator[None]:
    outer = current_sandbox.get()
    _enter(sandbox)
    try:
        yield
    finally:
        _enter(outer)


def outside(watcher: Callable[[T], None], news: T) -> None:
    """Tell someone who only watches a run. What that one then reads or starts is not the run's."""
    if current_sandbox.get():
        with confined_to(None):
            watcher(news)
    else:
        watcher(news)


def _enter(sandbox: "Sandbox | None") -> None:
    current_sandbox.set(sandbox)
    read_check.set(sandbox.check_read if sandbox else None)


def writable(path: Path) -> Path:
    """The path, if the call may write it. Raises `FileError`, which says how to allow that."""
    if sandbox := current_sandbox.get():
        sandbox.check_write(path)
    return path


async def on_files(work: Callable[[], T]) -> T:
    """Work on files for a call, in a thread. In a sandbox, the kernel holds that thread to the call's files."""
    if sandbox := current_sandbox.get():
        return await asyncio.to_thread(sandbox.view.confining, work)
    return await asyncio.to_thread(work)
