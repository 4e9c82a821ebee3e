"""A table of cases: CSV, TSV or JSON Lines. A test that names one runs once for each of its rows."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple, NoReturn

from gptstudio.formats.csv_text import DELIMITERS, CsvError, CsvText, Record
from gptstudio.formats.edits import TextEdit
from gptstudio.formats.json_values import as_text, dumps, loads
from gptstudio.formats.problems import FileError, Problem
from gptstudio.formats.spans import Span
from gptstudio.formats.yaml_nodes import Node
from gptstudio.results.tables import COLUMN_LIMIT
from gptstudio.runtime.inputs import json_object
from gptstudio.saved_runs.model import SavedRun

ROW_LIMIT = 100_000
CELL_STYLE = "cell"
"""The style of a scalar that is one cell and nothing else."""
PLACEHOLDER = re.compile(r"\{\{\s*([^{}\s][^{}\n]*?)\s*\}\}")
_SAMPLE = 10
_MOST_TITLES = 3


def key_of(column: str) -> str:
    return column.strip().casefold()


class CaseTable:
    """The text of a table, and edits that leave the rest of it as it is. A fault raises `FileError`."""

    def __init__(self, path: Path, text: str, wanted: Iterable[str] = ()) -> None:
        """The columns that its tests may want tell a header from a title, and from the rows."""
        self.path = path
        self.text = text
        self._wanted = {"input", *map(key_of, wanted)}
        is_json = path.suffix.lower() in (".jsonl", ".ndjson")
        self._csv = None if is_json else self._source()
        self.columns, self.records = self._read_csv(self._csv) if self._csv else self._read_lines()
        self.keys = list(map(key_of, self.columns))
        if len(self.columns) > COLUMN_LIMIT or len(self.records) > ROW_LIMIT:
            self._refuse(f"the table has more than the limit of {ROW_LIMIT:,} rows or {COLUMN_LIMIT} columns", None)

    def cells(self, record: Record) -> dict[str, str]:
        """A row's cells, by the keys of their columns."""
        return {key: record.cells[at] if at < len(record.cells) else "" for at, key in enumerate(self.keys) if key}

    def change(self, record: Record, cells: Mapping[str, str]) -> TextEdit:
        old = self.text[record.start : record.end].rstrip("\r\n")
        if self._csv:
            new = self._csv.written(self._in_order(cells, record.cells))
        else:
            members = loads(old)
            names = dict(zip(self.keys, self.columns, strict=True)) | {key_of(name): name for name in members}
            new = dumps(members | {names[key]: cell for key, cell in cells.items()}, spaced=True)
        return TextEdit(Span(record.start, record.start + len(old)), new)

    def add(self, cells: Mapping[str, str]) -> TextEdit:
        ordered = self._in_order(cells, ())
        members = {name: cell for name, cell in zip(self.columns, ordered, strict=True) if cell}
        line = self._csv.written(ordered) if self._csv else dumps(members, spaced=True)
        return TextEdit(Span(len(self.text), len(self.text)), "\n" * (self.text[-1:] not in "\r\n") + f"{line}\n")

    def remove(self, record: Record) -> TextEdit:
        return TextEdit(Span(record.start, record.end))

    def _in_order(self, cells: Mapping[str, str], old: Sequence[str]) -> list[str]:
        return [cells.get(key, old[at] if at < len(old) else "") for at, key in enumerate(self.keys)]

    def _source(self) -> CsvText:
        """A spreadsheet quotes only its own delimiter, so the cells of a lone column may be full of another."""
        is_tabbed = self.path.suffix.lower() == ".tsv"
        likely = CsvText(self.text, may_have_a_title=True, delimiter="\t" * is_tabbed)
        with suppress(CsvError):
            first = list(islice((each for each in likely.records(strict=False) if each.filled), _SAMPLE))
            header = first[self._titles(first)] if first else None
            if header and len(header.cells) == 1 and self._wanted_in(header) and not is_tabbed:
                unused = (each for each in DELIMITERS if each not in re.sub(r'"[^"]*"', "", self.text))
                return CsvText(self.text, delimiter=next(unused, "\t"))
        return likely

    def _wanted_in(self, record: Record) -> int:
        return len(self._wanted.intersection(map(key_of, record.cells)))

    def _read_csv(self, source: CsvText) -> tuple[list[str], list[Record]]:
        try:
            records = list(islice((each for each in source.records(strict=True) if each.filled), 2 * ROW_LIMIT))
        except CsvError as error:
            self._refuse(str(error), error.line)
        if not records:
            return [], []
        header, *rows = records[self._titles(records) :]
        names = [name.strip() for name in header.cells]
        keys = [key_of(name) for name in names if name]
        if len(set(keys)) < len(keys):
            self._refuse(f"two columns are named '{next(key for key in keys if keys.count(key) > 1)}'", header.line)
        for row in rows:
            if "".join(row.cells[len(names) :]).strip():
                advice = f"put a cell that holds {source.delimiter!r} in quotes"
                self._refuse(f"this row has {len(row.cells)} cells, and the header {len(names)}; {advice}", row.line)
        return names, rows

    def _titles(self, records: list[Record]) -> int:
        """How many rows stand above the header. The header is the one that names the most of the wanted columns."""
        by_shape = _titles_by_shape(records[:_SAMPLE])
        others = range(min(len(records), _MOST_TITLES + 1))
        return max((by_shape, *others), key=lambda at: self._wanted_in(records[at]))

    def _read_lines(self) -> tuple[list[str], list[Record]]:
        names: dict[str, str] = {}
        records: list[Record] = []
        for number, found in enumerate(re.finditer(r".*\n?", self.text), 1):
            if found[0].strip() and len(records) <= ROW_LIMIT and len(names) <= COLUMN_LIMIT:
                members = self._object(found[0], number)
                names |= {key_of(name): name for name in members if key_of(name) not in names}
                cells = {key_of(name): "" if value is None else as_text(value) for name, value in members.items()}
                if len(cells) < len(members):
                    self._refuse("two members differ only in their letter case", number)
                records.append(Record([cells.get(key, "") for key in names], number, *found.span()))
        return list(names.values()), [each for each in records if each.filled]

    def _object(self, line: str, number: int) -> dict[str, object]:
        try:
            members = loads(line.strip())
        except ValueError as error:
            self._refuse(f"this is not JSON: {error}".replace(" line 1,", ""), number)
        return members if isinstance(members, dict) else self._refuse("each line is one object in {braces}", number)

    def _refuse(self, cause: str, line: int | None) -> NoReturn:
        raise FileError(Problem(self.path, cause, line)) from None


