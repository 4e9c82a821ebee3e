"""Tables: found in JSON or CSV, sorted, filtered, and written for a spreadsheet."""

import heapq
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from math import isnan
from typing import Any, NamedTuple

from gptstudio.formats.csv_text import CsvError, CsvText
from gptstudio.formats.json_values import is_container, is_number
from gptstudio.results.json_values import preview, text_of
from gptstudio.results.slicing import in_slices

COLUMN_LIMIT = 500
_SORTED_AT_ONCE = 2000
# A word, or the name of a period or a rank: 2024, 2024-01, 2024Q1, 1st.
_NAME = re.compile(r"[^\W\d][^\x00-\x1f{}=:<>]{0,59}|[#%][\w ]{0,59}|\d{4}(-\d\d|[- ]?Q\d)?|\d+(st|nd|rd|th)\b.{0,50}")
_SHORT_NAME = re.compile(r"(\S+ ){0,2}\S*(?<![.!?])")
_MINUS = "[-\u2212]"
_SPACES = " \xa0\u202f"
# A number with each decimal mark, perhaps with its thousands set apart. One with a leading zero is a code.
_NUMBERS = {
    mark: re.compile(
        rf"{_MINUS}?(0|[1-9]\d*|[1-9]\d?\d?([{other}{_SPACES}]\d{{3}})+)([{mark}]\d+)?([eE][-+]?\d+)?", re.ASCII
    )
    for mark, other in ((".", ","), (",", "."))
}
_FORMULA = re.compile(r"\s*[-=+@\uff0b\uff0d\uff1d\uff20]|[\t\r]")


class Table(NamedTuple):
    columns: Sequence[str]
    rows: Sequence[dict[str, Any]]
    """A row may lack some of the columns."""
    delimiter: str = ""
    """That of the CSV which it comes from. Unlike JSON, CSV does not tell a number from a text that looks like one."""

    def is_number(self, cell: Any) -> bool:
        if not self.delimiter:
            return is_number(cell)
        return bool(cell and (_NUMBERS["."].fullmatch(cell.strip()) or _NUMBERS[","].fullmatch(cell.strip())))

    async def rows_with(self, pattern: re.Pattern[str]) -> list[dict[str, Any]]:
        return [
            row async for row in in_slices(self.rows) if any(pattern.search(text_of(cell)) for cell in row.values())
        ]

    async def sorted_by(self, column: str, *, descending: bool = False) -> list[dict[str, Any]]:
        """Numbers by their size, and texts whatever their case. Blank cells come last either way."""
        marks = await self._decimal_marks(column) if self.delimiter else ""

        def key(row: dict[str, Any]) -> tuple[int, float, str]:
            if (cell := row.get(column)) in (None, ""):
                return -1 if descending else 2, 0, ""
            size: Any = _number_in(cell, marks) if marks else cell if is_number(cell) else None
            if size is not None and not (isinstance(size, float) and isnan(size)):
                return 0, size, ""
            return 1, 0, (preview(cell) if is_container(cell) else text_of(cell)).casefold()

        starts = in_slices(range(0, len(self.rows), _SORTED_AT_ONCE))
        parts = [sorted(self.rows[at : at + _SORTED_AT_ONCE], key=key, reverse=descending) async for at in starts]
        return [row async for row in in_slices(heapq.merge(*parts, key=key, reverse=descending))]

    def csv_lines(self) -> Iterator[str]:
        """Every text is quoted, and one that a spreadsheet would run as a formula gets an apostrophe before it."""
        yield ",".join(map(_quoted, self.columns)) + "\r\n"
        for row in self.rows:
            yield ",".join(self._written(row.get(column)) for column in self.columns) + "\r\n"

    def tabbed_lines(self) -> Iterator[str]:
        """The rows as a spreadsheet takes them from the clipboard."""
        for row in self.rows:
            cells = (self._written(row.get(column)) for column in self.columns)
            yield "\t".join(cell if re.search(r'[\t\r\n]|.".', cell) else cell.strip('"') for cell in cells) + "\n"

    def _written(self, cell: Any) -> str:
        if cell is None:
            return ""
        if not (self.is_number(cell) or isinstance(cell, bool)):
            return _quoted(text_of(cell))
        return f'"{number}"' if "," in (number := _plain(text_of(cell))) else number

    async def _decimal_marks(self, column: str) -> str:
        """Both marks, with the column's own first. `1,200` fits either, so the other cells tell, or the delimiter."""
        marks = ",." if self.delimiter == ";" else ".,"
        async for row in in_slices(self.rows):
            if "." in (cell := row.get(column, "").strip()) or "," in cell:
                fits = [mark for mark in marks if _NUMBERS[mark].fullmatch(cell)]
                if len(fits) == 1:
                    return marks if fits[0] == marks[0] else marks[::-1]
        return marks


