"""Parameters that get in each other's way."""

from collections.abc import Iterator
from functools import cache

from gptstudio.checks.checked import CheckedFile
from gptstudio.checks.declarations import tool_check
from gptstudio.checks.findings import Code, Finding, warning
from gptstudio.checks.scripts import variable_uses
from gptstudio.formats.edits import TextEdit, whole_lines
from gptstudio.formats.spans import Span
from gptstudio.language.body import BodyKind
from gptstudio.language.directives import Directive
from gptstudio.language.document import Entry
from gptstudio.language.variables import is_protected, spellings
from gptstudio.library.program import LoadedTool


@tool_check(warning("repeated-parameter"), warning("protected-parameter"), warning("colliding-parameter"))
def clashing_parameters(
    file: CheckedFile, loaded: LoadedTool, repeated: Code, protected: Code, colliding: Code
) -> Iterator[Finding]:
    tool = loaded.tool
    if not tool.parameters:
        return
    by_name: dict[str, Entry] = {}
    by_variable: dict[str, str] = {}
    # Any other tool gets its arguments as JSON, where their names are safe.
    gets_variables = tool.body.kind is BodyKind.COMMAND
    read = cache(lambda: {use.name for use in variable_uses(tool.body)})
    for entry in tool.header:
        if entry.directive is not Directive.PARAM or not (span := entry.name_span):
            continue
        name = span.of(file.text)
        upper, prefixed, as_written = spellings(name)
        if earlier := by_name.get(name):
            lines = whole_lines(file.text, Span(earlier.key_span.start, earlier.value_span.end))
            message = f"the parameter '{name}' is already declared on line {file.document.line_of(lines.start)}"
            fix = file.fix("Remove the earlier declaration", TextEdit(lines))
            yield file.finding(repeated, span, message, fix)
        elif gets_variables and is_protected(upper) and read().isdisjoint({prefixed, as_written} - {upper}):
            message = f"an argument never sets {upper}, which is protected; rename '{name}', or read {prefixed}"
            yield file.finding(protected, span, message)
        elif gets_variables and (shared := next((each for each in (upper, prefixed) if each in by_variable), None)):
            message = f"'{name}' and '{by_variable[shared]}' both arrive as the variable {shared}; rename one"
            yield file.finding(colliding, span, message)
        by_name[name] = entry
        by_variable |= {upper: name, prefixed: name}
