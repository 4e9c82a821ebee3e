"""The parser's own diagnostics, with their fixes, and faults in the JSON of a credential."""

from collections.abc import Iterator

from gptstudio.checks.checked import CheckedFile
from gptstudio.checks.declarations import file_check, tool_check
from gptstudio.checks.findings import Code, Finding, Fix, error, warning
from gptstudio.formats.edits import insertion
from gptstudio.formats.json_text import JsonError
from gptstudio.formats.spelling import closest_match
from gptstudio.language.declared_credential import read_declaration
from gptstudio.language.directives import ValueKind
from gptstudio.language.document import Entry, Fault
from gptstudio.language.parser import DIVIDER
from gptstudio.library.program import LoadedTool

_BOOLEANS = {"true": "true", "yes": "true", "on": "true", "1": "true"}
_BOOLEANS |= {"false": "false", "no": "false", "off": "false", "0": "false", "f": "false"}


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
