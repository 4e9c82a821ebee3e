"""Parameters that get in each other's way."""

from collections.abc import Iterator
from functools import cache

from gptstudio.checks.codes import Code
from gptstudio.checks.findings import CheckedFile, Finding
from gptstudio.checks.scripts import variable_uses
from gptstudio.language.body import BodyKind
from gptstudio.language.directives import Directive
from gptstudio.language.document import Entry, Tool
from gptstudio.language.edits import TextEdit, whole_lines
from gptstudio.language.spans import Span
from gptstudio.language.variables import is_protected, spellings


def check_parameters(file: CheckedFile, tool: Tool) -> Iterator[Finding]:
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
            yield file.finding(Code.REPEATED_PARAMETER, span, message, fix)
        elif gets_variables and is_protected(upper) and read().isdisjoint({prefixed, as_written} - {upper}):
            message = f"an argument never sets {upper}, which is protected; rename '{name}', or read {prefixed}"
            yield file.finding(Code.PROTECTED_PARAMETER, span, message)
        elif gets_variables and (shared := next((each for each in (upper, prefixed) if each in by_variable), None)):
            message = f"'{name}' and '{by_variable[shared]}' both arrive as the variable {shared}; rename one"
            yield file.finding(Code.COLLIDING_PARAMETER, span, message)
        by_name[name] = entry
        by_variable |= {upper: name, prefixed: name}
