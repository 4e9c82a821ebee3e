"""Faults in how a tool is written: the parser's diagnostics, and bodies that will not do what they say."""

import re
from collections.abc import Iterator

from gptstudio.checks.checked import CheckedFile
from gptstudio.checks.declarations import file_check, tool_check
from gptstudio.checks.findings import Code, Finding, Fix, error, warning
from gptstudio.formats.edits import insertion
from gptstudio.formats.json_text import JsonError
from gptstudio.formats.spans import Span
from gptstudio.formats.spelling import closest_match
from gptstudio.language.body import BodyKind
from gptstudio.language.declared_credential import read_declaration
from gptstudio.language.directives import ValueKind
from gptstudio.language.document import Entry, Fault
from gptstudio.language.parser import DIVIDER
from gptstudio.library.files import is_gone
from gptstudio.library.program import LoadedTool
from gptstudio.library.tool_folders import GO_PROGRAM, named_files

_BOOLEANS = {"true": "true", "yes": "true", "on": "true", "1": "true"}
_BOOLEANS |= {"false": "false", "no": "false", "off": "false", "0": "false", "f": "false"}
_PLACEHOLDER = re.compile(r"(?<![\\$])\$\{([A-Za-z_][\w-]*+)\}")
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*+`", re.DOTALL)
_SCRIPT_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".pl", ".php", ".ps1")


@file_check(*(error(fault.value) for fault in Fault))
def parser_faults(file: CheckedFile, *codes: Code) -> Iterator[Finding]:
    if not file.document.diagnostics:
        return
    code_of = dict[str, Code](zip(Fault, codes, strict=True))
    entries = {entry.key_span.start: entry for tool in file.document.tools for entry in tool.header}
    for fault, _, message, span in file.document.diagnostics:
        entry = entries.get(span.start)
        # A nameless tool's span is all of its body, which is too much to underline.
        place = file.rest_of_line(span.start) if fault is Fault.NAMELESS_TOOL else span
        yield file.finding(code_of[fault], place, message, _fix(file, fault, entry) if entry else None)


@file_check(warning("missed-divider"))
def missed_dividers(file: CheckedFile, code: Code) -> Iterator[Finding]:
    for span in file.document.missed_dividers:
        message = f"only exactly '{DIVIDER}', with no space around it, ends a text block, so what follows is text too"
        yield file.finding(code, span, message, file.respelling(span, DIVIDER))


def _fix(file: CheckedFile, fault: str, entry: Entry) -> Fix | None:
    if fault is Fault.BAD_VALUE and entry.directive.takes is ValueKind.BOOLEAN:
        word = entry.value.strip("\"'").lower()
        return file.respelling(entry.value_span, _BOOLEANS.get(word) or closest_match(word, ("true", "false")))
    if fault is Fault.BAD_PARAMETER and (words := entry.value_span.of(file.text).split()):
        return file.fix(f"Add a colon after '{words[0]}'", insertion(entry.value_span.start + len(words[0]), ":"))
    return None


@tool_check(error("bad-declared-credential"))
def faulty_declaration(file: CheckedFile, tool: LoadedTool, code: Code) -> Iterator[Finding]:
    if tool.tool.body.declares_credential:
        try:
            read_declaration(tool.tool.body)
        except JsonError as fault:
            yield file.finding(code, file.rest_of_line(fault.offset), str(fault))


@tool_check(warning("unreplaced-variable"))
def placeholders(file: CheckedFile, tool: LoadedTool, code: Code) -> Iterator[Finding]:
    body = tool.tool.body
    if body.kind is not BodyKind.PROMPT or "${" not in body.text:
        return
    declared = {parameter.name.lower(): parameter.name for parameter in tool.tool.parameters}
    prose = _CODE.sub(lambda quoted: " " * len(quoted[0]), body.text)
    seen = set()
    for found in _PLACEHOLDER.finditer(body.text):
        name, (start, end) = found[1].lower(), found.span()
        # In code that is quoted for the model, a variable is meant as it stands, unless it is a parameter's.
        if name in seen or (name not in declared and prose[start] == " "):
            continue
        seen.add(name)
        remedy = (
            f"The value comes in its input, so write 'the given {declared[name]}'"
            if name in declared
            else "Give it the value through a parameter or a context tool"
        )
        message = f"nothing replaces {found[0]} in a prompt: the model reads it as it stands. {remedy}"
        yield file.finding(code, Span(body.span.start + start, body.span.start + end), message)


@tool_check(warning("missing-script"))
def missing_script(file: CheckedFile, tool: LoadedTool, code: Code) -> Iterator[Finding]:
    """Only the program and a script are looked for. Any other file on the line may be one that the tool makes."""
    body = tool.tool.body
    if body.kind not in (BodyKind.COMMAND, BodyKind.DAEMON) or "$" not in body.first_line:
        return
    line = file.rest_of_line(body.span.start)
    for whole, span, path in named_files(tool.tool, tool.folder):
        name, rest = span.of(file.text), file.text[whole.end : line.end]
        is_word = whole.end <= line.end and not rest.removeprefix('"')[:1].strip()
        is_program = body.command.lstrip('"').startswith(whole.of(file.text)) and name != GO_PROGRAM
        if is_word and (is_program or name.endswith(_SCRIPT_SUFFIXES)) and is_gone(path):
            yield file.finding(code, span, f"there is no file '{name}' in this tool's folder")
