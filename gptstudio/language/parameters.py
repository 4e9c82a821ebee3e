"""The edits that change a tool's parameters: its `Param:` lines, and what its `inputSchema` says of them."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from gptstudio.formats.edits import EditError, TextEdit, apply_edits, insertion, line_end, whole_lines
from gptstudio.formats.json_text import JsonEditor, JsonError, JsonValue, read_json
from gptstudio.formats.json_values import Place, dumps, is_same, loads
from gptstudio.formats.spans import Span, trimmed
from gptstudio.language.directives import Directive
from gptstudio.language.document import Document, Entry, Tool
from gptstudio.language.metadata import new_header_line, remove_metadata, set_metadata, source_of, verified
from gptstudio.language.schema import INPUT_SCHEMA, schema_fault
from gptstudio.language.values import trim

_NEW_SCHEMA = '{\n  "properties": {}\n}'


def add_parameter(document: Document, index: int, name: str) -> list[TextEdit]:
    tool, name = document.tools[index], trim(name)
    _check_free(tool, name)
    return _giving(document, index, [parameter_line(document.text, tool, name)], [*_names(tool), name])


def parameter_line(text: str, tool: Tool, name: str) -> TextEdit:
    """A new line goes below the tool's other parameters, with the key as they spell it."""
    _check_name(name)
    if not (entries := _entries(tool)):
        return new_header_line(text, tool, f"Param: {name}:")
    return insertion(line_end(text, entries[-1].value_span.end), f"\n{entries[-1].key_span.of(text)} {name}:")


def remove_parameter(document: Document, index: int, name: str) -> list[TextEdit]:
    def forget(schema: _SchemaText) -> None:
        schema.remove(("properties", name))
        schema.set_required(name, False)

    tool = document.tools[index]
    edits = [TextEdit(whole_lines(document.text, _whole(entry))) for entry in _entries(tool, name)]
    edits += _own_schema_edits(document, index, forget)
    return _giving(document, index, edits, [each for each in _names(tool) if each != name])


def rename_parameter(document: Document, index: int, name: str, new: str) -> list[TextEdit]:
    tool, new = document.tools[index], trim(new)
    if new == name:
        return []
    _check_free(tool, new)
    edits = [TextEdit(entry.name_span, new) for entry in _entries(tool, name) if entry.name_span]
    edits += _own_schema_edits(document, index, lambda schema: schema.rename(name, new))
    return _giving(document, index, edits, [new if each == name else each for each in _names(tool)])


def describe_parameter(document: Document, index: int, name: str, description: str) -> list[TextEdit]:
    tool, text = document.tools[index], document.text
    start, end = _entries(tool, name)[-1].value_span
    after_colon = text.index(":", start) + 1
    old, new = trimmed(text, after_colon, end), trim(re.sub(r"[\r\n]+", " ", description))
    if old.start < old.end and new:
        return _giving(document, index, [TextEdit(old, new)], _names(tool))
    return _giving(document, index, [TextEdit(Span(after_colon, end), f" {new}" if new else "")], _names(tool))


def move_parameter(document: Document, index: int, name: str, step: int) -> list[TextEdit]:
    """Swap a parameter with the one above it or below it."""
    tool, text = document.tools[index], document.text
    names = _names(tool)
    one, here = _whole(_entries(tool, name)[0]), names.index(name)
    if not 0 <= (there := here + step) < len(names):
        return []
    other = _whole(_entries(tool, names[there])[0])
    names[here], names[there] = names[there], names[here]
    return _giving(document, index, [TextEdit(one, other.of(text)), TextEdit(other, one.of(text))], names)


def set_keywords(document: Document, index: int, name: str, keywords: Mapping[str, Any]) -> list[TextEdit]:
    """Set keywords in a parameter's schema. None removes one, and those that are not named stay."""

    def change(schema: _SchemaText) -> None:
        # Setting comes first, so that the parameter is never bare, and keeps its place among the others.
        for keyword, value in sorted(keywords.items(), key=lambda pair: pair[1] is None):
            place = ("properties", name, keyword)
            schema.remove(place) if value is None else schema.set(place, value)

    return _schema_edits(document, index, change)


def set_required(document: Document, index: int, name: str, is_required: bool) -> list[TextEdit]:
    return _schema_edits(document, index, lambda schema: schema.set_required(name, is_required))


def why_types_are_fixed(document: Document, tool: Tool) -> str:
    """Why the tool's `inputSchema` can be changed only in the text, if that is so."""
    if (source := source_of(document, tool, INPUT_SCHEMA)) and source.pattern:
        return f"the {INPUT_SCHEMA} is shared with every tool that matches {source.pattern}"
    return f"the {INPUT_SCHEMA} cannot be read: {fault}" if (fault := schema_fault(tool)) else ""


