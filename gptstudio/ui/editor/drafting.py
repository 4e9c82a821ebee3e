"""Keeps a draft of each file with unsaved text, and brings the drafts back after a crash."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, QTimer

from gptstudio.library.files import cause_of
from gptstudio.storage.drafts import Draft, read_drafts, remove_draft, write_draft
from gptstudio.ui.editor.tabs import EditorTabs


class Drafting(QObject):
    def __init__(self, editors: EditorTabs, warn: Callable[[str], None]) -> None:
        super().__init__(editors)
        self._editors = editors
        self._warn = warn
        self._kept: dict[Path, tuple[int, str | None] | None] = {}
        """The revision and the base of each draft on disk."""
        self._is_discarded = False
        self._timer = QTimer(self, singleShot=True, interval=700)
        self._timer.timeout.connect(self.keep)
        editors.changed.connect(self._keep_soon)

    def recover(self) -> None:
        for draft in read_drafts():
            self._editors.recover(draft)
            self._kept[draft.path] = None

    def keep(self) -> None:
        buffers = {page.buffer.path: page.buffer for page in self._editors.pages if page.buffer.is_modified}
        buffers = {} if self._is_discarded else buffers
        try:
            for path in self._kept.keys() - buffers.keys():
                remove_draft(path)
                del self._kept[path]
            for path, buffer in buffers.items():
                if self._kept.get(path) != (state := (buffer.qt_document.revision(), buffer.base)):
                    write_draft(Draft(path, buffer.text(), buffer.base))
                    self._kept[path] = state
        except OSError as error:
            self._warn(f"Unsaved text would not survive a crash, since its draft cannot be written: {cause_of(error)}.")

    def discard(self) -> None:
        """The user is quitting, and has saved or given up each change."""
        self._is_discarded = True
        self.keep()

    def _keep_soon(self) -> None:
        if not self._timer.isActive():  # Steady typing must not put it off for ever.
            self._timer.start()
