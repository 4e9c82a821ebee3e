"""Text to read, coloured if it is a unified diff."""

from PySide6.QtGui import QTextCharFormat, QTextCursor

from gptstudio.ui.theme import code_font, colour
from gptstudio.ui.widgets.basic import styled
from gptstudio.ui.widgets.plain_text import PlainText

_TINTS = {"+": "green", "-": "error", "@": "muted"}


class DiffView(PlainText):
    def __init__(self, text: str) -> None:
        super().__init__()
        styled(self, "field").setReadOnly(True)
        self.setAccessibleName("Details")
        self.setFont(code_font())
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        for number, line in enumerate(text.split("\n")):
            tint = ("muted" if number < 2 else _TINTS.get(line[:1])) if text.startswith("--- ") else None
            style = QTextCharFormat()
            style.setForeground(colour(tint or "text"))
            cursor.insertText(f"\n{line}" if number else line, style)
        cursor.endEditBlock()
        self.moveCursor(QTextCursor.MoveOperation.Start)
