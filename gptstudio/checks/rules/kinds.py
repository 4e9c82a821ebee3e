"""What the kinds of tool find in their own files, and in their bodies within a .gpt file."""

from collections.abc import Iterator

from gptstudio.checks.checked import CheckedFile
from gptstudio.checks.declarations import source_check, tool_check
from gptstudio.checks.findings import Code, Finding, error, warning
from gptstudio.kinds import KINDS
from gptstudio.library.program import LoadedTool

_CODES = {name: error(name) for kind in KINDS for name in kind.errors}
_CODES |= {name: warning(name) for kind in KINDS for name in kind.warnings}


@source_check(*_CODES.values())
def faulty_file(file: CheckedFile, *_: Code) -> Iterator[Finding]:
    found = [*file.document.diagnostics, *(each for kind in KINDS for each in kind.check_file(file.document))]
    return (file.finding(_CODES[code], span, message) for code, _, message, span in found)


@tool_check()
def faulty_body(file: CheckedFile, tool: LoadedTool) -> Iterator[Finding]:
    for code, _, message, span in (each for kind in KINDS for each in kind.check_body(tool.tool)):
        yield file.finding(_CODES[code], file.rest_of_line(span.start), message)
