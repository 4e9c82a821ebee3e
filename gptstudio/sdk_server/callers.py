"""Whom a token names."""

import asyncio
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from gptstudio.library.program import LoadedTool
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.questions.user import Nobody, User
from gptstudio.runtime.request import are_of_several_clients
from gptstudio.runtime.sandbox import confined_to
from gptstudio.runtime.variables import Variables
from gptstudio.secrets.masking import Secrets

T = TypeVar("T")

_NO_ONE_CLIENT = Nobody("start gptstudio mcp with --allow-{grant}")


class Caller:
    """The process of a command or of a daemon, with all that it may reach."""

    def __init__(
        self, address: str, context: CallContext, tool: LoadedTool, variables: Variables, secrets: Secrets
    ) -> None:
        self.address = address
        """The port's address, without the token."""
        self.tool = tool
        self.variables = variables
        self.secrets = secrets
        self.folder = context.folder
        self.sandbox = context.sandbox
        self.run = context.run
        """The run that started the process."""
        self.workspaces: list[str] = []
        """The ids of the workspaces of the calls that the process has served, the latest last."""
        self.tasks: set[asyncio.Task[Any]] = set()
        self.expected: dict[str, asyncio.Future[dict[str, Any]]] = {}
        """The replies that its nested runs wait for, by the path that each is sent to."""
        self._contexts: list[CallContext] = []
        self._is_shared = bool(context.request.daemon_workspace)
        self.serve(context)

    @property
    def context(self) -> CallContext | None:
        """The call that the process works for: a command's own, or the latest to a daemon that is still under way.

        While a daemon works for several clients at once, nothing tells whose call it means, so it has none.
        """
        live = [context for context in self._contexts if not context.has_ended]
        return live[-1] if live and not are_of_several_clients(context.run.request for context in live) else None

    @property
    def user(self) -> User:
        if context := self.context:
            return context.user
        return _NO_ONE_CLIENT if self._is_shared else self.run.scope.user

    def serve(self, context: CallContext) -> None:
        self._contexts = [*(each for each in self._contexts if not each.has_ended and each is not context), context]
        if self._is_shared:  # Clients come and go without end, and so do their workspaces.
            self.workspaces = [self.variables.workspace_id, *(each.variables.workspace_id for each in self._contexts)]
        else:
            workspace = context.variables.workspace_id
            self.workspaces = [*(each for each in self.workspaces if each != workspace), workspace]

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Begin work that is stopped when the process ends."""
        with confined_to(self.sandbox):  # A request comes in no call's context.
            self.tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self.tasks.discard)
        return task

    @contextmanager
    def expecting(self, path: str) -> Iterator[asyncio.Future[dict[str, Any]]]:
        """The JSON object that the process will post to a path."""
        self.expected[path] = asyncio.get_running_loop().create_future()
        try:
            yield self.expected[path]
        finally:
            del self.expected[path]
