"""The box in which the user writes to a chat."""

import asyncio
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, Qt, Signal
from PySide6.QtGui import QDropEvent, QKeyEvent
from PySide6.QtWidgets import QFrame

from gptstudio.formats.problems import FileError, cut
from gptstudio.runtime.events import Call
from gptstudio.runtime.questions.messages import Attachment, Message
from gptstudio.secrets.files import is_secret_file
from gptstudio.ui.app.chats import Chats
from gptstudio.ui.background import Tasks
from gptstudio.ui.forms.inputs import GrowingText, accept_files
from gptstudio.ui.widgets.basic import (
    ElidedLabel,
    button,
    caption,
    column,
    dropped_paths,
    framed,
    icon_button,
    popup_menu,
    row,
    styled,
)
from gptstudio.ui.widgets.dialogs import choose, choose_files
from gptstudio.ui.widgets.notices import Banner
from gptstudio.ui.widgets.plain_text import is_return

_EDITING = "Send replaces that message and all that follows it."


class _Text(GrowingText):
    sent = Signal()
    cancelled = Signal()
    last_wanted = Signal()
    files_given = Signal(list)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if is_return(event) and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.sent.emit()
        elif event.key() == Qt.Key.Key_Up and not self.text():
            self.last_wanted.emit()
        else:
            if event.key() == Qt.Key.Key_Escape:
                self.cancelled.emit()
            super().keyPressEvent(event)

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return bool(dropped_paths(source)) or super().canInsertFromMimeData(source)

    def dropEvent(self, event: QDropEvent) -> None:
        if paths := accept_files(event):
            self.files_given.emit(paths)
        else:
            super().dropEvent(event)


class ChatBox(QFrame):
    """One box serves every run, and writes to the selected one."""

    def __init__(self, chats: Chats) -> None:
        super().__init__()
        self._chats = chats
        self._tasks = Tasks(self)
        self._run: Call | None = None
        self._attachments: tuple[Attachment, ...] = ()
        self._edited: int | None = None
        self._draft = Message()
        """What the box held before a message was put there to be edited."""
        self._folder = Path.home()
        self.message = _Text()
        self.message.setAccessibleName("Message")
        self.message.setAcceptDrops(True)
        self.message.sent.connect(self._send)
        self.message.cancelled.connect(self._stop_editing)
        self.message.last_wanted.connect(self._edit_last)
        self.message.files_given.connect(lambda paths: self._tasks.start(self._attach(paths)))
        self.send_button = button("Send", self._send, role="primary")
        self.end_button = button("End Chat", lambda: self._answer(None))
        self._banner = Banner()
        self._names = ElidedLabel()
        self._remove = button("Remove", self._offer_removal, role="link")
        self._attached = framed(row(self._names, self._remove, margins=(6, 0, 4, 0)))
        self._attached.hide()
        attach = icon_button("attach", "Attach a file or a picture", lambda: self._tasks.start(self._browse()))
        line = row(attach, self.message, self.send_button, self.end_button)
        styled(self, "footer").setLayout(column(self._banner, self._attached, line, margins=6, spacing=4))
        self.hide()
        chats.changed.connect(self._refresh)
        chats.began.connect(self._take_focus)
        chats.edit_requested.connect(self._edit)

    def show_for(self, run: Call | None) -> None:
        if run is not self._run:
            self._stop_editing()
        self._run = run
        self._refresh()

    def _take_focus(self, run: Call) -> None:
        if run is self._run:
            self.message.setFocus()

    def _refresh(self) -> None:
        name = self._chats.names.get(self._run) if self._run else None
        self.setVisible(name is not None)
        self.message.setPlaceholderText(f"Message to {name}")
        is_waiting = bool(self._run and self._chats.is_waiting(self._run))
        for each in (self.send_button, self.end_button):
            each.setEnabled(is_waiting)
        if not is_waiting:  # A retry, for one, may take the edited message away.
            self._stop_editing()

    def _send(self) -> None:
        message = Message(self.message.text(), self._attachments, self._edited)
        if (message.text.strip() or message.attachments) and self._answer(message):
            if message.replaces is None:
                self._hold(Message())
            self.message.setFocus()

    def _answer(self, message: Message | None) -> bool:
        return bool(self._run and self._chats.answer(self._run, message))

    def _hold(self, message: Message) -> None:
        self.message.setPlainText(message.text)
        self.message.moveCursor(self.message.textCursor().MoveOperation.End)
        self._show_attached(message.attachments)

    def _edit_last(self) -> None:
        if self._run and (places := self._chats.editable(self._run)):
            self._edit(self._run, max(places))

    def _edit(self, run: Call, place: int) -> None:
        if run is self._run and (message := self._chats.editable(run).get(place)):
            if self._edited is None:
                self._draft = Message(self.message.text(), self._attachments)
            self._edited = place
            self._hold(message)
            self.message.setFocus()

    def _stop_editing(self) -> None:
        if self._edited is not None:
            self._edited = None
            self._hold(self._draft)

    async def _browse(self) -> None:
        await self._attach(await choose_files(self, "Attach Files", self._folder, several=True))

    async def _attach(self, paths: list[Path]) -> None:
        from gptstudio.agent.attachments import read_attachment

        faults = []
        for path in paths:
            self._folder = path.parent
            question = f"Attach {path.name}?", "Such a file often holds keys, which the model's service would get."
            if is_secret_file(path) and not await choose(self, *question, "Attach", destructive="Attach"):
                continue
            try:
                attachment = await asyncio.to_thread(read_attachment, path)
            except FileError as error:
                faults.append(str(error))
            else:
                self._show_attached((*self._attachments, attachment))
        if faults:
            self._banner.say("\n".join(faults), is_error=True, actions={"Dismiss": self._say_if_editing})
        self.message.setFocus()

    def _offer_removal(self) -> None:
        def remove(index: int) -> None:
            self._show_attached(self._attachments[:index] + self._attachments[index + 1 :])

        if len(self._attachments) == 1:
            remove(0)
            return
        names = (caption(cut(each.name, 60)) for each in self._attachments)
        entries = {f"{index + 1}. {name}": partial(remove, index) for index, name in enumerate(names)}
        popup_menu(self, entries).popup(self._remove.mapToGlobal(self._remove.rect().bottomLeft()))

    def _show_attached(self, attachments: tuple[Attachment, ...]) -> None:
        self._attachments = attachments
        self._names.setText(f"Attached: {', '.join(each.name for each in attachments)}")
        self._attached.setVisible(bool(attachments))
        self._say_if_editing()

    def _say_if_editing(self) -> None:
        self._banner.say("" if self._edited is None else _EDITING, actions={"Cancel": self._stop_editing})
