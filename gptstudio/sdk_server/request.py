"""One request of an admitted caller."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

from gptstudio.runtime.call import CallContext
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.sandbox import on_files
from gptstudio.sdk_server.callers import Caller
from gptstudio.sdk_server.creations import Created, Creations
from gptstudio.sdk_server.members import Members, unknown
from gptstudio.storage.workspaces import ID_PREFIX, Workspace

T = TypeVar("T")

_workspaces_lock = threading.Lock()


class SdkRequest(NamedTuple):
    caller: Caller
    path: str
    body: Members
    creations: Creations

    @property
    def created(self) -> Created:
        return self.creations.of(self.caller)

    def context(self) -> CallContext:
        """The call under which this request may make others. The current task is stopped when that call ends."""
        if not (context := self.caller.context):
            raise CallError(f"'{self.caller.tool.title}' can run or load a tool only while it is being called")
        task = asyncio.current_task()
        assert task
        context.adopt(task)
        return context

    def workspace(self, id_: str) -> Workspace:
        """The workspace with that id, if it is one of the caller's."""
        own = (*self.caller.workspaces, *self.created.workspaces)
        if not (id_.startswith(ID_PREFIX) and _folder_of(id_) in map(_folder_of, own)):
            raise unknown(f"'{id_}' is neither the workspace of '{self.caller.tool.title}' nor one that it has created")
        return Workspace(id_)


Handler = Callable[[SdkRequest], Awaitable[object]]
"""What a route does. It gives the value of the reply's `stdout`, or else a whole Starlette response."""


async def with_workspaces(work: Callable[[], T]) -> T:
    """Work on the files of workspaces: off the event loop, and one piece of work at a time."""

    def locked() -> T:
        with _workspaces_lock:
            return work()

    return await on_files(locked)


def _folder_of(id_: str) -> Path:
    return Path(id_.removeprefix(ID_PREFIX))
