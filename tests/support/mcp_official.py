"""A server on the official SDK, which speaks both generations of the protocol."""

from mcp import types
from mcp.server.mcpserver import Context, MCPServer

server = MCPServer("official", version="2")


@server.tool()
async def grow(context: Context) -> str:
    server.add_tool(lambda: "new", name="sprout")
    await context.notify_tools_changed()
    return context.protocol_version


@server.tool()
def cities() -> list[str]:
    return ["Oslo", "Rome"]


@server.prompt()
def tour(city: str, sight: str = "") -> str:
    return f"Plan a day in {city}"


@server.completion()
async def complete(reference, argument, context):
    values = [f"{context.arguments.get('city')} Zoo"] if argument.name == "sight" else ["Oslo", "Rome", "Riga"]
    return types.Completion(values=[each for each in values if each.startswith(argument.value)])


server.run()
