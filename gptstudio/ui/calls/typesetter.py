"""Setting output as lines of styled text, by ANSI's "select graphic rendition" codes."""

import codecs
import re
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from gptstudio.runtime.spool import Stream

Colour = int | tuple[int, int, int]
"""A colour is one of a terminal's 256, or red, green and blue."""
LINE_LIMIT = 2048
"""A longer line is broken into several, so that none is slow to lay out. Copying joins them again."""

_CSI = r"\[(?P<parameters>[0-?]{0,64})[ -/]{0,4}"
_OSC = r"\][^\x07\x1b\n]{0,2000}"
_CONTROL = re.compile(rf"[\n\r\b\x07]|\x1b(?:{_CSI}(?P<command>[@-~])|{_OSC}(?:\x07|\x1b\\)|[ -/]{{0,4}}[0-~])")
_UNFINISHED = re.compile(rf"\x1b(?:{_CSI}|{_OSC}\x1b?|[ -/]{{0,4}})\Z")
_STYLE = re.compile(rb"\x1b\[([0-?]{0,64})[ -/]{0,4}m")
_COLUMN_MOVE = re.compile(rb"\x1b\[[0-?]*[ -/]*[CG]")


class Pen(NamedTuple):
    stream: Stream
    foreground: Colour | None = None
    background: Colour | None = None
    bold: bool = False
    dim: bool = False
    italic: bool = False
    underline: bool = False
    inverse: bool = False


_SWITCHES: dict[int, dict[str, object]] = {
    1: {"bold": True},
    2: {"dim": True},
    3: {"italic": True},
    4: {"underline": True},
    7: {"inverse": True},
    22: {"bold": False, "dim": False},
    23: {"italic": False},
    24: {"underline": False},
    27: {"inverse": False},
    39: {"foreground": None},
    49: {"background": None},
    **{first + n: {"foreground": base + n} for first, base in ((30, 0), (90, 8)) for n in range(8)},
    **{first + n: {"background": base + n} for first, base in ((40, 0), (100, 8)) for n in range(8)},
}


@lru_cache(4096)
def restyled(pen: Pen, parameters: str) -> Pen:
    if not re.fullmatch(r"[0-9;:]*", parameters):
        return pen
    codes = (min(int(code or 0), 255) for code in re.split("[;:]", parameters.replace(":2::", ":2:")))
    for code in codes:
        changes = _SWITCHES.get(code, {})
        if code == 0:
            pen = Pen(pen.stream)
        elif code in (38, 48, 58):
            colour = next(codes, 0) if next(codes, 0) == 5 else (next(codes, 0), next(codes, 0), next(codes, 0))
            changes = {} if code == 58 else {"foreground" if code == 38 else "background": colour}
        pen = pen._replace(**changes)  # type: ignore[arg-type]
    return pen


class Line(NamedTuple):
    text: str = ""
    pens: tuple[tuple[int, Pen], ...] = ()
    """Each run of characters: its length and its pen."""
    is_broken: bool = False
    """A broken line goes on in the next one."""


class Carry(NamedTuple):
    """All that a typesetter needs to go on from some point."""

    line: Line = Line()
    column: int = 0
    pens: tuple[Pen, ...] = tuple(map(Pen, Stream))
    unread: tuple[bytes, ...] = (b"",) * len(Stream)
    """Each stream may end in a character or an escape sequence that is cut short."""
    breaks: int = 0
    """How often a long line has been broken so far."""


