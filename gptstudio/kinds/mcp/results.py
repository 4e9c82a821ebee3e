"""A tool's result as text. What is not text is saved in the workspace, and named."""

import base64
import json
import re

from mcp import types

from gptstudio.runtime.call import CallContext
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.saving import saved
from gptstudio.runtime.variables import sendable


async def text_of(result: types.CallToolResult, context: CallContext) -> str:
    lines = [await _line_for(item, context) for item in result.content]
    if result.structured_content is not None and not any(map(_is_text, result.content)):
        lines.insert(0, json.dumps(result.structured_content, ensure_ascii=False))
    return sendable("\n".join(lines))


def _is_text(item: types.ContentBlock) -> bool:
    content = item.resource if isinstance(item, types.EmbeddedResource) else item
    return isinstance(content, types.TextContent | types.TextResourceContents)


async def _line_for(item: types.ContentBlock, context: CallContext) -> str:
    match item.resource if isinstance(item, types.EmbeddedResource) else item:
        case types.TextContent(text=text) | types.TextResourceContents(text=text):
            return text
        case types.ImageContent(data=data, mime_type=kind) | types.AudioContent(data=data, mime_type=kind):
            return await _save(context, kind, data)
        case types.BlobResourceContents() as blob:
            return await _save(context, blob.mime_type, blob.blob)
        case link:
            return f"{link.name}: {link.uri}"


async def _save(context: CallContext, media_type: str | None, data: str) -> str:
    try:
        content = base64.b64decode(data)
    except ValueError:
        raise CallError("its server has sent a file that is not valid base64") from None
    plain = re.match(r"[\w.+-]+/[\w.+-]+", (media_type or "").lower())
    return await saved(context, plain[0] if plain else "application/octet-stream", context.tool.title, [content])
