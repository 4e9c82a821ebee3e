"""CSV and its relatives, as spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

DELIMITERS = ",\t;"
_DECLARED_DELIMITER = re.compile(r"sep=([,\t;|])(\r\n?|\n)")  # A first line that Excel understands.
_SAMPLE = 20


class Record(NamedTuple):
    cells: list[str]
    line: int
    start: int
    end: int
    """The offset after its line's end."""

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


class CsvError(ValueError):
    def __init__(self, cause: str, line: int) -> None:
        super().__init__(cause)
        self.line = line


class CsvText:
    def __init__(self, text: str, *, may_have_a_title: bool = False, delimiter: str = "") -> None:
        """Unless it is given, the first line tells the delimiter. If that may be a title, the first rows do."""
        self._text = text
        self._declared = _DECLARED_DELIMITER.match(text)
        start = text[:100_000].lstrip(" \r\n")
        self._end = "\r" if "\r" in start.partition("\n")[0].rstrip("\r") or "\n" not in start else "\n"
        first = start.partition(self._end)[0]
        self.delimiter = self._declared[1] if self._declared else delimiter or max(DELIMITERS, key=first.count)
        if may_have_a_title and not (self._declared or delimiter):
            self.delimiter = max((self.delimiter, *DELIMITERS), key=self._regularity)
        self.is_spaced = self.delimiter + " " in first
        """Whether a space follows each delimiter."""

    def records(self, *, strict: bool) -> Iterator[Record]:
        """Raises `CsvError`. Unless it is `strict`, a quote that is never closed takes all that follows."""
        return self._records(self.delimiter, strict=strict, is_spaced=self.is_spaced)

    def written(self, cells: Iterable[str]) -> str:
        """A record, without the end of its line."""
        csv.writer(line := io.StringIO(), delimiter=self.delimiter).writerow(cells)
        return line.getvalue().removesuffix("\r\n")

    def _regularity(self, delimiter: str) -> tuple[int, int]:
        """How many of the first rows this delimiter cuts into equally many cells, if that is half of them."""
        widths: list[int] = []
        with suppress(CsvError):
            filled = (each for each in self._records(delimiter, strict=False, is_spaced=False) if each.filled)
            widths.extend(len(each.cells) for each in islice(filled, _SAMPLE))
        counts = ((count, width) for width, count in Counter(widths).items() if width > 1 and 2 * count > len(widths))
        return max(counts, default=(0, 0))

    def _records(self, delimiter: str, *, strict: bool, is_spaced: bool) -> Iterator[Record]:
        start = end = self._declared.end() if self._declared else 0

        def lines() -> Iterator[str]:
            nonlocal end
            for found in re.compile(f"[^{self._end}]*{self._end}|[^{self._end}]+").finditer(self._text, start):
                end = found.end()
                yield found[0]

        reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=is_spaced, strict=strict)
        first = line = 2 if self._declared else 1
        try:
            for cells in reader:
                yield Record(cells, line, start, end)
                start, line = end, first + reader.line_num
        except csv.Error as error:
            is_long = "limit" in str(error)
            cause = f"a cell is longer than the limit of {csv.field_size_limit():,} characters, or " * is_long
            raise CsvError(f"{cause}a quote is not closed at the end of its cell", line) from None
