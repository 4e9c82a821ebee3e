"""Mistakes in the text of a prompt, and in what a `#!` line names."""

import re
from collections.abc import Iterator

from gptstudio.checks.checked import CheckedFile
from gptstudio.checks.declarations import tool_check
from gptstudio.checks.findings import Code, Finding, warning
from gptstudio.formats.spans import Span
from gptstudio.language.body import BodyKind
from gptstudio.library.files import is_gone
from gptstudio.library.program import LoadedTool
from gptstudio.library.tool_folders import GO_PROGRAM, named_files

_PLACEHOLDER = re.compile(r"(?<![\\$])\$\{([A-Za-z_][\w-]*+)\}")
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*+`", re.DOTALL)
_SCRIPT_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".pl", ".php", ".ps1")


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
    if body.kind not in (BodyKind.COMMAND, BodyKind.DAEMON):
        return
    line = file.rest_of_line(body.span.start)
    for whole, span, path in named_files(tool.tool, tool.folder):
        name, rest = span.of(file.text), file.text[whole.end : line.end]
        is_word = whole.end <= line.end and not rest.removeprefix('"')[:1].strip()
        is_program = body.command.lstrip('"').startswith(whole.of(file.text)) and name != GO_PROGRAM
        if is_word and (is_program or name.endswith(_SCRIPT_SUFFIXES)) and is_gone(path):
            yield file.finding(code, span, f"there is no file '{name}' in this tool's folder")
