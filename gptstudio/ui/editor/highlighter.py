"""The highlighter colours the lines that are in view. A `QSyntaxHighlighter` would go through the whole file."""

import time
from collections.abc import Callable, Iterator
from functools import cache
from itertools import count
from pathlib import PurePath

from PySide6.QtCore import QObject, QSignalBlocker
from PySide6.QtGui import QColor, QFont, QTextBlock, QTextCharFormat

from gptstudio.ui.app.buffer import Buffer
from gptstudio.ui.background import timer
from gptstudio.ui.editor.colouring import Colouring
from gptstudio.ui.editor.lexing import Look, Stroke
from gptstudio.ui.style.theme import Colours, colours
from gptstudio.ui.widgets.plain_text import format_range

_SLICE_SECONDS = 0.005
# A line notes which colouring it has. Two views share their lines, so no number may be used by both.
_GENERATIONS = count()


class Highlighter(QObject):
    _may_lex = False
    """Loading Pygments takes several frames, so it waits until an editor is on the screen."""

    def __init__(self, buffer: Buffer, visible_blocks: Callable[[], Iterator[QTextBlock]]) -> None:
        super().__init__()
        self._buffer = buffer
        self._visible_blocks = visible_blocks
        self._colouring = _colouring_of(buffer)
        self._generation = next(_GENERATIONS)
        self._later = timer(self, self.colour_what_shows)
        buffer.parsed.connect(self._follow_parser)

    def note_paint(self) -> None:
        if not self._may_lex:
            Highlighter._may_lex = True
            self._later.start()

    def start_over(self) -> None:
        self._generation = next(_GENERATIONS)
        self.colour_what_shows()

    def colour_what_shows(self) -> None:
        """While the parser lags behind the typing, lines keep the colours that they have."""
        if self._buffer.is_stale or self._colouring.document is not self._buffer.document:
            return
        deadline = time.monotonic() + _SLICE_SECONDS if self._may_lex else 0
        for block in [block for block in self._visible_blocks() if block.userState() != self._generation]:
            strokes = self._colouring.line(block.blockNumber(), deadline)
            if strokes is not None:
                self._apply(block, strokes)
            elif self._may_lex:
                self._later.start()

    def _follow_parser(self) -> None:
        self._colouring = _colouring_of(self._buffer)
        self.start_over()

    def _apply(self, block: QTextBlock, strokes: list[Stroke]) -> None:
        text, theme = block.text(), colours()
        block.setUserState(self._generation)
        ranges = [format_range(text, start, end, _format(look, theme)) for start, end, look in strokes]
        if ranges != block.layout().formats():
            block.layout().setFormats(ranges)
            with QSignalBlocker(self._buffer.qt_document):  # New colours are no edit.
                self._buffer.qt_document.markContentsDirty(block.position(), block.length())


def _colouring_of(buffer: Buffer) -> Colouring:
    if not buffer.document.is_gpt:  # An OpenAPI document may have any name.
        return Colouring(buffer.document, "json" if buffer.document.text[:100].lstrip().startswith("{") else "yaml")
    return Colouring(buffer.document, "" if buffer.holds_tools else PurePath(buffer.path.name))


@cache
def _format(look: Look, theme: Colours) -> QTextCharFormat:
    style = QTextCharFormat()
    style.setForeground(QColor(getattr(theme, look.tint)))
    style.setFontWeight(QFont.Weight.DemiBold if look.is_bold else QFont.Weight.Normal)
    style.setFontItalic(look.is_italic)
    style.setFontStrikeOut(look.is_struck)
    return style
