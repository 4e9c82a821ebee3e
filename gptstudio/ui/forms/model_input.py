"""An input for a model's name: any can be typed, and those that services have listed can be picked."""

from collections.abc import Callable

from gptstudio.ui.forms.suggesting_input import SuggestingInput


class ModelInput(SuggestingInput):
    def __init__(self, name: str, listed: Callable[[], list[str]]) -> None:
        super().__init__(name, listed)
        self.box.setToolTip("Type any model, or pick one that Test connection has listed under Settings, Models.")

    def value(self) -> str:
        return super().value().strip()
