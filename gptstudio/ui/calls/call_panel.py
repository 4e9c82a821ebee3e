"""The panel for one call: how it stands, and its output, its input or another view of it."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QProgressBar, QSizePolicy, QWidget

from gptstudio.results.places import LinkFinder
from gptstudio.runtime.events import SET_UP, Progressed
from gptstudio.runtime.spool import Spool
from gptstudio.ui.calls.call_item import CallItem
from gptstudio.ui.calls.call_views import CallPage, CallView, CallViews
from gptstudio.ui.calls.panel import OutputPanel
from gptstudio.ui.calls.result_views import RESULT_VIEWS, ReasoningFoldout, read_result
from gptstudio.ui.calls.transcript import Transcript
from gptstudio.ui.widgets.basic import STRETCH, ElidedLabel, framed, row, styled
from gptstudio.ui.widgets.notices import Picture
from gptstudio.ui.widgets.view_switch import ViewSwitch

OUTPUT, INPUT = "Output", "Input"
_BEST_FORM = "Best"
"""What is remembered of a click on Output. Its own name stands for the plain text, among the forms."""
_TEXT = "Text"
_ROOM_TO_GROW = 90
_LEAST_STATUS = "exit 0 · 100 ms"
_STEPS = 1000


class CallPanel(OutputPanel):
    def __init__(self, views: CallViews) -> None:
        self._views = views
        self._item: CallItem | None = None
        self._failure: tuple[str, Mapping[str, Callable[[], object]]] = ("", {})
        self._pages: dict[str, CallPage] = {}
        self._has_asked_for_room = False
        self._shows_input = False
        self._stays_on_output = False
        self._picture = Picture()
        self.status = ElidedLabel("", Qt.TextElideMode.ElideRight)
        self.status.setContentsMargins(4, 0, 10, 0)
        self._switch = ViewSwitch()
        self._switch.clicked.connect(self._choose_tab)
        self._forms = styled(QComboBox(), "slim")
        self._forms.setAccessibleName("Show as")
        self._forms.setToolTip("Show the output in another form")
        self._forms.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self._forms.activated.connect(lambda: self.choose(self._forms.currentData()))
        self._tabs = framed(row(self._switch, self._forms, spacing=4))
        self._tabs.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
        self._offered: list[CallView] = []
        self._preview = ElidedLabel("excerpt", Qt.TextElideMode.ElideRight, shortest=24)
        self._preview.setContentsMargins(6, 0, 6, 0)
        super().__init__(self._tabs, self._preview, self._picture, self.status)
        self._progress = ProgressStrip()
        self.rows.insertWidget(self.rows.indexOf(self.view), self._progress)
        self._reasoning = ReasoningFoldout()
        self.rows.insertWidget(self.rows.indexOf(self.view), self._reasoning)
        self._own_row = row(STRETCH, margins=(8, 3, 6, 0))
        self.header_rows.insertLayout(0, self._own_row)
        self.view.refreshed.connect(self.show_status)
        self.view.place_requested.connect(views.place_requested)
        views.changed.connect(self.show_status)

    def show_call(
        self, item: CallItem | None, failure: str = "", remedies: Mapping[str, Callable[[], object]] = {}
    ) -> None:
        if item is not self._item:
            self._leave_call()
        self._item, self._failure = item, (failure, remedies)
        if item and item.outcome and not (item.reading or self._tasks.is_running("read")):
            self._tasks.start(self._read(item), replacing="read")
        if not item or item.outcome or self.view.transcript is not item.transcript:
            self.view.links = LinkFinder(_folders_of(item))
        self._show()

    def choose(self, title: str) -> None:
        """Show a tab. Input stays from call to call until it is chosen again; any other is remembered for the tool."""
        self._shows_input = title == INPUT and not self._shows_input
        self._stays_on_output = False
        if self._item and title != INPUT:
            self._views.remember(self._item.tool_key, title)
        self._show()

    def leave_input(self) -> None:
        if self._shows_input:
            self.choose(INPUT)

    def showEvent(self, event: QShowEvent) -> None:
        self._show()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.show_status()

    def show_status(self) -> None:
        self._progress.show_progress(self._item.call.progress if self._item else None)
        has_reasoning = not isinstance(self._page, CallPage) or self._page.has_reasoning_above
        self._reasoning.show_requests(self._item.requests if self._item and has_reasoning else ())
        if item := self._item:
            if self._suitable(item) != self._offered:
                self._show()
            self._picture.show_icon(item.picture)
            amount = "" if self._shows_input else f" · {item.amount}"  # Only the output in view is counted.
            self._set_status(f"{item.state} · {item.duration}{amount}", may_grow=not item.outcome)

    def _choose_tab(self, title: str) -> None:
        self.choose(_BEST_FORM if title == OUTPUT else title)

    def _leave_call(self) -> None:
        self._tasks.cancel("read")
        self._stays_on_output = self._has_asked_for_room = False
        if self._item:
            self._item.reading = None
        for page in self._pages.values():
            page.let_go()

    async def _read(self, item: CallItem) -> None:
        item.reading = await read_result(item)
        # The text is not taken from someone who has begun to read it.
        start, end = self.view.selection
        is_touched = not self.view.follows or start != end or self.find_bar.isVisible()
        self._stays_on_output = is_touched and self.view.isVisible()
        self.show_status()

    def _place_switch(self) -> int:
        """In a narrow panel the tabs get a row of their own. Gives the width that is left for the status."""
        tabs = self._tabs.sizeHint().width() + self.tools.spacing()
        buttons = (
            self.tools.minimumSize().width() - self.status.minimumWidth() - tabs * (self.tools.indexOf(self._tabs) >= 0)
        )
        beside = self.width() - buttons - tabs
        fits = beside >= self.fontMetrics().horizontalAdvance(_LEAST_STATUS)
        if (home := self.tools if fits else self._own_row).indexOf(self._tabs) < 0:
            (self._own_row if fits else self.tools).removeWidget(self._tabs)
            home.insertWidget(0, self._tabs)
            self.tools.removeWidget(self._preview)
            self.tools.insertWidget(1 if fits else 2, self._preview, 1)
        return beside if fits else beside + tabs

    def _set_status(self, text: str, *, may_grow: bool) -> None:
        """The status has a fixed size, with room to spare: otherwise each frame of a flood would move the buttons."""
        needed = self.status.fontMetrics().size(0, text).grownBy(self.status.contentsMargins())
        room = QSize(max(self._place_switch(), _ROOM_TO_GROW), needed.height())
        if not may_grow:
            self.status.setFixedSize(needed.boundedTo(room))
        elif not min(needed.width(), room.width()) <= self.status.minimumWidth() <= room.width():
            self.status.setFixedSize((needed + QSize(_ROOM_TO_GROW, 0)).boundedTo(room))
        self.status.setText(text)
        self.status.setToolTip(text if needed.width() > room.width() else "")

    def _suitable(self, item: CallItem) -> list[CallView]:
        return [view for view in (*RESULT_VIEWS, *self._views.added) if view.suits(item)]

    def _title_for(self, item: CallItem, views: list[CallView]) -> str:
        if self._shows_input:
            return INPUT
        if self._stays_on_output:
            return OUTPUT
        choice = self._views.choice(item.tool_key)
        if choice in (OUTPUT, *(view.title for view in views)):
            return choice
        among = [view for view in views if choice != _BEST_FORM or view in RESULT_VIEWS]
        return next((view.title for view in reversed(among) if view.leads(item)), OUTPUT)

    def _show_tabs(self, views: list[CallView], title: str) -> None:
        """The forms of the result share one tab, beside which a list offers the others."""
        self._offered = views
        forms = [OUTPUT, *(view.title for view in views if view in RESULT_VIEWS)]
        others = [view.title for view in views if view not in RESULT_VIEWS]
        self._switch.show_titles([OUTPUT, *others, INPUT], OUTPUT if title in forms else title)
        if forms != list(map(self._forms.itemData, range(self._forms.count()))):
            self._forms.clear()
            for form in forms:
                self._forms.addItem(_TEXT if form == OUTPUT else form, form)
        self._forms.setCurrentIndex(self._forms.findData(title))
        self._forms.setVisible(title in forms and len(forms) > 1)

    def _show(self) -> None:
        for part in (self._picture, self.status, self._tabs):
            part.setVisible(bool(self._item))
        if not (item := self._item):
            self.view.placeholder = ""
            self._preview.clear()
            self.show_page(None)
            self.show_status()
            self.show_transcript(Transcript(Spool()))
            return
        views = self._suitable(item)
        title = self._title_for(item, views)
        self._show_tabs(views, title)
        self.view.placeholder = (
            "No input." if title == INPUT else "No output." if item.outcome else "Waiting for output…"
        )
        self.show_transcript(item.input if title == INPUT else item.transcript)
        self.view.note_growth()
        self.view.viewport().update()
        self.show_page(next((self._page_for(view, item) for view in views if view.title == title), None))
        self._preview.setText("" if item.call.input == "{}" else " ".join(item.call.input[:300].split()))
        failure, remedies = self._failure
        if failure:
            if links := self.view.links.links_in(failure[:1000]):
                remedies = {"Go to Line": lambda: self.view.follow(links[0]), **remedies}
            self.banner.say(failure, is_error=True, actions=remedies)
        self.show_status()

    def _page_for(self, view: CallView, item: CallItem) -> CallPage:
        if view.title not in self._pages:
            self._pages[view.title] = view.build()
        self._pages[view.title].show_call(item)
        if view.is_large and self.isVisible() and not self._has_asked_for_room:
            self._has_asked_for_room = True
            self._views.room_wanted.emit()
        return self._pages[view.title]


def _folders_of(item: CallItem | None) -> list[Path]:
    """Where a relative path in a call's output may start."""
    if item and (set_up := item.call.details.get(SET_UP)):
        return [Path(set_up["folder"])]
    if not (item and (request := item.root.request)):
        return []
    return [request.folder, (request.folder / request.tool.source).parent]


class ProgressStrip(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._bar = QProgressBar()
        self._bar.setAccessibleName("Progress")
        self._bar.setTextVisible(False)
        self._bar.setFixedWidth(160)
        self._words = ElidedLabel()
        self.setLayout(row(self._bar, self._words, margins=(12, 8, 12, 2), spacing=10))
        self.hide()

    def show_progress(self, progress: Progressed | None) -> None:
        self.setVisible(bool(progress))
        if progress:
            share = progress.share
            self._bar.setMaximum(0 if share is None else _STEPS)  # With no maximum, the bar only keeps moving.
            self._bar.setValue(round((share or 0) * _STEPS))
            self._words.setText(progress.in_words)
