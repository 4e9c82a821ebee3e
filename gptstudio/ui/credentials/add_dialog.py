"""The dialog that takes a new credential."""

from collections.abc import Container

from PySide6.QtWidgets import QWidget

from gptstudio.config.registries import Variable
from gptstudio.secrets.policy import names_a_setting
from gptstudio.ui.forms.dialog import FormDialog
from gptstudio.ui.forms.variables import VariableList
from gptstudio.ui.widgets.basic import column, framed, label
from gptstudio.ui.widgets.dialogs import shown

_ALIAS = "Alias"


class AddCredentialDialog(FormDialog):
    def __init__(self, parent: QWidget, taken: Container[str]) -> None:
        variables = VariableList(is_secret=lambda name: not names_a_setting(name))
        variables.set_variables([Variable("", "", is_secret=True)])
        fields = {_ALIAS: {"description": "The name after “as” in the tool's Credential line."}}
        message = "The first of your registries to use the alias gets these variables. Any other has to ask."
        super().__init__(
            parent, "Add a Credential", message, fields, framed(column(label("Variables", "name"), variables))
        )
        self._variables = variables
        self._taken = taken
        self.resize(self.width(), self.height() + 3 * variables.rows[0].sizeHint().height())  # Room for more of them.

    async def credential(self) -> tuple[str, dict[str, str]] | None:
        """The alias and the values, or None if the user cancels."""
        return await shown(self, lambda: (self._alias(), self._values()) if self.result() else None)

    def accept(self) -> None:
        self.banner.say(fault := self._fault(), is_error=True)
        if not (fault or self._variables.fault):
            super().accept()

    def _alias(self) -> str:
        return self.values()[_ALIAS].strip()

    def _values(self) -> dict[str, str]:
        return {name: value for name, value, _ in self._variables.variables()}

    def _fault(self) -> str:
        if not self._alias():
            return "The credential needs an alias."
        if self._alias() in self._taken:
            return f"“{self._alias()}” is stored already. Replace it, or forget it first."
        return "" if any(self._values().values()) else "The credential needs a variable with a value."
