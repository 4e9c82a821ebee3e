"""The tools that a built-in is called within, in the shapes of gptscript's JSON."""

from typing import Any

from gptstudio.agent.offers import offered_name
from gptstudio.agent.protocols import parts  # The package first, or two threads that import it may deadlock.
from gptstudio.agent.toolbox import Toolbox
from gptstudio.language.directives import Directive
from gptstudio.library.program_json import loaded_tool_json, program_json, tool_id
from gptstudio.runtime.call import CallContext


def chats_json(context: CallContext) -> list[dict[str, Any]]:
    """The chats around a built-in's call, the outermost first."""
    return [
        {
            "id": str(depth),
            "tool": loaded_tool_json(each.tool),
            "completion": {"messages": [{"role": role, "content": [{"text": text}]} for role, text in each.messages()]},
        }
        for depth, each in enumerate(_callers(context), 1)
        if each.messages and each.tool.tool.has(Directive.CHAT)
    ]


def context_json(context: CallContext) -> dict[str, Any]:
    if not (callers := _callers(context)):
        return {"program": {}, "call": {}}
    prompt = next((each for each in reversed(callers) if each.messages), callers[-1])
    call = {
        "id": str(len(callers)),
        "tool": loaded_tool_json(callers[-1].tool),
        "agentGroup": _agents_json(prompt),
        "currentAgent": {"reference": prompt.tool.title, "toolID": tool_id(prompt.tool)},
    }
    return {"program": program_json(callers[0].tool), "call": call}


def _agents_json(prompt: CallContext) -> list[dict[str, str]]:
    """Each has the name that the prompt's model calls it by, or would if it were offered."""
    if not (group := (*prompt.agents, *prompt.tool.linked(Directive.AGENTS))):
        return []
    toolbox = Toolbox(prompt)
    offered = {tool: offer.name for tool, offer in zip(toolbox.tools, toolbox.offers, strict=True)}
    return [
        {
            "named": parts.sendable_name(offered.get(target) or offered_name(ref.alias or target.title, is_agent=True)),
            "reference": ref.target,
            "toolID": tool_id(target),
        }
        for ref, target in group
    ]


def _callers(context: CallContext) -> list[CallContext]:
    """The calls to tools around the built-in's own, the outermost first."""
    return list(context.tool_calls())[:0:-1]
