"""What a prompt asks of its model, and of which."""

from collections.abc import Iterator
from itertools import islice

from gptstudio.checks.checked import CheckedFile
from gptstudio.checks.declarations import file_check
from gptstudio.checks.findings import Code, Finding, warning
from gptstudio.config.models import Api
from gptstudio.formats.spelling import did_you_mean
from gptstudio.language.body import BodyKind
from gptstudio.language.directives import Directive
from gptstudio.library.linker import names_a_service
from gptstudio.library.program import USING, LoadedTool, is_callable

_MOST_TOOLS = 128
# Each count follows all that is shared, which would take quadratic time in a file of thousands of prompts.
_MOST_COUNTS = 100
_MOST_TOKENS = 10_000
_PICK_FEWER = "name only those that it needs, as in 'Tools: list*|get* from SOURCE'"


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
        if counts.get(key, 0) > _MOST_TOOLS:
            message = (
                f"'{tool.title}' is offered {counts[key]:,} tools, and OpenAI refuses more than {_MOST_TOOLS}; "
                + _PICK_FEWER
            )
            yield file.finding(code, file.rest_of_line(tool.tool.start), message)


@file_check(warning("large-tools"))
def large_tools(file: CheckedFile, code: Code) -> Iterator[Finding]:
    """Only an operation's schema grows this large unnoticed."""
    prompts = (each for each in file.tools if each.links and each.tool.body.kind is BodyKind.PROMPT)
    costs: dict[LoadedTool, int] = {}
    for prompt in islice(prompts, _MOST_COUNTS):
        offered = [link.target for link in prompt.callable_tools()]
        typed = [each for each in offered if each.tool.route] if len(offered) <= _MOST_TOOLS else []
        costs |= {each: _cost_of(each) for each in typed if each not in costs}
        if large := sorted((each for each in typed if costs[each] > _MOST_TOKENS), key=costs.__getitem__):
            others = f", and {len(large) - 1} more of its tools over {_MOST_TOKENS:,} each" if large[1:] else ""
            message = f"'{large[-1].title}' adds about {costs[large[-1]]:,} tokens to each request of '{prompt.title}'"
            yield file.finding(code, file.rest_of_line(prompt.tool.start), f"{message}{others}; {_PICK_FEWER}")


def _cost_of(tool: LoadedTool) -> int:
    from gptstudio.agent.offers import Candidate, offers_for, tokens_in

    return tokens_in(offers_for([Candidate(tool.title, tool.tool)])[0]._asdict())


def _offered_count(prompt: LoadedTool) -> int:
    agents = {link.target for link in prompt.linked(Directive.AGENTS) if is_callable(link.target.tool)}
    return len(agents) + sum(link.target not in agents for link in prompt.callable_tools())
