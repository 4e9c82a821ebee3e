"""Programs that a `#!` line names."""

import re
from collections.abc import Iterator

from gptstudio.checks.checked import CheckedFile
from gptstudio.checks.declarations import tool_check
from gptstudio.checks.findings import Code, Finding, warning
from gptstudio.formats.spans import Span
from gptstudio.language.body import BodyKind
from gptstudio.library.files import is_gone
from gptstudio.library.program import LoadedTool

_OWN_FILE = re.compile(r"""\$(?:\{GPTSCRIPT_TOOL_DIR\}|GPTSCRIPT_TOOL_DIR)"?/([^\s"'$`\\;|&<>*\0]++)(?="?(?:\s|$))""")
_SCRIPT_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".pl", ".php", ".ps1")


@tool_check(warning("missing-script"))
def missing_script(file: CheckedFile, tool: LoadedTool, code: Code) -> Iterator[Finding]:
    """Only the program and a script are looked for. Any other file on the line may be one that the tool makes."""
    body = tool.tool.body
    if body.kind not in (BodyKind.COMMAND, BodyKind.DAEMON):
        return
    for match in _OWN_FILE.finditer(body.first_line):
        name = match[1]
        is_program = body.command.lstrip('"').startswith(match[0]) and name != "bin/gptscript-go-tool"
        if (is_program or name.endswith(_SCRIPT_SUFFIXES)) and is_gone(tool.folder / name):
            span = Span(body.span.start + match.start(1), body.span.start + match.end(1))
            yield file.finding(code, span, f"there is no file '{name}' in this tool's folder")
