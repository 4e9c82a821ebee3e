"""A tool with all that it references, in the shape of gptscript's JSON."""

from typing import Any

from gptstudio.language.gptscript_json import tool_json
from gptstudio.library.program import LINKING, LoadedTool, reached


def program_json(entry: LoadedTool) -> dict[str, Any]:
    tools = {tool_id(each): loaded_tool_json(each) for each in reached_tools(entry)}
    return {"name": entry.title, "entryToolId": tool_id(entry), "toolSet": tools}


def reached_tools(entry: LoadedTool) -> list[LoadedTool]:
    """A linked tool, and then each that its references lead to."""
    return reached([entry], lambda tool: (link.target for link in tool.linked(*LINKING)))


def tool_id(tool: LoadedTool) -> str:
    return f"{tool.file.path}:{tool.tool.name}"


def loaded_tool_json(tool: LoadedTool) -> dict[str, Any]:
    document = tool.file.document
    mapping: dict[str, list[dict[str, str]]] = {}
    for reference, target in tool.linked(*LINKING):
        written = " ".join(reference.span.of(document.text).split())
        mapping.setdefault(written, []).append({"reference": written, "toolID": tool_id(target)})
    return tool_json(tool.tool) | {
        "id": tool_id(tool),
        "toolMapping": mapping,
        "source": {"location": str(tool.file.address or tool.file.path), "lineNo": tool.line},
        "workingDir": str(tool.folder),
    }
