"""Inputs for models' names: any can be typed, and those that services have listed can be picked."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from gptstudio.ui.forms.suggesting_input import SuggestingInput
from gptstudio.ui.widgets.basic import column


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
