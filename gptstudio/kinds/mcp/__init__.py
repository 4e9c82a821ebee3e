"""MCP servers. A `#!mcp` block names one, whose tools are known once a run has connected to it."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from gptstudio.formats.json_text import JsonError
from gptstudio.formats.spans import Span
from gptstudio.kinds.mcp.block import PROMPT, RESOURCE, SERVER_TOOL, TEMPLATE, read_server, unknown_key
from gptstudio.kinds.mcp.client_files import ClientFile, is_client_file
from gptstudio.language.body import BodyKind
from gptstudio.language.document import Diagnostic, Document, FaultScope, Tool
from gptstudio.runtime.kind import BodyIcon, Kind

if TYPE_CHECKING:
    from gptstudio.library.program import LoadedTool
    from gptstudio.library.server_tools import Listing
    from gptstudio.runtime.call import CallContext
    from gptstudio.runtime.needs import Need, Setup


class Mcp(Kind):
    bodies = (
        BodyIcon(BodyKind.MCP, "plug", "blue"),
        BodyIcon(SERVER_TOOL, "plug", "green"),
        BodyIcon(RESOURCE, "file", "green"),
        BodyIcon(TEMPLATE, "file", "green"),
        BodyIcon(PROMPT, "prompt", "green"),
    )
    suffixes = (".json",)
    errors = ("bad-mcp-block",)
    warnings = ("unknown-mcp-key",)

    def claims(self, path: Path, text: str) -> bool:
        return is_client_file(path, text)

    def read(self, path: Path, text: str) -> Document:
        return ClientFile(text)

    def check_file(self, document: Document) -> Iterator[Diagnostic]:
        for tool in document.tools if isinstance(document, ClientFile) else ():
            yield from self.check_body(tool)

    def check_body(self, tool: Tool) -> Iterator[Diagnostic]:
        if tool.body.kind is BodyKind.MCP:
            try:
                unknown = read_server(tool.body).unknown_keys
            except JsonError as error:
                yield Diagnostic("bad-mcp-block", FaultScope.TOOL, str(error), Span(error.offset, error.offset))
                return
            for key, offset in unknown:
                start = tool.body.span.start + offset
                yield Diagnostic("unknown-mcp-key", FaultScope.TOOL, unknown_key(key), Span(start, start))

    async def connect(self, context: "CallContext") -> "Listing":
        from gptstudio.kinds.mcp.connecting import list_tools

        return await list_tools(context)

    async def needs(self, tool: "LoadedTool", setup: "Setup") -> "list[Need]":
        from gptstudio.kinds.mcp.connecting import block_needs

        return await block_needs(tool, setup)

    def script(self, tool: "LoadedTool") -> "LoadedTool | None":
        from gptstudio.kinds.mcp.connecting import script_of

        return script_of(tool) if tool.tool.body.kind is BodyKind.MCP else None

    def is_outside(self, tool: "LoadedTool") -> bool:
        return True

    async def review(self, context: "CallContext") -> str | None:
        from gptstudio.kinds.mcp.calling import ToolCall

        return ToolCall(context).review()

    async def run(self, context: "CallContext") -> None:
        from gptstudio.kinds.mcp.calling import ToolCall

        await ToolCall(context).make()


KIND = Mcp()
