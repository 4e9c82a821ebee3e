"""The chats that runs are holding with the user. Each is known by the first call of its run."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from gptstudio.library.files import is_gone
from gptstudio.ui.app.documents import OpenDocuments

if TYPE_CHECKING:
    from gptstudio.runtime.events import Call
    from gptstudio.runtime.questions.messages import Message
    from gptstudio.runtime.run import Run


class Chats(QObject):
    began = Signal(object)
    """This run's chat waits for its first message."""
    changed = Signal()
    edit_requested = Signal(object, int)
    """The user wants to edit the message at this place in this run's output."""

    def __init__(self, parent: QObject, documents: OpenDocuments) -> None:
        super().__init__(parent)
        self._documents = documents
        self._new_paths: dict[Path, Path] = {}
        documents.moved.connect(lambda old, new: self._new_paths.update({old: new}))
        self.names: dict[Call, str] = {}
        """The name of the tool that each chat is with."""
        self._waiting: dict[Call, tuple[Run, asyncio.Future[Message | None]]] = {}

    async def next_message(self, whole: "Run", name: str) -> "Message | None":
        run = whole.call
        is_new = run not in self.names
        self.names[run], self._waiting[run] = name, (whole, asyncio.get_running_loop().create_future())
        self.changed.emit()
        if is_new:
            self.began.emit(run)
        try:
            return await self._waiting[run][1]
        finally:
            del self._waiting[run]
            self.changed.emit()

    def is_waiting(self, run: "Call") -> bool:
        return run in self._waiting and not self._waiting[run][1].done()

    def editable(self, run: "Call") -> "dict[int, Message]":
        return self._waiting[run][0].editable if self.is_waiting(run) else {}

    def answer(self, run: "Call", message: "Message | None") -> bool:
        """Send a message, or with None end the chat. The result is whether the chat was waiting for it."""
        if is_waiting := self.is_waiting(run):
            whole, answer = self._waiting[run]
            if message:
                self._documents.about_to_run.emit(Path(whole.request.tool.source))
            answer.set_result(message and message._replace(unsaved=self._texts_for(whole)))
            self.changed.emit()
        return is_waiting

    def _texts_for(self, run: "Run") -> dict[Path, str]:
        """The editor's texts. A chat goes on with a file that has since been named, moved, or closed unsaved."""
        texts = self._documents.texts()
        gone = {path: text for path, text in run.request.unsaved.items() if is_gone(path)}
        return {path: texts.get(self._new_paths.get(path, path), text) for path, text in gone.items()} | texts

    def forget(self, run: "Call") -> None:
        if self.names.pop(run, None) is not None:
            self.changed.emit()
