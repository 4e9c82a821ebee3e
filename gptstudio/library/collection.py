"""Scanning what the user opens: a registry, a plain folder or a single file."""

from collections.abc import Mapping
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from gptstudio.formats.problems import FileError, Problem
from gptstudio.library.files import INDEX_NAME, is_file, is_folder
from gptstudio.library.helpers import find_helpers
from gptstudio.library.index import AUTH_PROVIDERS, Section, read_index
from gptstudio.library.outline import FileOutline, as_auth_provider, outline
from gptstudio.library.sources import Sources
from gptstudio.library.walking import walk
from gptstudio.storage.folders import fingerprint
from gptstudio.storage.scan_cache import cached


class CollectionKind(Enum):
    REGISTRY = "registry"
    FOLDER = "folder"
    FILE = "file"


class Collection(NamedTuple):
    path: Path
    kind: CollectionKind
    files: Mapping[Path, FileOutline]
    unregistered: tuple[Path, ...]
    sections: tuple[Section, ...] = ()
    index_problem: Problem | None = None
    unreadable: tuple[Problem, ...] = ()
    """Folders that could not be looked into."""
    folders: tuple[Path, ...] = ()
    by_text: Mapping[tuple[Path, str], FileOutline] = {}
    """Each file's outline under a fingerprint of its text, for the next scan."""
    helpers: Mapping[Path, tuple[Path, ...]] = {}
    """The unregistered files that each registered one uses."""

    @property
    def problems(self) -> list[Problem]:
        found = [self.index_problem, *self.unreadable]
        for section in self.sections:
            found += [section.problem, *(entry.problem for entry in section.entries)]
        return [problem for problem in (*found, *(file.problem for file in self.files.values())) if problem]


def collection_root(path: Path) -> Path:
    """An index.yaml stands for its registry."""
    return path.parent if path.name == INDEX_NAME else path


def cached_scan(sources: Sources, path: Path, earlier: Collection | None) -> Collection:
    """A scan that an earlier launch may have done."""
    return scan(sources, path, earlier) if earlier else cached(f"scan {path}", None, lambda: scan(sources, path))


def scan(sources: Sources, path: Path, earlier: Collection | None = None) -> Collection:
    """A scan never raises: what cannot be read is in the result, with its problem. Only changed files are parsed."""
    known = earlier.by_text if earlier else {}
    by_text: dict[tuple[Path, str], FileOutline] = {}

    def read_outline(file: Path) -> FileOutline:
        try:
            text = sources.read_text(file).text
        except FileError as error:
            return FileOutline(problem=error.problem)
        key = file, fingerprint(text)
        by_text[key] = found = known.get(key) or outline(sources.read(file, text), file)
        return found

    if not is_folder(path):
        return Collection(path, CollectionKind.FILE, {path: read_outline(path)}, (path,), by_text=by_text)
    unreadable: list[Problem] = []
    folders: list[Path] = []
    paths = list(filter(sources.is_listed, walk(path, unreadable, folders)))
    kind = CollectionKind.REGISTRY if is_file(path / INDEX_NAME) else CollectionKind.FOLDER
    sections: tuple[Section, ...] = ()
    index_problem = None
    if kind is CollectionKind.REGISTRY:
        try:
            sections = read_index(path / INDEX_NAME)
        except FileError as error:
            index_problem = error.problem
    registered = dict.fromkeys(entry.file for section in sections for entry in section.entries if entry.file)
    unregistered = tuple(file for file in paths if file not in registered)
    files = {file: read_outline(file) for file in dict.fromkeys([*paths, *registered])}
    for entry in (entry for section in sections if section.key == AUTH_PROVIDERS for entry in section.entries):
        if entry.file:
            files[entry.file] = as_auth_provider(files[entry.file])
    helpers = find_helpers(path, files, registered)
    return Collection(
        path, kind, files, unregistered, sections, index_problem, tuple(unreadable), tuple(folders), by_text, helpers
    )
