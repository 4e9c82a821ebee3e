"""A view of text to read, coloured if it is a unified diff."""

import asyncio
from collections.abc import Sequence

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

from gptstudio.formats.problems import cut
from gptstudio.language.changes import FileChange
from gptstudio.ui.place import file_labels
from gptstudio.ui.widgets.basic import column, label
from gptstudio.ui.widgets.dialogs import inform
from gptstudio.ui.widgets.plain_text import Piece, TintedText

_PREVIEWED_LINES = 5000
_PREVIEWED_WIDTH = 1000
_TINTS = {"+": "green", "-": "error", "@": "muted", "\\": "muted"}


class DiffView(TintedText):
    def __init__(self, text: str = "", role: str = "field") -> None:
        super().__init__("Details", role)
        self.setProperty("isCode", True)
        self.show_text(text)

    def show_text(self, text: str) -> None:
        self.show_pieces(diff_pieces(text))


def diff_pieces(text: str) -> list[Piece]:
    tints, lines = _TINTS if text.startswith("--- ") else {}, enumerate(text.split("\n"))
    return [(f"\n{line}" if number else line, tints.get(line[:1], "text")) for number, line in lines]


async def confirm_changes(parent: QWidget, verb: str, notes: str, changes: Sequence[FileChange]) -> bool:
    """Show changes to several files, and ask whether to make them."""
    view = DiffView(await asyncio.to_thread(_preview, changes))
    return await inform(parent, verb, column(label(notes, wraps=True), view, spacing=10), verb, size=QSize(760, 500))


def _preview(changes: Sequence[FileChange]) -> str:
    lines: list[str] = []
    labels = file_labels(change.path for change in changes)
    for change in changes:
        lines += change.diff(labels[change.path]).split("\n")
        if len(lines) > _PREVIEWED_LINES:
            lines[_PREVIEWED_LINES:] = ["@@ There are more changes than can be shown."]
            break
    return "\n".join(cut(line, _PREVIEWED_WIDTH) for line in lines)
