"""Mistakes in the text of a prompt."""

import re
from collections.abc import Iterator

from gptstudio.checks.checked import CheckedFile
from gptstudio.checks.declarations import tool_check
from gptstudio.checks.findings import Code, Finding, warning
from gptstudio.formats.spans import Span
from gptstudio.language.body import BodyKind
from gptstudio.library.program import LoadedTool

_PLACEHOLDER = re.compile(r"(?<![\\$])\$\{([A-Za-z_][\w-]*+)\}")
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*+`", re.DOTALL)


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
