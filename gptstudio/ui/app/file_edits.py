"""Edits to a file that may or may not be open."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QFile, QObject, Signal
from PySide6.QtGui import QTextDocument

from gptstudio.formats.edits import EditError, TextEdit, apply_edits
from gptstudio.formats.encoding import EncodingError, SavedText
from gptstudio.formats.problems import FileError, cause_of, short_path
from gptstudio.language.changes import FileChange
from gptstudio.library.examples import is_example
from gptstudio.library.files import is_gone, read_text
from gptstudio.storage.atomic import write_atomically
from gptstudio.storage.drafts import Draft
from gptstudio.storage.journal import Journal, ReplaceError, roll_back_unfinished
from gptstudio.storage.moving import Moves, move_path, moved, remove_empty
from gptstudio.ui.app.buffer import Buffer
from gptstudio.ui.app.documents import OpenDocuments
from gptstudio.ui.app.drafts import DraftKeeper
from gptstudio.ui.widgets.basic import counted

_FAILURES = (OSError, EncodingError, FileError)
_KEPT_STEPS = 20
_Retrace = Callable[[QTextDocument], None]


class _Step(NamedTuple):
    """A change to several files. Its paths are those from before its moves."""

    title: str
    changes: Sequence[FileChange]
    moves: Moves
    depths: Mapping[Path, int] = {}
    """How many steps each open file's editor could undo when this one became its next."""
    spare_folders: Sequence[Path] = ()
    """Those that were made for the moves that this step takes back, the deepest first."""

    def is_next_in(self, buffer: Buffer) -> bool:
        change = next((change for change in self.changes if change.path == buffer.path), None)
        depth = self.depths.get(buffer.path, 0)  # One that has been opened since has no steps of its own.
        return bool(change and depth == buffer.qt_document.availableUndoSteps() and change.text == buffer.text())


