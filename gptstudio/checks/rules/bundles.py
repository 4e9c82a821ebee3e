"""Tools that nobody who references their bundle can reach."""

from collections.abc import Iterator

from gptstudio.checks.checked import CheckedFile
from gptstudio.checks.declarations import file_check
from gptstudio.checks.findings import Code, Finding, Fix, warning
from gptstudio.formats.edits import insertion
from gptstudio.formats.spans import Span
from gptstudio.language.body import BodyKind
from gptstudio.language.declared_credential import validation_tool_of
from gptstudio.language.directives import Directive
from gptstudio.language.document import Tool
from gptstudio.language.metadata import new_header_line
from gptstudio.language.provider_meta import VALIDATE, is_provider
from gptstudio.language.references import parse_references
from gptstudio.library.program import LINKING, is_callable


@file_check(warning("unshared-tool"))
def unshared_tools(file: CheckedFile, code: Code) -> Iterator[Finding]:
    """A tool that another of the file uses is a helper. A mistyped share is reported as that, and only once."""
    if not file.tools or (bundle := file.tools[0]).tool.body.kind is not BodyKind.BUNDLE:
        return
    sharers = [tool for tool in file.tools if tool.tool.references(Directive.SHARE_TOOLS)]
    shares = ((each, tool.file) for tool in sharers for each in tool.tool.references(Directive.SHARE_TOOLS))
    if not (bundle.shared_tools() and all(isinstance(file.linker.resolve(*share), list) for share in shares)):
        return
    used = {link.target for tool in file.tools for link in tool.linked(*LINKING) if link.target is not tool}
    used |= {link.target for link in bundle.shared_tools()}
    judges = filter(None, (validation_tool_of(each.tool.body) for each in file.tools))
    validators = {VALIDATE, *(judge.target.lower() for judge in judges)}
    for each in file.tools[1:]:
        tool = each.tool
        is_for_callers = is_callable(tool) and not is_provider(tool) and tool.body.kind is not BodyKind.DAEMON
        if is_for_callers and tool.name and each not in used and tool.name.lower() not in validators:
            message = f"the bundle '{bundle.title}' never shares '{tool.name}', and no tool here uses it"
            yield file.finding(code, file.rest_of_line(tool.start), message, _sharing(file, bundle.tool, tool.name))


def _sharing(file: CheckedFile, bundle: Tool, name: str) -> Fix | None:
    """A name with a comma or a word such as `with` in it cannot be written as a reference."""
    if [each.source for each in parse_references(name, Span(0, len(name)), several=True)] != [name]:
        return None
    if shares := bundle.references(Directive.SHARE_TOOLS):
        return file.fix(f"Share '{name}'", insertion(shares[-1].span.end, f", {name}"))
    return file.fix(f"Share '{name}'", new_header_line(file.text, bundle, f"{Directive.SHARE_TOOLS.label}: {name}"))
