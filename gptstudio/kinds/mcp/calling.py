"""One call of a server's tool."""

import asyncio
import json
from collections.abc import Mapping
from typing import Any

from mcp import MCPError, types
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

from gptstudio.formats.json_values import dumps
from gptstudio.kinds.mcp.connecting import connected
from gptstudio.kinds.mcp.connection import explained
from gptstudio.kinds.mcp.results import text_of
from gptstudio.kinds.mcp.server import Server, SilenceError
from gptstudio.kinds.mcp.streamable import SignInError
from gptstudio.library.server_tools import ServerTool, key_of
from gptstudio.runtime.call import CallContext, end_tasks
from gptstudio.runtime.outcome import AbortError, CallError
from gptstudio.runtime.variables import sendable

# A reply can break off while its HTTP connection lives on, so that connection's end cannot be waited for.
_HTTP_ENDING_SECONDS = 1


class _NotTakenError(CallError):
    """The server has turned a call away without acting on it, so a new connection may repeat it."""


class ToolCall:
    def __init__(self, context: CallContext) -> None:
        assert isinstance(context.tool, ServerTool)
        self.output = context.output
        self._context = context
        self._tool = context.tool
        self._input = dumps(context.arguments())

    def review(self) -> str | None:
        return self._input if self._tool.listed.needs_approval else None

    async def make(self) -> None:
        arguments = json.loads(sendable(self._input))
        try:
            result = await self._attempt(arguments)
        except _NotTakenError:
            result = await self._attempt(arguments)
        text = await text_of(result, self._context)
        if result.is_error:
            raise CallError(text or "its server reports an error, and no more")
        self.output.give(text)

    async def answer(self, message: str, schema: Mapping[str, Any]) -> dict[str, Any]:
        """The question is this call's, and so ends when the call does."""
        from gptstudio.kinds.mcp.elicitation import elicit

        asking = asyncio.create_task(elicit(self._context, message, schema))
        self._context.adopt(asking)
        try:
            await asyncio.wait([asking])
        finally:
            asking.cancel()
        return {"action": "cancel"} if asking.cancelled() else asking.result()

    async def _attempt(self, arguments: dict[str, Any]) -> types.CallToolResult:
        block = self._tool.block
        server = await connected(self._context, self._context.run.listings[key_of(block.file.path, block.tool)].handle)
        assert server.client
        server.callers.append(self)
        calling = asyncio.create_task(
            server.client.call_tool(self._tool.listed.name, arguments, progress_callback=self._progress)
        )
        try:
            with server.serving():
                async with server.patience():
                    await asyncio.wait([calling])
            return calling.result()
        except SilenceError as error:
            raise AbortError(server.account(block, str(error), self)) from None
        except SessionNotFoundError:
            await server.stop()
            raise _NotTakenError(server.account(block, "has forgotten the session", self)) from None
        except ConnectionClosedError:
            raise await self._loss(server) from None
        except (MCPError, ValueError, RuntimeError, ExceptionGroup) as error:
            raise CallError(f"its server {explained(error)}") from None
        finally:
            server.callers.remove(self)
            await end_tasks([calling])

    async def _loss(self, server: Server) -> CallError:
        await server.ended(None if server.recipe.launch else _HTTP_ENDING_SECONDS)
        if server.is_alive:
            return CallError(server.account(self._tool.block, "has broken off its reply", self))
        kind = _NotTakenError if isinstance(server.failure, SignInError) else CallError
        return kind(server.account(self._tool.block, server.ending, self))

    async def _progress(self, progress: float, total: float | None, message: str | None) -> None:
        self.output.report_progress(progress, total, message or "")
