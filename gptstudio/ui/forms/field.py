"""An input under its name, with its help and its fault."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QToolButton, QWidget

from gptstudio.ui.forms.inputs import Input
from gptstudio.ui.widgets.basic import ElidedLabel, label, row, show_text, styled


class Field(QWidget):
    changed = Signal()

    def __init__(self, name: str, input_: Input, description: str = "") -> None:
        super().__init__()
        self.name = name
        self.title = ElidedLabel("name")
        self.title.setText(name)
        self.help = label(role="muted", wraps=True)
        self.fault = label(role="error", wraps=True)
        self._heading = row(self.title, spacing=4)
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(4)
        self._take(input_)
        self._grid.addLayout(self._heading, 0, 0)  # Above the input, but after it for Tab.
        self.fault.hide()
        self.describe(description)

    @property
    def value(self) -> str | None:
        """The text, or None while it is blank."""
        return self.input.value() or None

    def set_value(self, value: str | None) -> None:
        self.input.set_value(value or "")

    def describe(self, description: str) -> None:
        show_text(self.help, description)
        self.input.editor.setAccessibleDescription(description)

    def flag(self, fault: str) -> None:
        show_text(self.fault, fault)
        editor = self.input.editor
        if bool(editor.property("isInvalid")) != bool(fault):
            editor.setProperty("isInvalid", bool(fault))
            editor.style().unpolish(editor)
            editor.style().polish(editor)

    def add_chip(self, text: str, name: str, tip: str) -> QToolButton:
        """A small switch at the end of the name's line."""
        chip = styled(QToolButton(), "chip")
        chip.setText(text)
        chip.setCheckable(True)
        chip.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        chip.setAccessibleName(name)
        chip.setToolTip(tip)
        self._heading.addWidget(chip)
        return chip

    def _take(self, input_: Input) -> None:
        self.input = input_
        input_.editor.setAccessibleName(self.name)
        input_.changed.connect(self._input_changed)
        parts = (self.help, self.fault, input_) if input_.is_group else (input_, self.fault, self.help)
        for number, part in enumerate(parts, 1):
            self._grid.removeWidget(part)
            self._grid.addWidget(part, number, 0)
        self.setFocusProxy(input_)

    def _input_changed(self) -> None:
        self.changed.emit()
