"""The part of the Provider pane that makes one of a provider's models the default."""

from collections.abc import Callable

from PySide6.QtWidgets import QComboBox, QWidget

from gptstudio.config.models import DEFAULT_MODEL, ModelServices, join_model, split_model
from gptstudio.ui.forms.inputs import SteadyBox
from gptstudio.ui.widgets.basic import STRETCH, button, column, label, row, show_text


class DefaultModelRow(QWidget):
    def __init__(self, models: ModelServices, ask_for_models: Callable[[], object]) -> None:
        super().__init__()
        self._models = models
        self._source = ""
        self._choice = SteadyBox()
        self._choice.setAccessibleName("Model to use as the default")
        self._choice.setPlaceholderText("Choose one of its models")
        self._choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._choice.activated.connect(lambda: self._use(self._choice.currentText()))
        self._choice.hide()
        self._state = label(role="muted", wraps=True)
        self.setLayout(column(row(button("Use as Default", ask_for_models), STRETCH), self._choice, self._state))
        models.settings.watch(DEFAULT_MODEL, self._show_state)

    def show_source(self, source: str) -> None:
        if source != self._source:
            self._source = source
            self._choice.hide()
        self._show_state()

    def offer(self, names: list[str]) -> None:
        """Take the provider's only model, or let the user choose."""
        self._choice.clear()
        self._choice.addItems(names)
        self._choice.setVisible(len(names) > 1)
        if len(names) == 1:
            self._use(names[0])
        elif names:
            self._choice.setFocus()

    def _use(self, name: str) -> None:
        self._models.set_default(join_model(name, self._source))

    def _show_state(self) -> None:
        model, source = split_model(self._models.default_model())
        show_text(self._state, f"Prompts with no Model line use its model {model}." if source == self._source else "")
