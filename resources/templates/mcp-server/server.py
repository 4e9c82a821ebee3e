"""An MCP server on the official SDK. Standard output is for the protocol, so log to standard error."""

from pathlib import Path
from typing import Annotated

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations
from pydantic import Field

server = MCPServer("words", version="0.1")


# Without hints, clients presume that a tool is destructive, and ask before each call.
@server.tool(annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False))
def count_words(text: Annotated[str, Field(description="The text to count in")]) -> int:
    """Counts the words of a text"""
    return len(text.split())


@server.resource("words://style", mime_type="text/markdown")
def style() -> str:
    """The rules that a text should follow"""
    return Path(__file__).with_name("style.md").read_text(encoding="utf-8")


@server.prompt()
def shorten(text: Annotated[str, Field(description="The text to shorten")]) -> str:
    """Asks for a shorter version of a text"""
    return f"Say this in fewer words: {text}"


if __name__ == "__main__":
    server.run()
