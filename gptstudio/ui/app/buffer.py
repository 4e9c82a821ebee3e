"""An open file: its text in Qt, how it was saved, and what the parser makes of it."""

import asyncio
from collections import deque
from collections.abc import Hashable, Iterator
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject, QSignalBlocker, Signal
from PySide6.QtGui import QTextCursor, QTextDocument
from PySide6.QtWidgets import QPlainTextDocumentLayout

from gptstudio.formats.edits import TextEdit
from gptstudio.formats.encoding import SavedText
from gptstudio.formats.problems import FileError, Problem
from gptstudio.formats.spans import Span
from gptstudio.kinds import SOURCES
from gptstudio.language.document import Document
from gptstudio.language.parser import parse
from gptstudio.library.files import API_SIZE_LIMIT, is_tool_file, read_bytes
from gptstudio.library.json_layout import laid_out
from gptstudio.library.outline import FileOutline, outline
from gptstudio.library.sources import SourceDocument
from gptstudio.storage.atomic import write_atomically
from gptstudio.storage.folders import fingerprint
from gptstudio.ui.background import Tasks
from gptstudio.ui.widgets.plain_text import PARAGRAPH_END, from_units, to_units

# Qt takes each of these for the end of a paragraph, so the editor holds another character in its place.
_UNHOLDABLE = "\r\u2029\ufdd0\ufdd1"
_STAND_INS = [*"␍␞␟␜␝␛␚␙", *map(chr, range(0xE000, 0xF900))]
_LONG_TEXT = 100_000
_LINE_LIMIT = 1_000_000
_SLICE = 2**16
_LAID_OUT = "This document is one line, too long to edit. It is shown here with a member on each line."
_IMAGES = {".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".ico"}


class Buffer(QObject):
    parsed = Signal()
    """`document` has caught up with the text."""
    moved = Signal(Path, Path)
    state_changed = Signal()
    """The buffer has a new path, has gained or lost unsaved changes, or is no longer read-only or loading."""
    cursor_moved = Signal()
    line_requested = Signal(int)
    """The cursor has been sent to this line, which its editor should bring into view."""
    cursor_requested = Signal()
    """The cursor has been sent further along its line."""
    notice_changed = Signal()
    checked = Signal(object)
    """These are the findings for `document` as it is now."""
    touched_on_disk = Signal()
    """The file may have changed on disk."""

    def __init__(self, path: Path, saved: SavedText, *, is_on_disk: bool = True, is_read_only: bool = False) -> None:
        super().__init__()
        self.path = path
        self.saved = saved
        self.is_read_only = is_read_only
        self.notice = ("", False)
        """The last message for the user about this file, and whether it is an error."""
        self.read_error: FileError | None = None
        """Why the file could not be read when it was opened."""
        self.base = fingerprint(saved.encode(saved.text)) if is_on_disk else None
        """The fingerprint of the bytes on disk that the text is an edit of."""
        self._tasks = Tasks(self)
        self._last_step: object = None
        self._stand_ins: dict[str, str] = {}
        self.qt_document = QTextDocument(self)
        self.qt_document.setDocumentLayout(QPlainTextDocumentLayout(self.qt_document))
        is_long_source = len(saved.text) >= _LONG_TEXT and SOURCES.claimant(path, saved.text)
        unread = SourceDocument(saved.text) if is_long_source else None
        held = self._held(saved.text)
        first, *rest = _slices(held) if unread else [held]
        self._unloaded = deque(rest)
        """The end of a long document of another kind, which Qt takes a slice at a time."""
        self.qt_document.setPlainText(first)
        self.qt_document.setUndoRedoEnabled(not rest)
        self.qt_document.setModified(False)
        self.qt_document.modificationChanged.connect(self.state_changed)
        # `contentsChanged` comes only after the cursor's signals, whose listeners must know that `document` is stale.
        self.qt_document.contentsChange.connect(self._parse_soon)
        self.document, self.outline = (unread, FileOutline()) if unread else self._analyse(saved.text)
        self.is_stale = False
        if unread:
            self._parse_soon()
        self.has_folds = False
        """Whether any lines may be folded away. Until then, no view need look for them."""
        self.cursor = QTextCursor(self.qt_document)

    @classmethod
    def load(cls, path: Path) -> "Buffer":
        """Read a file, or with a bare name a built-in. What cannot be read gives a buffer too, which says why."""
        if not path.is_absolute():
            buffer = cls(path, SavedText(_builtin_text(path.name)), is_read_only=True)
            buffer.say("This tool is built into GPT Studio. Run it from its form, or name it under Tools.")
            return buffer
        if path.suffix.lower() in _IMAGES:
            return cls(path, SavedText(), is_read_only=True)
        try:
            return cls(path, read_for_editing(path))
        except FileError as error:
            text = _laid_out_api(path)
            buffer = cls(path, SavedText(text), is_read_only=True)
            if text:
                buffer.say(_LAID_OUT)
            else:
                buffer.read_error = error
            return buffer

    @property
    def is_on_disk(self) -> bool:
        return self.base is not None

    @property
    def is_builtin(self) -> bool:
        return not self.path.is_absolute()

    @property
    def is_image(self) -> bool:
        return self.is_read_only and self.path.suffix.lower() in _IMAGES

    @property
    def can_edit(self) -> bool:
        return not (self.is_read_only or self._unloaded)

    @property
    def is_long(self) -> bool:
        """Whether parsing takes long enough to be felt."""
        return len(self.document.text) >= _LONG_TEXT

    @property
    def is_tool_source(self) -> bool:
        """Whether the file is meant to give tools, as an OpenAPI document is too. A script or an icon is not."""
        return self.holds_tools or not self.document.is_gpt or bool(self.document.tools)

    @property
    def holds_tools(self) -> bool:
        """Whether the text is that of a .gpt file."""
        return self._is_named_as_gpt and self.document.is_gpt

    @property
    def _is_named_as_gpt(self) -> bool:
        """A file without a suffix is too, unless it is named like .env, Dockerfile or LICENSE."""
        name = self.path.name
        is_other = self.path.suffix or name.startswith(".") or name.endswith("file") or name.isupper()
        return is_tool_file(self.path) or self.is_builtin or not is_other

    @property
    def is_modified(self) -> bool:
        return self.qt_document.isModified()

    @property
    def line(self) -> int:
        """The cursor's line, counted from 1."""
        return self.cursor.blockNumber() + 1

    @property
    def tool_index(self) -> int | None:
        """The index of the tool that the cursor is in."""
        return self.document.index_at(self.line, from_units(self.cursor.block().text(), self.cursor.positionInBlock()))

    def follow_cursor(self, cursor: QTextCursor) -> None:
        self.cursor = cursor
        self.cursor_moved.emit()

    def go_to(self, line: int) -> None:
        while self._unloaded and self.qt_document.blockCount() <= line:
            self._load_more()
        self.cursor = QTextCursor(self.qt_document.findBlockByNumber(min(line, self.qt_document.blockCount()) - 1))
        self.line_requested.emit(self.line)

    def go_to_tool(self, index: int) -> None:
        self.parse_now()
        if index < len(self.document.tools):
            start = self.document.tools[index].start
            self.go_to(self.document.line_of(start))
            if self.tool_index != index:  # In JSON, one line may hold many.
                self.select(Span(start, start))

    def select(self, span: Span) -> None:
        self.cursor = self.cursor_at(span)
        self.cursor_requested.emit()

    def note_folds(self) -> None:
        self.has_folds = True

    def say(self, text: str, *, is_error: bool = False) -> None:
        self.notice = text, is_error
        self.notice_changed.emit()

    def text(self) -> str:
        text = self.qt_document.toRawText().replace(PARAGRAPH_END, "\n") + "".join(self._unloaded)
        for character, stand_in in self._stand_ins.items():
            text = text.replace(stand_in, character)
        return text

    def parse_now(self) -> None:
        if self.is_stale:
            self._tasks.cancel("parse")
            self._load_all()
            self._accept(*self._analyse(self.text()))

    def apply(self, edits: list[TextEdit], *, joining: Hashable = None) -> None:
        """Make the edits as one step to undo, which joins an unsaved last step that was made under the same name."""
        self.parse_now()
        narrowed = (edit.narrowed(self.document.text) for edit in sorted(edits, reverse=True))
        changes = [(self.cursor_at(span), text) for span, text in narrowed if text or span.start < span.end]
        if not changes:
            return
        step = QTextCursor(self.qt_document)
        if joining is not None and self._last_step == (joining, self.qt_document.revision()) and self.is_modified:
            step.joinPreviousEditBlock()
        else:
            step.beginEditBlock()
        for cursor, text in changes:
            cursor.insertText(self._held(text))
        step.endEditBlock()
        self._last_step = (joining, self.qt_document.revision())
        self.parse_now()

    def cursor_at(self, span: Span) -> QTextCursor:
        """A cursor that selects a span of `document`."""
        self._load_all()
        cursor = QTextCursor(self.qt_document)
        cursor.setPosition(self._position(span.start))
        cursor.setPosition(self._position(span.end), QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def offset_of(self, cursor: QTextCursor) -> int:
        """Where a cursor is in `document`."""
        starts = self.document.line_starts
        return starts[min(cursor.blockNumber(), len(starts) - 1)] + from_units(
            cursor.block().text(), cursor.positionInBlock()
        )

    def has_changed_on_disk(self) -> bool:
        try:
            return self.base is not None and fingerprint(read_bytes(self.path, API_SIZE_LIMIT)) != self.base
        except FileError:
            return False

    def set_text(self, text: str) -> None:
        """Replace the text by an edit, so that it can be undone and the cursor stays where it can."""
        self.parse_now()
        self.apply([TextEdit(Span(0, len(self.document.text)), text)])

    def rebase(self, saved: SavedText) -> None:
        """Take `saved` to be what is on disk. The text stays, and is unsaved if it differs."""
        self.saved, self.base = saved, fingerprint(saved.encode(saved.text))
        self.is_read_only = False
        if self.text() == saved.text:
            self.qt_document.setModified(False)
        else:
            self.mark_unsaved()
        self.state_changed.emit()

    def take_converted(self, saved: SavedText, data: bytes) -> None:
        """Take the text of a file whose bytes are in another encoding. It is unsaved until it is written as UTF-8."""
        self.set_text(saved.text)
        if self.is_read_only:  # There was no text before, to which Undo could go back.
            self.qt_document.clearUndoRedoStacks()
        self.saved, self.base, self.is_read_only = saved, fingerprint(data), False
        self.mark_unsaved()
        self.state_changed.emit()

    def mark_unsaved(self) -> None:
        """No step of Undo or Redo leads to what is on disk any more, so none may count as saved."""
        with QSignalBlocker(self.qt_document):  # Qt forgets the saved step only when the flag changes.
            self.qt_document.setModified(False)
        self.qt_document.setModified(True)

    def save(self, path: Path) -> None:
        """Write the text to a path. If that raises `OSError` or `EncodingError`, nothing has changed."""
        data = self.saved.encode(self.text())
        write_atomically(path, data)
        self.mark_saved(path, data)

    def mark_saved(self, path: Path, data: bytes) -> None:
        """The text has been written to a path, as these bytes."""
        self.base = fingerprint(data)
        self.move_to(path)
        self.qt_document.setModified(False)
        self.state_changed.emit()

    def move_to(self, path: Path) -> None:
        if path != self.path:
            before, self.path = self.path, path
            self.moved.emit(before, path)
            self._accept(*self._analyse(self.text()))
            self.state_changed.emit()

    def _held(self, text: str) -> str:
        for character in filter(text.__contains__, _UNHOLDABLE):
            if character not in self._stand_ins:
                taken = text + self.qt_document.toRawText() + "".join(self._stand_ins.values())
                self._stand_ins[character] = next(each for each in _STAND_INS if each not in taken)
            text = text.replace(character, self._stand_ins[character])
        return text

    def _load_all(self) -> None:
        while self._unloaded:
            self._load_more()

    def _load_more(self) -> None:
        was_modified, end = self.is_modified, QTextCursor(self.qt_document)
        end.movePosition(QTextCursor.MoveOperation.End)
        with QSignalBlocker(self.qt_document):  # Loading is no edit.
            end.insertText(self._unloaded.popleft())
            self.qt_document.setModified(was_modified)
        if not self._unloaded:
            self.qt_document.setUndoRedoEnabled(True)
            self.state_changed.emit()

    def _position(self, offset: int) -> int:
        line = self.document.line_of(offset) - 1
        block = self.qt_document.findBlockByNumber(min(line, self.qt_document.blockCount() - 1))
        units = to_units(block.text(), offset - self.document.line_starts[line])
        return block.position() + min(units, block.length() - 1)

    def _parse_soon(self) -> None:
        self.is_stale = True
        self._tasks.start(self._parse_in_a_pause(), replacing="parse")

    async def _parse_in_a_pause(self) -> None:
        await asyncio.sleep(0.25 if self.is_long and not self._unloaded else 0.02)
        while self._unloaded:
            self._load_more()
            await asyncio.sleep(0)
        self._accept(*await asyncio.to_thread(self._analyse, self.text()))

    def _analyse(self, text: str) -> tuple[Document, FileOutline]:
        document = SOURCES.read(self.path, text, parse if self._is_named_as_gpt else Document)
        if document.text != text:  # Its tools have no place in the text, so no cursor can be in one.
            document = Document(text)
        return document, outline(document, self.path)

    def _accept(self, document: Document, tools: FileOutline) -> None:
        self.document, self.outline, self.is_stale = document, tools, False
        self.parsed.emit()


def read_for_editing(path: Path) -> SavedText:
    return fit_for_editing(SOURCES.read_text(path), path)


def fit_for_editing(saved: SavedText, path: Path) -> SavedText:
    """Qt lays a line out as a whole, at each keystroke in it."""
    for number, line in enumerate(saved.text.split("\n"), 1):
        if len(line) > _LINE_LIMIT:
            cause = f"this line is longer than the editor's limit of {_LINE_LIMIT:,} characters"
            raise FileError(Problem(path, cause, number))
    return saved


def _slices(text: str) -> Iterator[str]:
    """The text in pieces of whole lines. Each but the first begins with a line break."""
    start = 0
    while (end := text.find("\n", start + _SLICE)) >= 0:
        yield text[start:end]
        start = end
    yield text[start:]


def _laid_out_api(path: Path) -> str:
    """An operation needs a place in a buffer to have a form, even if the editor cannot hold its file as it is."""
    with suppress(FileError):
        if not is_tool_file(path) and SOURCES.holds_tools(path):
            text = laid_out(SOURCES.read_text(path).text)
            return text if max(map(len, text.split("\n"))) <= _LINE_LIMIT else ""
    return ""


def _builtin_text(name: str) -> str:
    from gptstudio.kinds.builtins import builtin_tools

    tool = builtin_tools()[name]
    parameters = "".join(f"Param: {parameter.name}: {parameter.description}\n" for parameter in tool.parameters)
    return f"Name: {name}\nDescription: {tool.description}\n{parameters}\n{tool.body.text}\n"
