"""The Runs pane: past and present runs as trees of calls, beside the input or output of the selected call."""

from collections.abc import Callable
from itertools import islice

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from gptstudio.history.comparison import MOST_COMPARED, as_past
from gptstudio.history.records import PastRun
from gptstudio.history.requests import PastRequest
from gptstudio.history.store import History
from gptstudio.runtime.events import Call, CallFinished, CallStarted, Event, OutputGrew, Role
from gptstudio.runtime.outcome import Ending
from gptstudio.runtime.request import RunRequest
from gptstudio.runtime.run import Run
from gptstudio.ui.app.runs import RunController
from gptstudio.ui.background import Tasks, timer
from gptstudio.ui.calls.call_item import CallItem
from gptstudio.ui.calls.call_panel import CallPanel
from gptstudio.ui.calls.call_views import CallViews
from gptstudio.ui.console.browser import RunBrowser
from gptstudio.ui.console.chat_box import ChatBox
from gptstudio.ui.console.run_list import PastItem, RunRow
from gptstudio.ui.widgets.basic import icon_button, popup_menu, row, splitter
from gptstudio.ui.widgets.dialogs import choose
from gptstudio.ui.widgets.notices import Hint

# A run goes on after the failure of a call that a model has made.
_FATAL_ROLES = set(Role) - {Role.CALLED, Role.MODEL}


