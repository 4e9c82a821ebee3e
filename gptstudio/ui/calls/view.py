"""The output view paints the visible lines of a transcript, and lets the user select among them."""

import re

from PySide6.QtCore import QPoint, QPointF, QRect, Qt, Signal
from PySide6.QtGui import QCursor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QTextCharFormat, QTextLayout

from gptstudio.results.places import Link, LinkFinder
from gptstudio.runtime.spool import Stream
from gptstudio.ui.background import timer
from gptstudio.ui.calls.scroller import MARGIN, TOP_MARGIN, Row, TranscriptScroller
from gptstudio.ui.calls.transcript import Position, Transcript
from gptstudio.ui.place import Place
from gptstudio.ui.style.theme import colour
from gptstudio.ui.widgets.basic import styled
from gptstudio.ui.widgets.plain_text import format_range, from_units, is_return, to_units

_BARS = {Stream.STDERR: "error", Stream.MESSAGE: "accent"}
_LINK_STEPS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}


class OutputView(TranscriptScroller):
    copy_requested = Signal()
    place_requested = Signal(Place)

    def __init__(self) -> None:
        super().__init__()
        self.placeholder = ""
        self.sought: re.Pattern[str] | None = None
        self.links = LinkFinder()
        self._anchor = self._cursor = Position(0)
        self._dragging = timer(
            self,
            lambda: self._drag_to(self.viewport().mapFromGlobal(QCursor.pos()), only_outside=True),
            40,
            repeats=True,
        )
        styled(self, "code").setAccessibleName("Output")
        self.viewport().setCursor(Qt.CursorShape.IBeamCursor)
        self.viewport().setMouseTracking(True)

    @property
    def selection(self) -> tuple[Position, Position]:
        return min(self._anchor, self._cursor), max(self._anchor, self._cursor)

    def show_transcript(self, transcript: Transcript) -> None:
        self._anchor = self._cursor = Position(0)
        super().show_transcript(transcript)

    def select(self, start: Position, end: Position) -> None:
        self._anchor, self._cursor = start, end
        self.viewport().update()

    def reveal(self, position: Position) -> None:
        units = to_units(self.transcript.line(position.line).text, position.column)
        text_row = self.layout_of(position.line).lineForTextPosition(units)
        place = Row(position.line, text_row.lineNumber() if text_row.isValid() else 0)
        x = round(text_row.cursorToX(units)[0]) if text_row.isValid() else 0  # type: ignore[index]
        if not self.top <= place < self.moved(self.top, self.page_rows):
            self.scroll_to(self.moved(place, -self.page_rows // 2))
        across, width = self.horizontalScrollBar(), self.viewport().width()
        if not across.value() <= x < across.value() + width - 4 * MARGIN:
            across.setValue(x - width // 2)

    def copy(self) -> None:
        self.copy_requested.emit()

    def selectAll(self) -> None:  # noqa: N802
        """This method is named as in Qt's own text widgets, so that the Edit menu reaches them all alike."""
        self.select(Position(self.transcript.first), Position(self.transcript.end))

    def paintEvent(self, event: QPaintEvent) -> None:
        left = MARGIN - self.horizontalScrollBar().value()
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), colour("surface"))
            if not self.transcript.end:
                painter.setPen(colour("faint"))
                painter.drawText(self.viewport().rect().adjusted(MARGIN, TOP_MARGIN, 0, 0), self.placeholder)
            for number, y in self.visible_lines():
                line = self.transcript.line(number)
                layout = self.layouts.of(line)
                layout.draw(painter, QPointF(left, y), self._marks(number, line.text))
                # These have a bar too: colour alone could be a tool's own, or go unseen.
                if tint := next((_BARS[pen.stream] for _, pen in line.pens if pen.stream in _BARS), None):
                    tint = "border" if tint == "error" and not self.tints_errors else tint
                    painter.fillRect(QRect(3, y, 3, layout.lineCount() * self.layouts.row_height), colour(tint))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Home, Qt.Key.Key_End):
            self.scroll_to(Row(0 if event.key() == Qt.Key.Key_Home else self.transcript.end))
        elif event.key() in _LINK_STEPS and event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._select_link(_LINK_STEPS[Qt.Key(event.key())])
        elif is_return(event):
            self.follow(self._link_at(self.selection[0]))
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() is Qt.MouseButton.LeftButton:
            position = self._position_at(event.position().toPoint())
            extends = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self.select(self._anchor if extends else position, position)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._dragging.start()
            self._drag_to(event.position().toPoint())
        else:
            is_link = self._link_at(self._position_at(event.position().toPoint()))
            self.viewport().setCursor(Qt.CursorShape.PointingHandCursor if is_link else Qt.CursorShape.IBeamCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragging.stop()
        if event.button() is Qt.MouseButton.LeftButton and self._anchor == self._cursor:
            self.follow(self._link_at(self._cursor))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        line, column = self._position_at(event.position().toPoint())
        for word in re.finditer(r"[\w./@~-]+", self.transcript.line(line).text):
            if word.start() <= column <= word.end():
                self.select(Position(line, word.start()), Position(line, word.end()))

    def _link_at(self, position: Position) -> Link | None:
        links = self.links.links_in(self.transcript.line(position.line).text)
        return next((link for link in links if link.start <= position.column < link.end), None)

    def follow(self, link: Link | None) -> None:
        if link:
            self.place_requested.emit(Place(link.path, line=link.line))

    def _select_link(self, step: int) -> None:
        """Select the next of the links in view, or the one before."""
        spans = [
            (Position(number, link.start), Position(number, link.end))
            for number, _ in self.visible_lines()
            for link in self.links.links_in(self.transcript.line(number).text)
        ]
        if spans:
            at = spans.index(self.selection) + step if self.selection in spans else min(step, 0)
            self.select(*spans[at % len(spans)])

    def _drag_to(self, point: QPoint, *, only_outside: bool = False) -> None:
        beyond = min(point.y(), 0) + max(point.y() - self.viewport().height(), 0)
        if beyond:
            self.scroll_rows(beyond // self.layouts.row_height + (beyond > 0))
        if beyond or not only_outside:
            self.select(self._anchor, self._position_at(QPoint(point.x(), point.y() - beyond)))

    def _position_at(self, point: QPoint) -> Position:
        line, row = self.moved(self.top, max(point.y() - TOP_MARGIN, 0) // self.layouts.row_height)
        if line >= self.transcript.end:
            return Position(self.transcript.end)
        units = self.layout_of(line).lineAt(row).xToCursor(point.x() - MARGIN + self.horizontalScrollBar().value())
        return Position(line, from_units(self.transcript.line(line).text, units))

    def _marks(self, number: int, text: str) -> list[QTextLayout.FormatRange]:
        spans = [(*match.span(), "match") for match in self.sought.finditer(text)] if self.sought else []
        start, end = self.selection
        if start.line <= number <= end.line:
            spans.append(
                (
                    start.column if number == start.line else 0,
                    end.column if number == end.line else len(text),
                    "selection",
                )
            )
        marks, link_style = [], QTextCharFormat()
        for link in self.links.links_in(text):
            link_style.setFontUnderline(True)
            link_style.setForeground(colour("accent"))
            marks.append(format_range(text, link.start, link.end, link_style))
        for first, last, tint in spans:
            style = QTextCharFormat()
            style.setBackground(colour(tint))
            marks.append(format_range(text, first, min(last, len(text)), style))
        return marks
