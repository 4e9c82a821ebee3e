"""Help for what the pointer rests on."""

import re
from pathlib import Path

from gptstudio.formats.edits import line_end, line_start
from gptstudio.guidance.links import Links
from gptstudio.language.directives import HELP
from gptstudio.language.document import Document
from gptstudio.language.variables import spellings
from gptstudio.library.outline import kind_of
from gptstudio.library.program import LoadedTool

_VARIABLE = re.compile(r"\$\{?(\w+)")


def help_at(links: Links, path: Path, document: Document, offset: int) -> str:
    if edge := links.edge_at(path, document, offset):
        return "\n\n".join(map(summary, edge.targets[:5]))
    text = document.text
    for tool in (tool for tool in document.tools if tool.span.start <= offset < tool.span.end):
        for entry in tool.header:
            if entry.key_span.start <= offset < entry.key_span.end:
                return f"{entry.directive.label}: {HELP[entry.directive]}"
        for variable in _VARIABLE.finditer(text, line_start(text, offset), line_end(text, offset)):
            for name, description in tool.parameters if variable.start() <= offset <= variable.end() else ():
                if variable[1] in spellings(name):
                    return f"The parameter {name}: {description}"
    return ""


def summary(loaded: LoadedTool) -> str:
    tool = loaded.tool
    lines = [f"{loaded.title} ({kind_of(tool)})", " ".join(tool.description.split())]
    return "\n".join(filter(None, [*lines, *(f"  {name}: {description}" for name, description in tool.parameters)]))
