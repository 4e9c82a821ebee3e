"""The list of runs, the newest first: those of this window with their calls, and among them those of history."""

import time
from collections.abc import Iterator

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QTreeWidgetItem

from gptstudio.history.records import PastRun
from gptstudio.history.tables import Summary
from gptstudio.ui.calls.call_item import CallItem, CallRow, items_of, moment_text, outcome_icon
from gptstudio.ui.calls.call_list import CallList
from gptstudio.ui.widgets.basic import home_relative


class PastItem(CallRow):
    """A run that is read from history when it is selected."""

    def __init__(self, summary: Summary) -> None:
        super().__init__(summary.input, summary.started)
        self.summary = summary
        self.past: PastRun | None = None
        self.calls: list[CallItem] = []
        """The run's calls, while it is open. The first is the run's own, which this row stands for."""
        self.setText(0, " · ".join(filter(None, (summary.name, summary.environment, summary.host))))
        self.setIcon(0, outcome_icon(summary.outcome))
        self.setText(1, moment_text(summary.started))
        self.setData(
            0, Qt.ItemDataRole.AccessibleDescriptionRole, "done" if summary.outcome.is_success else str(summary.outcome)
        )
        if summary.has_calls:
            self.setChildIndicatorPolicy(self.ChildIndicatorPolicy.ShowIndicator)

    def particulars(self) -> str:
        moment = time.strftime("%Y-%m-%d %X", time.localtime(self.started))
        if not self.past:
            return moment
        request = self.past.request.request
        return f"{home_relative(request.folder / request.tool.source)}\n{moment}, {self.past.origin}"

    def open(self, past: PastRun) -> None:
        self.past, self.calls = past, items_of(past, self)

    def close(self) -> None:
        """Let go of the files that hold its output."""
        self.setExpanded(False)
        self.takeChildren()
        for item in self.calls:
            item.discard()
            item.call.spool.close()
        self.past, self.calls = None, []


RunRow = PastItem | CallItem


class RunList(CallList):
    def __init__(self) -> None:
        super().__init__("Runs and their calls")
        self.itemExpanded.connect(self._select_past)

    @property
    def rows(self) -> list[RunRow]:
        return [item for item in map(self.topLevelItem, range(self.topLevelItemCount())) if isinstance(item, RunRow)]

    @property
    def past_rows(self) -> list[PastItem]:
        return [row for row in self.rows if isinstance(row, PastItem)]

    @property
    def current_run(self) -> RunRow | None:
        return _run_of(self.currentItem())

    @property
    def current_call(self) -> CallItem | None:
        """A past run has none until it has been read."""
        item = self.currentItem()
        return (
            next(iter(item.calls), None) if isinstance(item, PastItem) else item if isinstance(item, CallItem) else None
        )

    @property
    def selected_runs(self) -> list[RunRow]:
        """The oldest first."""
        selected = list(map(_run_of, self.selectedItems()))
        return [row for row in reversed(self.rows) if any(row is each for each in selected)]

    def before(self, run: RunRow) -> Iterator[RunRow]:
        return (row for row in self.rows[self.indexOfTopLevelItem(run) + 1 :] if not row.isHidden())

    def show_past(self, summaries: list[Summary]) -> None:
        """Rows that stay keep their items, so the open run stays open. One that the window still has is left out."""
        live = {row.started for row in self.rows if isinstance(row, CallItem)}
        wanted = {summary for summary in summaries if summary.started not in live}
        with QSignalBlocker(self):
            for row in self.past_rows:
                if row.summary in wanted:
                    wanted.remove(row.summary)
                else:
                    if row is self.current_run:  # Or Qt would select a neighbour, with no signal.
                        self.selectionModel().clear()
                    row.close()
                    self.takeTopLevelItem(self.indexOfTopLevelItem(row))
            new = [PastItem(summary) for summary in summaries if summary in wanted]
            for place, each in enumerate(sorted([*self.rows, *new], key=lambda row: -row.started)):
                if not each.treeWidget():
                    self.insertTopLevelItem(place, each)

    def _select_past(self, item: QTreeWidgetItem) -> None:
        if isinstance(item, PastItem) and item is not self.current_run:
            self.setCurrentItem(item)


def _run_of(item: QTreeWidgetItem | None) -> RunRow | None:
    while item and item.parent():
        item = item.parent()
    return item if isinstance(item, RunRow) else None
