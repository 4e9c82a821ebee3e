"""Qt's text editing, without its habit of changing characters."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QMimeData, Qt
from PySide6.QtGui import QKeyEvent, QTextCharFormat, QTextCursor, QTextLayout, QTextOption
from PySide6.QtWidgets import QPlainTextEdit

from gptstudio.ui.style.theme import colour
from gptstudio.ui.widgets.basic import dropped_paths, styled

PARAGRAPH_END = "\u2029"
_LONG_PIECE = 4_000

Piece = tuple[str, str]
"""A text, and the name of its colour."""


def to_units(text: str, index: int) -> int:
    """Qt counts UTF-16 units where Python counts code points."""
    return index if text.isascii() else len(text[:index].encode("utf-16-le", "surrogatepass")) // 2


def from_units(text: str, units: int) -> int:
    return (
        units
        if text.isascii()
        else len(text.encode("utf-16-le", "surrogatepass")[: units * 2].decode("utf-16-le", "replace"))
    )


def format_range(text: str, start: int, end: int, style: QTextCharFormat) -> QTextLayout.FormatRange:
    found = QTextLayout.FormatRange()
    found.start = to_units(text, start)
    found.length = to_units(text, end) - found.start
    found.format = style
    return found


def is_return(event: QKeyEvent) -> bool:
    others = event.modifiers() & ~(Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.KeypadModifier)
    return event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not others


class PlainText(QPlainTextEdit):
    """This box keeps no-break spaces, takes Shift+Return for a new line, and leaves dropped files to its parents."""

    def text(self) -> str:
        return self.document().toRawText().replace(PARAGRAPH_END, "\n")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if is_return(event) and not self.isReadOnly():
            self.insertPlainText("\n")
            self.ensureCursorVisible()
        else:
            super().keyPressEvent(event)

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return source.hasText() and not dropped_paths(source)

    def createMimeDataFromSelection(self) -> QMimeData:
        data = super().createMimeDataFromSelection()
        data.text()  # It fills itself in on first use, which would undo the next line.
        data.setText(self.textCursor().selectedText().replace(PARAGRAPH_END, "\n"))
        return data


class ReadOnlyText(PlainText):
    def __init__(self, name: str, role: str) -> None:
        super().__init__()
        styled(self, role).setAccessibleName(name)
        self.setReadOnly(True)
        self.setUndoRedoEnabled(False)
        self.setTabChangesFocus(True)
        if role == "code":
            self.document().setDocumentMargin(8)


class TintedText(ReadOnlyText):
    """Its colours follow the theme."""

    _pieces: Sequence[Piece] = ()

    def show_pieces(self, pieces: Sequence[Piece]) -> None:
        if pieces != self._pieces:
            self._pieces = pieces
            self._fill()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() is QEvent.Type.StyleChange:
            self._fill()

    def _fill(self) -> None:
        self.clear()
        # Wrapping between words takes Qt quadratic time over a long text with none.
        is_long = any(len(text) > _LONG_PIECE for text, _ in self._pieces)
        modes = QTextOption.WrapMode
        self.setWordWrapMode(modes.WrapAnywhere if is_long else modes.WrapAtWordBoundaryOrAnywhere)
        cursor, style = QTextCursor(self.document()), QTextCharFormat()
        cursor.beginEditBlock()
        for text, tint in self._pieces:
            style.setForeground(colour(tint))
            cursor.insertText(text, style)
        cursor.endEditBlock()
        self.moveCursor(QTextCursor.MoveOperation.Start)
