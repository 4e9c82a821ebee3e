"""An open file: its text in Qt, how it was saved, and what the parser makes of it."""

import asyncio
from collections.abc import Hashable
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QTextCursor, QTextDocument
from PySide6.QtWidgets import QPlainTextDocumentLayout

from gptstudio.language.document import Document
from gptstudio.language.edits import TextEdit
from gptstudio.language.encoding import SavedText
from gptstudio.language.parser import parse
from gptstudio.language.spans import Span
from gptstudio.library.files import LibraryError, is_tool_file, read_bytes
from gptstudio.library.outline import FileOutline, outline
from gptstudio.storage.atomic import write_atomically
from gptstudio.storage.folders import fingerprint
from gptstudio.ui.background import Tasks
from gptstudio.ui.editor.colouring import Colouring
from gptstudio.ui.widgets.plain_text import PARAGRAPH_END, from_units, to_units

# Qt takes each of these for the end of a paragraph, so the editor holds another character in its place.
_UNHOLDABLE = "\r\u2029\ufdd0\ufdd1"
_STAND_INS = [*"␍␞␟␜␝␛␚␙", *map(chr, range(0xE000, 0xF900))]
_LONG_TEXT = 100_000


class Buffer(QObject):
    parsed = Signal()
    """`document` has caught up with the text."""
    moved = Signal(Path, Path)
    state_changed = Signal()
    """It has a new path, or has gained or lost unsaved changes."""

    def __init__(self, path: Path, saved: SavedText, *, is_on_disk: bool = True) -> None:
        super().__init__()
        self.path = path
        self.saved = saved
        self.base = fingerprint(saved.encode(saved.text)) if is_on_disk else None
        """The fingerprint of the bytes on disk that the text is an edit of."""
        self._tasks = Tasks(self)
        self._last_step: object = None
        self._stand_ins: dict[str, str] = {}
        self.qt_document = QTextDocument(self)
        self.qt_document.setDocumentLayout(QPlainTextDocumentLayout(self.qt_document))
        self.qt_document.setPlainText(self._held(saved.text))
        self.qt_document.setModified(False)
        self.qt_document.modificationChanged.connect(self.state_changed)
        self.qt_document.contentsChanged.connect(self._parse_soon)
        self.document, self.outline = self._analyse(saved.text)
        self.colouring = self._colouring()
        self.is_stale = False

    @property
    def is_on_disk(self) -> bool:
        return self.base is not None

    @property
    def is_builtin(self) -> bool:
        return not self.path.is_absolute()

    @property
    def holds_tools(self) -> bool:
        return is_tool_file(self.path) or self.is_builtin or not self.path.suffix

    @property
    def is_modified(self) -> bool:
        return self.qt_document.isModified()

    def text(self) -> str:
        text = self.qt_document.toRawText().replace(PARAGRAPH_END, "\n")
        for character, stand_in in self._stand_ins.items():
            text = text.replace(stand_in, character)
        return text

    def parse_now(self) -> None:
        if self.is_stale:
            self._tasks.cancel("parse")
            self._accept(*self._analyse(self.text()))

    def apply(self, edits: list[TextEdit], *, joining: Hashable = None) -> None:
        """As one step to undo. It joins the last step if that was made under the same name, and is not yet saved."""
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
            return self.base is not None and fingerprint(read_bytes(self.path)) != self.base
        except LibraryError:
            return False

    def set_text(self, text: str) -> None:
        """As an edit, so that it can be undone and the cursor stays where it can."""
        self.parse_now()
        self.apply([TextEdit(Span(0, len(self.document.text)), text)])

    def rebase(self, saved: SavedText) -> None:
        """Take this to be what is on disk. The text stays, and is unsaved if it differs."""
        self.saved, self.base = saved, fingerprint(saved.encode(saved.text))
        self.qt_document.setModified(self.text() != saved.text)
        self.state_changed.emit()

    def save(self, path: Path) -> None:
        """Raises `OSError` or `EncodingError`, and then nothing has changed."""
        data = self.saved.encode(self.text())
        write_atomically(path, data)
        self.base = fingerprint(data)
        if path != self.path:
            before, self.path = self.path, path
            self.moved.emit(before, path)
            self._accept(*self._analyse(self.text()))
        self.qt_document.setModified(False)
        self.state_changed.emit()

    def _held(self, text: str) -> str:
        for character in filter(text.__contains__, _UNHOLDABLE):
            if character not in self._stand_ins:
                taken = text + self.qt_document.toRawText() + "".join(self._stand_ins.values())
                self._stand_ins[character] = next(each for each in _STAND_INS if each not in taken)
            text = text.replace(character, self._stand_ins[character])
        return text

    def _position(self, offset: int) -> int:
        line = self.document.line_of(offset) - 1
        block = self.qt_document.findBlockByNumber(min(line, self.qt_document.blockCount() - 1))
        units = to_units(block.text(), offset - self.document.line_starts[line])
        return block.position() + min(units, block.length() - 1)

    def _parse_soon(self) -> None:
        self.is_stale = True
        self._tasks.start(self._parse_in_a_pause(), replacing="parse")

    async def _parse_in_a_pause(self) -> None:
        await asyncio.sleep(0.02 if len(self.document.text) < _LONG_TEXT else 0.25)
        self._accept(*await asyncio.to_thread(self._analyse, self.text()))

    def _analyse(self, text: str) -> tuple[Document, FileOutline]:
        document = parse(text) if self.holds_tools else Document(text)
        return document, outline(document, self.path)

    def _colouring(self) -> Colouring:
        return Colouring(self.document, "" if self.holds_tools else self.path.suffix[1:].replace("yml", "yaml"))

    def _accept(self, document: Document, tools: FileOutline) -> None:
        self.document, self.outline, self.is_stale = document, tools, False
        self.colouring = self._colouring()
        self.parsed.emit()
