"""The tools that run around a body: its input filters, its context tools and its output filters."""

from gptstudio.formats.json_values import dumps
from gptstudio.language.body import BodyKind
from gptstudio.language.variables import spellings
from gptstudio.library.program import Link
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.events import Role
from gptstudio.runtime.inputs import arguments_of, bound_input, bound_names
from gptstudio.runtime.output.collector import RESULT_LIMIT, too_large


async def filter_input(context: CallContext, input_: str) -> str:
    for link in context.tool.input_filters():
        input_ = await _filter(context, Role.INPUT_FILTER, link, {"input": input_}, input_)
        if link.target.tool.body.kind is BodyKind.PROMPT:  # The new input is a model's.
            context.origin = context.origin._replace(is_users=False)
    return input_


async def filter_output(context: CallContext, output: str, *, goes_on: bool = False) -> str:
    for link in context.tool.output_filters():
        given = {"output": output, "chat": context.tool.is_chat, "continuation": goes_on}
        output = await _filter(context, Role.OUTPUT_FILTER, link, given, _input_for(link, context))
    return output


async def gather_context(context: CallContext, links: list[Link]) -> str:
    """The results of those context tools, a line apart."""
    return "\n".join(await context_texts(context, links))


async def context_texts(context: CallContext, links: list[Link]) -> list[str]:
    texts, size = [], 0
    for link in links:
        input_ = bound_input(link, _input_for(link, context))
        result = await context.call(link.target, input_, Role.CONTEXT, declared=bound_names(link, input_))
        texts.append(result.checked())
        if (size := size + len(texts[-1])) > RESULT_LIMIT:
            raise too_large("its context")
    return texts


def _input_for(link: Link, context: CallContext) -> str:
    """In a chat, `with *` means the latest message. Arguments by name are still those that it began with."""
    message = context.latest_message
    return message if link.reference.passes_input and message is not None else context.input


async def _filter(context: CallContext, role: Role, link: Link, given: dict[str, object], caller_input: str) -> str:
    """What `with` names wins over what a filter is always given, and that wins over the caller's arguments."""
    passes_input = link.reference.passes_input
    fixed = given if passes_input else given | arguments_of(bound_input(link, caller_input))
    passed = arguments_of(caller_input) if passes_input or role is Role.INPUT_FILTER else {}
    taken = {spellings(name).upper for name in fixed}
    free = {name: value for name, value in passed.items() if spellings(name).upper not in taken}
    return (await context.call(link.target, dumps(free | fixed), role, declared=fixed)).checked()