class Typesetter:
    def __init__(self, carry: Carry) -> None:
        self._text = carry.line.text
        self._inks = [pen for length, pen in carry.line.pens for _ in range(length)]
        self._column = carry.column
        self._pens = list(carry.pens)
        self._unread = list(carry.unread)
        self.breaks = carry.breaks
        self._finished: list[Line] = []

    @property
    def carry(self) -> Carry:
        return Carry(self._line(), self._column, tuple(self._pens), tuple(self._unread), self.breaks)

    @property
    def open_line(self) -> Line:
        """The line that has no end yet. Half a character shows as a broken one, in case no more comes."""
        line = self._line()
        for pen, unread in zip(self._pens, self._unread, strict=True):
            if unread and not unread.startswith(b"\x1b"):
                line = Line(line.text + "\ufffd", (*line.pens, (1, pen)))
        return line

    def feed(self, stream: Stream, data: bytes) -> list[Line]:
        """The lines that these bytes finish. Two streams never share a line."""
        data = self._unread[stream] + data
        text, used = codecs.utf_8_decode(data, "replace", False)
        cut = match.start() if (match := _UNFINISHED.search(text, max(len(text) - 2100, 0))) else len(text)
        self._unread[stream] = text[cut:].encode() + data[used:]
        if text[:cut] and self._inks and self._inks[-1].stream is not stream:
            self._end_line()
        *ended, rest = text[:cut].split("\n")
        for part in ended:
            if not self._text and not self._column and len(part) <= LINE_LIMIT and part.isprintable():
                self._finished.append(Line(part, ((len(part), self._pens[stream]),) if part else ()))
            else:
                self._interpret(stream, part)
                self._end_line()
        self._interpret(stream, rest)
        finished, self._finished = self._finished, []
        return finished

    def skim(self, stream: Stream, data: bytes) -> int:
        """Take bytes as `feed` does, but only count the lines, which is many times faster."""
        start, end = data.find(b"\n") + 1, data.rfind(b"\n") + 1
        middle = data[start:end]
        has_escapes = b"\x1b" in middle
        if not middle or _has_long_line(middle) or (has_escapes and _COLUMN_MOVE.search(middle)):
            return len(self.feed(stream, data))
        count = len(self.feed(stream, data[:start])) + middle.count(b"\n")
        if has_escapes:
            last_reset = max(middle.rfind(b"\x1b[0m"), middle.rfind(b"\x1b[m"), 0)
            for parameters in _STYLE.findall(middle, last_reset):
                self._pens[stream] = restyled(self._pens[stream], parameters.decode())
        return count + len(self.feed(stream, data[end:]))

    def _interpret(self, stream: Stream, text: str) -> None:
        at = 0
        for control in () if text.isprintable() else _CONTROL.finditer(text):
            self._write(stream, text[at : control.start()])
            at = control.end()
            if control[0] == "\r":
                self._column = 0
            elif control[0] == "\b":
                self._column = max(self._column - 1, 0)
            elif control["command"] == "m":
                self._pens[stream] = restyled(self._pens[stream], control["parameters"])
            elif control["command"]:
                self._move_or_erase(stream, control["command"], control["parameters"])
        self._write(stream, text[at:])

    def _move_or_erase(self, stream: Stream, command: str, parameters: str) -> None:
        number = int(parameters) if parameters.isdigit() else 0
        if command == "K" and number == 1:
            erased = min(self._column + 1, len(self._text))
            self._text = " " * erased + self._text[erased:]
            self._inks[:erased] = [Pen(stream)] * erased
        elif command == "K":
            kept = 0 if number else self._column
            self._text = self._text[:kept]
            del self._inks[kept:]
        elif command in "CDG":
            step = max(number, 1)
            target = {"C": self._column + step, "D": self._column - step, "G": step - 1}[command]
            self._column = min(max(target, 0), LINE_LIMIT)

    def _write(self, stream: Stream, text: str) -> None:
        at = 0
        while at < len(text):
            if self._column == LINE_LIMIT:
                self._end_line(is_broken=True)
                self.breaks += 1
            start = self._column
            part = text[at : at + LINE_LIMIT - start]
            at += len(part)
            self._column += len(part)
            self._inks += [Pen(stream)] * (start - len(self._text))
            self._inks[start : self._column] = [self._pens[stream]] * len(part)
            self._text = self._text[:start].ljust(start) + part + self._text[self._column :]

    def _end_line(self, *, is_broken: bool = False) -> None:
        self._finished.append(self._line(is_broken=is_broken))
        self._text, self._inks, self._column = "", [], 0

    def _line(self, *, is_broken: bool = False) -> Line:
        return Line(self._text, tuple((len(list(run)), pen) for pen, run in groupby(self._inks)), is_broken)


def _has_long_line(data: bytes) -> bool:
    at = 0
    while at < len(data):
        if not (at := data.rfind(b"\n", at, at + LINE_LIMIT + 1) + 1):
            return True
    return False
