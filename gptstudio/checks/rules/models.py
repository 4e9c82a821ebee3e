"""What a prompt asks of its model, and of which."""

from collections.abc import Iterator

from gptstudio.checks.checked import CheckedFile
from gptstudio.checks.declarations import file_check
from gptstudio.checks.findings import Code, Finding, warning
from gptstudio.config.models import Api
from gptstudio.formats.spelling import did_you_mean
from gptstudio.language.body import BodyKind
from gptstudio.language.dependencies import written_model
from gptstudio.language.directives import Directive
from gptstudio.library.linker import names_a_service
from gptstudio.library.program import USING, LoadedTool, is_callable

_MOST_TOOLS = 128
# Each count follows all that is shared, which would take quadratic time in a file of thousands of prompts.
_MOST_COUNTS = 100


@file_check(warning("unknown-provider"))
def unknown_provider(file: CheckedFile, code: Code) -> Iterator[Finding]:
    """Only a user's settings know the services. But in a file with a provider, a bare name was likely that one's."""
    providers = [tool.name for tool in file.document.tools if tool.has(Directive.MODEL_PROVIDER) and tool.name]
    for tool in file.tools if providers else ():
        for each in tool.dependencies:
            name, span = each.reference.target, each.reference.target_span
            if not each.is_inherited and names_a_service(tool, each) and name not in list(Api):
                message = f"'{name}' is no tool or file, so it must be a model service{did_you_mean(providers[0])}"
                yield file.finding(code, span, message, file.respelling(span, providers[0]))


@file_check(warning("too-many-tools"))
def too_many_tools(file: CheckedFile, code: Code) -> Iterator[Finding]:
    counts: dict[object, int] = {}  # A file's prompts often use the same large bundle.
    for tool in (each for each in file.tools if each.links and each.tool.body.kind is BodyKind.PROMPT):
        links = tool.linked(*USING)
        if len(links) <= _MOST_TOOLS and not any(link.target.links for link in links):
            continue
        key = tuple((each, link.target, link.reference.alias) for each in tool.links for link in tool.links[each])
        if key not in counts and len(counts) < _MOST_COUNTS:
            counts[key] = _offered_count(tool)
        if counts.get(key, 0) > _MOST_TOOLS and Api.of(written_model(file.document, tool.tool)) is Api.OPENAI:
            message = (
                f"'{tool.title}' is offered {counts[key]:,} tools, and OpenAI refuses more than {_MOST_TOOLS}; "
                "name only those that it needs, as in 'Tools: list*|get* from SOURCE'"
            )
            yield file.finding(code, file.rest_of_line(tool.tool.start), message)


def _offered_count(prompt: LoadedTool) -> int:
    agents = {link.target for link in prompt.linked(Directive.AGENTS) if is_callable(link.target.tool)}
    return len(agents) + sum(link.target not in agents for link in prompt.callable_tools())
