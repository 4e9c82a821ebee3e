"""A `Document` in the JSON form that `gptscript parse` prints."""

from collections.abc import Iterator
from typing import Any

from gptstudio.language.body import MCP_MARKER
from gptstudio.language.directives import KEPT_WHEN_FALSE, ValueKind
from gptstudio.language.document import Document, TextBlock, Tool
from gptstudio.language.schema import parameter_schema
from gptstudio.language.values import trim


def nodes_of(document: Document, location: str) -> Iterator[dict[str, Any]]:
    line, offset = 1, 0
    for block in document.blocks:
        if isinstance(block, Tool):
            line, offset = line + document.text.count("\n", offset, block.start), block.start
            yield {"toolNode": {"tool": tool_json(block) | {"source": {"location": location, "lineNo": line}}}}
        else:
            yield {"textNode": {"text": _text(document, block)}}


def tool_json(tool: Tool) -> dict[str, Any]:
    fields: dict[str, Any] = {
        directive.json_key: value for directive, value in tool.values.items() if value or directive in KEPT_WHEN_FALSE
    }
    fields.setdefault("internalPrompt", None)
    if tool.parameters:
        fields["arguments"] = tool.schema() if tool.schema else parameter_schema(tool)
    for entry in tool.header:
        if entry.directive.has_references:
            items = (
                map(trim, entry.value.split(",")) if entry.directive.takes is ValueKind.REFERENCES else [entry.value]
            )
            # The references of an API's bundle are written nowhere.
            unwritten = [] if entry.value else [each.target for each in entry.references]
            fields.setdefault(entry.directive.json_key, []).extend(unwritten or items)
    if text := tool.body.text:
        # A server in another client's file has no `#!` line, without which it would be taken for a prompt.
        fields["instructions"] = f"{MCP_MARKER}\n{text}" if tool.body.is_block and not text.startswith("#!") else text
    if tool.metadata:
        fields["metaData"] = dict(tool.metadata)
    return fields


def _text(document: Document, block: TextBlock) -> str:
    text = document.text[block.title_span.start : block.span.end]
    return text if block.is_closed else text.removesuffix("\r") + "\n\n"
