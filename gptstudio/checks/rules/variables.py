"""Parameters and the variables that they set, held against each other and against what a script reads."""

from collections.abc import Iterator
from functools import cache

from gptstudio.checks.checked import CheckedFile
from gptstudio.checks.declarations import file_check, tool_check
from gptstudio.checks.findings import Code, Finding, warning
from gptstudio.checks.scripts import Use, own_variables, variable_uses
from gptstudio.formats.edits import TextEdit, whole_lines
from gptstudio.formats.spans import Span
from gptstudio.formats.spelling import did_you_mean
from gptstudio.language.body import BodyKind
from gptstudio.language.directives import Directive
from gptstudio.language.document import Entry, Tool
from gptstudio.language.variables import is_protected, spellings
from gptstudio.library.linker import CREDENTIAL_DIRECTIVES
from gptstudio.library.program import LoadedTool

_PREFIX = spellings("").prefixed
# What filters and called tools are given without declaring it.
_UNDECLARED = ("input", "output", "chat", "continuation", "TOOL_CALL_ARGS", "TOOL_CALL_BODY")
_SYSTEM = "ARG_MAX EDITOR HOST HOSTNAME LANG LINES PORT PPID RANDOM REPLY SECONDS SHELL TEMP TERM TMPDIR USER USERNAME"
_SET_ELSEWHERE = {*_SYSTEM.split(), *(name for argument in _UNDECLARED for name in spellings(argument))}


@file_check(warning("unknown-variable"), warning("gptscript-variable"))
def unset_variables(file: CheckedFile, unknown: Code, only_here: Code) -> Iterator[Finding]:
    tools = file.tools
    given_more = {link.target for tool in tools for link in tool.linked(*CREDENTIAL_DIRECTIVES)}
    given_more |= {called[0] for tool in tools if tool.tool.body.kind is BodyKind.CALL and (called := tool.called())}
    for loaded in tools:
        tool = loaded.tool
        if not (uses := list(variable_uses(tool.body))):
            continue
        own = own_variables(tool.body)
        uses = [use for use in uses if use.name not in own]
        yield from _only_here(file, only_here, tool, uses, own)
        if not (
            loaded in given_more or tool.type in ("credential", "input") or tool.references(Directive.INPUT_FILTER)
        ):
            yield from _unknown(file, unknown, tool, uses)


def _unknown(file: CheckedFile, code: Code, tool: Tool, uses: list[Use]) -> Iterator[Finding]:
    declared = [spellings(parameter.name) for parameter in tool.parameters]
    known = _SET_ELSEWHERE.union(*declared)
    read = {use.name for use in uses}
    unread = [names.upper for names in declared if read.isdisjoint(names) and not is_protected(names.upper)]
    all_upper, has_credential = [names.upper for names in declared], bool(tool.references(Directive.CREDENTIAL))
    for name, span, _ in uses:
        if name in known or is_protected(name):
            continue
        if name.startswith(_PREFIX):
            near = file.speller.closest_match(name.removeprefix(_PREFIX), all_upper)
            near = near and _PREFIX + near
        # Any other name may come from the user's environment. It takes a parameter that nothing reads to doubt it.
        elif len(name) < 4 or has_credential or not (near := file.speller.closest_match(name, unread)):
            continue
        message = f"no parameter sets {name}{did_you_mean(near)}"
        yield file.finding(code, span, message, file.respelling(span, near))


def _only_here(file: CheckedFile, code: Code, tool: Tool, uses: list[Use], own: set[str]) -> Iterator[Finding]:
    declared = [spellings(parameter.name) for parameter in tool.parameters]
    portable = {name: names.upper for names in declared for name in names} | {
        each.upper: each.upper for each in declared
    }
    read = {(use.name, use.line) for use in uses}
    for name, span, line in uses:
        upper = portable.get(name, name)
        # One line that reads both has a fallback.
        if upper == name or (upper, line) in read:
            continue
        is_free = not is_protected(upper) and upper not in own
        message = f"gptscript does not set {name}, only {upper}" + ("" if is_free else ", which is taken here")
        yield file.finding(code, span, message, file.respelling(span, upper if is_free else None))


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
