"""The tests of a file, a folder or a registry."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from gptstudio.formats.problems import FileError, Problem
from gptstudio.formats.spelling import closest_match, did_you_mean
from gptstudio.kinds import SOURCES
from gptstudio.library.collection import collection_root
from gptstudio.library.files import INDEX_NAME, TESTS_SUFFIX, is_folder, read_text
from gptstudio.library.index import read_index
from gptstudio.library.resolver import listed
from gptstudio.library.walking import walk
from gptstudio.saved_runs.model import Row, SavedRun, Test, tests_file_of
from gptstudio.saved_runs.reading import TestNode, read_entries, read_row
from gptstudio.saved_runs.tables import PLACEHOLDER, CaseTable, Template, key_of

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
            entries = read_entries(_text_of(file, unsaved), file)
            found += [test for entry in entries for test in cases_of(entry, unsaved)]
        except FileError as error:
            found.append(_failing(error.problem))
    return found


def table_of(test: Test, unsaved: Mapping[Path, str]) -> CaseTable:
    """Raises `FileError`."""
    return CaseTable(test.table_file, _text_of(test.table_file, unsaved), wanted_columns(test, unsaved))


def wanted_columns(test: Test, unsaved: Mapping[Path, str]) -> list[str]:
    """Those that its file of tests mentions, and the parameters of its tool."""
    wanted = []
    with suppress(FileError):  # Running the test tells of that.
        wanted += PLACEHOLDER.findall(_text_of(test.file, unsaved))
        document = SOURCES.read(test.tool_file, _text_of(test.tool_file, unsaved))
        if (index := document.index_named(test.run.tool) if test.run.tool else 0) is not None and document.tools:
            wanted += [each.name for each in document.tools[index].parameters]
    return wanted


def cases_of(entry: TestNode, unsaved: Mapping[Path, str]) -> list[Test]:
    """The test itself, or one for each row of its table. A table that cannot be used makes one test, which fails."""
    if not (test := entry.test).run.table:
        return [test]
    try:
        table, template = table_of(test, unsaved), Template(entry.node)
    except FileError as error:
        return [test._replace(fault=str(error))]
    if not table.records:
        return [test._replace(fault=str(Problem(table.path, "the table has no rows")))]
    for column, node in template.mentions:
        if key_of(column) not in table.keys:
            near = did_you_mean(closest_match(column, table.columns)) or f", only: {listed(table.columns)}"
            return [test._replace(line=node.line, fault=f"{test.run.table} has no column '{column}'{near}")]
    return list(_rows(test, table, template))


def _rows(test: Test, table: CaseTable, template: Template) -> Iterator[Test]:
    taken: Counter[str] = Counter()
    for number, record in enumerate(table.records, 1):
        cells = table.cells(record)
        name = " ".join(cells.get("name", "").split()) or str(number)
        taken[name] += 1
        while taken[name] > 1:  # A recording is found by its name.
            taken[name := f"{name} ({taken[name]})"] += 1
        row = Row(table.path, record.line, test.title, cells, bool(template.mentions))
        try:
            run, fault = read_row(template.filled(cells), test.file), ""
        except FileError as error:
            run, fault = test.run, str(Problem(table.path, error.problem.cause, record.line))
        yield Test(test.file, test.line, run._replace(name=f"{run.name} / {name}"), fault, row)


def _text_of(path: Path, unsaved: Mapping[Path, str]) -> str:
    return unsaved[path] if path in unsaved else read_text(path).text


def is_meant_as_tests(path: Path) -> bool:
    """Other programs have files of this ending too, so what stands before it must be a file of tools."""
    if _MEANT_AS_TESTS.search(path.name):
        return True
    name = path.name.removesuffix(TESTS_SUFFIX)
    return name not in (path.name, "", ".") and SOURCES.holds_tools(path.with_name(name))


def _failing(problem: Problem) -> Test:
    return Test(Path(problem.path), problem.line or 1, SavedRun("(cannot be read)"), problem.cause)


def _file_for(path: Path) -> Path:
    return path if is_meant_as_tests(path) else tests_file_of(path)


def _files_below(folder: Path, unreadable: list[Problem]) -> list[Path]:
    files = [path for path in walk(folder, unreadable) if is_meant_as_tests(path)]
    with suppress(FileError):  # An index may list tools that lie elsewhere.
        entries = (entry for section in read_index(folder / INDEX_NAME) for entry in section.entries)
        files += [tests_file_of(entry.file) for entry in entries if entry.file]
    return files
