"""What a run can do with a prompt other than call it: show its first request, or take up an earlier conversation."""

from gptstudio.agent.prompt import Prompt
from gptstudio.config.models import Service
from gptstudio.language.body import BodyKind
from gptstudio.library.program import LoadedTool
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.credentials.gathering import with_credentials
from gptstudio.runtime.events import Role
from gptstudio.runtime.filters import filter_input
from gptstudio.runtime.models import ModelRequest, Reply, ReplyListener, Turn
from gptstudio.runtime.outcome import NotStartedError


class _NoModel:
    """A context tool or a filter may be a prompt too, and a preview asks no model for those either."""

    async def prepare(self, service: Service) -> None:
        pass

    async def complete(self, service: Service, request: ModelRequest, listener: ReplyListener) -> Reply:
        listener.text(text := f"[In a real run, {request.model} writes this part.]")
        return Reply(text)

    async def close(self) -> None:
        pass


async def preview_request(context: CallContext, tool: LoadedTool) -> None:
    """Run a prompt's input filters, credentials and context tools, and show the request that would follow."""

    async def work(callee: CallContext) -> None:
        callee.input = await filter_input(callee, callee.input)
        callee.variables = await with_credentials(callee, tool, callee.input, callee.variables)
        await Prompt(callee).preview()

    _check_is_prompt(tool)
    context.run.model_client, context.scope.request = _NoModel(), context.request._replace(needs_services=False)
    await context.call(tool, context.request.whole_input(), Role.RUN, work=work)


async def resume(turns: tuple[Turn, ...], context: CallContext, tool: LoadedTool) -> None:
    """Call a prompt with those turns in place of its first message. Their calls are not made again."""

    async def work(callee: CallContext) -> None:
        callee.earlier_turns = turns
        await callee.runner.run_tool(callee)

    _check_is_prompt(tool)
    context.output.note(f"This run goes on from an earlier one. Turns kept: {len(turns)}.")
    await context.call(tool, context.request.whole_input(), Role.RUN, work=work)


def _check_is_prompt(tool: LoadedTool) -> None:
    if tool.tool.body.kind is not BodyKind.PROMPT:
        raise NotStartedError(f"'{tool.title}' is not a prompt, so it sends nothing to a model")
