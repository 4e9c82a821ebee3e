"""Console lines laid out for drawing, in the theme's colours."""

import unicodedata
from functools import lru_cache
from itertools import groupby

from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QTextCharFormat, QTextLayout, QTextOption

from gptstudio.runtime.spool import Stream
from gptstudio.ui.calls.typesetter import Colour, Line, Pen
from gptstudio.ui.style.theme import Colours, colours
from gptstudio.ui.widgets.plain_text import format_range

_CACHED_LINES = 400
_STREAM_TINTS = {Stream.STDOUT: "text", Stream.STDERR: "error", Stream.NOTE: "muted", Stream.MESSAGE: "accent"}
_BASIC_TINTS = ("faint", "error", "green", "amber", "blue", "purple", "teal", "text")
# Controls show as their pictures, and nothing may start a row of its own.
_VISIBLE = {code: 0x2400 + code for code in range(32) if code != 9} | dict.fromkeys([0x85, 0x2028, 0x2029], 0x2424)


class LineLayouts:
    def __init__(self, font: QFont, width: int | None, *, tints_errors: bool = True) -> None:
        """Lines wrap at the width, if there is one."""
        self._font = font
        self._width = width
        self._tints_errors = tints_errors
        self._metrics = QFontMetricsF(font)
        self._cell = self._metrics.horizontalAdvance("m")
        self._cache: dict[Line, QTextLayout] = {}
        self.row_height = round(self._metrics.height()) + 1
        self.widest = 0

    def of(self, line: Line) -> QTextLayout:
        if line not in self._cache:
            if len(self._cache) > _CACHED_LINES:
                self._cache.clear()
            self._cache[line] = self._lay_out(line)
        return self._cache[line]

    def _lay_out(self, line: Line) -> QTextLayout:
        layout = QTextLayout(line.text.translate(_VISIBLE), self._font)
        layout.setCacheEnabled(True)
        option = QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAnywhere if self._width else QTextOption.WrapMode.NoWrap)
        option.setTabStopDistance(8 * self._cell)
        layout.setTextOption(option)
        layout.setFormats(self._formats(line))
        layout.beginLayout()
        while (row := layout.createLine()).isValid():
            row.setLineWidth(self._width or 10**6)
            row.setPosition(QPointF(0, row.lineNumber() * self.row_height + self._metrics.ascent() - row.ascent()))
            self.widest = max(self.widest, round(row.naturalTextWidth()))
        layout.endLayout()
        return layout

    def _formats(self, line: Line) -> list[QTextLayout.FormatRange]:
        theme, ranges, at = colours(), [], 0
        for length, pen in line.pens:
            is_calm = pen.stream is Stream.STDERR and not self._tints_errors
            style = _format(pen._replace(stream=Stream.STDOUT) if is_calm else pen, theme)
            ranges.append(format_range(line.text, at, at + length, style))
            at += length
        if not line.text.isascii():
            at = 0
            for spacing, run in groupby(line.text, self._spacing):
                length = len(list(run))
                if spacing:
                    style = QTextCharFormat()
                    style.setFontLetterSpacingType(QFont.SpacingType.AbsoluteSpacing)
                    style.setFontLetterSpacing(spacing)
                    ranges.append(format_range(line.text, at, at + length, style))
                at += length
        return ranges

    def _spacing(self, character: str) -> float:
        """A wide character comes from another font. Make it two cells, or tables would not line up."""
        if unicodedata.east_asian_width(character) not in "WF" or unicodedata.combining(character):
            return 0
        return 2 * self._cell - self._metrics.horizontalAdvance(character)


@lru_cache(1024)
def _format(pen: Pen, theme: Colours) -> QTextCharFormat:
    plain = QColor(getattr(theme, "muted" if pen.dim else _STREAM_TINTS[pen.stream]))
    foreground = plain if pen.foreground is None else _colour(pen.foreground, theme)
    background = None if pen.background is None else _colour(pen.background, theme)
    if pen.inverse:
        foreground, background = background or QColor(theme.surface), foreground
    style = QTextCharFormat()
    if background:
        style.setBackground(background)
        if abs(background.lightness() - foreground.lightness()) < 90:
            foreground = QColor("black" if background.lightness() > 127 else "white")
    style.setForeground(foreground)
    style.setFontWeight(QFont.Weight.Bold if pen.bold else QFont.Weight.Normal)
    style.setFontItalic(pen.italic)
    style.setFontUnderline(pen.underline)
    return style


def _colour(colour: Colour, theme: Colours) -> QColor:
    if isinstance(colour, tuple):
        return QColor(*colour)
    if colour < 16:
        return QColor(getattr(theme, _BASIC_TINTS[colour % 8]))
    if colour >= 232:
        return QColor(*[8 + 10 * (colour - 232)] * 3)
    levels = ((colour - 16) // 6**place % 6 for place in (2, 1, 0))
    return QColor(*(level and 55 + 40 * level for level in levels))
