"""A list of environment variables to edit."""

from collections import Counter
from collections.abc import Callable, Iterable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from gptstudio.config.registries import Variable
from gptstudio.language.variables import is_variable_name
from gptstudio.secrets.policy import find_secrets, names_a_secret
from gptstudio.ui.style.icons import icon
from gptstudio.ui.widgets.basic import (
    STRETCH,
    button,
    column,
    discard,
    icon_button,
    label,
    line_edit,
    row,
    show_text,
    styled,
)


class VariableRow(QWidget):
    changed = Signal()
    removed = Signal()

    def __init__(self, variable: Variable, is_secret: Callable[[str], bool] | None) -> None:
        super().__init__()
        self.name = line_edit("Variable's name", "NAME", variable.name)
        self.value = line_edit("Variable's value", "value", variable.value)
        self.secret = icon_button(
            "credential", "Secret: masked in output, and stored only in the keyring", self.changed.emit, checkable=True
        )
        self._holds_a_secret = False
        self.secret.setChecked(variable.is_secret)
        self.secret.toggled.connect(self._mask)
        self.name.textEdited.connect(self._guess_secrecy)
        self.value.textEdited.connect(self._note_value)
        self.name.textChanged.connect(self.changed)
        self.value.textChanged.connect(self.changed)
        remove = icon_button("close", "Remove this variable", self.removed.emit)
        self.setLayout(row(self.name, self.value, self.secret, remove, spacing=4))
        self._mask(variable.is_secret)
        if is_secret:
            self.secret.hide()
            self.name.textEdited.connect(lambda name: self.secret.setChecked(is_secret(name)))

    @property
    def variable(self) -> Variable:
        return Variable(self.name.text().strip(), self.value.text(), self.secret.isChecked())

    def _guess_secrecy(self, name: str) -> None:
        if names_a_secret(name) or not self.value.text():
            self.secret.setChecked(names_a_secret(name))

    def _note_value(self, value: str) -> None:
        """A value may give itself away, as an address with a password does. The user may still take the mark off."""
        was_secret, self._holds_a_secret = self._holds_a_secret, bool(find_secrets(value))
        if self._holds_a_secret and not was_secret:
            self.secret.setChecked(True)

    def _mask(self, is_secret: bool) -> None:
        self.value.setEchoMode(QLineEdit.EchoMode.Password if is_secret else QLineEdit.EchoMode.Normal)


class VariableList(QWidget):
    changed = Signal()

    def __init__(self, is_secret: Callable[[str], bool] | None = None, *, needs_secrets: bool = False) -> None:
        """With `is_secret`, a variable's name decides whether its value is masked, and the user has no switch.

        With `needs_secrets`, a secret that is blank is a fault: it has been left out of what was stored.
        """
        super().__init__()
        self._needs_secrets = needs_secrets
        self._is_secret = is_secret
        self.rows: list[VariableRow] = []
        self._layout = column(spacing=4)
        self._fault = label(role="error", wraps=True)
        self.add_button = button("Add Variable", lambda: self._add(Variable("", "")).name.setFocus(), icon("add"))
        self.setLayout(column(self._layout, self._fault, row(self.add_button, STRETCH)))
        self.changed.connect(self._check)
        self._check()

    @property
    def fault(self) -> str:
        return self._fault.text()

    def variables(self) -> list[Variable]:
        return [each.variable for each in self.rows if each.variable.name]

    def set_variables(self, variables: Iterable[Variable]) -> None:
        for each in list(self.rows):
            self._remove(each)
        for variable in variables:
            self._add(variable)
        self._check()

    def _add(self, variable: Variable) -> VariableRow:
        added = VariableRow(variable, self._is_secret)
        added.changed.connect(self.changed)
        added.removed.connect(lambda: self._remove(added))
        added.removed.connect(self.changed)
        self.rows.append(added)
        self._layout.addWidget(added)
        added.show()
        return added

    def _remove(self, gone: VariableRow) -> None:
        self.rows.remove(gone)
        discard(gone)

    def _check(self) -> None:
        counts = Counter(each.variable.name for each in self.rows)
        faults = []
        for each in self.rows:
            name, value, is_secret = each.variable
            fault = ""
            if (name or value) and not is_variable_name(name):
                fault = "A variable needs a name, with no '=' in it."
            elif name and counts[name] > 1:
                fault = f"{name} is set twice."
            styled(each.name, "invalid" if fault else "")
            is_lacking = bool(self._needs_secrets and name and is_secret and not value)
            styled(each.value, "invalid" if is_lacking else "")
            if is_lacking and not fault:
                fault = f"{name} needs its value, since a secret is not remembered. Enter it, or remove the row."
            faults += [fault] if fault else []
        show_text(self._fault, faults[0] if faults else "")