class RunsPane(QWidget):
    models_requested = Signal()
    test_requested = Signal()
    run_requested = Signal(PastRequest)
    edit_requested = Signal(RunRequest)
    refused = Signal(str)

    def __init__(self, runs: RunController, history: History, views: CallViews, hint: Hint) -> None:
        super().__init__()
        self._runs = runs
        self._history = history
        self._views = views
        self._tasks = Tasks(self)
        self._items: dict[Call, CallItem] = {}
        """The calls of this window's runs."""
        self._again_button = icon_button("restart", "Run Again", self._run_again)
        self._more_button = icon_button("more", "More to do with this run", self._show_menu)
        self.browser = RunBrowser(history, self._again_button, self._more_button)
        self.browser.changed.connect(self._select_current)
        self.calls = self.browser.list
        self.calls.menu_entries = self._menu_entries
        self.panel = CallPanel(views)
        self.test_button = icon_button("test", "Save this run as a test", self.test_requested.emit)
        self.panel.tools.addWidget(self.test_button)
        self.chat_box = ChatBox(runs.chats)
        self.panel.rows.addWidget(self.chat_box)
        self._pages = QStackedWidget()
        self._pages.addWidget(hint)
        self._pages.addWidget(self.panel)
        self._ticker = timer(self, self._tick, 100, repeats=True)
        self.setLayout(row(splitter(Qt.Orientation.Horizontal, {self.browser: 250, self._pages: 480})))
        runs.heard.connect(self._hear)
        runs.changed.connect(self._note_requests)
        runs.discarding.connect(self._remove)
        self._show_current()

    @property
    def current(self) -> CallItem | None:
        return self.calls.current_call

    def clear(self) -> None:
        self.browser.hide_earlier()
        self._runs.clear()

    def compare(self) -> None:
        """Compare the selected runs. One alone comes with the run of its tool before it."""
        rows = self.calls.selected_runs[: MOST_COMPARED + 1]
        if len(rows) == 1:
            rows[:0] = islice((each for each in self.calls.before(rows[0]) if self._is_same_tool(each, rows[0])), 1)
        if any(isinstance(each, CallItem) and not each.outcome for each in rows):
            self.refused.emit("A run can be compared once it has finished.")
            return
        runs = [
            each.summary.number if isinstance(each, PastItem) else as_past(self._runs.kept[each.call]) for each in rows
        ]
        self._tasks.start(self._compare(runs), replacing="compare")

    async def _compare(self, runs: list[PastRun | int]) -> None:
        read = [await self._history.read(each) if isinstance(each, int) else each for each in runs]
        self._runs.comparison_requested.emit(list(filter(None, read)))

    def _is_same_tool(self, earlier: RunRow, later: RunRow) -> bool:
        """History's list knows only a tool's name."""
        if isinstance(earlier, CallItem) and isinstance(later, CallItem):
            return earlier.tool_key == later.tool_key.removesuffix("#preview")
        one, other = (
            each.summary.name if isinstance(each, PastItem) else self._runs.kept[each.call].title
            for each in (earlier, later)
        )
        return one == other and not (isinstance(earlier, CallItem) and earlier.call.is_preview)

    def _request(self) -> PastRequest | None:
        """That of the selected run, if it can be made again."""
        if isinstance(run := self.calls.current_run, PastItem):
            return run.past.request if run.past else None
        finished = self._runs.selected_result
        return PastRequest(finished[0].request._replace(refresh=False)) if finished else None

    def _run_again(self) -> None:
        if request := self._request():
            self.run_requested.emit(request)

    def _open_in_form(self) -> None:
        if past := self._request():
            self.edit_requested.emit(past.for_form() if past.gaps else past.request)

    def _menu_entries(self) -> dict[str, Callable[[], object]]:
        entries = self._views.actions_for(self.current) if self.current else {}
        if self._request():
            entries |= {"Run Again": self._run_again, "Open in the Form": self._open_in_form}
        if selected := self.calls.selected_runs:
            entries["Compare the Selected Runs" if len(selected) > 1 else "Compare with the Run Before"] = self.compare
        return entries | {"Clear History…": lambda: self._tasks.start(self._clear_history(), replacing="clear")}

    def _show_menu(self) -> None:
        below = self._more_button.mapToGlobal(self._more_button.rect().bottomLeft())
        popup_menu(self, self._menu_entries()).popup(below)

    async def _clear_history(self) -> None:
        detail = "Every past run goes, and forms forget their last values. This cannot be undone."
        if await choose(self, "Clear history?", detail, "Clear", destructive="Clear"):
            await self._history.clear()
            self.clear()

    def _note_requests(self) -> None:
        """A run announces its first call before it is kept."""
        for call, run in self._runs.kept.items():
            self._items[call].request = run.request

    def _remove(self, run: Run) -> None:
        self.calls.takeTopLevelItem(self.calls.indexOfTopLevelItem(self._items[run.call]))
        for call in run.calls:
            self._items.pop(call).discard()
        self.browser.refresh()

    def _hear(self, event: Event) -> None:
        match event:
            case CallStarted(call):
                self._add(call)
            case OutputGrew(call) if call.spool is self.panel.view.transcript.spool:
                self.panel.view.note_growth()
            case CallFinished(call):
                self._items[call].finish(event)
                self._follow(self._items[call])
                self._show_current()
                self.calls.viewport().update()

    def _add(self, call: Call) -> None:
        item = self._items[call] = CallItem(call, parent := self._items[call.parent] if call.parent else None)
        if not parent:
            self.browser.search.clear()
            self.calls.insertTopLevelItem(0, item)
            self.calls.setCurrentItem(item)
            self.panel.leave_input()
            self._ticker.start()
            return
        parent.addChild(item)
        parent.setExpanded(True)
        # These are where the run's progress shows, while its own output has to wait.
        if call.role in (Role.SET_UP, Role.BODY) and self.current in (parent, item.root):
            self.calls.setCurrentItem(item)

    def _follow(self, item: CallItem) -> None:
        """Go back from a step that has done its work, and go to the step that has failed its run."""
        root = item.root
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
        run = self.calls.current_run
        self._runs.select(run.call if isinstance(run, CallItem) else None)
        self._show_current()

    def _show_current(self) -> None:
        item, run = self.current, self.calls.current_run
        self._pages.setCurrentIndex(bool(run))
        self.setFocusProxy(self.panel if run else self.browser.search)
        self.chat_box.show_for(run.call if isinstance(run, CallItem) else None)
        self.test_button.setVisible(isinstance(run, CallItem))
        self.test_button.setEnabled(bool(self._runs.selected_result))
        self._again_button.setEnabled(bool(self._request()))
        whole = item.root.outcome if item else None
        if item and whole and item.outcome and not item.outcome.is_success:
            remedies = {"Model Settings": self.models_requested.emit} if whole.is_about_models else {}
            self.panel.show_call(item, whole.message or item.outcome.message, remedies)
        else:
            self.panel.show_call(item)

    def _tick(self) -> None:
        for item in self._items.values():
            if not item.outcome:
                item.refresh()
        self.calls.viewport().update()  # Each bar is a part of its run's time, which has grown.
        self.panel.show_status()
        if not self._runs.running:
            self._ticker.stop()
