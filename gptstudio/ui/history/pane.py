"""The History pane: past runs, beside the input or output of the selected call."""

import asyncio
from collections.abc import Callable

from PySide6.QtCore import Qt, Signal, SignalInstance
from PySide6.QtGui import QHideEvent, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget

from gptstudio.history.comparison import MOST_COMPARED
from gptstudio.history.requests import PastRequest
from gptstudio.history.store import History
from gptstudio.library.files import stamp_of
from gptstudio.ui.background import Tasks, timer
from gptstudio.ui.calls.call_item import CallItem
from gptstudio.ui.calls.call_panel import CallPanel
from gptstudio.ui.calls.call_views import CallViews
from gptstudio.ui.history.run_list import RunItem, RunList
from gptstudio.ui.style.icons import icon
from gptstudio.ui.widgets.basic import button, column, framed, icon_button, label, row, search_edit, show_text, splitter
from gptstudio.ui.widgets.dialogs import choose
from gptstudio.ui.widgets.notices import Hint
from gptstudio.ui.widgets.plain_text import is_return

SHOWN = 200


class HistoryPane(QStackedWidget):
    run_requested = Signal(PastRequest)
    edit_requested = Signal(PastRequest)
    comparison_requested = Signal(list)

    def __init__(self, history: History, views: CallViews) -> None:
        super().__init__()
        self._history = history
        self._tasks = Tasks(self)
        self._seen: object = None
        self.search = search_edit("Search history", "Search runs")
        self.search.textChanged.connect(lambda: self._tasks.start(self._find(pause=0.12), replacing="find"))
        self.list = RunList()
        self.list.currentItemChanged.connect(self._show_current)
        self.remark = label(role="muted", wraps=True)
        self.remark.setContentsMargins(12, 4, 12, 6)
        self.again_button = button("Run Again", lambda: self._request(self.run_requested), icon("restart"), "quiet")
        self.edit_button = icon_button(
            "edit", "Open its tool, with this input in the form", lambda: self._request(self.edit_requested)
        )
        clear = icon_button("trash", "Clear history", lambda: self._tasks.start(self._clear(), replacing="clear"))
        compare = icon_button("compare", "Compare with the run before, or compare the selected runs", self.compare)
        self.list.menu_entries = lambda: self._menu_entries(views)
        tools = row(self.search, self.again_button, self.edit_button, compare, clear, margins=(8, 6, 6, 2), spacing=2)
        self.panel = CallPanel(views)
        self._hint = Hint("history", "")
        left = framed(column(tools, self.remark, self.list, spacing=0))
        self.addWidget(splitter(Qt.Orientation.Horizontal, {left: 420, self.panel: 480}, self.panel))
        self.addWidget(self._hint)
        self.setFocusProxy(self.search)
        # The command line and the MCP server write there too.
        self._watch = timer(self, self._notice, 500, repeats=True)

    def shut_down(self) -> None:
        self._watch.stop()
        self._tasks.cancel_all()
        self._close_run()

    def compare(self) -> None:
        async def read() -> None:
            runs = [await self._history.read(number) for number in self.list.to_compare[: MOST_COMPARED + 1]]
            self.comparison_requested.emit(list(filter(None, runs)))

        self._tasks.start(read(), replacing="compare")

    def showEvent(self, event: QShowEvent) -> None:
        self._watch.start()
        self._notice()

    def hideEvent(self, event: QHideEvent) -> None:
        self._watch.stop()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.search.hasFocus() and (event.key() == Qt.Key.Key_Down or is_return(event)):
            self.list.setFocus()
        else:
            super().keyPressEvent(event)

    def _menu_entries(self, views: CallViews) -> dict[str, Callable[[], object]]:
        if not (run := self.list.current_run):
            return {}
        item = self.list.currentItem()
        shown = item if isinstance(item, CallItem) else next(iter(run.calls), None)
        title = "Compare the Selected Runs" if len(self.list.selectedItems()) > 1 else "Compare with the Run Before"
        return (views.actions_for(shown) if shown else {}) | {title: self.compare}

    def _close_run(self) -> None:
        """Let go of the files that hold the open run's output."""
        self.panel.show_call(None)
        for each in self.list.rows:
            if each.calls:
                each.close()

    def _notice(self) -> None:
        state = self._history.megabytes, stamp_of(self._history.path)
        if state != self._seen and not self._tasks.is_running("find"):
            self._seen = state
            self._tasks.start(self._find(), replacing="find")

    async def _find(self, pause: float = 0) -> None:
        await asyncio.sleep(pause)
        text = self.search.text()
        found = await self._history.find(text, SHOWN + 1)
        rows = self.list.rows
        follows_newest = not rows or (self.list.selectedItems() == rows[:1] and not rows[0].isExpanded())
        self.list.show_runs(found[:SHOWN])
        if found and (follows_newest or not self.list.current_run):
            self.list.setCurrentItem(self.list.rows[0])
        more = f"These are the newest {SHOWN}. Search to find older ones." if len(found) > SHOWN else ""
        show_text(self.remark, more if found else "No run matches.")
        self._hint.label.setText(
            "Each run is kept here, without its secrets: from this window, the command line and MCP clients."
            if self._history.megabytes
            else "History is off. Settings turns it on."
        )
        self.setCurrentIndex(0 if found or text else 1)
        self._show_current()

    def _show_current(self) -> None:
        run, item = self.list.current_run, self.list.currentItem()
        for each in (self.again_button, self.edit_button):
            each.setEnabled(bool(run and run.past))
        if run and run.calls:
            shown, whole = item if isinstance(item, CallItem) else run.calls[0], run.summary.outcome
            failed = shown.outcome if shown.outcome and not shown.outcome.is_success else None
            self.panel.show_call(shown, (whole.message or failed.message) if failed else "")
        elif run:
            self._tasks.start(self._open(run), replacing="open")
        else:
            self.panel.show_call(None)

    async def _open(self, run: RunItem) -> None:
        if (past := await self._history.read(run.summary.number)) and run is self.list.current_run and not run.calls:
            self._close_run()
            run.open(past)
            self._show_current()

    def _request(self, signal: SignalInstance) -> None:
        if (run := self.list.current_run) and run.past:
            signal.emit(run.past.request)

    async def _clear(self) -> None:
        detail = "Every past run goes, and forms forget their last values. This cannot be undone."
        if await choose(self, "Clear history?", detail, "Clear", destructive="Clear"):
            await self._history.clear()
            self.search.clear()
            await self._find()
