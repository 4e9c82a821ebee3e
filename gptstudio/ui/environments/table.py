"""The table of one environment's variables."""

from collections.abc import Container, Mapping

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QBoxLayout, QLineEdit, QSizePolicy, QWidget

from gptstudio.language.variables import is_variable_name
from gptstudio.library.environments import IN_KEYRING, SecretSource
from gptstudio.secrets.policy import Secrecy, secrecy
from gptstudio.ui.forms.inputs import SteadyBox
from gptstudio.ui.widgets.basic import column, discard, framed, icon_button, label, line_edit, row

_KINDS = _TEXT, _KEYRING, _VARIABLE = "In the file", "In the keyring", "In a variable"
_BUTTON_WIDTH = 26


class _Row(QWidget):
    changed = Signal()
    removed = Signal()

    def __init__(self, name: str, value: str | SecretSource, stored: str) -> None:
        super().__init__()
        self._stored = stored
        """The value in the keyring, which is never shown."""
        self._is_guessing = not name
        self._kind = _TEXT if isinstance(value, str) else _VARIABLE if value.variable else _KEYRING
        self.name = line_edit("Variable's name", "NAME", name)
        self.value = line_edit("Variable's value", "", value if isinstance(value, str) else value.variable)
        self.kind = SteadyBox()
        self.kind.setAccessibleName("Variable's kind")
        self.kind.addItems(_KINDS)
        self.kind.setCurrentText(self._kind)
        self.kind.currentTextChanged.connect(self._take_kind)
        self.kind.activated.connect(self._stop_guessing)
        for field in (self.name, self.value):
            field.setCursorPosition(0)
            field.textEdited.connect(self._note_typing)
        remove = icon_button("close", "Remove this variable", self.removed.emit)
        remove.setFixedWidth(_BUTTON_WIDTH)
        self.setLayout(_cells(self.name, self.value, self.kind, remove))
        self._show_kind()

    @property
    def key(self) -> str:
        return self.name.text().strip()

    @property
    def written(self) -> str | SecretSource:
        """What the file holds for this row."""
        text = self.value.text()
        return text if self._kind == _TEXT else IN_KEYRING if self._kind == _KEYRING else SecretSource(text.strip())

    @property
    def secret(self) -> str:
        return self.value.text() or self._stored if self._kind == _KEYRING else ""

    @property
    def fault(self) -> str:
        if (self.key or self.value.text()) and not is_variable_name(self.key):
            return "A variable needs a name, with no '=' in it."
        if self.key and self._kind == _VARIABLE and not is_variable_name(self.value.text().strip()):
            return f"Name the variable that {self.key} is taken from."
        return ""

    def take(self, value: str, plain: Container[str]) -> None:
        """Take an imported value. What was a secret stays one, and a blank does not replace it."""
        if not value and self._kind != _TEXT:
            return
        least = Secrecy.SECRET if value in plain else Secrecy.IN_DOUBT
        is_secret = self._kind != _TEXT or secrecy(self.key, value) >= least
        self.kind.setCurrentText(_KEYRING if is_secret else _TEXT)
        self.value.setText(value)

    def _note_typing(self) -> None:
        if self._is_guessing:
            self.kind.setCurrentText(_KEYRING if secrecy(self.key, self.value.text() or "…") else _TEXT)
        self.changed.emit()

    def _stop_guessing(self) -> None:
        self._is_guessing = False

    def _take_kind(self, kind: str) -> None:
        if _VARIABLE in (kind, self._kind):  # Or a secret would be written down as a variable's name.
            self.value.clear()
        self._kind = kind
        self._show_kind()
        self.changed.emit()

    def _show_kind(self) -> None:
        hints = {_KEYRING: "Stored; type to replace" if self._stored else "Not set yet", _VARIABLE: "ITS_NAME"}
        self.value.setPlaceholderText(hints.get(self._kind, "value"))
        self.value.setEchoMode(QLineEdit.EchoMode.Password if self._kind == _KEYRING else QLineEdit.EchoMode.Normal)


class VariableTable(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._rows: list[_Row] = []
        self._layout = column(spacing=4)
        corner = QWidget()
        corner.setFixedWidth(_BUTTON_WIDTH)
        self._heading = framed(_cells(*(label(title, "muted") for title in ("Name", "Value", "Kept")), corner))
        self.setLayout(column(self._heading, self._layout, spacing=4))

    @property
    def variables(self) -> dict[str, str | SecretSource]:
        return {each.key: each.written for each in self._rows if each.key}

    @property
    def secrets(self) -> dict[str, str]:
        """The values that belong in the keyring."""
        return {each.key: each.secret for each in self._rows if each.key and each.secret}

    @property
    def fault(self) -> str:
        names = [each.key for each in self._rows if each.key]
        repeats = (f"{name} is set twice." for name in names if names.count(name) > 1)
        return next((each.fault for each in self._rows if each.fault), "") or next(repeats, "")

    def show_variables(self, variables: Mapping[str, str | SecretSource], secrets: Mapping[str, str]) -> None:
        while self._rows:
            discard(self._rows.pop())
        self._heading.hide()
        for name, value in variables.items():
            self._append(name, value, secrets.get(name, ""))

    def add_blank(self) -> None:
        self._append("").name.setFocus()

    def take(self, values: Mapping[str, str], plain: Container[str]) -> None:
        known = {each.key: each for each in self._rows}
        for name, value in values.items():
            (known.get(name) or self._append(name)).take(value, plain)
        self.changed.emit()

    def _append(self, name: str, value: str | SecretSource = "", stored: str = "") -> _Row:
        self._rows.append(added := _Row(name, value, stored))
        added.changed.connect(self.changed)
        added.removed.connect(lambda: self._remove(added))
        self._layout.addWidget(added)
        added.show()
        self._heading.show()
        return added

    def _remove(self, gone: _Row) -> None:
        self._rows.remove(gone)
        self._heading.setVisible(bool(self._rows))
        self.changed.emit()
        discard(gone)


def _cells(*widgets: QWidget) -> QBoxLayout:
    """The columns share the width in the same way in every row, whatever each holds."""
    layout = row(*widgets, spacing=4)
    for index, (widget, share) in enumerate(zip(widgets, (12, 11, 8), strict=False)):
        widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        layout.setStretch(index, share)
    return layout