async def table_of_objects(rows: Any) -> Table | None:
    if not isinstance(rows, list):
        return None
    columns: dict[str, Any] = {}
    async for row in in_slices(rows):
        if not isinstance(row, dict) or len(row) > COLUMN_LIMIT:
            return None
        columns.update(row)
        if len(columns) > COLUMN_LIMIT:
            return None
    return Table(list(columns), rows) if columns else None


async def table_within(value: Any) -> Table | None:
    """The longest list of objects directly within an object, which is how most APIs wrap their rows."""
    if not isinstance(value, dict) or len(value) > COLUMN_LIMIT:
        return None
    lists = (each for each in value.values() if isinstance(each, list) and each and isinstance(each[0], dict))
    return await table_of_objects(max(lists, key=len, default=None))


async def table_of_dataset(saved: Any) -> Table | None:
    """The elements in a dataset's file, in their order, without the columns that none of them fills."""
    elements = saved.get("elements") if isinstance(saved, dict) else None
    if not isinstance(elements, dict) or not (table := await table_of_objects(list(elements.values()))):
        return None
    # gptscript leaves out an index of 0.
    rows = await table._replace(rows=[{"index": 0} | row async for row in in_slices(table.rows)]).sorted_by("index")
    return Table([name for name in table.columns if name != "index" and any(row.get(name) for row in rows)], rows)


async def table_of_csv(text: str, *, is_certain: bool = False) -> Table | None:
    """Unless the text is certain to be CSV, it needs a row of names and rows that are just as long."""
    source = CsvText(text)
    records = (record.cells for record in source.records(strict=not is_certain))
    filled = (record for record in records if len(record) > 1 or "".join(record).strip())
    with suppress(CsvError):
        names = next(filled, [])
        if not 0 < len(names) <= COLUMN_LIMIT or not (is_certain or _are_names(names)):
            return None
        columns, rows = _distinct(names), []
        async for record in in_slices(filled):
            if len(record) > len(columns) or (len(record) < len(columns) and not is_certain):
                return None
            rows.append(dict(zip(columns, record, strict=False)))
        table = Table(columns, rows, source.delimiter)
        return table if is_certain or (rows and not (source.is_spaced and _is_prose(table))) else None
    return None


def _is_prose(table: Table) -> bool:
    """Prose too has a space after its commas, but it has longer phrases, and seldom as many in each line."""
    is_slight = len(table.columns) + len(table.rows) < 4 and not any(map(table.is_number, table.rows[0].values()))
    return is_slight or not all(map(_SHORT_NAME.fullmatch, table.columns))


def _plain(number: str) -> str:
    return number.strip().replace("\u2212", "-")


def _number_in(cell: str, marks: str) -> float | None:
    for mark in marks:
        if _NUMBERS[mark].fullmatch(cell.strip()):
            try:
                return float(cell if mark == "." else cell.replace(".", "").replace(",", "."))
            except ValueError:  # It has a typographic minus, or its thousands are still set apart.
                return float(re.sub(rf"[^-+\deE{mark}]", "", _plain(cell)).replace(",", "."))
    return None


def _are_names(cells: list[str]) -> bool:
    """A log has no heading. The first and the last name may be blank."""
    named = cells[0 if cells[0] else 1 : None if cells[-1] or len(cells) < 3 else -1]
    return len(cells) > 1 and all(map(_NAME.fullmatch, named))


def _distinct(names: Iterable[str]) -> list[str]:
    taken: dict[str, None] = {}
    for name in names:
        spellings = chain([name], (f"{name} ({number})" for number in range(2, COLUMN_LIMIT + 2)))
        taken[next(each for each in spellings if each not in taken)] = None
    return list(taken)


def _quoted(text: str) -> str:
    return '"' + ("'" if _FORMULA.match(text) else "") + text.replace('"', '""') + '"'
