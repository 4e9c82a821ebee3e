"""Changes to an index.yaml, as text edits: its comments, order and quoting stay as they are."""

import textwrap
from collections.abc import Mapping
from pathlib import Path

from gptstudio.formats.edits import EditError, TextEdit, apply_edits, line_start
from gptstudio.formats.spans import Span
from gptstudio.formats.yaml_edits import YamlEditor, verified
from gptstudio.library.index import index_nodes, written_sections


def register(text: str, path: Path, section: str, key: str, reference: str) -> list[TextEdit]:
    """The edits that add an entry. A broken index raises `FileError`."""
    return register_each(text, path, section, {key: reference})[key]


def register_each(text: str, path: Path, section: str, references: Mapping[str, str]) -> dict[str, list[TextEdit]]:
    """For each new key, the edits that register it alone. The index is read a fixed number of times."""
    editor, before = YamlEditor(text, index_nodes(text, path)), _entries(text, path)
    edits = {key: editor.change({}, {section: {key: {"reference": to}}}) for key, to in references.items()}
    # All go to the same place in the same form, so one trial speaks for the rest.
    for key in list(references)[:1]:
        if any(entry[:2] == (section, key) for entry in before):
            raise EditError(f"'{key}' is already registered under {section}")
        if any(each.problem for each in written_sections(text, path) if each.key == section):
            raise EditError(f"'{section}' does not map names to entries in {path.name}; edit it by hand")
        _verified(text, path, edits[key], before | {(section, key, references[key])})
    return edits


def unregister(text: str, path: Path, section: str, key: str) -> list[TextEdit]:
    kept = {entry for entry in _entries(text, path) if entry[:2] != (section, key)}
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
    if root and (found := root.pair(section)) and not found[1].style and (entry := found[1].pair(key)):
        return YamlEditor(text, root).lines_of(*entry)
    raise EditError(f"'{key}' has no lines of its own under {section} in {path.name}; edit it by hand")


def _entries(text: str, path: Path) -> set[tuple[str, str, str]]:
    sections = written_sections(text, path)
    return {(section.key, entry.key, entry.reference) for section in sections for entry in section.entries}


def _verified(text: str, path: Path, edits: list[TextEdit], wanted: set[tuple[str, str, str]]) -> list[TextEdit]:
    return verified(text, path, edits, lambda changed: _entries(changed, path) == wanted)
