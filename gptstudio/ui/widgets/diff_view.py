"""A view of text to read, coloured if it is a unified diff."""

import asyncio
from collections.abc import Sequence

from PySide6.QtCore import QEvent
from PySide6.QtGui import QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QWidget

from gptstudio.formats.problems import cut
from gptstudio.language.changes import FileChange
from gptstudio.ui.style.theme import colour
from gptstudio.ui.widgets.basic import column, label, styled
from gptstudio.ui.widgets.dialogs import inform
from gptstudio.ui.widgets.plain_text import PlainText

_PREVIEWED_LINES = 5000
_PREVIEWED_WIDTH = 1000
_TINTS = {"+": "green", "-": "error", "@": "muted", "\\": "muted"}


class DiffView(PlainText):
    def __init__(self, text: str = "", role: str = "field") -> None:
        self._text = text
        super().__init__()
        styled(self, role).setReadOnly(True)
        self.setUndoRedoEnabled(False)
        self.setAccessibleName("Details")
        self.setProperty("isCode", True)
        self._fill()

    def show_text(self, text: str) -> None:
        if text != self._text:
            self._text = text
            self._fill()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() is QEvent.Type.StyleChange:
            self._fill()

    def _fill(self) -> None:
        self.clear()
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        for number, line in enumerate(self._text.split("\n")):
            tint = _TINTS.get(line[:1]) if self._text.startswith("--- ") else None
            style = QTextCharFormat()
            style.setForeground(colour(tint or "text"))
            cursor.insertText(f"\n{line}" if number else line, style)
        cursor.endEditBlock()
        self.moveCursor(QTextCursor.MoveOperation.Start)


async def confirm_changes(parent: QWidget, verb: str, notes: str, changes: Sequence[FileChange]) -> bool:
    """Show changes to several files, and ask whether to make them."""
    view = DiffView(await asyncio.to_thread(_preview, changes))
    view.setMinimumSize(720, 380)
    return await inform(parent, verb, column(label(notes, wraps=True), view, spacing=10), agree=verb)


def _preview(changes: Sequence[FileChange]) -> str:
    lines: list[str] = []
    for change in changes:
        lines += change.diff("/".join(change.path.parts[-2:])).split("\n")
        if len(lines) > _PREVIEWED_LINES:
            lines[_PREVIEWED_LINES:] = ["@@ There are more changes than can be shown."]
            break
    return "\n".join(cut(line, _PREVIEWED_WIDTH) for line in lines)