def _titles_by_shape(first: list[Record]) -> int:
    """A title has one cell, or else a gap below it and fewer cells than the header. In one column it needs the gap."""
    has_gap = len(first) > 2 and first[0].end < first[1].start and first[1].end == first[2].start
    if max(each.filled for each in first) == 1 or 2 * sum(len(each.cells) > 1 for each in first) <= len(first):
        return int(has_gap)
    if has_gap and 1 < first[0].filled < first[1].filled:
        return 1
    # A data frame is saved with a first column that has no name.
    is_after_index = len(first[0].cells) == 2 and not first[0].cells[0]
    return 0 if is_after_index else next(at for at, each in enumerate(first) if each.filled > 1)


def with_cells(test: SavedRun, cells: Mapping[str, str], parameters: Iterable[str]) -> SavedRun:
    """The test with the input and the arguments that its row has, and that it does not give itself."""
    own = {key_of(name): name for name in parameters if key_of(name) in cells}
    input_ = test.input if test.input not in ("", "{}") or "input" in own else cells.get("input", test.input)
    given = json_object(input_.strip() or "{}")
    taken = set(own if given is None else map(key_of, (*given, *test.arguments)))
    arguments = {name: cells[key] for key, name in own.items() if key not in taken and cells[key].strip()}
    return test._replace(input=input_, arguments={**arguments, **test.arguments})


class Mention(NamedTuple):
    column: str
    node: Node


class Template:
    """A test with `{{COLUMN}}` in its texts. It is filled after parsing, so that no cell is ever read as YAML."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._has_cells: dict[Node, bool] = {}
        self.mentions: list[Mention] = []
        self._survey(node)

    def filled(self, cells: Mapping[str, str]) -> Node:
        return self._fill(self._node, cells, "") or self._node

    def _survey(self, node: Node) -> bool:
        if node not in self._has_cells:
            own = [Mention(column, node) for column in PLACEHOLDER.findall(node.text)]
            self.mentions += own
            self._has_cells[node] = any([own, *map(self._survey, _parts(node))])
        return self._has_cells[node]

    def _fill(self, node: Node, cells: Mapping[str, str], section: str) -> Node | None:
        """None stands for what an empty cell leaves out. `section` is the key of the test that the node is under."""
        if not self._has_cells[node]:
            return node
        if node.kind == "scalar":
            text = PLACEHOLDER.sub(lambda found: cells[key_of(found[1])], node.text)
            if not text.strip() and section not in ("name", "mocks"):
                return None
            return replace(node, text=text, style=CELL_STYLE if PLACEHOLDER.fullmatch(node.text) else '"')
        if node.kind == "sequence":
            return replace(node, items=[*filter(None, (self._fill(each, cells, section) for each in node.items))])
        members = []
        for key, value in node.members:
            name, filled = self._fill(key, cells, section), self._fill(value, cells, section or key.text.lower())
            if name and filled:
                members.append((name, filled))
            elif section == "expect" and key.text.lower() == "tool" and value.kind == "scalar" and _is_a_call(node):
                return None
        return replace(node, members=members)


def _is_a_call(node: Node) -> bool:
    return {key.text.lower() for key, _ in node.members} <= {"tool", "arguments", "fails"}


def _parts(node: Node) -> Iterator[Node]:
    yield from node.items
    for pair in node.members:
        yield from pair
