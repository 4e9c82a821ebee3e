"""Fields that suggest values, such as the names of models."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QComboBox, QCompleter, QWidget

from gptstudio.ui.forms.inputs import Input, SteadyBox
from gptstudio.ui.widgets.basic import column, line_edit, styled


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


class ModelInput(SuggestingInput):
    def __init__(self, name: str, listed: Callable[[], list[str]]) -> None:
        super().__init__(name, listed)
        self.box.setToolTip("Type any model, or pick one that Test connection has listed under Settings, Models.")

    def value(self) -> str:
        return super().value().strip()


class ModelList(QWidget):
    """An input for several models, which always has a blank row for one more."""

    grew = Signal()

    def __init__(self, models: Sequence[str], listed: Callable[[], list[str]], if_blank: str) -> None:
        super().__init__()
        self._listed = listed
        self._if_blank = if_blank
        self._inputs: list[ModelInput] = []
        self.setLayout(column(spacing=4))
        self._offer_another()
        for model in models:
            self._inputs[-1].set_value(model)
        self.setFocusProxy(self._inputs[-1])

    def values(self) -> list[str]:
        return [model for each in self._inputs if (model := each.value())]

    def _offer_another(self) -> None:
        if all(each.value() for each in self._inputs) and (rows := self.layout()):
            model = ModelInput(name := f"Model {len(self._inputs) + 1}", self._listed)
            model.box.setAccessibleName(name)
            model.set_placeholder("Another model" if self._inputs else self._if_blank)
            model.changed.connect(self._offer_another)
            rows.addWidget(model)
            model.show()
            self._inputs.append(model)
            self.grew.emit()
