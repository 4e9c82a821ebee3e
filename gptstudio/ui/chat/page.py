"""The Chat tab of a run."""

from collections.abc import Callable

from PySide6.QtCore import Qt

from gptstudio.runtime.questions.messages import Message
from gptstudio.ui.app.chats import Chats
from gptstudio.ui.background import timer
from gptstudio.ui.calls.call_item import CallItem
from gptstudio.ui.calls.call_views import CallPage
from gptstudio.ui.chat.rows import SIZE_LIMIT, MessageRow, Row, entries_of, row_for
from gptstudio.ui.forms.model_input import ModelInput
from gptstudio.ui.widgets.basic import (
    STRETCH,
    button,
    column,
    discard,
    framed,
    icon_button,
    label,
    row,
    scrolling,
    styled,
)
from gptstudio.ui.widgets.dialogs import inform

_AT_A_TIME = 40
"""Each entry has widgets of its own, and hundreds would slow every reply."""


class ChatPage(CallPage):
    def __init__(self, chats: Chats, models: Callable[[], list[str]]) -> None:
        super().__init__()
        self._chats = chats
        self._models = models
        self._last_model = ""
        self._item: CallItem | None = None
        self._shown_size = 0
        self._wanted = _AT_A_TIME
        self._from_end: int | None = 0
        """How far above its end the view keeps. With None it stays where the reader has put it."""
        self._rows: dict[tuple[int, object], Row] = {}
        self._notice = label("The start of this chat is under Output.", "muted", wraps=True)
        self._earlier = button("Show Earlier Messages", self._show_earlier, role="link")
        self._list = column(spacing=4)
        again = icon_button("restart", "Retry this reply", self._retry)
        other = icon_button("model-provider", "Retry on another model", lambda: self.tasks.start(self._retry_on()))
        self._retries = framed(row(again, other, STRETCH, spacing=0))
        parts = self._notice, self._earlier, self._list, self._retries
        area = scrolling(column(*parts, STRETCH, margins=(12, 4, 12, 8)))
        area.setAccessibleName("Chat")
        area.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        if content := area.widget():
            styled(content, "page")
        self._bar = area.verticalScrollBar()
        self._bar.valueChanged.connect(self._note_place)
        self._bar.rangeChanged.connect(self._keep_place)
        self._ticker = timer(self, self._catch_up, 100, repeats=True)
        self.tools = [icon_button("copy", "Copy the chat as Markdown", self._copy)]
        self.setLayout(column(area))
        self.setFocusProxy(area)
        chats.changed.connect(self._offer_actions)

    def show_call(self, item: CallItem) -> None:
        if item is not self._item:
            self.let_go()
        self._item = item
        self._show(item)
        if item.outcome:
            self._ticker.stop()
        else:
            self._ticker.start()

    def let_go(self) -> None:
        self._ticker.stop()
        while self._rows:
            discard(self._rows.popitem()[1])
        self._item, self._wanted, self._from_end = None, _AT_A_TIME, 0

    def _catch_up(self) -> None:
        item = self._item
        if item and self.isVisible() and not (item.call.is_waiting and item.call.spool.end == self._shown_size):
            self._show(item)

    def _show(self, item: CallItem) -> None:
        entries, self._shown_size = entries_of(item), item.call.spool.end
        self._earlier.setVisible(has_more := len(entries) > self._wanted)
        self._notice.setVisible(self._shown_size > SIZE_LIMIT and not has_more)
        del entries[: -self._wanted]
        for gone in self._rows.keys() - {entry.key for entry in entries}:
            discard(self._rows.pop(gone))
        for place, entry in enumerate(entries):
            if entry.key not in self._rows:
                self._rows[entry.key] = row_for(entry, self._edit)
                self._list.insertWidget(place, self._rows[entry.key])
            self._rows[entry.key].show_entry(entry, is_named=not place or entry.speaker != entries[place - 1].speaker)
        self._offer_actions()

    def _offer_actions(self) -> None:
        run = self._item.call if self._item else None
        editable = self._chats.editable(run) if run else {}
        self._retries.setVisible(bool(run and self._chats.is_waiting(run)))
        for (place, _), each in self._rows.items():
            if isinstance(each, MessageRow):
                each.edit_button.setVisible(place in editable)

    def _edit(self, place: int) -> None:
        if self._item:
            self._chats.edit_requested.emit(self._item.call, place)

    def _retry(self, model: str = "") -> None:
        self.setFocus()  # Or the button, as it goes, would pass the focus to a reply and scroll there.
        if self._item:
            self._chats.answer(self._item.call, Message(is_retry=True, model=model))

    async def _retry_on(self) -> None:
        item, model = self._item, ModelInput("Model", self._models)
        model.box.setAccessibleName("Model")
        model.set_value(self._last_model)
        model.set_placeholder("Type or pick a model")
        content = column(label("It writes this one reply. Later ones are by the tool's own model.", "muted"), model)
        if await inform(self, "Retry on Another Model", content, "Retry") and item is self._item:
            self._last_model = model.value()
            self._retry(self._last_model)

    def _show_earlier(self) -> None:
        self._wanted += _AT_A_TIME
        self._from_end = self._bar.maximum() - self._bar.value()
        self.setFocus()  # Or the button, as it goes, would pass the focus to a reply and scroll there.
        if self._item:
            self._show(self._item)

    def _note_place(self, place: int) -> None:
        if (from_end := self._bar.maximum() - place) != self._from_end:
            self._from_end = None if from_end else 0

    def _keep_place(self) -> None:
        if self._from_end is not None:
            self._bar.setValue(self._bar.maximum() - self._from_end)

    def _copy(self) -> None:
        entries = entries_of(self._item) if self._item else []
        self.copy_text(f"**{each.speaker}**\n\n{each.text}\n\n" for each in entries if each.text)
