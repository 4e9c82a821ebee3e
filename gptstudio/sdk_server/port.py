"""The loopback port, and the tokens that admit to it. The server behind it is loaded at the first connection."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from contextvars import Context
from typing import TYPE_CHECKING

from gptstudio.library.program import LoadedTool
from gptstudio.runtime.call import CallContext, end_tasks
from gptstudio.runtime.variables import Variables
from gptstudio.sdk_server.callers import Caller
from gptstudio.secrets.masking import Secrets

if TYPE_CHECKING:
    from gptstudio.sdk_server.server import Server

_RETRY_SECONDS = 0.1


class SdkPort:
    """One engine's port. It belongs to no run, so no Stop can come between its opening and its closing."""

    def __init__(self) -> None:
        self._callers: dict[str, Caller] = {}
        self._listener: socket.socket | None = None
        self._accepting: set[asyncio.Task[None]] = set()
        self._server: Server | None = None

    @asynccontextmanager
    async def admitted(
        self, context: CallContext, tool: LoadedTool, variables: Variables, secrets: Secrets, token: str = ""
    ) -> AsyncIterator[Mapping[str, str]]:
        address, token = self._address(), token or os.urandom(24).hex()
        own = {"GPTSCRIPT_PROMPT_URL": address, "GPTSCRIPT_PROMPT_TOKEN": token}
        if not _names_another_server(variables.all()):
            own |= {"GPTSCRIPT_URL": f"{address}/{token}", "GPTSCRIPT_TOKEN": token}
        if context.sandbox:
            context.sandbox.sdk_ports.add(int(address.rpartition(":")[2]))
        self._callers[token] = Caller(address, context, tool, variables, secrets)
        try:
            yield own
        finally:
            await end_tasks(self._callers.pop(token).tasks)

    def serve(self, token: str, context: CallContext) -> None:
        if caller := self._callers.get(token):
            caller.serve(context)

    async def close(self) -> None:
        try:
            await end_tasks(self._accepting)
        finally:
            if listener := self._listener:
                self._listener = None
                listener.close()
        if self._server:
            await self._server.close()

    def _address(self) -> str:
        if not self._listener:
            self._listener = socket.create_server(("127.0.0.1", 0), backlog=socket.SOMAXCONN)
            self._listener.setblocking(False)
            # In a context of its own, or every request would inherit what is particular to the first run.
            self._accepting = {asyncio.create_task(self._accept(self._listener), context=Context())}
        return f"http://127.0.0.1:{self._listener.getsockname()[1]}"

    async def _accept(self, listener: socket.socket) -> None:
        loop = asyncio.get_running_loop()
        while True:
            try:
                await self._hand_over((await loop.sock_accept(listener))[0])
            except OSError:  # The client has given up, or we have run out of files.
                await asyncio.sleep(_RETRY_SECONDS)
            except Exception as error:
                loop.call_exception_handler({"message": "The server for SDKs cannot start", "exception": error})

    async def _hand_over(self, connection: socket.socket) -> None:
        try:
            self._server = self._server or await asyncio.to_thread(self._load)
        except BaseException:
            connection.close()
            raise
        await self._server.adopt(connection)

    def _load(self) -> "Server":
        from gptstudio.sdk_server.server import Server

        return Server(self._callers)


def _names_another_server(variables: Mapping[str, str]) -> bool:
    """Whether `GPTSCRIPT_URL` is the user's own. One that a GPT Studio around us has set is not."""
    url = variables.get("GPTSCRIPT_URL")
    return bool(url) and url != f"{variables.get('GPTSCRIPT_PROMPT_URL')}/{variables.get('GPTSCRIPT_PROMPT_TOKEN')}"
