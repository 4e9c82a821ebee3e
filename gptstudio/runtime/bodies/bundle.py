"""A tool with no body. It hands over to its first agent, or as a run's own tool gives what it shares."""

from gptstudio.language.directives import Directive
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.filters import gather_context


async def run(context: CallContext) -> None:
    tool = context.tool
    if agent := tool.handover():
        (await context.call(agent, context.input, agents=tool.linked(Directive.AGENTS), gives_result=True)).checked()
    elif context.is_top:
        if credentials := tool.shared_credentials():
            from gptstudio.runtime.credentials.by_hand import replace_all

            await replace_all(context, credentials)
        links = [link for link in tool.shared_context() if link.target is not tool]
        if names := [link.reference.alias or link.target.title for link in tool.shared_tools()]:
            context.output.note(f"'{tool.title}' has no body. It shares these tools: {', '.join(names)}")
        elif not (links or credentials):
            context.output.note(f"'{tool.title}' has no body, and shares no context and no tools.")
        context.output.give(await gather_context(context, links))
