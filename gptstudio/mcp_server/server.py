"""The protocol's handlers, for either transport and both generations."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import cached_property, partial
from typing import Any

from mcp import MCPError, types
from mcp.server import InitializationOptions, NotificationOptions, Server
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from gptstudio import __version__
from gptstudio.agent.offers import input_for
from gptstudio.formats.json_values import dumps
from gptstudio.formats.problems import is_broken_pipe
from gptstudio.history.store import History
from gptstudio.mcp_server.calling import Ask, Reply, Report, reply_to
from gptstudio.mcp_server.capacity import calls_at_once
from gptstudio.mcp_server.catalogue import Catalogue
from gptstudio.mcp_server.messages import described, result_of
from gptstudio.mcp_server.names import Served
from gptstudio.mcp_server.questions import Context, Exchanges, ask_directly, can_answer
from gptstudio.mcp_server.workspaces import SESSION_HEADER, Workspaces
from gptstudio.runtime.accepting import InputError
from gptstudio.runtime.engine import Engine
from gptstudio.runtime.request import RunRequest
from gptstudio.runtime.variables import sendable
from gptstudio.secrets.masking import MASK, MASK_REFUSAL, holds_a_mask

_WATCH_SECONDS = 2
_LAST_REPLIES_SECONDS = 0.5


class _Protocol(Server[Any]):
    def create_initialization_options(self, *_: Any, **__: Any) -> InitializationOptions:
        """Over HTTP, the SDK has no other way to be told that the list of tools changes."""
        return super().create_initialization_options(NotificationOptions(tools_changed=True))


class ToolServer:
    """Each call is `template`, with the tool and the input filled in. With `workspaces`, each client has its own."""

    def __init__(
        self,
        catalogue: Catalogue,
        engine: Engine,
        history: History,
        template: RunRequest,
        instructions: str,
        workspaces: Workspaces | None = None,
    ) -> None:
        self.catalogue = catalogue
        self._engine = engine
        self._history = history
        self._template = template
        self._workspaces = workspaces
        self._has_given_a_mask = False
        self._is_stopped = False
        self._deadlines: set[asyncio.Timeout] = set()
        self._exchanges = Exchanges()
        self._sessions: set[str] = set()
        self._changes = InMemorySubscriptionBus()
        self.protocol = _Protocol(
            sendable(catalogue.scope.name),
            version=__version__,
            instructions=sendable(instructions) or None,
            get_tool_input_schema=self._input_schema,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_subscriptions_listen=self._listen,
        )
        self.protocol.middleware.clear()  # It would trace each request, for an exporter that we never install.
        self.protocol.add_notification_handler("notifications/initialized", types.NotificationParams, self._attend)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        watching = asyncio.create_task(self._watch())
        try:
            yield
        finally:
            watching.cancel()
            await self._exchanges.close()

    async def serve_stdio(self) -> None:
        """Serve until standard input ends."""
        try:
            async with self.running(), stdio_server() as (incoming, outgoing):
                await self.protocol.run(incoming, outgoing, self.protocol.create_initialization_options())
        except* OSError as errors:  # A client may go without waiting for a reply.
            if others := errors.split(is_broken_pipe)[1]:
                raise others from None

    async def stop_calls(self) -> None:
        """Give each call an error as its reply. Some clients would otherwise wait on a closed connection."""
        self._is_stopped = True
        for deadline in self._deadlines:
            deadline.reschedule(0)
        if self._deadlines:
            await asyncio.sleep(_LAST_REPLIES_SECONDS)

    @cached_property
    def _turns(self) -> asyncio.Semaphore:
        return asyncio.Semaphore(calls_at_once())

    async def _attend(self, context: Context, _: types.NotificationParams) -> None:
        """A client with a handshake hears of changes unasked. The SDK cancels this when its session ends."""
        if (session := _headers_of(context).get(SESSION_HEADER, "")) in self._sessions:
            return
        self._sessions.add(session)
        changed = asyncio.Event()
        unsubscribe = self._changes.subscribe(lambda _: changed.set())
        try:
            while await changed.wait():
                changed.clear()
                await context.session.send_tool_list_changed()
        finally:
            unsubscribe()
            self._sessions.discard(session)
            if self._workspaces:
                await self._workspaces.end_session(session)

    async def _listen(
        self, context: Context, wanted: types.SubscriptionsListenRequestParams
    ) -> types.SubscriptionsListenResult:
        await self.catalogue.tools()  # A change that is made before the first reading would be no news.
        return await ListenHandler(self._changes)(context, wanted)

    async def _watch(self) -> None:
        tools = await self.catalogue.tools()
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            before, tools = tools, await self.catalogue.tools()
            if tools is not before and _listed(tools) != _listed(before):
                await self._changes.publish(ToolsListChanged())

    async def _list_tools(self, context: Context, wanted: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        if wanted and wanted.cursor:
            raise MCPError(types.INVALID_PARAMS, "this server gives no cursors: its list has one page")
        return types.ListToolsResult(tools=_listed(await self.catalogue.tools(), is_modern=_is_modern(context)))

    def _input_schema(self, name: str) -> Mapping[str, Any] | None:
        return served.offer.schema if (served := self.catalogue.last_known(name)) else None

    async def _call_tool(
        self, context: Context, wanted: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if not (served := await self.catalogue.find(wanted.name)):
            raise MCPError(types.INVALID_PARAMS, sendable(f"there is no tool named '{wanted.name}'"))
        report = partial(_report, context) if "progress_token" in (context.meta or {}) else None
        work = partial(self._run, context, served, wanted)
        if _is_modern(context) and (can_answer(context) or wanted.request_state is not None):
            reply = await self._exchanges.serve(wanted, work, report)
        else:
            reply = await work(report, partial(ask_directly, context) if can_answer(context) else None)
        return result_of(reply, served.tool.tool, is_modern=_is_modern(context)) if isinstance(reply, Reply) else reply

    async def _run(
        self,
        context: Context,
        served: Served,
        wanted: types.CallToolRequestParams,
        report: Report | None,
        ask: Ask | None,
    ) -> Reply:
        arguments, refusal = wanted.arguments or {}, ""
        try:
            input_ = input_for(wanted.name, served.tool.tool, arguments)
        except InputError as error:
            input_, refusal = dumps(arguments), str(error)
        if self._has_given_a_mask and holds_a_mask(arguments):
            refusal = refusal or f"'{wanted.name}' was not run: {MASK_REFUSAL}"
        try:
            async with self._until_stopped(), self._turns, self._template_for(context) as template:
                request = template._replace(tool=served.tool.ref, input=input_)
                reply = await reply_to(request, self._engine, self._history, report, ask=ask, refusal=refusal)
        except TimeoutError:
            return Reply(f"'{served.tool.title}' was stopped, since the server is ending", is_error=True)
        self._has_given_a_mask |= MASK in reply.text
        return reply

    @asynccontextmanager
    async def _until_stopped(self) -> AsyncIterator[None]:
        """Raises `TimeoutError` once the calls are stopped."""
        if self._is_stopped:
            raise TimeoutError
        async with asyncio.timeout(None) as deadline:
            self._deadlines.add(deadline)
            try:
                yield
            finally:
                self._deadlines.discard(deadline)

    @asynccontextmanager
    async def _template_for(self, context: Context) -> AsyncIterator[RunRequest]:
        if not self._workspaces:
            yield self._template
            return
        async with self._workspaces.for_call(_headers_of(context), has_session=not _is_modern(context)) as workspace:
            yield self._template._replace(workspace=workspace, daemon_workspace=self._workspaces.for_daemons)


async def _report(context: Context, count: int, lines: str) -> None:
    await context.session.report_progress(count, message=lines)


def _listed(tools: list[Served], *, is_modern: bool = True) -> list[types.Tool]:
    return [described(each, is_modern=is_modern) for each in tools]


def _is_modern(context: Context) -> bool:
    return context.protocol_version in MODERN_PROTOCOL_VERSIONS


def _headers_of(context: Context) -> Mapping[str, str]:
    return context.request.headers if context.request else {}
