"""Where a tool's metadata and name are written, and the edits that change them."""

from collections.abc import Callable
from typing import NamedTuple

from gptstudio.formats.edits import EditError, TextEdit, apply_edits, insertion, line_end, line_start, whole_lines
from gptstudio.formats.spans import Span, trimmed
from gptstudio.language.directives import Directive
from gptstudio.language.document import Document, Entry, TextBlock, Tool
from gptstudio.language.parser import parse
from gptstudio.language.values import trim

_TITLE_RULE = "may hold only ASCII letters, digits, spaces and !\"#$%&'()+,-._"


class MetadataSource(NamedTuple):
    """One place that sets a metadata key."""

    key: str
    value_span: Span
    place: Entry | TextBlock

    @property
    def pattern(self) -> str | None:
        """The wildcard by which this source reaches other tools too."""
        name = self.place.describes if isinstance(self.place, TextBlock) else None
        return name if name and "*" in name else None


def metadata_sources(document: Document, tool: Tool) -> list[MetadataSource]:
    """The places that set a tool's metadata. Of several with one key, the last wins."""
    found = []
    for entry in tool.header:
        if entry.directive is Directive.METADATA and entry.name_span:
            colon = document.text.find(":", *entry.value_span)
            value = trimmed(document.text, entry.value_span.end if colon < 0 else colon + 1, entry.value_span.end)
            found.append(MetadataSource(trim(entry.value.partition(":")[0]), value, entry))
    return found + [
        MetadataSource(block.key, block.content_span, block) for block in document.metadata_blocks.about(tool.name)
    ]


def source_of(document: Document, tool: Tool, key: str) -> MetadataSource | None:
    return next((source for source in reversed(metadata_sources(document, tool)) if source.key == key), None)


def metadata_start(document: Document, tool: Tool, key: str) -> int:
    """Where a key's value begins in the text."""
    source = source_of(document, tool, key)
    return source.value_span.start if source else tool.start


def set_metadata(document: Document, index: int, key: str, value: str, *, as_block: bool = False) -> list[TextEdit]:
    tool, text, value = document.tools[index], document.text, trim(value)
    source = source_of(document, tool, key)
    if not source:
        edit = (
            _new_block(text, tool, key, value) if as_block else new_header_line(text, tool, f"Metadata: {key}: {value}")
        )
    elif source.value_span.start < source.value_span.end:
        edit = TextEdit(source.value_span, value)
    elif isinstance(source.place, TextBlock):
        title_end = source.place.title_span.end
        has_blank_line = text.startswith("\n\n", title_end)
        edit = insertion(title_end + 1, value) if has_blank_line or not value else insertion(title_end, f"\n{value}")
    else:
        after_key = Span(source.place.name_span.end, line_end(text, source.value_span.end))  # type: ignore[union-attr]
        edit = TextEdit(after_key, f": {value}")
    if as_block and not source:
        why = f"for a metadata block, the tool's name {_TITLE_RULE}"
    elif source and isinstance(source.place, TextBlock):
        why = "a line of three dashes would end the block"
    else:
        why = "a Metadata line holds one line, and its key no colon"
    return verified(document, index, [edit], lambda after: after.metadata.get(key) == value, why)


def remove_metadata(document: Document, index: int, key: str) -> list[TextEdit]:
    edits = []
    for source in metadata_sources(document, document.tools[index]):
        if source.key == key and isinstance(place := source.place, TextBlock):
            edits.append(TextEdit(place.span))
        elif source.key == key and isinstance(place, Entry):
            edits.append(TextEdit(whole_lines(document.text, Span(place.key_span.start, place.value_span.end))))
    return edits


def rename_tool(document: Document, index: int, name: str) -> list[TextEdit]:
    """Rename a tool, and the metadata blocks that name it."""
    tool, name = document.tools[index], trim(name)
    if not name:
        raise EditError("the name cannot be empty")
    if document.index_named(name) not in (None, index):
        raise EditError(f"there is already a tool named '{name}' in this file")
    entries = [entry for entry in tool.header if entry.directive is Directive.NAME]
    if entries:
        edits = [TextEdit(entries[-1].value_span, name)]
    else:
        edits = [insertion(line_start(document.text, tool.start), f"Name: {name}\n")]
    for source in metadata_sources(document, tool):
        if isinstance(source.place, TextBlock) and not source.pattern:
            edits.append(TextEdit(described_span(document.text, source.place), name))

    def is_right(after: Tool) -> bool:
        return after.name == name and after.metadata == tool.metadata and "*" not in name

    return verified(document, index, edits, is_right, f"to keep its metadata blocks, the name {_TITLE_RULE}")


def described_span(text: str, block: TextBlock) -> Span:
    """Where the TOOL of `!metadata:TOOL:KEY` stands."""
    start = text.index(":", block.title_span.start) + 1
    return Span(start, text.index(":", start))


def new_header_line(text: str, tool: Tool, line: str) -> TextEdit:
    if tool.header:
        return insertion(line_end(text, tool.header[-1].value_span.end), f"\n{line}")
    return insertion(line_start(text, tool.start), f"{line}\n\n")


def _new_block(text: str, tool: Tool, key: str, value: str) -> TextEdit:
    end = tool.span.end
    gap = "" if text.endswith("\n\n", 0, end) else "\n" if text.endswith("\n", 0, end) else "\n\n"
    return insertion(end, f"{gap}---\n!metadata:{tool.name}:{key}\n{value}\n" + ("\n" if end < len(text) else ""))


def verified(
    document: Document, index: int, edits: list[TextEdit], is_right: Callable[[Tool], bool], why: str
) -> list[TextEdit]:
    """The edits, once the parser has shown that they mean what they should and leave the other tools be."""
    after = parse(apply_edits(document.text, edits))
    if [tool.body.text for tool in after.tools] != [tool.body.text for tool in document.tools]:
        raise EditError(why)
    if not is_right(after.tools[index]):
        raise EditError(why)
    return edits
