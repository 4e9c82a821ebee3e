"""The box where the user writes to a chat tool."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame

from gptstudio.runtime.events import Call
from gptstudio.ui.app.chats import Chats
from gptstudio.ui.forms.inputs import GrowingText
from gptstudio.ui.widgets.basic import button, row, styled
from gptstudio.ui.widgets.plain_text import is_return


class _Message(GrowingText):
    sent = Signal()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if is_return(event) and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.sent.emit()
        else:
            super().keyPressEvent(event)


class ChatBox(QFrame):
    """One box serves every run, and writes to the selected one."""

    def __init__(self, chats: Chats) -> None:
        super().__init__()
        self._chats = chats
        self._run: Call | None = None
        self.message = _Message()
        self.message.setAccessibleName("Message")
        self.message.sent.connect(self._send)
        self.send_button = button("Send", self._send, role="primary")
        self.end_button = button("End Chat", lambda: self._answer(None))
        styled(self, "footer").setLayout(row(self.message, self.send_button, self.end_button, margins=6))
        self.hide()
        chats.changed.connect(self._refresh)
        chats.began.connect(self._take_focus)

    def show_for(self, run: Call | None) -> None:
        self._run = run
        self._refresh()

    def _take_focus(self, run: Call) -> None:
        if run is self._run:
            self.message.setFocus()

    def _refresh(self) -> None:
        name = self._chats.names.get(self._run) if self._run else None
        self.setVisible(name is not None)
        self.message.setPlaceholderText(f"Message to {name}")
        for each in (self.send_button, self.end_button):
            each.setEnabled(bool(self._run and self._chats.is_waiting(self._run)))

    def _send(self) -> None:
        if self.message.text().strip() and self._answer(self.message.text()):
            self.message.clear()
            self.message.setFocus()

    def _answer(self, message: str | None) -> bool:
        return bool(self._run and self._chats.answer(self._run, message))
