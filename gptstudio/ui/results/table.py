"""A table that sorts, filters and saves as CSV. Only the cells in view are ever turned into text."""

import codecs
from collections.abc import Callable, Mapping
from itertools import chain

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QHeaderView, QTableView

from gptstudio.formats.json_values import is_container
from gptstudio.results.json_values import preview, text_of
from gptstudio.results.reading import Reading
from gptstudio.results.tables import Table
from gptstudio.ui.results.page import Page, give_menu
from gptstudio.ui.style.theme import colour
from gptstudio.ui.widgets.basic import column, counted, icon_button, styled, tooltip
from gptstudio.ui.widgets.find_bar import FindBar
from gptstudio.ui.widgets.tree import Index

_Role = Qt.ItemDataRole
_ROOT = QModelIndex()
_NO_TABLE = Table((), ())
_MEASURED_CELLS = 1000
_WIDEST_COLUMN = 360
_LEFT, _RIGHT = (
    side | Qt.AlignmentFlag.AlignVCenter for side in (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
)


class _Model(QAbstractTableModel):
    table = _NO_TABLE
    _arrows: Mapping[int, str] = {}

    def show_table(self, table: Table, arrows: Mapping[int, str] = {}) -> None:
        """An arrow goes after its column's name. Qt's own would lie over a name that is set to the right."""
        self.beginResetModel()
        self.table, self._arrows = table, arrows
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.table.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.table.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> object:
        if orientation is Qt.Orientation.Vertical:
            return section + 1 if role == _Role.DisplayRole else None
        if role == _Role.TextAlignmentRole and self.table.rows:
            return self.data(self.index(0, section), role)
        if role == _Role.DisplayRole:
            return preview(self.table.columns[section], 100) + self._arrows.get(section, "")
        return None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> object:
        row, name = self.table.rows[index.row()], self.table.columns[index.column()]
        if name not in row:
            return None
        match role:
            case _Role.DisplayRole:
                return preview(row[name])
            case _Role.TextAlignmentRole:
                return _RIGHT if self.table.is_number(row[name]) else _LEFT
            case _Role.ForegroundRole if row[name] is None or is_container(row[name]):
                return colour("muted")
            case _Role.ToolTipRole if len(text := preview(row[name], 2000)) > 40:
                return tooltip(text)
        return None


class Grid(QTableView):
    def __init__(self, copy: Callable[[], None]) -> None:
        super().__init__()
        self.copy = copy
        """The Edit menu calls this, as it does in Qt's text widgets."""
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setCornerButtonEnabled(False)
        self.setSelectionMode(QTableView.SelectionMode.ContiguousSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 9)
        self.verticalHeader().setDefaultAlignment(_RIGHT)
        self.horizontalHeader().setDefaultAlignment(_LEFT)
        self.horizontalHeader().setSortIndicatorClearable(True)
        self.horizontalHeader().sectionPressed.disconnect()  # A click sorts, and does not select the column too.

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif event.key() == Qt.Key.Key_Space:
            self._sort_further(max(self.currentIndex().column(), 0))
        elif (
            not (event.text().isprintable() and event.text()) or event.modifiers() & Qt.KeyboardModifier.ControlModifier
        ):
            super().keyPressEvent(event)  # For a letter, Qt would search every row at once.

    def _sort_further(self, number: int) -> None:
        """As a click on the heading does: up, then down, then as it came."""
        header = self.horizontalHeader()
        if header.sortIndicatorSection() != number:
            header.setSortIndicator(number, Qt.SortOrder.AscendingOrder)
        else:
            is_rising = header.sortIndicatorOrder() is Qt.SortOrder.AscendingOrder
            header.setSortIndicator(number if is_rising else -1, Qt.SortOrder.DescendingOrder)


class TableView(Page):
    def __init__(self) -> None:
        super().__init__()
        self._table = _NO_TABLE
        self._columns = _NO_TABLE.columns
        self._model = _Model(self)
        self.grid = styled(Grid(self.copy), "result")
        self.grid.setAccessibleName("The table")
        self.grid.setModel(self._model)
        self._header = self.grid.horizontalHeader()
        self._header.sortIndicatorChanged.connect(self._rearrange)
        self.find_bar = self._find_bar = FindBar(self.grid, is_filter=True)
        self._find_bar.changed.connect(self._rearrange)
        give_menu(self.grid, {"Copy": self.copy, "Filter…": self._find_bar.begin, "Save as CSV…": self._save})
        self.tools = [
            icon_button("search", "Filter the rows", self._find_bar.begin),
            icon_button("copy", "Copy the selected cells, or the whole table", self.copy),
            icon_button("save", "Save as CSV", self._save),
        ]
        self.setLayout(column(self.banner, self.grid, self._find_bar, spacing=0))
        self.setFocusProxy(self.grid)

    def show_reading(self, reading: Reading) -> None:
        """The order and the filter stay for another table with the same columns, as when a tool is run again."""
        table = reading.table
        before, self._table = self._table, table or _NO_TABLE
        if self._table is before:
            return
        self._model.show_table(self._table)
        if table and table.columns != self._columns:
            self._columns = table.columns
            self._header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
            self._find_bar.sought.clear()
        self._fit_columns()
        self._rearrange()

    def copy(self) -> None:
        shown, ranges = self._model.table, self.grid.selectionModel().selection()
        if ranges.isEmpty():
            heading = Table(shown.columns, [{name: name for name in shown.columns}])
            self.copy_text(chain(heading.tabbed_lines(), shown.tabbed_lines()))
            return
        cells = ranges.first()
        columns, rows = shown.columns[cells.left() : cells.right() + 1], shown.rows[cells.top() : cells.bottom() + 1]
        if len(columns) == len(rows) == 1:
            self.copy_text([text_of(rows[0].get(columns[0], ""))])
        else:
            self.copy_text(shown._replace(columns=columns, rows=rows).tabbed_lines())

    def _fit_columns(self) -> None:
        columns, metrics = self._table.columns, self.fontMetrics()
        rows = self._table.rows
        count = max(_MEASURED_CELLS // max(len(columns), 1), 2) // 2
        sample = [*rows[:count], *rows[-count:]]
        for number, name in enumerate(columns):
            longest = max((preview(row.get(name, ""), 80) for row in sample), key=len, default="")
            width = max(metrics.horizontalAdvance(longest) + 24, metrics.horizontalAdvance(name[:80]) + 40)
            self.grid.setColumnWidth(number, min(width, _WIDEST_COLUMN))

    def _rearrange(self) -> None:
        self.tasks.start(self._filter_and_sort(self._table), replacing="arrange")

    async def _filter_and_sort(self, table: Table) -> None:
        pattern, number = self._find_bar.pattern, self._header.sortIndicatorSection()
        arrows = {}
        if pattern:
            self._find_bar.tally.setText("Searching…")
            table = table._replace(rows=await table.rows_with(pattern))
        if 0 <= number < len(table.columns):
            is_falling = self._header.sortIndicatorOrder() is Qt.SortOrder.DescendingOrder
            table = table._replace(rows=await table.sorted_by(table.columns[number], descending=is_falling))
            arrows[number] = " ↓" if is_falling else " ↑"
        self._find_bar.tally.setText(counted(len(table.rows), "row"))
        if table is not self._model.table:
            at = self.grid.currentIndex().column()
            self._model.show_table(table, arrows)
            selection = self.grid.selectionModel()
            selection.setCurrentIndex(self._model.index(0, at), selection.SelectionFlag.NoUpdate)

    def _save(self) -> None:
        """The mark makes Excel read the file as UTF-8."""
        lines = (line.encode(errors="replace") for line in self._model.table.csv_lines())
        self.save_as("Save as CSV", "result.csv", chain([codecs.BOM_UTF8], lines))
