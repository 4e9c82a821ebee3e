"""A table of cases as a grid. The text stays the truth: each change of a cell is a small edit of it."""

import asyncio
from bisect import bisect_right
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from PySide6.QtGui import QFocusEvent, QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QPlainTextEdit, QStyledItemDelegate, QStyleOptionViewItem, QTableView, QWidget

from gptstudio.formats.edits import TextEdit
from gptstudio.formats.problems import FileError
from gptstudio.library.files import TESTS_SUFFIX, read_text
from gptstudio.results.json_values import preview
from gptstudio.results.tables import Table
from gptstudio.saved_runs.tables import CaseTable
from gptstudio.ui.app.buffer import Buffer
from gptstudio.ui.background import Tasks
from gptstudio.ui.results.page import give_menu
from gptstudio.ui.results.table import Grid
from gptstudio.ui.style.theme import colour
from gptstudio.ui.widgets.basic import ElidedLabel, row, styled, tooltip
from gptstudio.ui.widgets.plain_text import is_return
from gptstudio.ui.widgets.tree import Index
from gptstudio.ui.widgets.view_switch import ViewSwitch

_Role = Qt.ItemDataRole
_GRID, _TEXT = "Grid", "Text"
_ROOT = QModelIndex()


class _Model(QAbstractTableModel):
    """A blank row at the end takes a new case."""

    def __init__(self, parent: "CaseGrid") -> None:
        super().__init__(parent)
        self._grid = parent
        self.table: CaseTable | None = None

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.table.records) + 1 if self.table and not parent.isValid() else 0

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.table.columns) if self.table and not parent.isValid() else 0

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> object:
        if role != _Role.DisplayRole or not self.table:
            return None
        if orientation is Qt.Orientation.Horizontal:
            return preview(self.table.columns[section], 100)
        return section + 1 if section < len(self.table.records) else "+"

    def flags(self, index: Index) -> Qt.ItemFlag:
        can_edit = self.table and index.isValid() and self.table.keys[index.column()] and self._grid.buffer.can_edit
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable if can_edit else super().flags(index)

    def cell(self, index: Index) -> str:
        records = self.table.records[index.row() : index.row() + 1] if self.table else []
        return "".join(records[0].cells[index.column() : index.column() + 1]) if records else ""

    def data(self, index: Index, role: int = _Role.DisplayRole) -> object:
        is_prompt = index.row() == self.rowCount() - 1 and not index.column()
        match role:
            case _Role.DisplayRole:
                return "Type here to add a row" if is_prompt else preview(self.cell(index))
            case _Role.EditRole:
                return self.cell(index)
            case _Role.ForegroundRole if is_prompt:
                return colour("muted")
            case _Role.ToolTipRole if len(self.cell(index)) > 40:
                return tooltip(self.cell(index))
        return None

    def setData(self, index: Index, value: object, role: int = _Role.EditRole) -> bool:  # noqa: N802
        if str(value) != self.cell(index):
            self._grid.change({index.row(): {index.column(): str(value)}})
        return True


class _CellEditors(QStyledItemDelegate):
    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:  # noqa: N802
        """A field of one line would lose the line breaks of a cell."""
        if "\n" not in index.data(_Role.EditRole):
            editor = super().createEditor(parent, option, index)
            editor.setProperty("maxLength", 2**30)
        else:
            editor = QPlainTextEdit(parent, tabChangesFocus=True)
            editor.setMinimumHeight(5 * editor.fontMetrics().height())
        editor.setAccessibleName("The cell")
        return editor


