"""Scanning what the user opens: a registry, a plain folder or a single file."""

import os
from collections.abc import Iterable, Mapping
from enum import Enum
from functools import cache
from pathlib import Path
from typing import NamedTuple

from gptstudio.formats.problems import FileError, Problem
from gptstudio.library.files import FOLDER_DEFAULTS, INDEX_NAME, is_file, is_folder
from gptstudio.library.index import AUTH_PROVIDERS, Section, read_index
from gptstudio.library.outline import FileOutline, as_auth_provider, outline
from gptstudio.library.remotes import find_remote
from gptstudio.library.sources import Sources
from gptstudio.library.walking import walk
from gptstudio.storage.folders import fingerprint
from gptstudio.storage.scan_cache import cached

HELPER_LIMIT = 50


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


def find_helpers(root: Path, files: Mapping[Path, FileOutline], listed: Iterable[Path]) -> dict[Path, tuple[Path, ...]]:
    """For each listed file, the unlisted ones that it leads to, the nearest first. This does not look at the disk."""
    entries = set(listed)
    unlisted = {str(path): path for path in files if path not in entries}

    def file_at(place: Path) -> Path | None:
        name = os.path.normpath(place)
        return next(filter(None, map(unlisted.get, [name, *(name + os.sep + each for each in FOLDER_DEFAULTS)])), None)

    @cache
    def by_path(user: Path) -> list[Path]:
        return [found for source in files[user].sources if (found := file_at(user.parent / source))]

    @cache
    def by_address(user: Path) -> list[Path]:
        """Registries name their own files by their GitHub address too. Only one in the entry's folder is believed."""
        remotes = filter(None, map(find_remote, files[user].sources))
        return [found for remote, inside in remotes if remote.revision and (found := file_at(root / inside))]

    def reach(entry: Path) -> tuple[Path, ...]:
        reached = [entry]
        for user in reached:
            for helper in (*by_path(user), *(each for each in by_address(user) if each.is_relative_to(entry.parent))):
                if len(reached) <= HELPER_LIMIT and helper not in reached:
                    reached.append(helper)
        return tuple(reached[1:])

    return {entry: helpers for entry in entries if (helpers := reach(entry))} if unlisted else {}
