"""An input in which any text can be typed, and some can be picked."""

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QComboBox, QCompleter

from gptstudio.ui.forms.inputs import Input, SteadyBox
from gptstudio.ui.widgets.basic import line_edit, styled


class SuggestingInput(Input):
    def __init__(self, name: str, listed: Callable[[], list[str]]) -> None:
        self._line = line_edit(name)
        self.box = _ListingBox(listed)
        self.box.setLineEdit(self._line)
        self.box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        if completer := self.box.completer():
            completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
            completer.setFilterMode(Qt.MatchFlag.MatchContains)
        super().__init__(self.box)
        self.box.editTextChanged.connect(self.changed)

    def value(self) -> str:
        return self.box.currentText()

    def set_value(self, value: str) -> None:
        if value != self.value():
            self.box.setEditText(value)
            self._line.setCursorPosition(0)

    def set_placeholder(self, text: str) -> None:
        self._line.setPlaceholderText(text)


class _ListingBox(SteadyBox):
    """The box reads its list when it is about to be used."""

    def __init__(self, listed: Callable[[], list[str]]) -> None:
        super().__init__()
        self._listed = listed

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._fill()
        if (completer := self.completer()) and (popup := completer.popup()):  # Asking for it makes it.
            styled(popup, "popup")
        super().focusInEvent(event)

    def showPopup(self) -> None:  # noqa: N802
        self._fill()
        super().showPopup()

    def _fill(self) -> None:
        if (names := self._listed()) != [self.itemText(index) for index in range(self.count())]:
            with QSignalBlocker(self):
                typed = self.currentText()
                self.clear()
                self.addItems(names)
                self.setCurrentIndex(self.findText(typed))
                self.setEditText(typed)
