"""The files that are open for editing, and which of them is current."""

import os
from collections.abc import Callable, Hashable
from itertools import count
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from gptstudio.formats.edits import TextEdit
from gptstudio.formats.encoding import SavedText
from gptstudio.language.document import Document
from gptstudio.library.files import SUFFIX, is_gone
from gptstudio.storage.drafts import Draft
from gptstudio.ui.app.buffer import Buffer
from gptstudio.ui.place import Place

MODIFIED_MARK = " ●"

Change = Callable[[Document, int], list[TextEdit]]
"""A change makes edits from a document and the index of the current tool in it. It may raise `EditError`."""


class OpenDocuments(QObject):
    added = Signal(Buffer)
    closed = Signal(Buffer)
    current_changed = Signal()
    changed = Signal()
    """The current buffer, a cursor, a parsed document or a buffer's state is another."""
    parsed = Signal(Buffer)
    checked = Signal(Buffer)
    saved = Signal(Path, Path)
    """The user has saved a buffer that had the first path, and now has the second."""
    moved = Signal(Path, Path)
    about_to_run = Signal(Path)
    """Tools of this file or folder are about to run, and will read their scripts from the disk."""
    focus_requested = Signal()
    """The keyboard should go to the current buffer."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.buffers: list[Buffer] = []
        """The open buffers, in the order of their tabs."""
        self.current: Buffer | None = None
        self.reopenable: list[Place] = []
        """The files that the user has closed, the latest last."""
        self._in_passing: Buffer | None = None

    @property
    def files(self) -> list[Buffer]:
        """The open buffers, apart from built-ins."""
        return [buffer for buffer in self.buffers if not buffer.is_builtin]

    def find(self, path: Path) -> Buffer | None:
        """The buffer of a file, which may have been opened through a link."""
        real = os.path.realpath(path)
        return next((buffer for buffer in self.buffers if os.path.realpath(buffer.path) == real), None)

    def name_of(self, buffer: Buffer, *, least_parts: int = 1) -> str:
        """Most files are called tool.gpt, so a name gains as many of its folders as tell it from the others."""
        parts, others = buffer.path.parts, [each.path.parts for each in self.buffers if each is not buffer]
        lengths = (n for n in range(least_parts, len(parts)) if all(other[-n:] != parts[-n:] for other in others))
        return Path(*parts[-next(lengths, len(parts)) :]).as_posix()

    def change_tool(self, change: Change, *, typing_in: Hashable = None) -> None:
        """Make a form's change as one step of the editor's undo; keystrokes in one field share a step."""
        if not (buffer := self.current):
            return
        buffer.parse_now()
        if (index := buffer.tool_index) is not None and not buffer.is_read_only:
            buffer.apply(change(buffer.document, index), joining=typing_in)
            if buffer.tool_index != index:
                buffer.go_to_tool(index)

    def texts(self) -> dict[Path, str]:
        return {buffer.path: buffer.text() for buffer in self.buffers if not buffer.is_read_only}

    def has_unsaved(self) -> bool:
        return any(buffer.is_modified or not buffer.is_on_disk for buffer in self.buffers)

    def has_text(self) -> bool:
        return bool(self.current and not self.current.is_image)

    def can_edit(self) -> bool:
        return bool(self.current and self.current.can_edit)

    def open(self, path: Path, *, in_passing: bool = False) -> Buffer:
        """A file opened in passing gives way to the next such one, unless it has been edited."""
        buffer = self.find(path)
        if not buffer:
            buffer, passed = self._add(Buffer.load(path)), self._in_passing
            if in_passing:
                self._in_passing = buffer
                if passed and not passed.qt_document.availableUndoSteps():
                    self.close(passed)
        elif buffer is self._in_passing and not in_passing:
            self._in_passing = None
        self.make_current(buffer)
        return buffer

    def new(self, text: str, folder: Path) -> None:
        self._add(Buffer(self._free_path(folder, "Untitled", SUFFIX), SavedText(text), is_on_disk=False))
        self.focus_requested.emit()

    def recover(self, draft: Draft) -> Buffer:
        """Show a draft in its file's buffer, or if another draft is there already, in a new one."""
        buffer = self.find(draft.path)
        if buffer and buffer.is_modified:
            return self._recover_as_copy(draft)
        buffer = buffer if is_gone(draft.path) else self.open(draft.path)
        if not buffer or buffer.is_read_only:
            if buffer:
                self.close(buffer)
            buffer = self._add(Buffer(draft.path, SavedText(), is_on_disk=False))
        buffer.set_text(draft.text)
        if buffer.is_modified:
            buffer.base = buffer.base and (draft.base or "unknown")
            buffer.say("This unsaved text was recovered. Undo goes back to the saved file.")
            buffer.touched_on_disk.emit()
        return buffer

    def make_current(self, buffer: Buffer | None) -> None:
        if buffer is not self.current:
            self.current = buffer
            self.current_changed.emit()
            self.changed.emit()

    def reorder(self, before: int, after: int) -> None:
        self.buffers.insert(after, self.buffers.pop(before))

    def close(self, buffer: Buffer, *, may_reopen: bool = False) -> None:
        """Close a buffer without asking. If it was current, its neighbour becomes so."""
        index = self.buffers.index(buffer)
        del self.buffers[index]
        if may_reopen and buffer.is_on_disk:
            self.reopenable.append(Place(buffer.path, line=buffer.line))
        if buffer is self._in_passing:
            self._in_passing = None
        self.closed.emit(buffer)
        if buffer is self.current:
            self.make_current(self.buffers[min(index, len(self.buffers) - 1)] if self.buffers else None)
        buffer.deleteLater()
        self.changed.emit()

    def note_save(self, buffer: Buffer, before: Path) -> None:
        """Announce the user's save. Save As may have replaced a file that is open too, which is closed."""
        for other in [each for each in self.buffers if each is not buffer and each.path == buffer.path]:
            self.close(other)
        self.saved.emit(before, buffer.path)

    def _recover_as_copy(self, draft: Draft) -> Buffer:
        path = self._free_path(draft.path.parent, f"{draft.path.stem} (recovered)", draft.path.suffix)
        buffer = self._add(Buffer(path, SavedText(draft.text), is_on_disk=False))
        buffer.mark_unsaved()
        buffer.say(f"This is another unsaved text of {draft.path.name} that was recovered. Save it, or close it.")
        return buffer

    def _free_path(self, folder: Path, stem: str, suffix: str) -> Path:
        paths = (folder / f"{stem}{f' {number}' if number > 1 else ''}{suffix}" for number in count(1))
        return next(path for path in paths if not os.path.lexists(path) and not self.find(path))

    def _add(self, buffer: Buffer) -> Buffer:
        buffer.setParent(self)
        buffer.parsed.connect(lambda: self.parsed.emit(buffer))
        buffer.checked.connect(lambda: self.checked.emit(buffer))
        buffer.moved.connect(self.moved)
        for signal in (buffer.parsed, buffer.cursor_moved, buffer.state_changed):
            signal.connect(self.changed)
        self.buffers.append(buffer)
        self.added.emit(buffer)
        self.make_current(buffer)
        return buffer
