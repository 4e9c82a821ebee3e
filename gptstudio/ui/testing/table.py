"""Tests as rows. With chosen models there is a column of verdicts for each, and a last row of totals."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QItemSelectionModel, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTreeWidgetItem

from gptstudio.saved_runs.model import Test
from gptstudio.saved_runs.verdicts import Replies, Verdict, percent_passed
from gptstudio.ui.calls.call_item import CallTree, duration_text
from gptstudio.ui.style.icons import icon
from gptstudio.ui.widgets.basic import home_relative, tooltip
from gptstudio.ui.widgets.tree import AT_END

_NAMES_WIDTH = 150


class TestRow(QTreeWidgetItem):
    def __init__(self, test: Test, models: tuple[str, ...]) -> None:
        super().__init__()
        self.test = test
        self.cells = [Cell(self, model, place) for place, model in enumerate(models or ("",), 1)]
        self.verdicts: dict[str, Verdict] = {}
        self.setText(0, f"{test.file.name} {test.title}" if test.fault else test.title)
        self.setToolTip(0, tooltip(f"{test.title}\n{home_relative(test.file)}:{test.line}"))
        if not models:
            self.setTextAlignment(1, AT_END)


class Cell(NamedTuple):
    """The place of one test's verdict with one model."""

    row: TestRow
    model: str
    column: int

    @property
    def verdict(self) -> Verdict | None:
        return self.row.verdicts.get(self.model)

    def show_verdict(self, verdict: Verdict) -> None:
        picture = icon("failure", "error") if verdict.fault else icon("success", "green")
        self.show_state(picture, "failed" if verdict.fault else "passed")
        self.row.verdicts[self.model] = verdict
        source = verdict.replies.value if verdict.replies in (Replies.REPLAYED, Replies.RECORDED) else ""
        rate = f"{verdict.passes:,}/{verdict.runs:,}" if self.model else verdict.status
        self.row.setText(self.column, _described([verdict], rate * (verdict.runs > 1), source))

    def show_state(self, picture: QIcon, state: str) -> None:
        self.row.verdicts.pop(self.model, None)
        marked = self.column if self.model else 0
        self.row.setIcon(marked, picture)
        self.row.setText(self.column, state)
        self.row.setData(marked, Qt.ItemDataRole.AccessibleDescriptionRole, state)


class VerdictTable(CallTree):
    def __init__(self) -> None:
        super().__init__("Tests", is_flat=True)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.rows: list[TestRow] = []
        self._totals: QTreeWidgetItem | None = None

    @property
    def cells(self) -> list[Cell]:
        return [cell for row in self.rows for cell in row.cells]

    @property
    def current(self) -> Cell | None:
        row = self.currentItem()
        return row.cells[min(max(self.currentColumn(), 1), len(row.cells)) - 1] if isinstance(row, TestRow) else None

    @property
    def wanted_width(self) -> int:
        return _NAMES_WIDTH + sum(map(self.columnWidth, range(1, self.columnCount())))

    def show_tests(self, tests: list[Test], models: tuple[str, ...]) -> None:
        self.rows, self._totals = [], None
        self.clear()
        self.rows = [TestRow(test, models) for test in tests]
        self.setColumnCount(1 + (len(models) or 1))
        self.setHeaderLabels(["Test", *models])
        self.setHeaderHidden(not models)
        for place in range(1, self.columnCount()):
            self.header().setSectionResizeMode(place, QHeaderView.ResizeMode.ResizeToContents)
        self.header().setMinimumSectionSize(_NAMES_WIDTH // 2 if models else -1)
        selects = QAbstractItemView.SelectionBehavior
        self.setSelectionBehavior(selects.SelectItems if models else selects.SelectRows)
        self.addTopLevelItems(self.rows)
        if models:
            self._totals = QTreeWidgetItem(self, ["All"])
            self._totals.setFlags(Qt.ItemFlag.ItemIsEnabled)
        if self.rows:
            self.select(self.rows[0].cells[0])

    def select(self, cell: Cell) -> None:
        if cell.model:
            self.setCurrentItem(cell.row, cell.column, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        else:
            self.setCurrentItem(cell.row)
        self.horizontalScrollBar().setValue(0)  # The tests' names stay in view.

    def show_totals(self) -> None:
        for place in range(1, self.columnCount()):
            if self._totals:
                own = [verdict for row in self.rows if (verdict := row.cells[place - 1].verdict)]
                self._totals.setText(place, _described(own, f"{percent_passed(own)}% passed") if own else "")


def _described(verdicts: Sequence[Verdict], *words: str) -> str:
    tokens, seconds = sum(each.tokens for each in verdicts), sum(each.seconds for each in verdicts)
    return " · ".join(filter(None, [*words, f"{tokens:,} tok" * bool(tokens), duration_text(seconds)]))
