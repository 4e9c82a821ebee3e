"""Where the user writes to a chat tool."""

import asyncio

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame

from gptstudio.runtime.events import Call
from gptstudio.ui.form.inputs import GrowingText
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

    def __init__(self) -> None:
        super().__init__()
        self._run: Call | None = None
        self._names: dict[Call, str] = {}
        self._waiting: dict[Call, asyncio.Future[str | None]] = {}
        self.message = _Message()
        self.message.setAccessibleName("Message")
        self.message.sent.connect(self._send)
        self.send_button = button("Send", self._send, role="primary")
        self.end_button = button("End Chat", lambda: self._answer(None))
        styled(self, "footer").setLayout(row(self.message, self.send_button, self.end_button, margins=6))
        self.hide()

    async def next_message(self, run: Call, name: str) -> str | None:
        is_new = run not in self._names
        self._names[run], self._waiting[run] = name, asyncio.get_running_loop().create_future()
        self._refresh()
        if is_new and run == self._run:
            self.message.setFocus()
        try:
            return await self._waiting[run]
        finally:
            del self._waiting[run]
            self._refresh()

    def show_for(self, run: Call | None) -> None:
        self._run = run
        self._refresh()

    def forget(self, run: Call) -> None:
        self._names.pop(run, None)
        self._refresh()

    def _refresh(self) -> None:
        name = self._names.get(self._run) if self._run else None
        self.setVisible(name is not None)
        self.message.setPlaceholderText(f"Message to {name}")
        for each in (self.send_button, self.end_button):
            each.setEnabled(self._run in self._waiting)

    def _send(self) -> None:
        if self.message.text().strip() and self._answer(self.message.text()):
            self.message.clear()
            self.message.setFocus()

    def _answer(self, message: str | None) -> bool:
        waiting = self._waiting.get(self._run) if self._run else None
        if waiting and not waiting.done():
            waiting.set_result(message)
            return True
        return False
