"""The steps of a call to a tool: input filters, credentials, context, the body, output filters."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from gptstudio.language.body import BodyKind
from gptstudio.library.program import LoadedTool
from gptstudio.library.server_tools import Listing
from gptstudio.runtime.accepting import accepted_input
from gptstudio.runtime.bodies import command, composite, daemon, http
from gptstudio.runtime.call import CallContext, Work
from gptstudio.runtime.credentials.gathering import with_credentials
from gptstudio.runtime.events import Role
from gptstudio.runtime.filters import filter_input, filter_output, gather_context
from gptstudio.runtime.inputs import check_not_malformed
from gptstudio.runtime.kind import Kind
from gptstudio.runtime.needs import Need, Setup
from gptstudio.runtime.result_shape import promises_a_shape, with_shape_validated

_BODIES: dict[str, Work] = {
    BodyKind.CALL: composite.run_call,
    BodyKind.COMMAND: command.run,
    BodyKind.DAEMON: daemon.run,
    BodyKind.ECHO: composite.run_echo,
    BodyKind.HTTP: http.run,
}
_NEEDS: dict[str, Callable[[LoadedTool, Setup], Iterator[Need]]] = {
    BodyKind.COMMAND: command.needs,
    BodyKind.DAEMON: command.needs,
    BodyKind.HTTP: http.needs,
}


class Steps:
    def __init__(self, kinds: Mapping[str, Kind]) -> None:
        self._kinds = kinds

    async def run_tool(self, context: CallContext) -> None:
        await asyncio.sleep(0)  # Calls that wait for nothing would otherwise hold up Stop and the window.
        context.input = accepted_input(context, context.tool, context.input)
        work: Work = self._run_steps
        for each in context.middleware:
            work = partial(each.around_steps, work)
        await (with_shape_validated(work, context) if promises_a_shape(context.tool.tool) else work(context))

    async def _run_steps(self, context: CallContext) -> None:
        tool = context.tool
        context.input = await filter_input(context, context.input)
        if tool.tool.parameters:
            check_not_malformed(context.input)
        # A block's credentials ran as its server was connected.
        if context.needs_credentials and not tool.tool.body.is_block:
            context.variables = await with_credentials(context, tool, context.input, context.variables)
        # A bundle has no body that could use a context, and a prompt gathers its own before each request.
        links = [] if tool.tool.body.only_shares or tool.tool.body.kind is BodyKind.PROMPT else tool.context()
        context.context_text = await gather_context(context, links)
        # A chat filters each of its replies itself.
        if not tool.output_filters() or tool.is_chat:
            await self.run_body(context)
            return
        unfiltered = await context.call(tool.title, context.input, Role.BODY, work=self.run_body)
        # Many tools print the cause of a failure as their result.
        if unfiltered.error and not context.output.is_secret:
            context.output.give(unfiltered.text)
        context.output.give(await filter_output(context, unfiltered.checked()))

    async def run_body(self, context: CallContext) -> None:
        body = context.tool.tool.body
        work = composite.run_bundle if body.only_shares else _BODIES.get(body.kind) or self._kinds[body.kind].run
        for each in context.middleware:
            work = partial(each.around_body, work)
        await work(context)

    async def needs(self, tool: LoadedTool, setup: Setup) -> list[Need]:
        """What `run_body` would need."""
        if find := _NEEDS.get(body := tool.tool.body.kind):
            return await asyncio.to_thread(list, find(tool, setup))
        return await self._kinds[body].needs(tool, setup) if body in self._kinds else []

    async def connect(self, context: CallContext) -> Listing:
        return await self._kinds[context.tool.tool.body.kind].connect(context)
