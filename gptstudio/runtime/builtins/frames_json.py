"""The tools that a call is inside of, in the shapes of gptscript's JSON."""

from typing import Any

from gptstudio.language.directives import Directive
from gptstudio.language.gptscript_json import tool_json
from gptstudio.library.program import LINKING, LoadedTool
from gptstudio.runtime.frames import Frames


def chats_json(frames: Frames) -> list[dict[str, Any]]:
    """The outermost first."""
    return [
        {
            "id": str(depth),
            "tool": _tool_json(tool),
            "completion": {"messages": [{"role": role, "content": [{"text": text}]} for role, text in messages()]},
        }
        for depth, (tool, _, messages, _) in enumerate(frames, 1)
        if messages and tool.tool.has(Directive.CHAT)
    ]


def context_json(frames: Frames) -> dict[str, Any]:
    if not frames:
        return {"program": {}, "call": {}}
    tools = [frames[0].tool]
    for tool in tools:
        tools += dict.fromkeys(link.target for link in tool.linked(*LINKING) if link.target not in tools)
    prompt = next((frame for frame in reversed(frames) if frame.messages), frames[-1])
    group = [*prompt.agents, *prompt.tool.linked(Directive.AGENTS)]
    program = {
        "name": tools[0].title,
        "entryToolId": _id(tools[0]),
        "toolSet": {_id(each): _tool_json(each) for each in tools},
    }
    call = {
        "id": str(len(frames)),
        "tool": _tool_json(frames[-1].tool),
        "agentGroup": [
            {"named": ref.alias or "", "reference": ref.target, "toolID": _id(target)} for ref, target in group
        ],
        "currentAgent": {"reference": prompt.tool.title, "toolID": _id(prompt.tool)},
    }
    return {"program": program, "call": call}


def _id(tool: LoadedTool) -> str:
    return f"{tool.file.path}:{tool.tool.name}"


def _tool_json(tool: LoadedTool) -> dict[str, Any]:
    return tool_json(tool.tool) | {"id": _id(tool)}