class FileEdits(QObject):
    """An open file changes through its editor, where it can be undone, and is saved if it had nothing unsaved."""

    changed = Signal()
    about_to_go = Signal(Path)
    """A file or a folder is about to be moved or removed."""
    moved = Signal(Path, Path)
    """A file or a folder has gone from the first path to the second."""
    retraced = Signal(str)
    failed = Signal(str)
    """An amendment, an undo or a redo could not be made, or not in every file."""

    def __init__(self, documents: OpenDocuments, drafts: DraftKeeper) -> None:
        super().__init__(documents)
        self._documents = documents
        self._drafts = drafts
        self._undos: list[_Step] = []
        self._redos: list[_Step] = []

    def text(self, path: Path) -> str:
        """A file's text, which is empty if the file does not exist yet."""
        buffer = self._documents.find(path)
        return buffer.text() if buffer else _saved(path).text

    def apply(self, path: Path, edits: list[TextEdit]) -> bool:
        """Make the edits, and say whether they are on disk too. If this raises, nothing has changed."""
        if not (buffer := self._buffer_for(path)):
            saved = _saved(path)
            write_atomically(path, saved.encode(apply_edits(saved.text, edits)))
            self.changed.emit()
            return True
        is_saved = _can_be_saved_unasked(buffer)
        buffer.apply(edits)
        if is_saved and buffer.is_modified:
            try:
                buffer.save(buffer.path)
            except _FAILURES:
                buffer.qt_document.undo()
                raise
        self.changed.emit()
        return is_saved

    def amend(self, path: Path, edits_for: Callable[[str], list[TextEdit]]) -> None:
        """Edit a file's text, and tell the user if that fails or is not on disk yet."""
        try:
            if not self.apply(path, edits_for(self.text(path))):
                self.show_unsaved(path)
        except (EditError, EncodingError, FileError) as error:
            self.failed.emit(str(error))
        except OSError as error:
            self.failed.emit(f"{path}: not saved: {cause_of(error)}")

    def apply_together(self, title: str, changes: Sequence[FileChange], moves: Moves | None = None) -> None:
        """Make all the changes and moves, or none, as one step to undo. The title follows “Undid”."""
        for path, text, _ in changes:
            if self.text(path) != text:
                raise EditError(f"{path.name} has changed meanwhile, so nothing was changed")
        self._undos = [*self._undos[1 - _KEPT_STEPS :], self._perform(_Step(title, changes, moves or {}))]
        self._redos.clear()
        self.changed.emit()

    @property
    def last_title(self) -> str:
        """The title of the change that `undo` would take back, if there is one."""
        return self._undos[-1].title if self._undos else ""

    def undo(self) -> None:
        self._retrace(self._undos, len(self._undos) - 1, self._redos, QTextDocument.undo)

    def undo_from(self, buffer: Buffer) -> bool:
        """If a buffer's next step back is its part of a change to several files, take back all of that."""
        return self._retrace(self._undos, _index_at(self._undos, buffer), self._redos, QTextDocument.undo)

    def redo_from(self, buffer: Buffer) -> bool:
        return self._retrace(self._redos, _index_at(self._redos, buffer), self._undos, QTextDocument.redo)

    def recover(self, warn: Callable[[str], None]) -> None:
        """Take back what a kill left of `apply_together`. This comes before any file or draft is read."""
        for changed_since, failed in roll_back_unfinished():
            notes = ["A change to several files was cut short, and has been taken back."]
            if changed_since:
                notes.append(f"Changed since, and so left alone: {_listed(changed_since)}. Check the change there.")
            if failed:
                notes.append(f"Could not be written: {_listed(failed)}. The next launch tries again.")
            warn(" ".join(notes))

    def move_to_trash(self, path: Path) -> bool:
        self.about_to_go.emit(path)
        return bool(QFile(str(path)).moveToTrash())

    def show_unsaved(self, path: Path) -> None:
        self._documents.open(path).say("The change was made here, since this file has unsaved text. Save to apply it.")

    def _retrace(self, steps: list[_Step], index: int, ways_back: list[_Step], retrace: _Retrace) -> bool:
        """A file whose changed lines have been edited since is left as it is, and named."""
        if index < 0:
            return False
        step, verb = steps.pop(index), "Undid" if retrace is QTextDocument.undo else "Redid"
        try:
            carried = {change.path: change.carried_to(self.text(change.path)) for change in step.changes}
            changes = list(filter(None, carried.values()))
            ways_back.append(self._perform(step._replace(changes=changes), retrace))
        except (EditError, FileError) as error:
            steps.insert(index, step)
            self.failed.emit(str(error))
            return True
        self.changed.emit()
        if left := [path for path, change in carried.items() if not change]:
            self.failed.emit(f"{verb} {step.title}, but not in {_listed(left)}, where those lines have changed since.")
        else:
            self.retraced.emit(f"{verb} {step.title}" + (f" in {counted(len(changes), 'file')}." if changes else "."))
        return True

    def _perform(self, step: _Step, retrace: _Retrace | None = None) -> _Step:
        """The result is the step that takes this one back. If this raises, nothing has changed."""
        changes = [change._replace(path=moved(change.path, step.moves)) for change in step.changes]
        in_step = [buffer for buffer in self._documents.files if step.is_next_in(buffer) and buffer.path in step.depths]
        made = [folder for target in step.moves.values() for folder in target.parents if is_gone(folder)]
        writes = self._commit(step.moves, made, changes)
        for folder in step.spare_folders:
            self.about_to_go.emit(folder)
        remove_empty(step.spare_folders)
        depths = {}
        for change in changes:
            if buffer := self._documents.find(change.path):
                if retrace and buffer in in_step:
                    retrace(buffer.qt_document)
                    buffer.set_text(change.new_text)  # Its own steps may have led somewhere else.
                else:
                    buffer.apply(change.edits)
                target, data = writes[change.path]
                if target == change.path:
                    buffer.mark_saved(buffer.path, data)
                depths[change.path] = buffer.qt_document.availableUndoSteps()
        moves_back = {target: source for source, target in reversed(list(step.moves.items()))}
        return _Step(step.title, [change.inverse() for change in changes], moves_back, depths, made)

    def _commit(self, moves: Moves, made: list[Path], changes: Sequence[FileChange]) -> dict[Path, tuple[Path, bytes]]:
        """Make the moves, then the changes. Gives where each file's new bytes have gone."""
        journal, writes = Journal(moves, made), {}
        try:
            with ExitStack() as back:
                back.callback(journal.abandon)
                back.callback(remove_empty, made)
                journal.begin()
                for source, target in moves.items():
                    self._move(source, target)
                    back.callback(self._move, target, source)
                for change in changes:
                    self._buffer_for(change.path)
                writes = {change.path: self._write_for(change.path, change.new_text) for change in changes}
                journal.replace(dict(writes.values()))
                back.pop_all()
        except ReplaceError as failure:
            result = f"and the change could not be taken back in {_listed(failure.left)}"
            result = result if failure.left else "so nothing was changed"
            name = failure.path.name if failure.path in writes else failure.path.parent
            raise EditError(f"{name}: {cause_of(failure.error)}, {result}") from None
        return writes

    def _move(self, source: Path, target: Path) -> None:
        self.about_to_go.emit(source)
        try:
            move_path(source, target)
        except OSError as error:
            raise EditError(f"{source.name} cannot become {short_path(target)}: {cause_of(error)}") from None
        self.moved.emit(source, target)  # What is kept by path has to follow before a pane asks for it.
        for buffer in self._documents.files:
            buffer.move_to(moved(buffer.path, {source: target}))

    def _buffer_for(self, path: Path) -> Buffer | None:
        return self._documents.open(path) if is_example(path) else self._documents.find(path)

    def _write_for(self, path: Path, text: str) -> tuple[Path, bytes]:
        """Where a file's new text goes, and as what bytes: to the file, or if it is to stay unsaved, to its draft."""
        buffer = self._documents.find(path)
        try:
            if buffer and not _can_be_saved_unasked(buffer):
                return self._drafts.file_for(buffer), Draft(buffer.path, text, buffer.base).encode()
            return path, (buffer.saved if buffer else _saved(path)).encode(text)
        except _FAILURES as error:
            cause = cause_of(error) if isinstance(error, OSError) else error
            raise EditError(f"{path.name}: {cause}, so nothing was changed") from None


def _index_at(steps: list[_Step], buffer: Buffer) -> int:
    """Which step is the buffer's next, or -1."""
    return next((index for index in reversed(range(len(steps))) if steps[index].is_next_in(buffer)), -1)


def _can_be_saved_unasked(buffer: Buffer) -> bool:
    return buffer.is_on_disk and not (buffer.is_modified or buffer.has_changed_on_disk() or is_example(buffer.path))


def _listed(paths: list[Path]) -> str:
    return ", ".join(map(short_path, paths))


def _saved(path: Path) -> SavedText:
    return SavedText() if is_gone(path) else read_text(path)
