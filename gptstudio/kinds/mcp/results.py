"""What a server gives, as text. What is not text is saved in the workspace, and named."""

import base64
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from mcp import types

from gptstudio.formats.json_values import dumps, is_same, loads
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.saving import saved
from gptstudio.runtime.variables import sendable

Reply = types.CallToolResult | types.ReadResourceResult | types.GetPromptResult
_Item = types.ContentBlock | types.TextResourceContents | types.BlobResourceContents
# The official servers wrap a value that is no object in a member of one of these names.
_WRAPPERS = (["result"], ["content"])


def items_of(reply: Reply) -> Sequence[_Item]:
    if isinstance(reply, types.ReadResourceResult):
        return reply.contents
    blocks = reply.content if isinstance(reply, types.CallToolResult) else [each.content for each in reply.messages]
    return [each.resource if isinstance(each, types.EmbeddedResource) else each for each in blocks]


async def text_of(reply: Reply, context: CallContext) -> str:
    items = items_of(reply)
    lines = [await _line_for(item, context) for item in items]
    if isinstance(reply, types.GetPromptResult) and (roles := [each.role for each in reply.messages]) != ["user"]:
        return sendable("\n\n".join(f"{role}: {line}" for role, line in zip(roles, lines, strict=True)))
    if isinstance(reply, types.CallToolResult) and (structured := reply.structured_content) is not None:
        texts = [each.text for each in items if isinstance(each, types.TextContent | types.TextResourceContents)]
        if not (texts and _say_the_same(texts, structured)):
            lines.insert(len(lines) if texts else 0, dumps(structured, spaced=True))
    return sendable("\n".join(lines))


def _say_the_same(texts: list[str], structured: Any) -> bool:
    values = [structured, *(structured.values() if isinstance(structured, dict) and [*structured] in _WRAPPERS else ())]
    if any(_spells(text, value) for text in texts for value in values):
        return True
    items = values[-1]  # A list often comes as a text for each item.
    return isinstance(items, list) and len(items) == len(texts) and all(map(_spells, texts, items))


def _spells(text: str, value: Any) -> bool:
    with suppress(ValueError):
        return text == value or is_same(loads(text), value)
    return False


async def _line_for(item: _Item, context: CallContext) -> str:
    match item:
        case types.TextContent(text=text) | types.TextResourceContents(text=text):
            return text
        case types.ImageContent(data=data, mime_type=kind) | types.AudioContent(data=data, mime_type=kind):
            return await _save(context, kind, data)
        case types.BlobResourceContents():
            return await _save(context, item.mime_type, item.blob)
    assert isinstance(item, types.ResourceLink)
    return f"{item.name}: {item.uri}"


async def _save(context: CallContext, media_type: str | None, data: str) -> str:
    try:
        content = base64.b64decode(data)
    except ValueError:
        raise CallError("its server has sent a file that is not valid base64") from None
    plain = re.match(r"[\w.+-]+/[\w.+-]+", (media_type or "").lower())
    return await saved(context, plain[0] if plain else "application/octet-stream", context.tool.title, [content])
