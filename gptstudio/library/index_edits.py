"""Changes to an index.yaml, as text edits: its comments, order and quoting stay as they are."""

import re
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from gptstudio.formats.edits import EditError, TextEdit, apply_edits, insertion, line_end, line_start, whole_lines
from gptstudio.formats.spans import Span
from gptstudio.formats.yaml_edits import last_line_end, scalar, verify
from gptstudio.formats.yaml_nodes import is_mapping
from gptstudio.library.index import index_nodes, written_sections

if TYPE_CHECKING:
    from ruamel.yaml.nodes import MappingNode, Node


def register(text: str, path: Path, section: str, key: str, reference: str) -> list[TextEdit]:
    """The edits that add an entry. A broken index raises `FileError`."""
    before = _entries(text, path)
    if any(entry[:2] == (section, key) for entry in before):
        raise EditError(f"'{key}' is already registered under {section}")
    edits = [_addition(text, index_nodes(text, path), section, scalar(key), f"reference: {scalar(reference)}")]
    return _verified(text, path, edits, before | {(section, key, reference)})


def register_each(text: str, path: Path, section: str, references: Mapping[str, str]) -> dict[str, list[TextEdit]]:
    """For each new key, the edits that register it alone. The index is read a fixed number of times."""
    # All go to the same place in the same form, so one trial speaks for the rest.
    for key in list(references)[:1]:
        register(text, path, section, key, references[key])
    root = index_nodes(text, path)
    return {
        key: [_addition(text, root, section, scalar(key), f"reference: {scalar(reference)}")]
        for key, reference in references.items()
    }


def unregister(text: str, path: Path, section: str, key: str) -> list[TextEdit]:
    before = _entries(text, path)
    kept = {entry for entry in before if entry[:2] != (section, key)}
    return _verified(text, path, [TextEdit(_entry_lines(text, path, section, key))], kept)


def move_entry(text: str, path: Path, section: str, key: str, to: str) -> list[TextEdit]:
    """The entry's own lines move, with their other keys and their comments."""
    lines = _entry_lines(text, path, section, key)
    indent = lines.of(text)[: -len(lines.of(text).lstrip(" "))]
    while (above := line_start(text, lines.start - 1)) < lines.start and text.startswith(f"{indent}#", above):
        lines = Span(above, lines.end)
    rest = apply_edits(text, [TextEdit(lines)])
    placed = apply_edits(rest, register(rest, path, to, key, "x"))
    place = _entry_lines(placed, path, to, key)
    margin = placed[place.start : place.end - len(place.of(placed).lstrip(" "))]
    moved = textwrap.indent(textwrap.dedent(lines.of(text)), margin).removesuffix("\n") + "\n"
    wanted = {(to, *entry[1:]) if entry[:2] == (section, key) else entry for entry in _entries(text, path)}
    whole = TextEdit(Span(0, len(text)), apply_edits(placed, [TextEdit(place, moved)]))
    return _verified(text, path, [whole.narrowed(text)], wanted)


def _entry_lines(text: str, path: Path, section: str, key: str) -> Span:
    root = index_nodes(text, path)
    for name, entries in root.value if is_mapping(root) else ():
        for pair in entries.value if name.value == section and is_mapping(entries) else ():
            if pair[0].value == key and not entries.flow_style:
                return whole_lines(text, Span(pair[0].start_mark.index, last_line_end(text, pair)))
    raise EditError(f"'{key}' has no lines of its own under {section} in {path.name}; edit it by hand")


def _addition(text: str, root: "Node | None", section: str, key: str, member: str) -> TextEdit:
    pairs = root.value if is_mapping(root) else []
    unit = _indent_unit(pairs)
    name, entries = next((pair for pair in pairs if pair[0].value == section), (None, None))

    def lines(margin: str) -> str:
        return f"\n{margin}{key}:\n{margin}{unit}{member}"

    if name is None or entries is None:
        if is_mapping(root) and root.flow_style:
            return _in_braces(root, f"{scalar(section)}: {{{key}: {{{member}}}}}")
        if not pairs:
            return insertion(
                len(text), ("\n" if text and not text.endswith("\n") else "") + f"{scalar(section)}:{lines(unit)}\n"
            )
        margin = " " * pairs[0][0].start_mark.column
        return insertion(last_line_end(text, pairs[-1]), f"\n\n{margin}{scalar(section)}:{lines(margin + unit)}")
    if is_mapping(entries) and entries.flow_style:
        return _in_braces(entries, f"{key}: {{{member}}}")
    if is_mapping(entries):
        return insertion(last_line_end(text, entries.value[-1]), lines(" " * entries.value[0][0].start_mark.column))
    # An empty section, perhaps spelled `null` or `~`.
    end = line_end(text, name.end_mark.index)
    rest = re.sub(r"(?i)^(\s*:)\s*(?:null|~)", r"\1", text[name.end_mark.index : end])
    return TextEdit(Span(name.end_mark.index, end), rest + lines(" " * name.start_mark.column + unit))


def _in_braces(mapping: "MappingNode", member: str) -> TextEdit:
    if mapping.value:
        return insertion(mapping.value[-1][1].end_mark.index, f", {member}")
    return insertion(mapping.end_mark.index - 1, member)


def _indent_unit(pairs: list[tuple["Node", "Node"]]) -> str:
    for key, node in pairs:
        if is_mapping(node) and node.value and not node.flow_style:
            return " " * max(int(node.value[0][0].start_mark.column - key.start_mark.column), 1)
    return "  "


def _entries(text: str, path: Path) -> set[tuple[str, str, str]]:
    sections = written_sections(text, path)
    return {(section.key, entry.key, entry.reference) for section in sections for entry in section.entries}


def _verified(text: str, path: Path, edits: list[TextEdit], wanted: set[tuple[str, str, str]]) -> list[TextEdit]:
    verify(path, lambda: _entries(apply_edits(text, edits), path) == wanted)
    return edits
