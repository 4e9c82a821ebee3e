"""The bodies that start nothing of their own: a bundle, `#!sys.call TOOL WORDS`, and the fixed text of `#!sys.echo`."""

import json

from gptstudio.formats.json_values import dumps
from gptstudio.language.directives import Directive
from gptstudio.library.program import LoadedTool
from gptstudio.runtime.accepting import accepted_input
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.filters import gather_context
from gptstudio.runtime.inputs import arguments_of
from gptstudio.runtime.outcome import NotStartedError


async def run_bundle(context: CallContext) -> None:
    """A tool with no body hands over to its first agent, or as a run's own tool gives what it shares."""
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


async def run_call(context: CallContext) -> None:
    tool = context.tool
    if tool.tool.body.declares_credential:
        await _give_credential(context)
    elif called := tool.called():
        await _borrow(context, *called)
    else:
        cause = f"'#!sys.call {tool.tool.body.command}' names none of this tool's references; add it under 'Tools:'"
        raise NotStartedError(str(tool.body_problem(cause)))


async def _borrow(context: CallContext, target: LoadedTool, words: str) -> None:
    more = {"TOOL_CALL_ARGS": words, "TOOL_CALL_BODY": context.tool.tool.body.script}
    input_ = accepted_input(context, target, dumps(arguments_of(context.input)))
    input_ = input_ if target.tool.schema else dumps(arguments_of(input_) | more)
    (await context.call(target, input_, work=context.runner.run_body, gives_result=True, declared=more)).checked()


async def _give_credential(context: CallContext) -> None:
    from gptstudio.runtime.credentials import declared

    context.output.make_secret()
    declaration = declared.declaration_of(context.tool)
    helper = next((each for each in context.tool.dependencies if each.is_helper), None)
    if helper and declared.is_left_to_obot(declaration, context.variables.all()):
        await _borrow(context, await declared.load_referenced(context, helper), "")
    else:
        credential = await declared.DeclaredCredential(context, declaration).get()
        context.output.give(json.dumps(credential.to_json() | {"ephemeral": credential.is_ephemeral}))


async def run_echo(context: CallContext) -> None:
    context.output.give(context.tool.tool.body.fixed_text)
