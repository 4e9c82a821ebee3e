"""A body that is a tool of an MCP server. Loading the run has connected to that server."""

from gptstudio.library.server_tools import ServerTool
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.inputs import json_object, to_json
from gptstudio.runtime.outcome import NotStartedError
from gptstudio.runtime.questions.approval import approve


async def run(context: CallContext) -> None:
    from gptstudio.kinds.mcp.calling import ToolCall

    tool = context.tool
    assert isinstance(tool, ServerTool)
    if (arguments := json_object(context.input.strip() or "{}")) is None and tool.tool.parameters:
        raise NotStartedError(f"the input of '{tool.title}' must be a JSON object")
    input_ = to_json(arguments or {})
    if tool.listed.is_destructive:
        await approve(context, f"{tool.title} of {tool.block.title}", input_)
    await ToolCall(context, tool).make(input_)
