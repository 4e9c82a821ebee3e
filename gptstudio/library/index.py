"""A registry's index.yaml."""

import re
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from gptstudio.formats.problems import FileError, Problem, limit_in_words
from gptstudio.formats.yaml_nodes import MERGE_KEY, compose, is_mapping, is_null, is_scalar, line_of, with_merged
from gptstudio.library.files import absolute, file_for, read_text

if TYPE_CHECKING:
    from ruamel.yaml.nodes import MappingNode, Node

INDEX_LIMIT = 2**20
USUAL_SECTIONS = TOOLS, SYSTEM, MODEL_PROVIDERS, AUTH_PROVIDERS = "tools", "system", "modelProviders", "authProviders"


class IndexEntry(NamedTuple):
    key: str
    line: int
    reference: str
    reference_line: int
    file: Path | None = None
    problem: Problem | None = None


class Section(NamedTuple):
    key: str
    line: int
    entries: tuple[IndexEntry, ...]
    problem: Problem | None = None


def read_index(path: Path) -> tuple[Section, ...]:
    return sections_of(read_text(path).text, path)


def sections_of(text: str, path: Path) -> tuple[Section, ...]:
    """The sections of an index, with the file that each entry leads to."""
    return tuple(
        section._replace(entries=tuple(_located(entry, path) for entry in section.entries))
        for section in written_sections(text, path)
    )


def written_sections(text: str, path: Path) -> tuple[Section, ...]:
    """The sections as the text has them. This does not look at the disk, so no entry has a file."""
    if len(text) > INDEX_LIMIT:
        raise FileError(Problem(path, f"the index is larger than the limit of {limit_in_words(INDEX_LIMIT)}"))
    if "\xa0" in text and (pasted := re.search(r"(?m)^ *+(?:[\w-]++:)?\xa0", text)):
        line = text.count("\n", 0, pasted.start()) + 1
        raise FileError(Problem(path, "there is a no-break space here; use an ordinary one", line))
    root = index_nodes(text, path)
    if root is None or is_null(root):
        return ()
    if not is_mapping(root):
        raise FileError(Problem(path, "an index maps sections, such as 'tools:', to their entries", line_of(root)))
    return _Reader(path).sections(root)


def referenced_path(registry: Path, reference: str) -> Path:
    """Where an entry's reference leads. An index that was written on Windows may have backslashes."""
    return absolute(reference.replace("\\", "/"), registry)


@lru_cache(2)
def index_nodes(text: str, path: Path) -> "Node | None":
    """An index's nodes are cached: scanning, checking and editing all read them, and reading YAML is slow."""
    return compose(text, path)


def _located(entry: IndexEntry, index: Path) -> IndexEntry:
    if entry.problem:
        return entry
    file = file_for(referenced_path(index.parent, entry.reference))
    if file or entry.reference.startswith(("github.com/", "http://", "https://")):
        return entry._replace(file=file)
    return entry._replace(problem=Problem(index, f"there is no tool at '{entry.reference}'", entry.reference_line))


class _Reader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._room = INDEX_LIMIT

    def sections(self, root: "MappingNode") -> tuple[Section, ...]:
        sections = (self._section(key, node) for key, node in self._members(root))
        return tuple(section for section in sections if section)

    def _section(self, key: "Node", node: "Node") -> Section | None:
        if is_mapping(node):
            return Section(
                key.value, line_of(key), tuple(self._entry(name, entry) for name, entry in self._members(node))
            )
        if is_null(node):
            return Section(key.value, line_of(key), ())
        if is_scalar(node) and key.value not in USUAL_SECTIONS:
            return None  # Something like `version: 2`.
        return Section(
            key.value, line_of(key), (), Problem(self._path, f"'{key.value}' must map names to entries", line_of(key))
        )

    def _entry(self, key: "Node", node: "Node") -> IndexEntry:
        path, line = self._path, line_of(key)
        members = self._members(node) if is_mapping(node) else []
        value = next((value for name, value in members if name.value == "reference"), None)
        if not is_scalar(value) or is_null(value):
            problem = Problem(path, f"'{key.value}' needs a 'reference:' to a folder or a .gpt file", line)
            return IndexEntry(key.value, line, "", line, None, problem)
        return IndexEntry(key.value, line, value.value, line_of(value))

    def _members(self, mapping: "MappingNode") -> list[tuple["Node", "Node"]]:
        """A mapping's own members, followed by the merged ones that it does not override."""
        members: list[tuple[Node, Node]] = []
        taken = {MERGE_KEY}
        for part in with_merged(mapping):
            pairs = part.value if is_mapping(part) else []
            self._spend(1 + sum(_length(key) + _length(value) for key, value in pairs), mapping)
            fresh = [(key, value) for key, value in pairs if is_scalar(key) and key.value not in taken]
            taken.update(key.value for key, _ in fresh)
            members += fresh
        return members

    def _spend(self, characters: int, node: "Node") -> None:
        """An alias is paid for each time that it is read, since by aliases a small file can stand for a huge one."""
        self._room -= characters
        if self._room < 0:
            cause = f"with its aliases expanded, the index is larger than the limit of {limit_in_words(INDEX_LIMIT)}"
            raise FileError(Problem(self._path, cause, line_of(node)))


def _length(node: "Node") -> int:
    """A node's length, with the punctuation that it would take to write it out."""
    return 2 + (len(node.value) if is_scalar(node) else 0)
