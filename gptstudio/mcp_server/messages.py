"""Tools and replies as the protocol's messages."""

import base64
from typing import Any

from mcp import types

from gptstudio.formats.shapes import Schema
from gptstudio.language.document import Tool
from gptstudio.mcp_server.calling import Reply
from gptstudio.mcp_server.names import Served
from gptstudio.runtime.result_shape import served_schema
from gptstudio.runtime.variables import sendable

_WRAPPER = "result"


def described(served: Served, *, is_modern: bool) -> types.Tool:
    (name, description, schema), tool = served.offer, served.tool.tool
    output = served_schema(tool)
    return types.Tool(
        name=name,
        title=sendable(served.tool.title),
        description=description or None,
        input_schema=dict(schema),
        output_schema=_wrapped(output) if output is not None and _needs_wrapping(output, is_modern) else output,
        annotations=types.ToolAnnotations.model_validate(tool.hints) if tool.hints else None,
    )


def result_of(reply: Reply, tool: Tool, *, is_modern: bool) -> types.CallToolResult:
    content: list[types.ContentBlock] = [
        types.ImageContent(data=base64.b64encode(image.data).decode(), mime_type=f"image/{image.format}")
        for image in reply.images
    ]
    if reply.text or not content:
        content.insert(0, types.TextContent(text=sendable(reply.text)))
    result = types.CallToolResult(content=content, is_error=reply.is_error)
    if reply.structured:
        [value] = reply.structured
        is_wrapped = _needs_wrapping(served_schema(tool) or {}, is_modern)
        result.structured_content = {_WRAPPER: value} if is_wrapped else value
    return result


def _needs_wrapping(schema: Schema, is_modern: bool) -> bool:
    """Before 2026-07-28, structured content can only be an object."""
    return not is_modern and schema.get("type") != "object"


def _wrapped(schema: Schema) -> Schema:
    inner = {key: value for key, value in schema.items() if key != "$schema"}
    dialect = {"$schema": schema["$schema"]} if "$schema" in schema else {}
    return dialect | {"type": "object", "properties": {_WRAPPER: _moved(inner)}, "required": [_WRAPPER]}


def _moved(part: Any) -> Any:
    """The part with each reference to the old root leading to its new place. One with an `$id` is its own root."""
    if isinstance(part, list):
        return list(map(_moved, part))
    if not isinstance(part, dict) or isinstance(part.get("$id"), str):
        return part
    moved = {key: _moved(value) for key, value in part.items()}
    if isinstance(ref := part.get("$ref"), str) and ref.partition("/")[0] == "#":
        moved["$ref"] = f"#/properties/{_WRAPPER}{ref[1:]}"
    return moved