class CaseGrid(Grid):
    focused = Signal()
    refused = Signal(str)
    """The text is no table, for this reason. The reason is empty once it is one again."""

    def __init__(self, buffer: Buffer) -> None:
        super().__init__(self._copy)
        self.buffer = buffer
        self.undo: Callable[[], None] = buffer.qt_document.undo
        self.redo: Callable[[], None] = buffer.qt_document.redo
        """The Edit menu calls these, as it does in Qt's text widgets."""
        self._tasks = Tasks(self)
        self._model = _Model(self)
        styled(self, "result").setAccessibleName("The table of cases")
        self.setModel(self._model)
        self.setItemDelegate(_CellEditors(self))
        self.horizontalHeader().setSectionsClickable(False)
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setResizeContentsPrecision(50)
        give_menu(self, {"Copy": self._copy, "Clear": self._clear, "Delete Rows": self._delete_rows})
        buffer.parsed.connect(self.read_soon)
        buffer.line_requested.connect(self._go_to)

    def read_soon(self) -> None:
        async def read() -> None:
            try:
                self._show(await asyncio.to_thread(CaseTable, self.buffer.path, self.buffer.text()))
            except FileError as error:
                self.refused.emit(str(error.problem._replace(path=self.buffer.path.name)))

        if not self.isHidden() and not self._is_current:
            self._tasks.start(read(), replacing="read")

    def change(self, cells: dict[int, dict[int, str]]) -> None:
        """Write cells, by their rows and columns."""
        if table := self._model.table:
            named = {row: {table.keys[at]: text for at, text in own.items()} for row, own in cells.items()}
            self._apply(
                [
                    table.change(table.records[row], own) if row < len(table.records) else table.add(own)
                    for row, own in named.items()
                ]
            )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self._clear()
        elif is_return(event) and self.state() is not self.State.EditingState:
            self.edit(self.currentIndex())
        elif event.matches(QKeySequence.StandardKey.Copy):
            self._copy()
        else:
            QTableView.keyPressEvent(self, event)  # A letter begins to edit, and a space does not sort.

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self.focused.emit()

    @property
    def _is_current(self) -> bool:
        return bool(self._model.table and self._model.table.text == self.buffer.text())

    def _apply(self, edits: list[TextEdit]) -> None:
        if self._is_current and self.buffer.can_edit:
            self.buffer.apply(edits)
            self._tasks.cancel("read")
            try:
                self._show(CaseTable(self.buffer.path, self.buffer.text()))
            except FileError as error:
                self.refused.emit(error.problem.cause)

    def _show(self, table: CaseTable) -> None:
        old, model = self._model.table, self._model
        if old and (old.columns, len(old.records)) == (table.columns, len(table.records)):
            model.table = table
            self.viewport().update()
        elif old and old.columns == table.columns and (rows := len(old.records)) < len(table.records):
            model.beginInsertRows(_ROOT, rows + 1, len(table.records))
            model.table = table
            model.endInsertRows()
        else:
            here = self.currentIndex()
            model.beginResetModel()
            model.table = table
            model.endResetModel()
            self.setCurrentIndex(model.index(min(max(here.row(), 0), len(table.records)), max(here.column(), 0)))
        if not old:
            self.resizeColumnsToContents()
            for number in range(len(table.columns)):
                self.setColumnWidth(number, min(self.columnWidth(number) + 16, 420))
            self._go_to(self.buffer.line)
        self.refused.emit("")

    def _go_to(self, line: int) -> None:
        if table := self._model.table:
            row = bisect_right(table.records, line, key=lambda record: record.line) - 1
            self.setCurrentIndex(self._model.index(max(row, 0), 0))

    def _selected(self) -> dict[int, dict[int, str]]:
        cells: dict[int, dict[int, str]] = {}
        for index in self.selectedIndexes():
            if index.row() < self._model.rowCount() - 1:
                cells.setdefault(index.row(), {})[index.column()] = self._model.cell(index)
        return cells

    def _copy(self) -> None:
        rows = [{str(at): text for at, text in own.items()} for own in self._selected().values()]
        if rows:
            QGuiApplication.clipboard().setText("".join(Table(list(rows[0]), rows, ",").tabbed_lines())[:-1])

    def _clear(self) -> None:
        self.change({row: dict.fromkeys(own, "") for row, own in self._selected().items()})

    def _delete_rows(self) -> None:
        if table := self._model.table:
            self._apply([table.remove(table.records[row]) for row in self._selected()])


class GridOrText(QWidget):
    """The switch above a table's file. A table of cases opens as a grid, and any other as its text."""

    def __init__(self, view: QWidget, text: QWidget, buffer: Buffer) -> None:
        super().__init__()
        self._view = view
        self._text = text
        self.grid = CaseGrid(buffer)
        self.grid.refused.connect(self._explain)
        self._switch = ViewSwitch()
        self._switch.clicked.connect(self._show)
        self._fault = ElidedLabel("error", Qt.TextElideMode.ElideRight)
        self.setLayout(row(self._switch, self._fault, margins=(8, 3, 8, 3), spacing=10))

    def begin(self) -> None:
        self._show(_GRID if _is_used_by_tests(self.grid.buffer.path) else _TEXT)

    def show_text(self) -> None:
        self._show(_TEXT)

    def _show(self, form: str) -> None:
        shown, hidden = (self.grid, self._text) if form == _GRID else (self._text, self.grid)
        had_focus = self._view.isAncestorOf(self.window().focusWidget() or self.window()) and self.isVisible()
        self._switch.show_titles([_GRID, _TEXT], form)
        self._view.setFocusProxy(shown)
        shown.show()
        if had_focus:
            shown.setFocus()
        hidden.hide()
        self.grid.read_soon()

    def _explain(self, fault: str) -> None:
        self._fault.setText(fault)
        if fault:
            self.show_text()


def _is_used_by_tests(table: Path) -> bool:
    for file in (each for folder in table.parents[:2] for each in folder.glob(f"*{TESTS_SUFFIX}")):
        with suppress(FileError):
            if table.name in read_text(file).text:
                return True
    return False
