"""The list of runs under its search field. While it is in view, it keeps up with history."""

import asyncio
import time

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from gptstudio.history.store import History
from gptstudio.library.files import stamp_of
from gptstudio.ui.background import Tasks, timer
from gptstudio.ui.calls.call_item import CallItem
from gptstudio.ui.console.run_list import PastItem, RunList
from gptstudio.ui.widgets.basic import button, column, label, row, search_edit, show_text
from gptstudio.ui.widgets.plain_text import is_return

SHOWN = 200


class RunBrowser(QWidget):
    changed = Signal()
    """Another call is selected, or the selected one has been read."""

    def __init__(self, history: History, *buttons: QWidget) -> None:
        super().__init__()
        self._history = history
        self._tasks = Tasks(self)
        self._seen: object = None
        self._hidden_before = 0.0
        self.search = search_edit("Search runs", "Search")
        self.search.textChanged.connect(lambda: self._tasks.start(self._find(pause=0.12), replacing="find"))
        self.list = RunList()
        self.list.currentItemChanged.connect(self._open_current)
        self._remark = label(role="muted", wraps=True)
        self._remark.setContentsMargins(12, 4, 12, 6)
        self._remark.setTextInteractionFlags(Qt.TextInteractionFlag.NoTextInteraction)
        self._remark.hide()
        self._earlier = button("Show Earlier Runs", self.show_earlier, role="link")
        self._earlier.hide()
        tools = row(self.search, *buttons, margins=(8, 4, 4, 0), spacing=2)
        self.setLayout(column(tools, self._remark, self.list, self._earlier, spacing=0))
        self.setMinimumWidth(140)
        # The command line and the MCP server write there too.
        self._watch = timer(self, self._notice, 500, repeats=True)

    def shut_down(self) -> None:
        self._watch.stop()
        self._tasks.cancel_all()
        self._drop_past()

    def hide_earlier(self) -> None:
        """Take the past runs out of the list. History keeps them."""
        self._hidden_before = time.time()
        self.search.clear()
        self._drop_past()
        self.refresh()

    def show_earlier(self) -> None:
        self._hidden_before = 0
        self.search.setFocus()
        self.refresh()

    def refresh(self) -> None:
        self._seen = None
        self._tasks.cancel("find")
        if self.isVisible():
            self._notice()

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

    def _drop_past(self) -> None:
        self.list.show_past([])
        self.changed.emit()

    def _notice(self) -> None:
        state = self._history.megabytes, stamp_of(self._history.path)
        if state != self._seen and not self._tasks.is_running("find"):
            self._seen = state
            self._tasks.start(self._find(), replacing="find")

    async def _find(self, pause: float = 0) -> None:
        await asyncio.sleep(pause)
        text = self.search.text()
        found = await self._history.find(text, SHOWN + 1)
        listed = [each for each in found if text or each.started >= self._hidden_before]
        top, before = self.list.topLevelItem(0), self.list.currentItem()
        follows_newest = isinstance(top, PastItem) and self.list.selectedItems() == [top] and not top.isExpanded()
        self.list.show_past(listed[:SHOWN])
        self._filter_live(text.casefold().split(), {each.started for each in found})
        rows, current = [each for each in self.list.rows if not each.isHidden()], self.list.current_run
        if follows_newest or not current or current.isHidden():
            if rows:
                self.list.setCurrentItem(rows[0])
            else:
                self.list.selectionModel().clear()
        more = f"These are the newest {SHOWN}. Search to find older ones." if len(listed) > SHOWN else ""
        none = "No run matches." if self._history.megabytes else "No run matches. History is off in Settings."
        show_text(self._remark, none if text and not rows else more)
        self._earlier.setVisible(len(listed) < len(found))
        if self.list.currentItem() is not before:
            self._open_current()

    def _filter_live(self, words: list[str], found: set[float]) -> None:
        """History has not got every run of this window. The others are searched by their rows' text."""
        for each in self.list.rows:
            if isinstance(each, CallItem):
                holds = all(word in f"{each.text(0)} {each.arguments}".casefold() for word in words)
                each.setHidden(not (holds or each.started in found))

    def _open_current(self) -> None:
        self.changed.emit()
        if isinstance(run := self.list.current_run, PastItem) and not run.calls:
            self._tasks.start(self._open(run), replacing="open")

    async def _open(self, run: PastItem) -> None:
        if (past := await self._history.read(run.summary.number)) and run is self.list.current_run and not run.calls:
            for other in self.list.past_rows:
                if other.calls:
                    other.close()
            run.open(past)
            self.changed.emit()
