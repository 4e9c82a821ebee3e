"""Another client's list of servers, such as `.mcp.json`, read as a file with a block for each server."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from gptstudio.formats.json_text import JsonError, JsonValue, read_json
from gptstudio.formats.spans import Span
from gptstudio.language.body import Body, BodyKind
from gptstudio.language.directives import Directive
from gptstudio.language.document import Diagnostic, FaultScope, Tool
from gptstudio.library.sources import SourceDocument

_NAMES = (".mcp.json", "mcp.json", "claude_desktop_config.json")
# Strings come first, so that an address in one is not taken for a comment.
_COMMENT = r'("(?>(?:[^"\\\n]++|\\.)*)")|//[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)'
_LAST_COMMA = r'("(?>(?:[^"\\\n]++|\\.)*)")|,(?=\s*+[}\]])'


def strict_json(text: str) -> str:
    """The text with spaces for the comments and last commas that some clients allow, so that all keeps its place."""
    for loose in (_COMMENT, _LAST_COMMA):
        text = re.sub(loose, lambda found: found[1] or re.sub(r".", " ", found[0]), text)
    return text


def is_client_file(path: Path, text: str) -> bool:
    if path.name in _NAMES:
        return True
    with suppress(JsonError):
        return path.suffix == ".json" and '"mcpServers"' in text and bool(_root(text).member("mcpServers"))
    return False


def _root(text: str) -> JsonValue:
    return read_json(strict_json(text), Span(0, len(text)))


class ClientFile(SourceDocument):
    def __init__(self, text: str) -> None:
        self.inputs: dict[str, dict[str, Any]] = {}
        """What VS Code asks its user for, by the ID in each `${input:ID}`."""
        try:
            root = _root(text)
            servers = root.member("mcpServers") or root.member("servers")
            if not (servers and isinstance(servers.data, dict) and servers.children):
                raise JsonError('it has no server under "mcpServers" or "servers"', (servers or root).start)
        except JsonError as error:
            fault = Diagnostic("bad-mcp-block", FaultScope.SYNTAX, str(error), Span(error.offset, error.offset))
            super().__init__(text, diagnostics=[fault])
            return
        strict, inputs = strict_json(text), root.member("inputs")
        super().__init__(text, [_block(each, strict) for each in servers.children])
        for each in inputs.children if inputs else ():
            if isinstance(each.data, dict):
                self.inputs[str(each.data.get("id"))] = each.data

    def index_at(self, line: int, column: int = 0) -> int | None:
        if not self.tools:
            return None
        start = self.line_starts[min(line, len(self.line_starts)) - 1]
        here = [index for index, tool in enumerate(self.tools) if self.line_of(tool.start) == line]
        before = [index for index, tool in enumerate(self.tools) if tool.start <= start + column]
        return max([*here[:1], *before], default=0)


def _block(server: JsonValue, text: str) -> Tool:
    about = server.member("description")
    values = {Directive.NAME: server.name or "", Directive.DESCRIPTION: str(about.data) if about else ""}
    body = Body(BodyKind.MCP, server.span.of(text), server.span, is_block=True)
    return Tool(Span(server.start, server.span.end), server.start, values=values, body=body)


def project_folder(file: Path) -> Path:
    """The folder that a client would have open: the file's own, or the one around `.vscode` or `.cursor`."""
    return file.parent.parent if file.parent.name.startswith(".") else file.parent
