"""The form that a provider's own users would see, built from its metadata."""

import base64
import os
from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from gptstudio.config.providers import ProviderConfiguration
from gptstudio.language.provider_meta import ProviderVariable
from gptstudio.ui.forms.inputs import Input, LineInput, SecretInput, SecretTextInput, TextInput
from gptstudio.ui.forms.schema_form import Field
from gptstudio.ui.widgets.basic import STRETCH, button, column, discard, row, tooltip
from gptstudio.ui.widgets.foldout import Foldout
from gptstudio.ui.widgets.links import LinkedText


class SettingField(QWidget):
    def __init__(self, variable: ProviderVariable) -> None:
        super().__init__()
        self.input = _input_for(variable)
        self.field = Field(variable.title, self.input)
        self.field.title.setToolTip(tooltip(variable.name))
        self.help = LinkedText(variable.description)
        self.input.editor.setAccessibleDescription(variable.description)
        layout = column(self.field, self.help, spacing=4)
        if variable.may_be_random:
            layout.addLayout(row(button("Generate", self._generate), STRETCH))
        self.setLayout(layout)
        self.setFocusProxy(self.field)

    def _generate(self) -> None:
        self.input.set_value(base64.b64encode(os.urandom(32)).decode())


class SettingsForm(QWidget):
    changed = Signal(dict)
    """These values, by name, have changed."""

    def __init__(self) -> None:
        super().__init__()
        self.fields: dict[str, SettingField] = {}
        self._shown: object = None
        self._needed = column(spacing=14)
        self._folded = column(spacing=14)
        self.more = Foldout("More settings", self._folded)
        self.setLayout(column(self._needed, self.more, spacing=14))

    def values(self) -> dict[str, str]:
        return {name: field.input.value() for name, field in self.fields.items() if field.input.value()}

    def fill(self, values: Mapping[str, str]) -> None:
        for name, value in values.items():
            self.fields[name].input.show_value(value)
        self.changed.emit(dict(values))

    def show_configuration(self, configuration: ProviderConfiguration, owner: object) -> None:
        """The fields are made anew for another owner or other variables. Until then they stay where they are."""
        meta = configuration.meta
        if self._shown == (owner, meta.required, meta.optional):
            return
        self._shown = (owner, meta.required, meta.optional)
        for field in self.fields.values():
            discard(field)
        self.fields = {}
        for variable in {variable.name: variable for variable in meta.variables if variable.name}.values():
            field = self.fields[variable.name] = SettingField(variable)
            field.input.show_value(configuration.stored.get(variable.name, ""))
            field.input.set_placeholder(
                "Taken from the environment" if configuration.fallback.get(variable.name) else ""
            )
            field.input.changed.connect(partial(self._tell, variable.name))
            is_settled = variable.hidden and variable not in configuration.missing
            (self._needed if variable in meta.required and not is_settled else self._folded).addWidget(field)
            field.show()
        self.more.heading.setText(f"More settings ({self._folded.count()})")
        self.more.setVisible(bool(self._folded.count()))

    def _tell(self, name: str) -> None:
        self.changed.emit({name: self.fields[name].input.value()})


def _input_for(variable: ProviderVariable) -> Input:
    if variable.is_secret:
        return SecretTextInput() if variable.multiline else SecretInput()
    return TextInput(least_lines=3) if variable.multiline else LineInput()
