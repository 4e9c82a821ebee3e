"""References that lead nowhere or are used wrongly, and bodies that need one."""

from collections.abc import Iterator

from gptstudio.checks.checked import CheckedFile
from gptstudio.checks.declarations import tool_check
from gptstudio.checks.findings import Code, Finding, Fix, error, warning
from gptstudio.checks.paths import closest_path
from gptstudio.formats.problems import FileError, Problem
from gptstudio.formats.spans import Span
from gptstudio.formats.spelling import did_you_mean
from gptstudio.language.body import Body, BodyKind
from gptstudio.language.directives import Directive
from gptstudio.language.metadata import new_header_line
from gptstudio.language.references import Reference
from gptstudio.library.linker import CREDENTIAL_DIRECTIVES, bound_parameter, misuse_of
from gptstudio.library.program import LINKING, LoadedTool
from gptstudio.library.resolver import UnknownToolError, UnresolvedError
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
    for entry in tool.tool.header:
        for reference in entry.references:
            resolved = file.linker.resolve(reference, tool.file)
            if isinstance(resolved, NotConnectedError):
                continue
            if isinstance(resolved, UnresolvedError):
                yield _unknown(file, unknown, tool, reference, resolved)
            elif isinstance(resolved, FileError):
                yield _broken(file, broken, reference, resolved.problem)
            elif not isinstance(resolved, list) or reference.fault:
                continue
            elif problem := _problem_of(file, resolved[0]):
                yield _broken(file, broken, reference, problem)
            elif misuse := misuse_of(entry.directive, reference, resolved):
                yield file.finding(misused, reference.span, misuse)
            else:
                for target in resolved:
                    yield from _arguments(file, unknown_parameter, ignored, entry.directive, reference, target)


@tool_check(error("cycle"))
def cycle(file: CheckedFile, tool: LoadedTool, code: Code) -> Iterator[Finding]:
    if following := file.linker.cycles.get(tool):
        spans = (link.reference.target_span for link in tool.linked(*LINKING) if link.target is following)
        how = "" if following is tool else f": it needs '{following.title}', which leads back to it"
        message = f"'{tool.title}' would have to run before itself{how}"
        yield file.finding(code, next(spans, file.rest_of_line(tool.tool.start)), message)


@tool_check(error("unreferenced-daemon"))
def unreferenced_daemon(file: CheckedFile, tool: LoadedTool, code: Code) -> Iterator[Finding]:
    if tool.tool.body.kind is not BodyKind.HTTP or not file.linker.is_whole(tool):
        return
    if (name := tool.daemon_name()) and "$" not in name and not tool.daemon():
        message = f"no daemon named '{name}' is among this tool's references"
        yield file.finding(
            code, _first_line(tool.tool.body), message, _referencing(file, tool, [name], BodyKind.DAEMON)
        )


@tool_check(error("unreferenced-call"))
def unreferenced_call(file: CheckedFile, tool: LoadedTool, code: Code) -> Iterator[Finding]:
    body = tool.tool.body
    if body.kind is BodyKind.CALL and file.linker.is_whole(tool) and not tool.called():
        words = body.command.split()[:_MOST_WORDS_IN_A_NAME]
        names = [" ".join(words[:count]) for count in range(len(words), 0, -1)]
        message = f"'{body.first_line}' names none of this tool's references"
        yield file.finding(code, _first_line(body), message, _referencing(file, tool, names))


def _unknown(
    file: CheckedFile, code: Code, tool: LoadedTool, reference: Reference, failure: UnresolvedError
) -> Finding:
    near = file.speller.closest_match(failure.written, failure.known)
    if isinstance(failure, UnknownToolError):
        target = near and reference._replace(tool=near).target
    else:
        near = near or closest_path(reference.source, tool.folder, file.speller)
        target = near and reference._replace(source=near).target
    if near == tool.tool.name:
        near = target = None
    span = reference.target_span
    return file.finding(code, span, failure.cause + did_you_mean(near), file.respelling(span, target))


def _broken(file: CheckedFile, code: Code, reference: Reference, problem: Problem) -> Finding:
    return file.finding(code, reference.target_span, f"'{reference.source}' cannot be loaded: {problem}")


def _problem_of(file: CheckedFile, target: LoadedTool) -> Problem | None:
    """The first fault that keeps a target in another file from running."""
    path, document, address = target.file
    if document is file.document or not document.file_faults:
        return None
    return document.problem(address or path, document.file_faults[0])


def _arguments(
    file: CheckedFile, unknown: Code, ignored: Code, directive: Directive, reference: Reference, target: LoadedTool
) -> Iterator[Finding]:
    is_credential = directive in CREDENTIAL_DIRECTIVES
    for index, (binding, value) in enumerate(zip(reference.bindings, reference.value_spans, strict=True)):
        # A credential tool takes arguments that it does not declare.
        if is_credential and binding.parameter is not None:
            continue
        if not (is_credential or target.tool.parameters):
            yield file.finding(ignored, value, f"'{target.title}' has no parameters, so it never gets {binding.value}")
            continue
        try:
            bound_parameter(binding, target)
        except UnresolvedError as failure:
            span = value if binding.parameter is None else reference.parameter_spans[index]
            words = [name.strip() for name, _ in target.tool.parameters if len(name.split()) == 1]
            near = file.speller.closest_match(binding.parameter or "", words)
            yield file.finding(unknown, span, str(failure), file.respelling(span, near))


def _first_line(body: Body) -> Span:
    return Span(body.span.start, body.span.start + len(body.first_line))


def _referencing(file: CheckedFile, tool: LoadedTool, names: list[str], kind: BodyKind | None = None) -> Fix | None:
    """The fix that references the first of `names` which is another tool of the file."""
    for index in map(file.document.index_named, names):
        target = tool.tool if index is None else file.document.tools[index]
        if target is not tool.tool and kind in (None, target.body.kind):
            line = f"{Directive.TOOLS.label}: {target.name}"
            return file.fix(f"Add '{line}'", new_header_line(file.text, tool.tool, line))
    return None
