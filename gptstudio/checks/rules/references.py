"""References that lead nowhere, are used wrongly or are missing."""

from collections.abc import Iterator

from gptstudio.checks.checked import CheckedFile
from gptstudio.checks.declarations import file_check, tool_check
from gptstudio.checks.findings import Code, Finding, Fix, error, warning
from gptstudio.formats.edits import insertion
from gptstudio.formats.problems import FileError
from gptstudio.formats.spelling import did_you_mean
from gptstudio.language.body import BodyKind
from gptstudio.language.directives import Directive
from gptstudio.language.document import Tool
from gptstudio.language.metadata import new_header_line
from gptstudio.language.provider_meta import VALIDATE, is_provider
from gptstudio.language.references import Reference, is_plain
from gptstudio.library.linker import CREDENTIAL_DIRECTIVES, BindingError, Edge, MisuseError, bound_parameter
from gptstudio.library.program import LINKING, LoadedTool, is_callable
from gptstudio.library.resolver import NotFetchedError, UnknownToolError, UnresolvedError
from gptstudio.library.server_tools import NotConnectedError

_MOST_WORDS_IN_A_NAME = 20


@tool_check(
    error("unknown-reference"),
    error("broken-target"),
    error("bad-reference"),
    error("unknown-parameter"),
    warning("ignored-argument"),
)
def faulty_references(
    file: CheckedFile,
    tool: LoadedTool,
    unknown: Code,
    broken: Code,
    misused: Code,
    unknown_parameter: Code,
    ignored: Code,
) -> Iterator[Finding]:
    """A reference is reported for the first thing that is wrong with it, since the later ones follow from that."""
    for edge in file.edges(tool):
        reference = edge.reference
        match failure := edge.failure:
            case NotConnectedError() | NotFetchedError():
                pass
            case MisuseError() if reference.fault and edge.dependency.directive in LINKING:
                pass  # The parser has reported it.
            case MisuseError():
                yield file.finding(misused, reference.span, str(failure))
            case BindingError() | None:
                for target in edge.targets:
                    yield from _arguments(file, unknown_parameter, ignored, edge, target)
            case UnresolvedError():
                yield _unknown(file, unknown, tool, reference, failure)
            case FileError():
                message = f"'{reference.source}' cannot be loaded: {failure.problem}"
                yield file.finding(broken, reference.target_span, message)


@tool_check(error("cycle"))
def cycle(file: CheckedFile, tool: LoadedTool, code: Code) -> Iterator[Finding]:
    if following := file.cycles.get(tool):
        spans = (link.reference.target_span for link in tool.linked(*LINKING) if link.target is following)
        how = "" if following is tool else f": it needs '{following.title}', which leads back to it"
        message = f"'{tool.title}' would have to run before itself{how}"
        yield file.finding(code, next(spans, file.rest_of_line(tool.tool.start)), message)


@tool_check(error("unreferenced-daemon"))
def unreferenced_daemon(file: CheckedFile, tool: LoadedTool, code: Code) -> Iterator[Finding]:
    if tool.tool.body.kind is not BodyKind.HTTP or not file.is_whole(tool):
        return
    if (name := tool.daemon_name()) and "$" not in name and not tool.daemon():
        message = f"no daemon named '{name}' is among this tool's references"
        line = file.rest_of_line(tool.tool.body.span.start)
        yield file.finding(code, line, message, _referencing(file, tool, [name], BodyKind.DAEMON))


@tool_check(error("unreferenced-call"))
def unreferenced_call(file: CheckedFile, tool: LoadedTool, code: Code) -> Iterator[Finding]:
    body = tool.tool.body
    if body.kind is BodyKind.CALL and file.is_whole(tool) and not tool.called():
        words = body.command.split()[:_MOST_WORDS_IN_A_NAME]
        names = [" ".join(words[:count]) for count in range(len(words), 0, -1)]
        message = f"'{body.first_line}' names none of this tool's references"
        yield file.finding(code, file.rest_of_line(body.span.start), message, _referencing(file, tool, names))


