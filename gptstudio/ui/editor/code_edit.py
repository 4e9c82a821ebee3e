"""The text area of one open file."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtCore import QEvent, QMimeData, QRect, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QFocusEvent,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QShowEvent,
    QTextBlock,
    QTextCharFormat,
    QTextCursor,
    QTextFormat,
    QTextOption,
)
from PySide6.QtWidgets import QTextEdit

from gptstudio.checks.findings import Finding, Severity
from gptstudio.ui.app.buffer import Buffer
from gptstudio.ui.app.file_edits import FileEdits
from gptstudio.ui.app.gutter_marks import GutterMarks
from gptstudio.ui.editor import folding, lines
from gptstudio.ui.editor.gutter import Gutter
from gptstudio.ui.editor.highlighter import Highlighter
from gptstudio.ui.editor.indenting import bracket_pair, indenting_edit
from gptstudio.ui.editor.syntax import syntax_at
from gptstudio.ui.style.theme import colour
from gptstudio.ui.widgets.basic import counted, styled
from gptstudio.ui.widgets.plain_text import PlainText, to_units

_TINTS = {Severity.ERROR: "error", Severity.WARNING: "amber"}
_LONG_LINE = 10_000


class CodeEdit(PlainText):
    focused = Signal()
    run_requested = Signal()

    def __init__(self, buffer: Buffer, marks: GutterMarks, files: FileEdits) -> None:
        super().__init__()
        self._files = files
        self.is_leading = True
        """Of two views of a buffer, only one gives it its cursor."""
        self.buffer = buffer
        self._sought: re.Pattern[str] | None = None
        self.findings: list[Finding] = []
        self.key_filter: Callable[[QKeyEvent], bool] = lambda _: False
        """The filter sees each key first, and keeps it by returning True."""
        self.paste_filter: Callable[[str], bool] = lambda _: False
        self._marked: list[tuple[QTextCursor, str]] = []
        self._underlines: list[QTextEdit.ExtraSelection] = []
        self._highlighter = Highlighter(buffer, self.visible_blocks)
        self.gutter = Gutter(self, self.visible_blocks, buffer, marks)
        self._highlighter.setParent(self)
        self.setDocument(buffer.qt_document)
        self.setReadOnly(not buffer.can_edit)
        self._fit_wrapping(buffer.document.text)
        styled(self, "code").setAccessibleName("Editor")
        self.ensurePolished()
        self.updateRequest.connect(self.gutter.update)
        self.blockCountChanged.connect(self._place_gutter)
        self.blockCountChanged.connect(lambda: self._unfold_at_cursor(or_below=True))
        self.gutter.run_clicked.connect(self._run_from)
        self.gutter.fold_clicked.connect(self.toggle_fold)
        self.cursorPositionChanged.connect(self._unfold_at_cursor)
        self.cursorPositionChanged.connect(self._decorate)
        self.verticalScrollBar().valueChanged.connect(self._view_changed)
        self.cursorPositionChanged.connect(self._tell_cursor)
        buffer.parsed.connect(self._mark_document)
        buffer.state_changed.connect(self._follow_state)
        buffer.line_requested.connect(self._go_to)
        buffer.cursor_requested.connect(self._take_cursor)
        buffer.checked.connect(self._show_findings)
        self._mark_document()

    def highlight(self, sought: re.Pattern[str] | None) -> None:
        self._sought = sought
        self._decorate()

    def visible_blocks(self) -> Iterator[QTextBlock]:
        block = self.firstVisibleBlock()
        top = self.contentOffset().y()
        while block.isValid() and top <= self.viewport().height():
            yield block
            top += self.blockBoundingRect(block).height()
            block = folding.next_shown(block) if self.buffer.has_folds else block.next()

    def lead(self) -> None:
        if not self.is_leading:
            self.is_leading = True
            self._tell_cursor()

    def show_line(self, line: int) -> None:
        """Put the cursor on a line, and bring what follows it into view."""
        block = self.document().findBlockByNumber(line - 1)
        is_well_placed = block in list(self.visible_blocks())[:-5]
        self.setTextCursor(QTextCursor(block))
        if not is_well_placed:
            self.verticalScrollBar().setValue(block.firstLineNumber() - 2)

    def undo(self) -> None:
        if not self._files.undo_from(self.buffer):
            super().undo()

    def redo(self) -> None:
        if not self._files.redo_from(self.buffer):
            super().redo()

    def toggle_comment(self) -> bool:
        """The result is whether the text at the cursor can have comments."""
        first = self.document().findBlock(self.textCursor().selectionStart())
        if marks := syntax_at(self.buffer, first.blockNumber() + 1).comment:
            lines.toggle_comment(self.textCursor(), *marks)
        return bool(marks)

    def move_lines(self, *, upwards: bool) -> None:
        self._unfold_around()
        self._edit(partial(lines.move, upwards=upwards))

    def duplicate_lines(self) -> None:
        self._unfold_around()
        self._edit(lines.duplicate)

    def go_to_bracket(self) -> None:
        if pair := bracket_pair(cursor := self.textCursor()):
            cursor.setPosition(pair[1])
            self.setTextCursor(cursor)

    def toggle_fold(self, line: int | None = None) -> None:
        """Fold or unfold at a line, or else around the cursor."""
        if folding.is_folded(block := self.document().findBlockByNumber((line or self.buffer.line) - 1)):
            folding.unfold(self.buffer, block)
        else:
            folding.fold(self.buffer, [line or folding.heading_line(self.buffer)])
        self._follow_folds()

    def toggle_folds(self) -> None:
        numbers = folding.outermost_lines(self.buffer)
        if any(folding.is_folded(self.document().findBlockByNumber(number - 1)) for number in numbers):
            folding.unfold_all(self.buffer)
        else:
            folding.fold(self.buffer, numbers)
        self._follow_folds()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.key_filter(event):
            return
        if self.isReadOnly():
            super().keyPressEvent(event)
        elif event.matches(QKeySequence.StandardKey.Undo):
            self.undo()
        elif event.matches(QKeySequence.StandardKey.Redo):
            self.redo()
        elif edit := indenting_edit(event, self.textCursor(), lambda: syntax_at(self.buffer, self.buffer.line)):
            self._edit(edit)
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        """Qt's own Undo and Redo would take back only this file's part of a change to several."""
        menu = self.createStandardContextMenu()
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for action in menu.actions():
            if action.objectName() in ("edit-undo", "edit-redo"):
                menu.removeAction(action)
        menu.popup(event.globalPos())

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self.focused.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        self._highlighter.note_paint()
        if self.buffer.has_folds:
            self._paint_folds()

    def insertFromMimeData(self, source: QMimeData) -> None:
        if self.paste_filter(source.text()):
            return
        self._fit_wrapping(source.text())
        super().insertFromMimeData(source)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_gutter()
        self._view_changed()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._view_changed()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() is QEvent.Type.FontChange:
            self.setTabStopDistance(self.fontMetrics().horizontalAdvance("    "))
            self._place_gutter()
        elif event.type() is QEvent.Type.StyleChange:
            self._highlighter.start_over()
            self._mark_document()

    def _tell_cursor(self) -> None:
        if self.is_leading:
            self.buffer.follow_cursor(self.textCursor())

    def _follow_state(self) -> None:
        if self.isReadOnly() == self.buffer.can_edit:
            self.setReadOnly(not self.buffer.can_edit)
            self._place_gutter()

    def _go_to(self, line: int) -> None:
        if self.is_leading:
            self.show_line(line)

    def _take_cursor(self) -> None:
        if self.is_leading:
            self.setTextCursor(self.buffer.cursor)

    def _run_from(self, line: int) -> None:
        self.focused.emit()
        self.setTextCursor(QTextCursor(self.document().findBlockByNumber(line - 1)))
        self.run_requested.emit()

    def _edit(self, change: Callable[[QTextCursor], None]) -> None:
        change(cursor := self.textCursor())
        self.setTextCursor(cursor)

    def _follow_folds(self) -> None:
        """A cursor that has been folded away goes to the fold's first line."""
        if not (block := self.textCursor().block()).isVisible():
            while not block.isVisible():
                block = block.previous()
            self.setTextCursor(QTextCursor(block))
        self._view_changed()
        self.viewport().update()

    def _unfold_at_cursor(self, *, or_below: bool = False) -> None:
        """No text is edited unseen: a fold opens when the cursor enters it, or a line comes or goes at its top."""
        block = self.textCursor().block()
        if self.is_leading and (not block.isVisible() or (or_below and folding.is_folded(block))):
            folding.unfold(self.buffer, block)
            self._view_changed()

    def _unfold_around(self) -> None:
        """Open the folds that moving the selected lines, or a neighbour of theirs, would tear apart."""
        blocks = lines.selected(self.textCursor())
        for block in (blocks[0].previous(), *blocks, blocks[-1].next()):
            if block.isValid() and (not block.isVisible() or folding.is_folded(block)):
                folding.unfold(self.buffer, block)
        self._view_changed()

    def _paint_folds(self) -> None:
        with QPainter(self.viewport()) as painter:
            painter.setPen(colour("muted"))
            for block in filter(folding.is_folded, self.visible_blocks()):
                (end := QTextCursor(block)).movePosition(QTextCursor.MoveOperation.EndOfBlock)
                after = folding.next_shown(block)
                hidden = (after.blockNumber() if after.isValid() else self.blockCount()) - block.blockNumber() - 1
                text, area = f" … {counted(hidden, 'line')} ", self.cursorRect(end).translated(8, 0)
                area.setWidth(self.fontMetrics().horizontalAdvance(text))
                painter.fillRect(area, colour("hover"))
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)

    def _show_findings(self, findings: list[Finding]) -> None:
        self.findings = sorted(findings[:200], key=lambda finding: finding.severity is Severity.ERROR)
        self._marked = [(self.buffer.cursor_at(each.span), _TINTS[each.severity]) for each in self.findings]
        self._mark_document()

    def _fit_wrapping(self, text: str) -> None:
        """Wrapping between words takes Qt quadratic time over a line with none, such as an embedded picture."""
        if max(map(len, text.split("\n"))) > _LONG_LINE:
            self.setWordWrapMode(QTextOption.WrapMode.WrapAnywhere)

    def _place_gutter(self) -> None:
        width, area = self.gutter.needed_width(), self.contentsRect()
        if self.viewportMargins().left() != width:  # Setting them lays out the viewport, which may come back here.
            self.setViewportMargins(width, 4, 0, 0)
        self.gutter.setGeometry(QRect(area.left(), area.top() + 4, width, area.height() - 4))

    def _view_changed(self) -> None:
        self._highlighter.colour_what_shows()
        if self._sought:
            self._decorate()

    def _mark_document(self) -> None:
        """Underlines move with their text until the next check. The gutter's marks follow them."""
        document = self.buffer.document
        self.gutter.tool_lines = {document.line_of(tool.start) for tool in document.tools}
        self.gutter.problem_lines = {}
        self._underlines = []
        waves, text = {tint: _wave(tint) for tint in _TINTS.values()}, self.document()
        for cursor, tint in self._marked:
            self._underlines.append(_selection(cursor, waves[tint]))
            self.gutter.problem_lines[text.findBlock(cursor.selectionStart()).blockNumber() + 1] = tint
        self._decorate()

    def _decorate(self) -> None:
        shade = QTextCharFormat()
        shade.setBackground(colour("current_line"))
        shade.setProperty(QTextFormat.Property.FullWidthSelection, True)
        cursor = self.textCursor()
        current = [] if cursor.hasSelection() else [_selection(cursor, shade), *self._brackets()]
        self.setExtraSelections([*current, *self._underlines, *self._matches()])
        self.gutter.update()

    def _brackets(self) -> Iterator[QTextEdit.ExtraSelection]:
        for position in bracket_pair(self.textCursor()) or ():
            (marker := QTextCharFormat()).setBackground(colour("selection"))
            (cursor := QTextCursor(self.document())).setPosition(position)
            cursor.setPosition(position + 1, QTextCursor.MoveMode.KeepAnchor)
            yield _selection(cursor, marker)

    def _matches(self) -> Iterator[QTextEdit.ExtraSelection]:
        if not self._sought:
            return
        marker = QTextCharFormat()
        marker.setBackground(colour("match"))
        for block in self.visible_blocks():
            text = block.text()[:10_000]
            for match in self._sought.finditer(text):
                cursor = QTextCursor(block)
                cursor.setPosition(block.position() + to_units(text, match.start()))
                cursor.setPosition(block.position() + to_units(text, match.end()), QTextCursor.MoveMode.KeepAnchor)
                yield _selection(cursor, marker)


def _wave(tint: str) -> QTextCharFormat:
    wave = QTextCharFormat()
    wave.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
    wave.setUnderlineColor(colour(tint))
    return wave


def _selection(cursor: QTextCursor, style: QTextCharFormat) -> QTextEdit.ExtraSelection:
    extra = QTextEdit.ExtraSelection()
    extra.cursor = cursor
    extra.format = style
    return extra