class _SchemaText:
    """The text of a schema, changed step by step. What a step does not touch keeps its spelling and its layout."""

    def __init__(self, text: str) -> None:
        self.text = text

    def set(self, place: Place, value: Any) -> None:
        root = self._read()
        found, depth = root.nearest(place)
        for step in reversed(place[depth + 1 :]):
            value = {step: value}
        if depth < len(place) and isinstance(found.data, dict):
            self._apply(JsonEditor(self.text, root).append(found, f"{_written(place[depth])}: {_written(value)}"))
        elif depth < len(place):
            self._apply([TextEdit(found.span, _written({place[depth]: value}))])
        elif not is_same(loads(found.span.of(self.text)), value):
            self._apply([TextEdit(found.span, _written(value))])

    def remove(self, place: Place) -> None:
        """Remove a value, and with it each parent that it leaves empty."""
        root = self._read()
        found, depth = root.nearest(place)
        if depth < len(place):
            return
        parent = root.at(place[:-1])
        if len(parent.children) == 1 and len(place) > 1:
            self.remove(place[:-1])
        else:
            self._apply(JsonEditor(self.text, root).remove(parent, parent.children.index(found)))

    def set_required(self, name: str, is_required: bool) -> None:
        root = self._read()
        listed = root.member("required")
        if not (listed and isinstance(listed.data, list) and listed.data):
            if is_required:
                self.set(("required",), [name])
        elif is_required and name not in listed.data:
            self._apply(JsonEditor(self.text, root).append(listed, _written(name)))
        elif not is_required and name in listed.data:
            self.remove(("required", listed.data.index(name)))

    def rename(self, name: str, new: str) -> None:
        if self._read().nearest(("properties", name))[1] == 2:
            self.remove(("properties", new))
            member = self._read().at(("properties", name))
            self._apply([TextEdit(member.name_span(self.text), _written(new)[1:-1])])
        listed = self._read().member("required")
        if listed and isinstance(listed.data, list) and name in listed.data:
            self.set_required(new, False)
            self._apply(
                [
                    TextEdit(each.span, _written(new))
                    for each in self._read().at(("required",)).children
                    if each.data == name
                ]
            )

    def _read(self) -> JsonValue:
        try:
            return read_json(self.text, Span(0, len(self.text)))
        except JsonError as error:
            raise EditError(f"the {INPUT_SCHEMA} could not be read: {error}") from None

    def _apply(self, edits: list[TextEdit]) -> None:
        self.text = apply_edits(self.text, edits)


def _schema_edits(document: Document, index: int, change: Callable[[_SchemaText], None]) -> list[TextEdit]:
    """The block appears when it first has something to say, and goes when it has nothing left."""
    tool = document.tools[index]
    if why := why_types_are_fixed(document, tool):
        raise EditError(why)
    schema = _SchemaText(before := tool.metadata.get(INPUT_SCHEMA) or _NEW_SCHEMA)
    change(schema)
    if schema.text == before:
        return []
    if loads(schema.text) in ({}, {"properties": {}}):
        return [_with_gap(document.text, edit) for edit in remove_metadata(document, index, INPUT_SCHEMA)]
    if not source_of(document, tool, INPUT_SCHEMA) and not _can_have_a_block(document, index):
        return set_metadata(document, index, INPUT_SCHEMA, _written(loads(schema.text)))
    return set_metadata(document, index, INPUT_SCHEMA, schema.text, as_block=True)


def _can_have_a_block(document: Document, index: int) -> bool:
    """Not every name can stand in a block's title."""
    try:
        return bool(set_metadata(document, index, INPUT_SCHEMA, _NEW_SCHEMA, as_block=True))
    except EditError:
        return False


def _own_schema_edits(document: Document, index: int, change: Callable[[_SchemaText], None]) -> list[TextEdit]:
    """A block that other tools share stays as it is."""
    source = source_of(document, document.tools[index], INPUT_SCHEMA)
    return _schema_edits(document, index, change) if source and not source.pattern else []


def _with_gap(text: str, removal: TextEdit) -> TextEdit:
    """A block at the end of the file takes the blank line above it along."""
    start, end = removal.span
    return TextEdit(Span(start - 1, end)) if end == len(text) and text.endswith("\n\n", 0, start) else removal


def _written(value: Any) -> str:
    return dumps(value, spaced=True)


def _entries(tool: Tool, name: str | None = None) -> list[Entry]:
    lines = (entry for entry in tool.header if entry.directive is Directive.PARAM and entry.name_span)
    found = [entry for entry in lines if name is None or trim(entry.value.partition(":")[0]) == name]
    if name is not None and not found:
        raise EditError(f"the tool no longer has the parameter '{name}'")
    return found


def _whole(entry: Entry) -> Span:
    return Span(entry.key_span.start, entry.value_span.end)


def _names(tool: Tool) -> list[str]:
    return list(dict.fromkeys(trim(parameter.name) for parameter in tool.parameters))


def _check_name(name: str) -> None:
    if not name or re.search(r"[:\r\n]", name):
        raise EditError("a parameter needs a name, with no colon in it")


def _check_free(tool: Tool, name: str) -> None:
    _check_name(name)
    if name in _names(tool):
        raise EditError(f"there is already a parameter named '{name}'")


def _giving(document: Document, index: int, edits: list[TextEdit], names: list[str]) -> list[TextEdit]:
    why = "that would change more of the file than this parameter"
    return verified(document, index, edits, lambda after: _names(after) == names, why)
