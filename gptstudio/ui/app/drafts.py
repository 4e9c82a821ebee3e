"""Each file with unsaved text has a draft, which comes back after a crash."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject

from gptstudio.formats.problems import cause_of
from gptstudio.storage.atomic import write_atomically
from gptstudio.storage.drafts import Draft, make_drafts_folder, new_draft_file, read_drafts
from gptstudio.ui.app.buffer import Buffer
from gptstudio.ui.app.documents import OpenDocuments
from gptstudio.ui.background import timer


class DraftKeeper(QObject):
    """The keeper writes and removes only the drafts whose text has been in a buffer, before the user's eyes."""

    def __init__(self, documents: OpenDocuments, warn: Callable[[str], None]) -> None:
        super().__init__(documents)
        self._documents = documents
        self._warn = warn
        self._files: dict[Buffer, Path] = {}
        self._kept: dict[Path, tuple[int, str | None]] = {}
        """The revision and the base that were last written to each of those files."""
        self._is_discarded = False
        self._timer = timer(self, self.keep, 700)
        documents.changed.connect(self._keep_soon)

    def recover(self) -> None:
        for file, draft in read_drafts().items():
            if (buffer := self._documents.recover(draft)).is_modified:
                self._files[buffer] = file
            else:
                with suppress(OSError):
                    file.unlink()  # Its text is what the edited file holds.

    def file_for(self, buffer: Buffer) -> Path:
        """Where a buffer's draft is to be written."""
        make_drafts_folder()
        return self._files.setdefault(buffer, new_draft_file())

    def keep(self) -> None:
        unsaved = [buffer for buffer in self._documents.buffers if buffer.is_modified and not self._is_discarded]
        try:
            for buffer in self._files.keys() - unsaved:
                self._files[buffer].unlink(missing_ok=True)
                self._kept.pop(self._files.pop(buffer), None)
            for buffer in unsaved:
                file, state = self.file_for(buffer), (buffer.qt_document.revision(), buffer.base)
                if self._kept.get(file) != state:
                    write_atomically(file, Draft(buffer.path, buffer.text(), buffer.base).encode())
                    self._kept[file] = state
        except OSError as error:
            self._warn(f"Unsaved text would not survive a crash, since its draft cannot be written: {cause_of(error)}.")

    def discard(self) -> None:
        """The user is quitting, and has saved or given up each change."""
        self._is_discarded = True
        self.keep()

    def _keep_soon(self) -> None:
        if not self._timer.isActive():  # Steady typing must not put it off for ever.
            self._timer.start()
