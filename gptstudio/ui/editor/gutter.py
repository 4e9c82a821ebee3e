"""The editor's left margin: the marks of other features, line numbers, a Run mark by each tool, and folds."""

from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtCore import QEvent, QRect, Qt, Signal
from PySide6.QtGui import QEnterEvent, QMouseEvent, QPainter, QPaintEvent, QTextBlock
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from gptstudio.ui.app.buffer import Buffer
from gptstudio.ui.app.gutter_marks import GutterMarks
from gptstudio.ui.editor.folding import heads_block, is_folded
from gptstudio.ui.style.icons import icon
from gptstudio.ui.style.theme import colour
from gptstudio.ui.widgets.basic import tooltip

_MARK_WIDTH = 19
_FOLD_WIDTH = 13
_MARK_SIZE = 12
_FEATURE_WIDTH = 18
_STRIPE_WIDTH = 3


class Gutter(QWidget):
    run_clicked = Signal(int)
    """The Run mark of this line, counted from 1, has been clicked."""
    fold_clicked = Signal(int)

    def __init__(
        self,
        editor: QPlainTextEdit,
        visible_blocks: Callable[[], Iterator[QTextBlock]],
        buffer: Buffer,
        marks: GutterMarks,
    ) -> None:
        super().__init__(editor)
        self._buffer = buffer
        self._marks = marks
        marks.changed.connect(self.update)
        self._editor = editor
        self._visible_blocks = visible_blocks
        self.tool_lines: set[int] = set()
        self.problem_lines: dict[int, str] = {}
        """The colour of each line that has a problem."""
        self.setMouseTracking(True)
        self.setAccessibleName("Line numbers and Run marks")

    def needed_width(self) -> int:
        digits = max(len(str(self._editor.blockCount())), 2)
        return _FEATURE_WIDTH + self._editor.fontMetrics().horizontalAdvance("9" * digits) + _MARK_WIDTH + _FOLD_WIDTH

    def rows(self) -> Iterator[tuple[int, QRect]]:
        """Each line in view, and the place of its number and mark."""
        height = self._editor.fontMetrics().height()
        for block in self._visible_blocks():
            top = self._editor.blockBoundingGeometry(block).translated(self._editor.contentOffset()).top()
            yield block.blockNumber() + 1, QRect(0, round(top), self.width(), height)

    def paintEvent(self, event: QPaintEvent) -> None:
        current = self._editor.textCursor().blockNumber() + 1
        marks, lane = self._marks.of(self._buffer), self._mark_lane
        stripes = self._marks.stripes.get(self._buffer.path, {})
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), colour("surface"))
            painter.setFont(self._editor.font())
            for line, area in self.rows():
                painter.setPen(colour(self.problem_lines.get(line) or ("text" if line == current else "faint")))
                painter.drawText(area.adjusted(0, 0, lane - area.width(), 0), Qt.AlignmentFlag.AlignRight, str(line))
                if line in self.tool_lines:
                    icon("run", "green").paint(painter, _square(area, lane + 5))
                elif line in self.problem_lines:
                    icon("warning", self.problem_lines[line]).paint(painter, _square(area, lane + 5))
                if stripe := stripes.get(line):
                    size = (3 * _STRIPE_WIDTH, _STRIPE_WIDTH) if stripe.is_above else (_STRIPE_WIDTH, area.height() + 1)
                    painter.fillRect(0, area.top(), *size, colour(stripe.tint))
                if added := marks.get(line):
                    icon(added.icon, added.tint).paint(painter, _square(area, 4))
                if chevron := self._chevron(line, is_pointed_at=self.underMouse()):
                    icon(chevron).paint(painter, _square(area, self.width() - _MARK_SIZE - 1))

    def enterEvent(self, event: QEnterEvent) -> None:
        self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        detail, _ = self._target_at(event)
        self.setCursor(Qt.CursorShape.PointingHandCursor if detail else Qt.CursorShape.ArrowCursor)
        self.setToolTip(tooltip(detail))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() is Qt.MouseButton.LeftButton and (click := self._target_at(event)[1]):
            click()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """The first click has started the run; the second must not start another."""

    @property
    def _mark_lane(self) -> int:
        """Where the numbers end."""
        return self.width() - _MARK_WIDTH - _FOLD_WIDTH

    def _chevron(self, line: int, *, is_pointed_at: bool) -> str:
        """A line that could be folded shows it only while the pointer is in the gutter."""
        if not (is_pointed_at or self._buffer.has_folds):
            return ""
        if is_folded(block := self._editor.document().findBlockByNumber(line - 1)):
            return "chevron-right"
        return "chevron" if is_pointed_at and (line in self.tool_lines or heads_block(block)) else ""

    def _target_at(self, event: QMouseEvent) -> tuple[str, Callable[[], None] | None]:
        """The tooltip of what the pointer is on, and what a click there does."""
        point = event.position().toPoint()
        if not (line := next((line for line, area in self.rows() if area.contains(point)), None)):
            return "", None
        if point.x() < self._mark_lane:
            mark = self._marks.of(self._buffer).get(line)
            hint = self._marks.hint if self.tool_lines else ""
            return mark.detail if mark else hint, partial(self._marks.clicked.emit, self._buffer, line)
        if point.x() < self.width() - _FOLD_WIDTH:
            return ("Run this tool", partial(self.run_clicked.emit, line)) if line in self.tool_lines else ("", None)
        can_fold = self._chevron(line, is_pointed_at=True)
        return ("Fold or unfold", partial(self.fold_clicked.emit, line)) if can_fold else ("", None)


def _square(row: QRect, left: int) -> QRect:
    return QRect(left, row.top() + (row.height() - _MARK_SIZE) // 2, _MARK_SIZE, _MARK_SIZE)