def _unknown(
    file: CheckedFile, code: Code, tool: LoadedTool, reference: Reference, failure: UnresolvedError
) -> Finding:
    near = file.speller.closest_match(failure.written, failure.known)
    if isinstance(failure, UnknownToolError):
        target = near and reference._replace(tool=near).target
    else:
        near = near or file.closest_path(reference.source, tool.folder)
        target = near and reference._replace(source=near).target
    if near == tool.tool.name:
        near = target = None
    span = reference.target_span
    return file.finding(code, span, failure.cause + did_you_mean(near), file.respelling(span, target))


def _arguments(file: CheckedFile, unknown: Code, ignored: Code, edge: Edge, target: LoadedTool) -> Iterator[Finding]:
    reference, is_credential = edge.reference, edge.dependency.directive in CREDENTIAL_DIRECTIVES
    for index, (binding, value) in enumerate(zip(reference.bindings, reference.value_spans, strict=True)):
        # A credential tool takes arguments that it does not declare.
        if is_credential and binding.parameter is not None:
            continue
        if not (is_credential or target.tool.parameters):
            yield file.finding(ignored, value, f"'{target.title}' has no parameters, so it never gets {binding.value}")
            continue
        try:
            bound_parameter(binding, target)
        except BindingError as failure:
            span = value if binding.parameter is None else reference.parameter_spans[index]
            words = [name.strip() for name, _ in target.tool.parameters if len(name.split()) == 1]
            near = file.speller.closest_match(binding.parameter or "", words)
            yield file.finding(unknown, span, str(failure), file.respelling(span, near))


def _referencing(file: CheckedFile, tool: LoadedTool, names: list[str], kind: BodyKind | None = None) -> Fix | None:
    """The fix that references the first of `names` which is another tool of the file."""
    for index in map(file.document.index_named, names):
        target = tool.tool if index is None else file.document.tools[index]
        if target is not tool.tool and kind in (None, target.body.kind):
            line = f"{Directive.TOOLS.label}: {target.name}"
            return file.fix(f"Add '{line}'", new_header_line(file.text, tool.tool, line))
    return None


@file_check(warning("unshared-tool"))
def unshared_tools(file: CheckedFile, code: Code) -> Iterator[Finding]:
    """A tool that another of the file uses is a helper. A mistyped share is reported as that, and only once."""
    if not file.tools or (bundle := file.tools[0]).tool.body.kind is not BodyKind.BUNDLE:
        return
    edges = [edge for tool in file.tools for edge in file.edges(tool)]
    shares = (edge for edge in edges if edge.dependency.directive is Directive.SHARE_TOOLS)
    if not bundle.shared_tools() or any(edge.failure for edge in shares):
        return
    used = {target for edge in edges for target in edge.targets if target is not edge.user}
    used |= {link.target for link in bundle.shared_tools()}
    for each in file.tools[1:]:
        tool = each.tool
        is_for_callers = is_callable(tool) and not is_provider(tool) and tool.body.kind is not BodyKind.DAEMON
        if is_for_callers and tool.name and each not in used and tool.name.lower() != VALIDATE:
            message = f"the bundle '{bundle.title}' never shares '{tool.name}', and no tool here uses it"
            yield file.finding(code, file.rest_of_line(tool.start), message, _sharing(file, bundle.tool, tool.name))


def _sharing(file: CheckedFile, bundle: Tool, name: str) -> Fix | None:
    if not is_plain(name):
        return None
    if shares := bundle.references(Directive.SHARE_TOOLS):
        return file.fix(f"Share '{name}'", insertion(shares[-1].span.end, f", {name}"))
    return file.fix(f"Share '{name}'", new_header_line(file.text, bundle, f"{Directive.SHARE_TOOLS.label}: {name}"))
