"""One connection to a server, on the SDK's client: choosing a revision, and following what the server sends."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any

from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp import Client, MCPError, types
from mcp.client._transport import ReadStream, TransportStreams, WriteStream
from mcp.client.subscriptions import SubscriptionLost
from mcp.shared._middleware import MCPMessage
from mcp.shared.exceptions import ConnectionClosedError
from mcp.shared.message import SessionMessage
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from gptstudio.kinds.mcp import stdio, streamable
from gptstudio.kinds.mcp.errors import cause_in, explained
from gptstudio.kinds.mcp.listing import LISTS, listing_of, usable_part
from gptstudio.kinds.mcp.server import CURRENT_CALLER, Server
from gptstudio.runtime.call import end_tasks
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.request import are_of_several_clients
from gptstudio.runtime.variables import to_bytes
from gptstudio.version import __version__

_PAUSE_BETWEEN_LISTINGS = 0.2
_LONGEST_PAUSE_BETWEEN_SUBSCRIPTIONS = 60
_CHANGES = (
    types.ToolListChangedNotification,
    types.ResourceListChangedNotification,
    types.PromptListChangedNotification,
)

# With no handler, what the SDK logs about a faulty server would reach the terminal as a traceback.
for _name in ("mcp", "client"):
    logging.getLogger(_name).addHandler(logging.NullHandler())


async def live(server: Server) -> None:
    """Keep a connection until it fails, with a `CallError` that can follow the server's name.

    Unless its block says otherwise, a process gets the handshake first: many ignore anything else, or exit on it.
    """
    protocol = server.recipe.settings.protocol
    shakes_hands = protocol in ("legacy", *HANDSHAKE_PROTOCOL_VERSIONS) or (server.recipe.launch and not protocol)
    try:
        try:
            await _Connection(server, "legacy" if shakes_hands else "auto").keep()
        except* MCPError as errors:
            if server.client or protocol or not shakes_hands or isinstance(cause_in(errors), ConnectionClosedError):
                raise
            await _Connection(server, "auto").keep()
    except Exception as error:
        raise explained(error) from None


class _Connection:
    def __init__(self, server: Server, mode: str) -> None:
        self._server = server
        self._changed = asyncio.Event()
        self._client = Client(
            self._transport(),
            mode=mode,
            client_info=types.Implementation(name="gptstudio", title="GPT Studio", version=__version__),
            message_handler=self._hear,
            log_level="debug",
            elicitation_callback=self._elicit,
            validate_tool_results=False,
            middleware=[self._send],
            cache=None,
        )

    async def keep(self) -> None:
        server = self._server
        async with server.patience() as deadline, self._client as client:
            info, server.revision = client.server_info, client.protocol_version
            name = server.secrets.mask(f"{info.title or info.name} {info.version} · ") if info else ""
            server.about = f"{name}MCP {server.revision}"
            if (wanted := server.recipe.settings.protocol) in HANDSHAKE_PROTOCOL_VERSIONS and wanted != server.revision:
                server.note(f"It was asked for revision {wanted}, and has chosen {server.revision}.")
            listening = asyncio.create_task(self._listen())
            try:
                listing = await listing_of(server, client)
                server.stop_waiting(deadline)
                while True:
                    server.become_ready(client, listing)
                    await self._changed.wait()
                    await asyncio.sleep(_PAUSE_BETWEEN_LISTINGS)
                    self._changed.clear()
                    listing = await listing_of(server, client)
            finally:
                await end_tasks([listening])

    @asynccontextmanager
    async def _transport(self) -> AsyncIterator[TransportStreams]:
        server, launch = self._server, self._server.recipe.launch
        async with stdio.transport(server, launch) if launch else streamable.transport(server) as (incoming, outgoing):
            yield _Incoming(server, incoming), _Outgoing(server, outgoing)

    async def _send(
        self, message: MCPMessage[Any], call_next: Callable[[MCPMessage[Any]], Awaitable[dict[str, Any]]]
    ) -> dict[str, Any]:
        """The SDK's own choice of a revision gives way to the block's, and a list loses what cannot be used."""
        wanted = self._server.recipe.settings.protocol
        if message.method == "initialize" and wanted in MODERN_PROTOCOL_VERSIONS:
            raise CallError(f'does not speak revision {wanted}, which the "protocol" of its block asks for')
        if message.method == "initialize" and wanted in HANDSHAKE_PROTOCOL_VERSIONS:
            message = replace(message, params={**message.params, "protocolVersion": wanted})
        result = await call_next(message)
        if self._server.revision in MODERN_PROTOCOL_VERSIONS:  # A client must assume this, and the SDK does not.
            result = {"resultType": "complete"} | result
        if message.method in LISTS:
            return usable_part(self._server, message.method, self._server.revision, result)
        return result

    async def _listen(self) -> None:
        """Without a handshake, changes come only to a client that has subscribed to them."""
        has, pause = self._client.server_capabilities, 1
        tools, resources, prompts = (
            bool(each and each.list_changed) for each in (has.tools, has.resources, has.prompts)
        )
        while self._server.revision in MODERN_PROTOCOL_VERSIONS and (tools or resources or prompts):
            with suppress(SubscriptionLost, MCPError, CallError):
                async with self._client.listen(
                    tools_list_changed=tools, resources_list_changed=resources, prompts_list_changed=prompts
                ) as changes:
                    self._changed.set()  # One may have come while nobody was listening.
                    async for _ in changes:
                        self._changed.set()
                return
            await asyncio.sleep(pause := min(pause * 2, _LONGEST_PAUSE_BETWEEN_SUBSCRIPTIONS))

    async def _hear(self, message: object) -> None:
        if isinstance(message, _CHANGES):
            self._changed.set()
        elif isinstance(message, types.LoggingMessageNotification):
            data = message.params.data
            text = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
            self._server.write_log(to_bytes(f"{message.params.level}: {text}\n"))

    async def _elicit(self, context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
        """A handshake's revisions do not say which call a request belongs to, so there the latest one asks its user."""
        callers = self._server.callers
        latest = None if are_of_several_clients(each.request for each in callers) else next(reversed(callers), None)
        if not (caller := CURRENT_CALLER.get(None) or latest):
            return types.ElicitResult(action="cancel")
        with self._server.asking():
            return await caller.answer(params)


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
