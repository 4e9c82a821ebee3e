"""The Inspector tab: what a model was sent in each request of a call, and what it replied."""

import json

from PySide6.QtCore import QSignalBlocker, QSize, Qt, QUrl
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QComboBox

from gptstudio.agent.inspection import RECEIVED, REQUEST, SENT
from gptstudio.ui.calls.call_item import CallItem
from gptstudio.ui.calls.call_views import CallPage
from gptstudio.ui.debugger import request_markup
from gptstudio.ui.debugger.markup import MarkupView
from gptstudio.ui.debugger.requests import Requests
from gptstudio.ui.widgets.basic import STRETCH, column, framed, icon_button, row, styled, tooltip
from gptstudio.ui.widgets.find_bar import TextFindBar
from gptstudio.ui.widgets.view_switch import ViewSwitch

_AGAIN = "Run Again from Here"
_AROUND_TEXT = 70
_RAW = {"Sent": SENT, "Received": RECEIVED}
_WRITTEN_OUT = {"Messages": request_markup.messages, "Tools": request_markup.tools}


class Inspector(CallPage):
    has_reasoning_above = False

    def __init__(self, actions: Requests) -> None:
        super().__init__()
        self._actions = actions
        self._requests: list[CallItem] = []
        self._part = "Messages"
        self._shown: tuple[object, ...] = ()
        self._unfolded: set[str] = set()
        self._picker = styled(QComboBox(), "slim")
        self._picker.setAccessibleName("Request")
        self._picker.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._picker.setIconSize(QSize(0, 0))
        self._picker.setMinimumContentsLength(8)
        self._picker.view().setMinimumWidth(240)
        self._picker.currentIndexChanged.connect(self._show)
        self._switch = ViewSwitch()
        self._switch.clicked.connect(self._choose)
        self._again = icon_button("restart", _AGAIN, lambda: actions.repeat(self._current))
        self._again.setText(_AGAIN)
        self._again.setToolTip(tooltip(f"{_AGAIN}: keep these turns, and ask the model with the files as they are now"))
        self._view = MarkupView("The request and its reply")
        self._view.anchorClicked.connect(self._follow)
        self.find_bar = find_bar = TextFindBar(self._view)
        self.tools = [
            icon_button("search", "Find in the request", find_bar.begin),
            icon_button("copy", "Copy what this part shows", self._copy),
        ]
        bar = framed(row(self._picker, self._switch, STRETCH, self._again, margins=(8, 3, 6, 3), spacing=4), "header")
        bar.setMinimumWidth(290)
        self.setLayout(column(bar, self._view, find_bar, spacing=0))
        self.setFocusProxy(self._view)

    def show_call(self, item: CallItem) -> None:
        self._requests = [item] if item.call.is_preview else list(item.requests)
        with QSignalBlocker(self._picker):
            for number, request in list(enumerate(self._requests, 1))[self._picker.count() :]:
                asker = request.call.details.get(REQUEST, {}).get("prompt", {}).get("title", item.call.name)
                self._picker.addItem(f"Request {number}" + f" · {asker[:24]}" * (asker != item.call.name))
        self._picker.setVisible(len(self._requests) > 1)
        self._show()

    def let_go(self) -> None:
        self._requests, self._shown = [], ()
        self._unfolded.clear()
        with QSignalBlocker(self._picker):
            self._picker.clear()
        self._view.show_markup("")

    def resizeEvent(self, event: QResizeEvent) -> None:
        """In a narrow pane the button has only its icon."""
        others = self._picker.sizeHint().width() + self._switch.sizeHint().width()
        fits = self.width() - others > self.fontMetrics().horizontalAdvance(_AGAIN) + _AROUND_TEXT
        styles = Qt.ToolButtonStyle
        self._again.setToolButtonStyle(styles.ToolButtonTextBesideIcon if fits else styles.ToolButtonIconOnly)

    @property
    def _current(self) -> CallItem:
        return self._requests[self._picker.currentIndex()]

    def _choose(self, part: str) -> None:
        self._part = part
        self._show()

    def _show(self) -> None:
        item = self._current
        self._switch.show_titles([*_WRITTEN_OUT, *_RAW], self._part)
        self._again.setVisible(self._actions.can_repeat(item))
        before, self._shown = self._shown, (item, self._part, item.outcome, len(item.call.details), len(self._unfolded))
        if before != self._shown:
            kind = _RAW.get(self._part)
            markup = request_markup.raw(item, kind) if kind else _WRITTEN_OUT[self._part](item, self._unfolded)
            self._view.show_markup(markup, keeps_place=before[:2] == self._shown[:2])

    def _copy(self) -> None:
        kind = _RAW.get(self._part)
        self.copy_text([request_markup.raw_text(self._current, kind) if kind else self._view.toPlainText()])

    def _follow(self, link: QUrl) -> None:
        if link.scheme() == request_markup.TOOL_LINK:
            self._actions.open_tool(*json.loads(link.path()))
        else:
            self._unfolded.add(link.toString())
            self._show()
