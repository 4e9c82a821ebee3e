"""Asking for the models to run an input on."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QDialogButtonBox, QWidget

from gptstudio.history.comparison import MOST_COMPARED
from gptstudio.ui.forms.dialog import FormDialog
from gptstudio.ui.forms.model_list import ModelList

_PURPOSE = "The input in the form runs on each of these at once, and the runs are then shown side by side."


class ModelsDialog(FormDialog):
    def __init__(self, parent: QWidget, models: Sequence[str], listed: Callable[[], list[str]]) -> None:
        self._list = ModelList(models, listed, "Type or pick a model")
        super().__init__(parent, "Run on Several Models", _PURPOSE, {}, self._list)
        self.buttons.button(QDialogButtonBox.StandardButton.Ok).setText("Run and Compare")
        self._list.grew.connect(self.fit)
        self._list.setFocus()

    async def models(self) -> list[str]:
        """There are none if the user cancels."""
        chosen: list[str] = []
        await self.until_done(lambda _: chosen.extend(self._list.values()))
        return chosen

    def accept(self) -> None:
        if 2 <= len(self._list.values()) <= MOST_COMPARED:
            super().accept()
        else:
            self.banner.say(f"Name at least two models, and at most {MOST_COMPARED}.", is_error=True)
            self.fit()
