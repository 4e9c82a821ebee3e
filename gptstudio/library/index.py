"""A registry's index.yaml."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from gptstudio.config.sandbox import KINDS, Allowance
from gptstudio.formats.problems import FileError, Problem, limit_in_words
from gptstudio.formats.yaml_nodes import Node, compose
from gptstudio.library.files import absolute, file_for, read_text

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
    allowances: tuple[Allowance, ...] = ()
    """What the section `sandbox` asks for, in place of entries."""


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
    root = index_nodes(text, path)
    if root is None or root.is_null:
        return ()
    if root.kind != "mapping":
        raise FileError(Problem(path, "an index maps sections, such as 'tools:', to their entries", root.line))
    return _Reader(path).sections(root)


def referenced_path(registry: Path, reference: str) -> Path:
    """Where an entry's reference leads. An index that was written on Windows may have backslashes."""
    return absolute(reference.replace("\\", "/"), registry)


@lru_cache(2)
def index_nodes(text: str, path: Path) -> Node | None:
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

    def sections(self, root: Node) -> tuple[Section, ...]:
        sections = (self._section(key, node) for key, node in self._members(root))
        return tuple(section for section in sections if section)

    def _section(self, key: Node, node: Node) -> Section | None:
        if key.text == "sandbox" and node.members and all(each.kind != "mapping" for _, each in node.members):
            return self._allowances(key, node)
        if node.kind == "mapping":
            return Section(key.text, key.line, tuple(self._entry(name, entry) for name, entry in self._members(node)))
        if node.is_null:
            return Section(key.text, key.line, ())
        if node.kind == "scalar" and key.text not in USUAL_SECTIONS:
            return None  # Something like `version: 2`.
        return Section(key.text, key.line, (), Problem(self._path, f"'{key.text}' must map names to entries", key.line))

    def _allowances(self, key: Node, node: Node) -> Section:
        wanted = []
        for kind, targets in self._members(node):
            try:
                if kind.text not in KINDS or targets.kind != "sequence":
                    raise ValueError(
                        "under 'sandbox', each of 'read', 'write' and 'host' is a list, and there is no more"
                    )
                wanted += [Allowance.of(kind.text, each.text, self._path.parent) for each in targets.items]
            except ValueError as error:
                return Section(key.text, key.line, (), Problem(self._path, str(error), kind.line))
        return Section(key.text, key.line, (), allowances=tuple(wanted))

    def _entry(self, key: Node, node: Node) -> IndexEntry:
        path, line = self._path, key.line
        value = next((value for name, value in self._members(node) if name.text == "reference"), None)
        if not value or value.kind != "scalar" or value.is_null:
            problem = Problem(path, f"'{key.text}' needs a 'reference:' to a folder or a .gpt file", line)
            return IndexEntry(key.text, line, "", line, None, problem)
        return IndexEntry(key.text, line, value.text, value.line)

    def _members(self, node: Node) -> list[tuple[Node, Node]]:
        """An alias is paid for each time that it is read, since by aliases a small file can stand for a huge one."""
        self._room -= sum(len(f"{key.text}: {value.text}, ") for key, value in node.members)
        if self._room < 0:
            cause = f"with its aliases expanded, the index is larger than the limit of {limit_in_words(INDEX_LIMIT)}"
            raise FileError(Problem(self._path, cause, node.line))
        return [(key, value) for key, value in node.members if key.kind == "scalar"]
