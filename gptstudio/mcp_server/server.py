"""The protocol, on standard input and output."""

import asyncio
import base64
import sys
from collections.abc import Awaitable, Callable
from typing import Any

from mcp import MCPError, types
from mcp.server import NotificationOptions, Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged

from gptstudio import __version__
from gptstudio.agent.offers import input_for
from gptstudio.history.store import History
from gptstudio.mcp_server.calling import Reply, reply_to
from gptstudio.mcp_server.catalogue import Catalogue
from gptstudio.mcp_server.names import Served
from gptstudio.runtime.accepting import InputError
from gptstudio.runtime.engine import Engine
from gptstudio.runtime.request import RunRequest
from gptstudio.runtime.variables import sendable
from gptstudio.secrets.masking import MASK, MASK_REFUSAL, holds_a_mask

_WATCH_SECONDS = 2
_MOST_CALLS = 256
_FILES_A_CALL = 16

Context = ServerRequestContext[Any]


class ToolServer:
    """Each call is `template`, with the tool and the input filled in."""

    def __init__(self, catalogue: Catalogue, engine: Engine, history: History, template: RunRequest) -> None:
        self._catalogue = catalogue
        self._engine = engine
        self._history = history
        self._template = template
        self._has_given_a_mask = False
        self._turns = asyncio.Semaphore(_calls_at_once())
        self._subscriptions = InMemorySubscriptionBus()
        # A client subscribes to changes, unless its protocol is of the older kind that begins with a handshake.
        self._announce_change: Callable[[], Awaitable[None]] = lambda: self._subscriptions.publish(ToolsListChanged())

    async def serve(self, instructions: str) -> None:
        """Serve until standard input ends."""
        server = Server(
            "gptstudio",
            version=__version__,
            title="GPT Studio",
            instructions=sendable(instructions) or None,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_subscriptions_listen=self._listen,
        )
        server.add_notification_handler("notifications/initialized", types.NotificationParams, self._initialized)
        options = server.create_initialization_options(NotificationOptions(tools_changed=True))
        watching = asyncio.create_task(self._watch())
        try:
            async with stdio_server() as (incoming, outgoing):
                await server.run(incoming, outgoing, options)
        except* BrokenPipeError:
            pass  # The client has gone without waiting for a reply.
        finally:
            watching.cancel()

    async def _initialized(self, context: Context, _: types.NotificationParams) -> None:
        self._announce_change = context.session.send_tool_list_changed

    async def _listen(
        self, context: Context, wanted: types.SubscriptionsListenRequestParams
    ) -> types.SubscriptionsListenResult:
        await self._catalogue.tools()  # A change that is made before the first reading would be no news.
        return await ListenHandler(self._subscriptions)(context, wanted)

    async def _list_tools(self, _: Context, __: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(map(_described, await self._catalogue.tools())))

    async def _call_tool(self, context: Context, wanted: types.CallToolRequestParams) -> types.CallToolResult:
        async def report(count: int, lines: str) -> None:
            await context.session.report_progress(count, message=lines)

        if not (served := await self._catalogue.find(wanted.name)):
            raise MCPError(types.INVALID_PARAMS, sendable(f"there is no tool named '{wanted.name}'"))
        try:
            input_ = input_for(wanted.name, served.tool.tool, wanted.arguments or {})
        except InputError as error:
            return types.CallToolResult(content=_content_of(Reply(str(error))), is_error=True)
        if self._has_given_a_mask and holds_a_mask(wanted.arguments):
            refusal = Reply(f"'{wanted.name}' was not run: {MASK_REFUSAL}")
            return types.CallToolResult(content=_content_of(refusal), is_error=True)
        request = self._template._replace(tool=served.tool.ref, input=input_)
        wants_progress = "progress_token" in (context.meta or {})
        async with self._turns:
            reply = await reply_to(request, self._engine, self._history, report if wants_progress else None)
        self._has_given_a_mask |= MASK in reply.text
        return types.CallToolResult(content=_content_of(reply), is_error=reply.is_error)

    async def _watch(self) -> None:
        tools = await self._catalogue.tools()
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            before, tools = tools, await self._catalogue.tools()
            if tools is not before and list(map(_described, tools)) != list(map(_described, before)):
                await self._announce_change()


def _calls_at_once() -> int:
    """The number of calls that the limit on open files has room for."""
    if sys.platform == "win32":
        return _MOST_CALLS
    import resource

    files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return _MOST_CALLS if files == resource.RLIM_INFINITY else min(max(files // _FILES_A_CALL, 1), _MOST_CALLS)


def _content_of(reply: Reply) -> list[types.ContentBlock]:
    content: list[types.ContentBlock] = [
        types.ImageContent(data=base64.b64encode(image.data).decode(), mime_type=f"image/{image.format}")
        for image in reply.images
    ]
    return [types.TextContent(text=sendable(reply.text)), *content] if reply.text or not content else content


def _described(served: Served) -> types.Tool:
    name, description, schema = served.offer
    title = sendable(served.tool.title)
    hints = types.ToolAnnotations.model_validate(served.tool.tool.hints) if served.tool.tool.hints else None
    return types.Tool(name=name, title=title, description=description or None, input_schema=schema, annotations=hints)
