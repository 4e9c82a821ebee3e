"""The bar for finding text, in the editor and in the console."""

import re

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QTextCursor, QTextDocument
from PySide6.QtWidgets import QFrame, QTextEdit, QWidget

from gptstudio.ui.widgets.basic import column, icon_button, label, line_edit, row, styled


class FindBar(QFrame):
    changed = Signal()
    """What is sought has changed, or the bar has closed."""
    stepped = Signal(bool)
    """The user asks for the next match, or with True for the one before."""

    def __init__(self, searched: QWidget, *, is_filter: bool = False) -> None:
        super().__init__()
        styled(self, "footer")
        self._searched = searched
        self.sought = line_edit("Find", "Show only rows with…" if is_filter else "Find")
        self.sought.textChanged.connect(self.changed)
        self.tally = label(role="muted")
        self.tally.setMinimumWidth(self.fontMetrics().horizontalAdvance("No matches") + 8)
        self._case = icon_button("case", "Match case", self.changed.emit, checkable=True)
        previous = icon_button("up", "Previous match (Shift+Return)", lambda: self.stepped.emit(True))
        following = icon_button("down", "Next match (Return)", lambda: self.stepped.emit(False))
        close = icon_button("close", "Close (Esc)", self.dismiss)
        steps = () if is_filter else (previous, following)
        self.rows = column(row(self.sought, self.tally, self._case, *steps, close, spacing=4), margins=6)
        self.setLayout(self.rows)
        self.hide()

    @property
    def matches_case(self) -> bool:
        return self._case.isChecked()

    @property
    def pattern(self) -> re.Pattern[str] | None:
        if self.isHidden() or not self.sought.text():
            return None
        return re.compile(re.escape(self.sought.text()), 0 if self.matches_case else re.IGNORECASE)

    def begin(self, text: str = "") -> None:
        self.show()
        if text and text.isprintable():
            self.sought.setText(text)
        self.sought.selectAll()
        self.sought.setFocus()
        self.changed.emit()

    def dismiss(self) -> None:
        self._searched.setFocus()
        self.hide()
        self.changed.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.dismiss()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.sought.hasFocus():
            self.stepped.emit(bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
        else:
            super().keyPressEvent(event)


class TextFindBar(FindBar):
    """This bar does the finding too, in a view of formatted text."""

    def __init__(self, view: QTextEdit) -> None:
        super().__init__(view)
        self._view = view
        self.changed.connect(self._find_afresh)
        self.stepped.connect(self._find)

    def _find_afresh(self) -> None:
        if self.pattern:
            self._view.moveCursor(QTextCursor.MoveOperation.Start)
        self._find(False)

    def _find(self, backwards: bool) -> None:
        sought, flags = self.sought.text(), QTextDocument.FindFlag(0)
        flags |= QTextDocument.FindFlag.FindBackward if backwards else flags
        flags |= QTextDocument.FindFlag.FindCaseSensitively if self.matches_case else flags
        is_found = not self.pattern or self._view.find(sought, flags)
        if not is_found:
            self._view.moveCursor(QTextCursor.MoveOperation.End if backwards else QTextCursor.MoveOperation.Start)
            is_found = self._view.find(sought, flags)
        self.tally.setText("" if is_found else "No matches")
