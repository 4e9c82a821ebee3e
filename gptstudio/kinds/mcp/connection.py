"""One connection to a server, on the SDK's client: the handshake, the list of tools, and what the server sends."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import httpx2
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp import Client, MCPError, types
from mcp.client._transport import ReadStream, TransportStreams, WriteStream
from mcp.shared.exceptions import ConnectionClosedError
from mcp.shared.message import SessionMessage
from pydantic import ValidationError

from gptstudio.kinds.mcp import stdio, streamable
from gptstudio.kinds.mcp.block import SERVER_TOOL
from gptstudio.kinds.mcp.server import Server
from gptstudio.library.server_tools import ListedTool, Listing
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.variables import to_bytes
from gptstudio.version import __version__

_MOST_TOOLS = 10_000
_MOST_PAGES = 1000
_PAUSE_BETWEEN_LISTINGS = 0.2

# With no handler, what the SDK logs about a faulty server would reach the terminal as a traceback.
for _name in ("mcp", "client"):
    logging.getLogger(_name).addHandler(logging.NullHandler())


async def live(server: Server) -> None:
    """Keep a connection until it fails, with a `CallError` that can follow the server's name.

    The handshake comes first, since many servers ignore anything else or exit on it. The protocol of 2026 has none.
    """
    try:
        try:
            await _Connection(server, "legacy").keep()
        except* MCPError as errors:
            if server.client or isinstance(_first(errors), ConnectionClosedError):
                raise
            await _Connection(server, "auto").keep()
    except Exception as error:
        raise explained(error) from None


def explained(error: BaseException) -> BaseException:
    """A failure of a server's as a `CallError`. Any other error stays as it is."""
    match error := _first(error):
        case ConnectionClosedError():
            return CallError("has closed the connection")
        case MCPError() if error.error.message.startswith("Failed to parse"):  # The SDK's own, with pages of detail.
            return CallError("has sent a reply that is not valid JSON-RPC")
        case MCPError():
            return CallError(f"answered with the error {error.code}: {error.error.message}")
        case ValidationError():
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"]))
            return CallError(f"has sent a reply that is not valid MCP: {place}: {fault['msg']}")
        case httpx2.HTTPError() | httpx2.InvalidURL() | ValueError():
            return CallError(f"cannot be reached: {str(error) or type(error).__name__}")
        case RuntimeError():
            return CallError(f"does not keep to the protocol: {error}")
    return error


def _first(error: BaseException) -> BaseException:
    """The cause in a group of errors. One of our own says more than what the SDK has made of it."""
    if not isinstance(error, BaseExceptionGroup):
        return error
    return _first((error.subgroup(CallError) or error).exceptions[0])


class _Connection:
    def __init__(self, server: Server, mode: str) -> None:
        self._server = server
        self._tools_changed = asyncio.Event()
        self._client = Client(
            self._transport(),
            mode=mode,
            client_info=types.Implementation(name="gptstudio", title="GPT Studio", version=__version__),
            message_handler=self._hear,
            log_level="debug",
            elicitation_callback=self._elicit,
            elicitation_capabilities=types.ElicitationCapability(form=types.FormElicitationCapability()),
            validate_tool_results=False,
            cache=None,
        )

    async def keep(self) -> None:
        server = self._server
        async with server.patience() as deadline, self._client as client:
            info = client.server_info
            server.about = server.secrets.mask(f"{info.title or info.name} {info.version}") if info else ""
            listing = await self._listing()
            server.stop_waiting(deadline)
            while True:
                server.become_ready(client, listing)
                await self._tools_changed.wait()
                await asyncio.sleep(_PAUSE_BETWEEN_LISTINGS)
                listing = await self._listing()

    @asynccontextmanager
    async def _transport(self) -> AsyncIterator[TransportStreams]:
        server, launch = self._server, self._server.recipe.launch
        async with stdio.transport(server, launch) if launch else streamable.transport(server) as (incoming, outgoing):
            yield _Incoming(server, incoming), _Outgoing(server, outgoing)

    async def _listing(self) -> Listing:
        self._tools_changed.clear()
        tools: dict[str, ListedTool] = {}
        cursors: list[str | None] = [None]
        while True:
            page = await self._page(cursors[-1])
            for tool in page.tools:
                tools.setdefault(tool.name, _listed(tool))
            if len(tools) > _MOST_TOOLS or len(cursors) > _MOST_PAGES:
                raise CallError(f"lists more than the limit of {_MOST_TOOLS:,} tools or {_MOST_PAGES:,} pages")
            if not page.next_cursor or page.next_cursor in cursors:
                return Listing(tuple(tools.values()), self._client.instructions or "")
            cursors.append(page.next_cursor)

    async def _page(self, cursor: str | None) -> types.ListToolsResult:
        try:
            return await self._client.list_tools(cursor=cursor)
        except MCPError as error:
            if error.code == types.METHOD_NOT_FOUND and not self._client.server_capabilities.tools:
                return types.ListToolsResult(tools=[])
            raise explained(error) from None

    async def _hear(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._tools_changed.set()
        elif isinstance(message, types.LoggingMessageNotification):
            data = message.params.data
            text = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
            self._server.write_log(to_bytes(f"{message.params.level}: {text}\n"))

    async def _elicit(self, context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
        """The protocol does not say which call a request belongs to, so the latest one asks its user."""
        if not (self._server.callers and isinstance(params, types.ElicitRequestFormParams)):
            return types.ElicitResult(action="cancel")
        with self._server.asking():
            return types.ElicitResult(**await self._server.callers[-1].answer(params.message, params.requested_schema))


def _listed(tool: types.Tool) -> ListedTool:
    hints = tool.annotations or types.ToolAnnotations()
    is_harmless = hints.read_only_hint is True or hints.destructive_hint is False  # The protocol presumes harm.
    schema = {"type": "object"} | tool.input_schema
    return ListedTool(SERVER_TOOL, tool.name, tool.description or "", schema, hints.title or "", not is_harmless)


def _as_json(item: SessionMessage) -> dict[str, Any]:
    return item.message.model_dump(by_alias=True, exclude_unset=True)


class _Incoming(ObjectReceiveStream[SessionMessage | Exception]):
    def __init__(self, server: Server, stream: ReadStream[SessionMessage | Exception]) -> None:
        self._server, self._stream = server, stream

    async def receive(self) -> SessionMessage | Exception:
        if isinstance(item := await self._stream.receive(), SessionMessage):
            self._server.record(_as_json(item), is_sent=False)
        return item

    async def aclose(self) -> None:
        await self._stream.aclose()


class _Outgoing(ObjectSendStream[SessionMessage]):
    def __init__(self, server: Server, stream: WriteStream[SessionMessage]) -> None:
        self._server, self._stream = server, stream

    async def send(self, item: SessionMessage) -> None:
        self._server.record(_as_json(item), is_sent=True)
        await self._stream.send(item)

    async def aclose(self) -> None:
        await self._stream.aclose()
