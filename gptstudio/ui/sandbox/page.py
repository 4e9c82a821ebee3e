"""What a run has been refused, each with a button that allows it, and the hosts that it has reached."""

from functools import partial

from PySide6.QtWidgets import QWidget

from gptstudio.config.sandbox import Allowance
from gptstudio.runtime.events import DetailsAttached, Event
from gptstudio.runtime.sandbox.record import reached_in, refused_in
from gptstudio.ui.app.runs import RunController
from gptstudio.ui.calls.call_item import CallItem
from gptstudio.ui.calls.call_views import CallPage
from gptstudio.ui.sandbox.shield import in_words
from gptstudio.ui.sandbox.switch import Switch
from gptstudio.ui.style.icons import icon
from gptstudio.ui.widgets.basic import STRETCH, button, column, discard, framed, label, row, scrolling
from gptstudio.ui.widgets.notices import Picture


class SandboxPage(CallPage):
    def __init__(self, switch: Switch, runs: RunController) -> None:
        super().__init__()
        self._switch = switch
        self._runs = runs
        self._item: CallItem | None = None
        self._rows: list[QWidget] = []
        self._list = column(spacing=4)
        self.setLayout(column(scrolling(column(self._list, STRETCH, margins=(12, 8, 12, 8)))))
        switch.changed.connect(self._show)
        runs.heard.connect(self._hear)

    def show_call(self, item: CallItem) -> None:
        if item is not self._item:
            self._item = item
            self._show()

    def let_go(self) -> None:
        self._item = None

    def _hear(self, event: Event) -> None:
        if self._item and isinstance(event, DetailsAttached) and event.call is self._item.call:
            self._show()

    def _show(self) -> None:
        while self._rows:
            discard(self._rows.pop())
        if not (item := self._item):
            return
        settings = self._switch.settings_for(item.request) if item.request else None
        for each in refused_in(item.call.details):
            is_allowed = bool(settings and each in settings.allowances)
            allow = button("Allowed" if is_allowed else "Allow", partial(self._allow, item, each))
            allow.setEnabled(not is_allowed and bool(settings or item.call in self._runs.kept))
            allow.setToolTip("Allow this from now on" + (", and run again" if item.call in self._runs.kept else ""))
            self._add(Picture(icon("shield", "amber")), f"Refused to {in_words(each)}", allow)
        for each in reached_in(item.call.details):
            self._add(Picture(icon("http")), f"Reached {each.target}")

    def _add(self, picture: QWidget, text: str, *buttons: QWidget) -> None:
        line = row(picture, label(text, wraps=True), *buttons, spacing=8)
        line.setStretch(1, 1)
        self._rows.append(framed(line))
        self._list.addWidget(self._rows[-1])

    def _allow(self, item: CallItem, wanted: Allowance) -> None:
        if run := self._runs.kept.get(item.call):
            run.stop()
            self._runs.repeat(run, self._switch.allowing(run.request, wanted))
        elif item.request:
            self._switch.allowing(item.request, wanted)
