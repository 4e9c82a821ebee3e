"""The messages, or the HTTP requests, between GPT Studio and an MCP server."""

import time
from contextlib import suppress
from itertools import islice

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTreeWidgetItem

from gptstudio.formats.json_values import loads
from gptstudio.kinds.mcp.messages import KEPT_MESSAGES, Message, Traffic
from gptstudio.ui.background import timer
from gptstudio.ui.calls.call_item import CallTree, duration_text
from gptstudio.ui.results.json_tree import JsonTree
from gptstudio.ui.results.page import Page
from gptstudio.ui.style.icons import icon
from gptstudio.ui.widgets.basic import row, splitter, styled, tooltip
from gptstudio.ui.widgets.tree import AT_END


class _MessageItem(QTreeWidgetItem):
    def __init__(self, message: Message) -> None:
        direction = {True: "Sent", False: "Received", None: "Step"}[message.is_sent]
        took = "" if message.seconds is None else duration_text(message.seconds)
        super().__init__([message.summary.removeprefix("notifications/"), took])
        self.message = message
        tint = "error" if message.is_error else "accent" if message.is_sent else "green"
        self.setIcon(0, icon("credential" if message.is_sent is None else direction.lower(), tint))
        self.setData(0, Qt.ItemDataRole.AccessibleDescriptionRole, direction)
        self.setToolTip(
            0, tooltip(f"{message.summary}\n{direction} at {time.strftime('%X', time.localtime(message.time))}")
        )
        self.setTextAlignment(1, AT_END)


class MessagesPage(Page):
    """The newest message is selected, until the user picks another."""

    def __init__(self) -> None:
        super().__init__()
        self._messages: Traffic | None = None
        self._count = 0
        self._list = styled(CallTree("Messages", is_flat=True), "result")
        self._list.currentItemChanged.connect(self._show_current)
        self._json = JsonTree("The message")
        self.tools, self.find_bar = self._json.tools, self._json.find_bar
        self._soon = timer(self, self._catch_up, 50)
        halves = splitter(Qt.Orientation.Horizontal, {self._list: 300, self._json: 400}, self._json)
        halves.setStretchFactor(0, 1)
        self.setLayout(row(halves))
        self.setFocusProxy(self._list)

    def show_messages(self, messages: Traffic) -> None:
        """Call this again when there are more. A flood of them is taken in at intervals."""
        if messages is not self._messages:
            self._messages, self._count = messages, 0
            self._list.clear()
            self._catch_up()
        elif not self._soon.isActive():
            self._soon.start()

    def _catch_up(self) -> None:
        assert self._messages
        new = list(islice(reversed(self._messages.latest), self._messages.count - self._count))
        self._count = self._messages.count
        follows = self._list.currentItem() is self._last
        self._list.addTopLevelItems([_MessageItem(message) for message in reversed(new)])
        for _ in range(self._list.topLevelItemCount() - KEPT_MESSAGES):
            self._list.takeTopLevelItem(0)
        if follows and (last := self._last):
            self._list.setCurrentItem(last)

    @property
    def _last(self) -> QTreeWidgetItem | None:
        return self._list.topLevelItem(self._list.topLevelItemCount() - 1)

    def _show_current(self) -> None:
        if isinstance(item := self._list.currentItem(), _MessageItem):
            value = item.message.text
            with suppress(ValueError):  # One that was cut is shown as text.
                value = loads(value)
            self._json.show_value(value)
