"""Scrolling through a transcript, measuring only the lines that are in view."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QResizeEvent, QTextLayout, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea, QAbstractSlider

from gptstudio.runtime.spool import Spool
from gptstudio.ui.background import timer
from gptstudio.ui.calls.line_layouts import LineLayouts
from gptstudio.ui.calls.transcript import Transcript
from gptstudio.ui.style.theme import code_font

MARGIN = 12
TOP_MARGIN = 6
_FRAME_SECONDS = 1 / 30
_SLICE_SECONDS = 0.004
_STEPS_A_LINE = 128


class Row(NamedTuple):
    """A row is one of those that a line wraps into."""

    line: int
    row: int = 0


class TranscriptScroller(QAbstractScrollArea):
    """The scroll bar counts fractions of lines, since nobody knows how many rows a million lines wrap into."""

    refreshed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.transcript = Transcript(Spool())
        self.top = Row(0)
        self.follows = True
        self.tints_errors = True
        self._wraps = True
        self._is_syncing = False
        self._wheel_rows = 0.0
        self._last_refresh = 0.0
        self._later = timer(self, self._refresh)
        self.layouts = LineLayouts(code_font(), None)
        self.setFont(code_font())
        # A bar that came and went would change the width, and so the wrapping that decides whether it is needed.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.verticalScrollBar().actionTriggered.connect(self._step)

    @property
    def page_rows(self) -> int:
        return max((self.viewport().height() - TOP_MARGIN) // self.layouts.row_height, 1)

    def show_transcript(self, transcript: Transcript) -> None:
        self.transcript.let_go()
        self.transcript, self.follows = transcript, True
        self._reset_layouts()
        self._refresh()
        self._last_refresh = 0  # Its first output must not wait for the next frame.

    def set_wrapping(self, wraps: bool) -> None:
        self._wraps = wraps
        self._reset_layouts()

    def set_tinting_errors(self, tints_errors: bool) -> None:
        """A server writes its everyday log to standard error, which is no cause for alarm."""
        self.tints_errors = tints_errors
        self._reset_layouts()

    def note_growth(self) -> None:
        """The first output shows at once; a flood, once a frame."""
        if self.transcript.is_behind and not self._later.isActive():
            self._later.start(max(round((self._last_refresh + _FRAME_SECONDS - time.monotonic()) * 1000), 0))

    def layout_of(self, line: int) -> QTextLayout:
        return self.layouts.of(self.transcript.line(line))

    def visible_lines(self) -> Iterator[tuple[int, int]]:
        """Each line in view, and the height at which it starts."""
        line, y = self.top.line, TOP_MARGIN - self.top.row * self.layouts.row_height
        while line < self.transcript.end and y < self.viewport().height():
            yield line, y
            y += self._rows_of(line) * self.layouts.row_height
            line += 1

    def scroll_to(self, top: Row) -> None:
        bottom = self._bottom()
        self.top = min(max(top, Row(self.transcript.first)), bottom)
        self.top = self.top._replace(row=min(self.top.row, self._rows_of(self.top.line) - 1))
        self.follows = self.top == bottom
        self._sync_bars(bottom)
        self.viewport().update()

    def scroll_rows(self, rows: int) -> None:
        self.scroll_to(self.moved(self.top, rows))

    def moved(self, start: Row, rows: int) -> Row:
        line, row = start.line, start.row + rows
        while row < 0 and line > self.transcript.first:
            line -= 1
            row += self._rows_of(line)
        while line < self.transcript.end and row >= (count := self._rows_of(line)):
            line, row = line + 1, row - count
        return Row(line, max(row, 0))

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        bar = self.verticalScrollBar()
        if dy and not self._is_syncing:
            lines, fraction = divmod(bar.value() / self._scale(), 1)
            line = self.transcript.first + int(lines)
            self.scroll_to(
                self._bottom() if bar.value() == bar.maximum() else Row(line, round(fraction * self._rows_of(line)))
            )
        self.viewport().update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if abs(event.angleDelta().x()) > abs(event.angleDelta().y()):
            super().wheelEvent(event)
            return
        self._wheel_rows -= event.angleDelta().y() / 40
        rows = int(self._wheel_rows)
        self._wheel_rows -= rows
        self.scroll_rows(rows)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._reset_layouts()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() in (QEvent.Type.StyleChange, QEvent.Type.FontChange):
            self._reset_layouts()

    def _refresh(self) -> None:
        self.transcript.catch_up(_SLICE_SECONDS)
        if self.transcript.is_behind:
            self._later.start(0)
        if not self.transcript.is_behind or time.monotonic() - self._last_refresh >= _FRAME_SECONDS:
            self._last_refresh = time.monotonic()
            self._settle()
            self.refreshed.emit()

    def _reset_layouts(self) -> None:
        width = max(self.viewport().width() - MARGIN, 80) if self._wraps else None
        self.layouts = LineLayouts(self.font(), width, tints_errors=self.tints_errors)
        self._settle()

    def _settle(self) -> None:
        self.scroll_to(Row(self.transcript.end) if self.follows else self.top)

    def _bottom(self) -> Row:
        return self.moved(Row(self.transcript.end), -self.page_rows)

    def _rows_of(self, line: int) -> int:
        return self.layout_of(line).lineCount() if self._wraps else 1

    def _scale(self) -> float:
        return min(_STEPS_A_LINE, 2**30 / max(self.transcript.end - self.transcript.first, 1))

    def _bar_value(self, place: Row) -> int:
        return round((place.line - self.transcript.first + place.row / self._rows_of(place.line)) * self._scale())

    def _sync_bars(self, bottom: Row) -> None:
        self._is_syncing = True
        bar, across = self.verticalScrollBar(), self.horizontalScrollBar()
        bar.setRange(0, self._bar_value(bottom))
        bar.setPageStep(max(self._bar_value(Row(self.transcript.end)) - bar.maximum(), 1))
        bar.setEnabled(bar.maximum() > 0)
        if not bar.isSliderDown() or self.follows:
            bar.setValue(self._bar_value(self.top))
        if not self._wraps:
            for line, _ in self.visible_lines():
                self.layout_of(line)
        across.setRange(0, 0 if self._wraps else max(self.layouts.widest + 2 * MARGIN - self.viewport().width(), 0))
        across.setPageStep(self.viewport().width())
        across.setSingleStep(2 * MARGIN)
        self._is_syncing = False

    def _step(self, action: int) -> None:
        kind = QAbstractSlider.SliderAction
        rows = {
            kind.SliderSingleStepAdd: 1,
            kind.SliderSingleStepSub: -1,
            kind.SliderPageStepAdd: self.page_rows,
            kind.SliderPageStepSub: -self.page_rows,
        }.get(kind(action))
        if rows:
            self.scroll_rows(rows)
            self.verticalScrollBar().setSliderPosition(self.verticalScrollBar().value())
