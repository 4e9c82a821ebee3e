"""A spool as numbered lines. It remembers where each page starts, and sets a page's lines only on demand."""

import time
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from gptstudio.runtime.spool import Spool, Stream
from gptstudio.ui.calls.typesetter import Carry, Line, Typesetter

PAGE_SIZE = 64 * 2**10
PAGE_LINES = 4096
"""Setting a page costs by the line, so pages shrink while lines are short."""
_CACHED_PAGES = 4
_STREAMS = frozenset(Stream) - {Stream.REASONING}
"""Reasoning has a place of its own, which folds away."""


class _Page(NamedTuple):
    start: int
    first_line: int
    carry: Carry


class Position(NamedTuple):
    line: int
    column: int = 0


class Transcript:
    """Lines keep their numbers when the spool drops its oldest part; `first` moves up."""

    def __init__(self, spool: Spool, page_size: int = PAGE_SIZE) -> None:
        self.spool = spool
        self._largest_size = page_size
        self._next_size = min(page_size, PAGE_LINES)
        self._pages: list[_Page] = []
        self._read_to = spool.start
        self._cache: dict[int, list[Line]] = {}
        self._turn_to(_Page(spool.start, 0, Carry()))

    @property
    def first(self) -> int:
        return self._pages[0].first_line

    @property
    def end(self) -> int:
        """One past the last line."""
        return self._pages[-1].first_line + len(self._last_lines) + bool(self._open_line.text)

    @property
    def line_count(self) -> int:
        """The number of lines as the tool wrote them, however many the long ones are broken into."""
        return self.end - self._typesetter.breaks

    def number_of(self, line: int) -> int:
        """Which of the tool's own lines this one belongs to, counted from 1."""
        page = self._pages[self._page_index(line)]
        above = sum(each.is_broken for _, lines in self.batches(page.first_line, line) for each in lines)
        return line + 1 - page.carry.breaks - above

    @property
    def is_behind(self) -> bool:
        return self._read_to < self.spool.end

    def catch_up(self, seconds: float) -> None:
        """Take in what the spool has gained, or as much as there is time for."""
        deadline = time.monotonic() + seconds
        self._forget_what_is_gone()
        while (page := self._pages[-1]).start + self._next_size <= self.spool.end:
            typesetter, end = Typesetter(page.carry), page.start + self._next_size
            count = sum(typesetter.skim(*piece) for piece in self.spool.read(page.start, end, _STREAMS))
            self._turn_to(_Page(end, page.first_line + count, typesetter.carry))
            self._next_size = min(self._next_size * PAGE_LINES // max(count, 1), self._largest_size)
            if time.monotonic() > deadline:
                return
        for piece in self.spool.read(self._read_to, self.spool.end, _STREAMS):
            self._last_lines += self._typesetter.feed(*piece)
        self._read_to, self._open_line = self.spool.end, self._typesetter.open_line

    def let_go(self) -> None:
        """Forget the lines that are set, which take many times the room of their bytes. `catch_up` undoes it."""
        self._cache.clear()
        self._turn_to(self._pages.pop())

    def line(self, number: int) -> Line:
        first, lines = self._page_with(number)
        return lines[number - first] if 0 <= number - first < len(lines) else Line()

    def batches(self, start: int, end: int, *, backwards: bool = False) -> Iterator[tuple[int, list[Line]]]:
        """The lines between two numbers, a page at a time, each page with the number of its first."""
        while (start := max(start, self.first)) < (end := min(end, self.end)):
            first, lines = self._page_with(end - 1 if backwards else start)
            if not lines:
                return
            yield max(start, first), lines[max(start - first, 0) : end - first]
            start, end = (start, first) if backwards else (first + len(lines), end)

    def text(self, start: Position, end: Position) -> Iterator[str]:
        """The text between two positions, in pieces."""
        for first, lines in self.batches(start.line, end.line + 1):
            parts = [line.text if line.is_broken or line is self._open_line else line.text + "\n" for line in lines]
            if first + len(lines) - 1 == end.line:
                parts[-1] = parts[-1][: end.column]
            if first == start.line:
                parts[0] = parts[0][start.column :]
            yield "".join(parts)

    def _page_index(self, number: int) -> int:
        return max(bisect_right(self._pages, number, key=lambda page: page.first_line) - 1, 0)

    def _page_with(self, number: int) -> tuple[int, list[Line]]:
        page = self._pages[index := self._page_index(number)]
        if page is self._pages[-1]:
            is_open = number >= page.first_line + len(self._last_lines)
            return (
                (page.first_line + len(self._last_lines), [self._open_line])
                if is_open
                else (page.first_line, self._last_lines)
            )
        lines = self._cache.pop(page.start, None)
        if lines is None:
            typesetter = Typesetter(page.carry)
            pieces = self.spool.read(page.start, self._pages[index + 1].start, _STREAMS)
            lines = [line for piece in pieces for line in typesetter.feed(*piece)]
        self._cache[page.start] = lines
        if len(self._cache) > _CACHED_PAGES:
            del self._cache[next(iter(self._cache))]
        return page.first_line, lines

    def _turn_to(self, page: _Page) -> None:
        self._pages.append(page)
        self._typesetter = Typesetter(page.carry)
        self._last_lines: list[Line] = []
        self._open_line = page.carry.line
        self._read_to = page.start

    def _forget_what_is_gone(self) -> None:
        if self._pages[-1].start < self.spool.start:
            self._turn_to(_Page(self.spool.start, self.end, Carry(breaks=self._typesetter.breaks)))
        del self._pages[: bisect_right(self._pages, self.spool.start - 1, key=lambda page: page.start)]
