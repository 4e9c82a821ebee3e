"""A round of checks: read each file, link its tools, and apply each check."""

import os
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from threading import Event

from gptstudio.checks.checked import CheckedFile, CheckedIndex, CheckedText
from gptstudio.checks.declarations import Subject, checks_of
from gptstudio.checks.findings import Code, Finding, error
from gptstudio.checks.silencing import UNUSED_IGNORE, unsilenced
from gptstudio.formats.encoding import SavedText
from gptstudio.formats.problems import FileError, Problem
from gptstudio.formats.spans import NOWHERE
from gptstudio.kinds import SOURCES
from gptstudio.language.document import Document, Fault
from gptstudio.library.collection import collection_root
from gptstudio.library.cycles import Cycles, tools_on_cycles
from gptstudio.library.files import INDEX_NAME, absolute, is_folder
from gptstudio.library.linker import Graph
from gptstudio.library.local_copies import NO_SETTINGS, LocalCopies
from gptstudio.library.outline import kind_of
from gptstudio.library.resolver import Resolver
from gptstudio.library.walking import walk
from gptstudio.storage.scan_cache import cached


def all_codes() -> set[Code]:
    return {UNUSED_IGNORE, *(code for subject in Subject for check in checks_of(subject) for code in check.codes)}


def check_files(
    paths: Iterable[Path],
    texts: Mapping[Path, str] = {},
    copies: LocalCopies = NO_SETTINGS,
    *,
    for_gptscript: bool = True,
) -> list[Finding]:
    """The findings in these .gpt files. `texts` stand in for the disk, also for files that are not there yet."""
    files = [path for path in map(absolute, paths) if path.name != INDEX_NAME]
    return _in_order(chain.from_iterable(map(_Round(texts, copies).check_file, files)), for_gptscript=for_gptscript)


def check_path(
    path: Path,
    texts: Mapping[Path, str] = {},
    copies: LocalCopies = NO_SETTINGS,
    *,
    for_gptscript: bool = True,
    stop: Event | None = None,
) -> list[Finding]:
    """The findings in a registry with its index, a folder or a file. Another thread may end it with `stop`."""
    root = collection_root(absolute(path))
    if not is_folder(root):
        return check_files([root], texts, copies, for_gptscript=for_gptscript)
    return _in_order(_Round(texts, copies).check_folder(root, stop or Event()), for_gptscript=for_gptscript)


def cached_check(root: Path, copies: LocalCopies, *, for_gptscript: bool, stop: Event) -> list[Finding]:
    """The findings in what is on the disk, which an earlier launch may have found."""
    check = partial(check_path, root, {}, copies, for_gptscript=for_gptscript, stop=stop)
    return cached(f"check {root}", (for_gptscript, copies.every_map()), check)


def _in_order(findings: Iterable[Finding], *, for_gptscript: bool) -> list[Finding]:
    wanted = (finding for finding in findings if for_gptscript or not finding.is_about_gptscript)
    return sorted(dict.fromkeys(wanted), key=lambda finding: (finding.path, finding.line, finding.column, finding.code))


def _unreadable(path: Path, problem: Problem) -> Finding:
    """The finding for a file or folder that has no text for a span to lie in."""
    finding = CheckedText(path, Document("")).finding(error(Fault.UNREADABLE.value), NOWHERE, problem.cause)
    return finding._replace(line=problem.line or 1)


def _findings_in(file: CheckedFile) -> list[Finding]:
    if not file.document.is_gpt:
        return [finding for check in checks_of(Subject.SOURCE) for finding in check.find(file, *check.codes)]
    certain: list[Finding] = []
    others: list[Finding] = []
    for check in checks_of(Subject.FILE):
        (certain if check.even_if_misread else others).extend(check.find(file, *check.codes))
    for tool in file.tools:
        for check in checks_of(Subject.TOOL):
            others += check.find(file, tool, *check.codes)
    bounds = [offset for span in file.misread for offset in span]
    return certain + [finding for finding in others if bisect_right(bounds, finding.span.start) % 2 == 0]


def _with_those_above(folders: set[Path]) -> set[Path]:
    level = folders
    while level := {folder.parent for folder in level} - folders:
        folders = folders | level
    return folders


class _Round:
    """One round checks files one at a time, and lets go of each unless another references it."""

    def __init__(self, texts: Mapping[Path, str], copies: LocalCopies) -> None:
        self._unsaved = [absolute(path) for path in texts]
        self._texts = {os.path.realpath(path): text for path, text in texts.items()}
        self._graph = Graph(Resolver(SOURCES, texts, copies))
        self._cycles: Cycles = {}
        self._referenced: set[Path] = set()
        self._kinds: dict[Path, str] = {}

    def check_folder(self, root: Path, stop: Event) -> Iterator[Finding]:
        closed: list[Problem] = []
        found = dict.fromkeys([*walk(root, closed), *(path for path in self._unsaved if path.is_relative_to(root))])
        yield from (_unreadable(Path(problem.path), problem) for problem in closed)
        files = [path for path in found if SOURCES.is_listed(path)]
        # Other programs have an index.yaml too. Further down, only one with tools around it is taken for a registry's.
        folders = _with_those_above({root, *(file.parent for file in files)})
        indexes: dict[Path, CheckedIndex] = {}
        for path in (each for each in found if each.name == INDEX_NAME and each.parent in folders):
            try:
                indexes[path.parent] = CheckedIndex(path, self._read(path).text, self._graph.resolver)
            except FileError as failure:
                yield _unreadable(path, failure.problem)
        registered = [file for index in indexes.values() for file in index.registered if SOURCES.holds_tools(file)]
        for file in dict.fromkeys([*files, *registered]):
            if stop.is_set():
                raise CancelledError
            yield from self.check_file(file)
        for file in filter(self._kinds.get, files):
            if owner := next(filter(None, map(indexes.get, file.parents)), None):
                owner.tool_files[file] = self._kinds[file]
        referenced = set(map(os.path.realpath, self._referenced))
        for index in indexes.values():
            index.referenced = referenced
            found_here = (each for check in checks_of(Subject.INDEX) for each in check.find(index, *check.codes))
            yield from unsilenced(index, found_here)

    def check_file(self, path: Path) -> Iterator[Finding]:
        try:
            saved = self._read(path)
        except FileError as failure:
            yield _unreadable(path, failure.problem)
            return
        document, tools = self._graph.resolver.adopt(path, saved.text)
        edges = self._graph.link_all(tools)
        self._cycles |= tools_on_cycles(dict.fromkeys(edge.user for edge in edges))
        for edge in edges:
            files = (each.file for each in (edge.targets or edge.onward)[:1])
            self._referenced.update(file.path for file in files if file is not edge.user.file)
        if tools:
            self._kinds[path] = kind_of(tools[0].tool)
        file = CheckedFile(path, document, saved.encoding, list(tools), self._graph, self._cycles)
        yield from unsilenced(file, _findings_in(file))
        if path not in self._referenced:  # Keeping thousands would make Python's collector stall.
            self._graph.forget(path)

    def _read(self, path: Path) -> SavedText:
        text = self._texts.get(os.path.realpath(path)) if self._texts else None
        if text is None:
            return SOURCES.read_text(path)
        # Unsaved text will be saved in the encoding that its file has.
        with suppress(FileError):
            return SavedText(text, SOURCES.read_text(path).encoding)
        return SavedText(text)
