"""The tests of a file, a folder or a registry."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from gptstudio.formats.problems import FileError, Problem
from gptstudio.kinds import SOURCES
from gptstudio.library.collection import collection_root
from gptstudio.library.files import INDEX_NAME, TESTS_SUFFIX, is_folder, read_text
from gptstudio.library.index import read_index
from gptstudio.library.walking import walk
from gptstudio.saved_runs.model import SavedRun, Test, tests_file_of
from gptstudio.saved_runs.reading import read_tests

_MEANT_AS_TESTS = re.compile(r"(?i)\.gpt\.tests?\.ya?ml$")


def find_tests(paths: Iterable[Path], unsaved: Mapping[Path, str] = {}) -> list[Test]:
    """What cannot be read is there too, since it may hide a test that fails."""
    found: list[Test] = []
    files: dict[str, Path] = {}
    for path in map(collection_root, paths):
        unreadable: list[Problem] = []
        for file in _files_below(path, unreadable) if is_folder(path) else [_file_for(path)]:
            if file in unsaved or os.path.lexists(file):
                files.setdefault(os.path.realpath(file), file)
        found += map(_failing, unreadable)
    for file in files.values():
        try:
            if not file.name.endswith(TESTS_SUFFIX):
                raise FileError(Problem(file, f"a file of tests is named after its tool's, with {TESTS_SUFFIX} added"))
            found += read_tests(unsaved[file] if file in unsaved else read_text(file).text, file)
        except FileError as error:
            found.append(_failing(error.problem))
    return found


def _is_meant_as_tests(path: Path) -> bool:
    """Other programs have files of this ending too, so what stands before it must be a file of tools."""
    if _MEANT_AS_TESTS.search(path.name):
        return True
    name = path.name.removesuffix(TESTS_SUFFIX)
    return name not in (path.name, "", ".") and SOURCES.holds_tools(path.with_name(name))


def _failing(problem: Problem) -> Test:
    return Test(Path(problem.path), problem.line or 1, SavedRun("(cannot be read)"), problem.cause)


def _file_for(path: Path) -> Path:
    return path if _is_meant_as_tests(path) else tests_file_of(path)


def _files_below(folder: Path, unreadable: list[Problem]) -> list[Path]:
    files = [path for path in walk(folder, unreadable) if _is_meant_as_tests(path)]
    with suppress(FileError):  # An index may list tools that lie elsewhere.
        entries = (entry for section in read_index(folder / INDEX_NAME) for entry in section.entries)
        files += [tests_file_of(entry.file) for entry in entries if entry.file]
    return files
