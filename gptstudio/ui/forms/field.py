"""An input under its name, with its help and its fault."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QToolButton, QWidget

from gptstudio.ui.forms.inputs import Input
from gptstudio.ui.widgets.basic import ElidedLabel, label, row, show_text, styled, tooltip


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
        self._description = ""
        self._summary: ElidedLabel | None = None
        self._is_folded = False
        self._switches: list[QToolButton] = []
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
        self._description = description
        self.input.editor.setAccessibleDescription(description)
        self._show_help()

    def make_compact(self) -> None:
        """The start of its help shares the name's line. The rest, and the chips, wait until it is unfolded."""
        if not self._summary:
            self._summary = ElidedLabel("muted", Qt.TextElideMode.ElideRight)
            self._heading.insertWidget(1, self._summary, 1)
            self._heading.setStretch(0, 0)
            self._heading.setSpacing(8)
            self.title.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
            self.fold(True)

    def fold(self, is_folded: bool) -> None:
        if self._summary and is_folded != self._is_folded:
            self._is_folded = is_folded
            self._show_help()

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
        self._switches.append(chip)
        chip.toggled.connect(self._show_help)
        self._show_help()
        return chip

    def _show_help(self) -> None:
        show_text(self.help, "" if self._is_folded else self._description)
        if self._summary:
            self._summary.setText(self._description[:200] if self._is_folded else "")
            self._summary.setToolTip(tooltip(self._description))
            for chip in self._switches:
                chip.setVisible(chip.isChecked() or not self._is_folded)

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
