"""The tools that run around a body: its input filters, its context tools and its output filters."""

from gptstudio.formats.json_values import dumps
from gptstudio.library.program import Link
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.events import Role
from gptstudio.runtime.inputs import arguments_of, bound_input
from gptstudio.runtime.output.collector import RESULT_LIMIT, too_large


async def filter_input(context: CallContext, input_: str) -> str:
    for link in context.tool.input_filters():
        given = {**arguments_of(input_), "input": input_}
        input_ = await _filter(context, Role.INPUT_FILTER, link, given, input_)
    return input_


async def filter_output(context: CallContext, output: str, *, goes_on: bool = False) -> str:
    for link in context.tool.output_filters():
        given = {"output": output, "chat": context.tool.is_chat, "continuation": goes_on}
        output = await _filter(context, Role.OUTPUT_FILTER, link, given, context.input)
    return output


async def gather_context(context: CallContext, links: list[Link]) -> str:
    """The results of those context tools, a line apart."""
    return "\n".join(await context_texts(context, links))


async def context_texts(context: CallContext, links: list[Link]) -> list[str]:
    texts, size = [], 0
    for link in links:
        texts.append((await context.call(link.target, bound_input(link, context.input), Role.CONTEXT)).checked())
        if (size := size + len(texts[-1])) > RESULT_LIMIT:
            raise too_large("its context")
    return texts


async def _filter(context: CallContext, role: Role, link: Link, given: dict[str, object], caller_input: str) -> str:
    input_ = dumps(arguments_of(bound_input(link, caller_input)) | given)
    return (await context.call(link.target, input_, role)).checked()
