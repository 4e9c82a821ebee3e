"""Past runs as rows. Only the open one has its calls beneath it."""

import time
from itertools import islice

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QTreeWidgetItem

from gptstudio.history.records import PastRun
from gptstudio.history.tables import Summary
from gptstudio.ui.calls.call_item import CallItem, input_line, items_of, moment_text, outcome_icon
from gptstudio.ui.calls.call_list import CallList
from gptstudio.ui.widgets.basic import home_relative, tooltip
from gptstudio.ui.widgets.tree import AT_END


class RunItem(QTreeWidgetItem):
    def __init__(self, summary: Summary) -> None:
        super().__init__()
        self.summary = summary
        self.past: PastRun | None = None
        self.calls: list[CallItem] = []
        """The run's calls, while it is open. The first is the run's own, which this row stands for."""
        parts = summary.name, summary.environment, summary.host, input_line(summary.input)
        self.setText(0, " · ".join(filter(None, parts)))
        self.setIcon(0, outcome_icon(summary.outcome))
        self.setText(1, moment_text(summary.started))
        self.setTextAlignment(1, AT_END)
        self.setData(0, Qt.ItemDataRole.AccessibleDescriptionRole, str(summary.outcome))
        if summary.has_calls:
            self.setChildIndicatorPolicy(self.ChildIndicatorPolicy.ShowIndicator)

    def open(self, past: PastRun) -> None:
        self.past = past
        self.calls, request = items_of(past, self), past.request.request
        moment = time.strftime("%Y-%m-%d %X", time.localtime(past.started))
        self.setToolTip(0, tooltip(f"{home_relative(request.folder / request.tool.source)}\n{moment}, {past.origin}"))

    def close(self) -> None:
        self.setExpanded(False)
        self.takeChildren()
        for item in self.calls:
            item.discard()
            item.call.spool.close()
        self.past, self.calls = None, []


class RunList(CallList):
    def __init__(self) -> None:
        super().__init__("Past runs and their calls")
        self.itemExpanded.connect(self._select_run)

    @property
    def rows(self) -> list[RunItem]:
        items = map(self.topLevelItem, range(self.topLevelItemCount()))
        return [item for item in items if isinstance(item, RunItem)]

    @property
    def current_run(self) -> RunItem | None:
        return _run_of(self.currentItem())

    @property
    def to_compare(self) -> list[int]:
        """The numbers of the selected runs. One alone comes with the run of that name before it, if there is one."""
        picked = {run.summary for run in map(_run_of, self.selectedItems()) if run}
        if len(picked) == 1:
            (only,) = picked
            earlier = (row.summary for row in self.rows if row.summary.number < only.number)
            picked.update(islice((each for each in earlier if each.name == only.name), 1))
        return sorted(each.number for each in picked)

    def show_runs(self, summaries: list[Summary]) -> None:
        """Rows that stay keep their items, so the open run stays open."""
        wanted = set(summaries)
        with QSignalBlocker(self):
            for row in self.rows:
                if row.summary not in wanted:
                    row.close()
                    self.takeTopLevelItem(self.indexOfTopLevelItem(row))
            kept = {row.summary for row in self.rows}
            for place, summary in enumerate(summaries):
                if summary not in kept:
                    self.insertTopLevelItem(place, RunItem(summary))

    def _select_run(self, item: QTreeWidgetItem) -> None:
        if isinstance(item, RunItem) and item is not self.current_run:
            self.setCurrentItem(item)


def _run_of(item: QTreeWidgetItem | None) -> RunItem | None:
    while item and item.parent():
        item = item.parent()
    return item if isinstance(item, RunItem) else None
