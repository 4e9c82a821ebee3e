"""The Console pane: runs as trees of calls, beside the input or output of the selected call."""

import time
from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from gptstudio.runtime.events import Call, CallFinished, CallStarted, Event, OutputGrew, Role
from gptstudio.runtime.outcome import Ending
from gptstudio.runtime.run import Run
from gptstudio.ui.app.runs import RunController
from gptstudio.ui.background import timer
from gptstudio.ui.calls.call_item import CallItem
from gptstudio.ui.calls.call_list import CallList
from gptstudio.ui.calls.call_panel import CallPanel
from gptstudio.ui.calls.call_views import CallViews
from gptstudio.ui.console.chat_box import ChatBox
from gptstudio.ui.widgets.basic import icon_button, row, splitter, tooltip

# A run goes on after the failure of a call that a model has made.
_FATAL_ROLES = set(Role) - {Role.CALLED, Role.MODEL}


class ConsolePane(QWidget):
    models_requested = Signal()
    test_requested = Signal()
    comparison_requested = Signal()

    def __init__(self, runs: RunController, views: CallViews) -> None:
        super().__init__()
        self._runs = runs
        self._items: dict[Call, CallItem] = {}
        self.calls = CallList("Runs and their calls")
        self.calls.currentItemChanged.connect(self._select_current)
        self.calls.itemSelectionChanged.connect(self._note_picked)
        self.calls.menu_entries = lambda: self._menu_entries(views)
        self.panel = CallPanel(views)
        self.test_button = icon_button("test", "Save this run as a test", self.test_requested.emit)
        self._compare_button = icon_button(
            "compare", "Compare with the run before, or compare the selected runs", self.comparison_requested.emit
        )
        self.panel.tools.addWidget(self._compare_button)
        self.panel.tools.addWidget(self.test_button)
        self.panel.tools.addWidget(icon_button("trash", "Clear the runs that have finished", runs.clear))
        self.chat_box = ChatBox(runs.chats)
        self.panel.rows.addWidget(self.chat_box)
        self._ticker = timer(self, self._tick, 100, repeats=True)
        self.setLayout(row(splitter(Qt.Orientation.Horizontal, {self.calls: 240, self.panel: 600}, self.panel)))
        self.setFocusProxy(self.panel)
        runs.heard.connect(self._hear)
        runs.changed.connect(self._note_requests)
        runs.discarding.connect(self._remove)

    @property
    def current(self) -> CallItem | None:
        item = self.calls.currentItem()
        return item if isinstance(item, CallItem) else None

    def _note_picked(self) -> None:
        picked = (each.root.call for each in self.calls.selectedItems() if isinstance(each, CallItem))
        self._runs.pick(picked)

    def _menu_entries(self, views: CallViews) -> dict[str, Callable[[], object]]:
        if not self.current:
            return {}
        title = "Compare the Selected Runs" if len(self._runs.picked) > 1 else "Compare with the Run Before"
        return views.actions_for(self.current) | {title: self.comparison_requested.emit}

    def _note_requests(self) -> None:
        """A run announces its first call before it is kept."""
        for call, run in self._runs.kept.items():
            self._items[call].request = run.request
        self._compare_button.setVisible(len(self._runs.kept) > 1)

    def _remove(self, run: Run) -> None:
        self.calls.takeTopLevelItem(self.calls.indexOfTopLevelItem(self._items[run.call]))
        for call in run.calls:
            self._items.pop(call).discard()

    def _hear(self, event: Event) -> None:
        match event:
            case CallStarted(call):
                self._add(call, event.time)
            case OutputGrew(call) if call.spool is self.panel.view.transcript.spool:
                self.panel.view.note_growth()
            case CallFinished(call):
                self._items[call].finish(event)
                self._follow(self._items[call])
                self._show_current()

    def _add(self, call: Call, started: float) -> None:
        item = self._items[call] = CallItem(call, parent := self._items[call.parent] if call.parent else None)
        item.setToolTip(0, tooltip(f"{item.text(0)}\nStarted at {time.strftime('%X', time.localtime(started))}"))
        if not parent:
            self.calls.insertTopLevelItem(0, item)
            self.calls.setCurrentItem(item)
            self.panel.leave_input()
            self._ticker.start()
            return
        parent.addChild(item)
        parent.setExpanded(True)
        # These are where the run's progress shows, while its own output has to wait.
        if call.role in (Role.SET_UP, Role.BODY) and self.current in (parent, self._items[_root(call)]):
            self.calls.setCurrentItem(item)

    def _follow(self, item: CallItem) -> None:
        """Go back from a step that has done its work, and go to the step that has failed its run."""
        root = self._items[_root(item.call)]
        if not item.outcome:
            return
        if item.outcome.is_success:
            # A step may fail and its caller go on, as when a form comes back after its values were rejected.
            shown = self.current.call if self.current else None
            if shown and item.call in (shown, shown.parent) and shown.role in (Role.SET_UP, Role.BODY):
                self.calls.setCurrentItem(root)
        elif (
            self.current is root
            and item.call.role in _FATAL_ROLES
            and item.call.spool.end
            and item.outcome.ending is not Ending.STOPPED
        ):
            self.calls.setCurrentItem(item)

    def _select_current(self) -> None:
        self._runs.select(_root(self.current.call) if self.current else None)
        self._show_current()

    def _show_current(self) -> None:
        item = self.current
        self.chat_box.show_for(_root(item.call) if item else None)
        self.test_button.setEnabled(bool(self._runs.selected_result))
        whole = self._items[_root(item.call)].outcome if item else None
        if item and whole and item.outcome and not item.outcome.is_success:
            remedies = {"Model Settings": self.models_requested.emit} if whole.is_about_models else {}
            self.panel.show_call(item, whole.message or item.outcome.message, remedies)
        else:
            self.panel.show_call(item)

    def _tick(self) -> None:
        for item in self._items.values():
            if not item.outcome:
                item.refresh()
        self.panel.show_status()
        if not self._runs.running:
            self._ticker.stop()


def _root(call: Call) -> Call:
    return _root(call.parent) if call.parent else call
