"""A registry's saved variables, which its tools get in every environment."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QApplication, QWidget

from gptstudio.config.registries import RegistrySettings, Variable
from gptstudio.storage.vault import NOT_KEPT
from gptstudio.ui.background import Tasks
from gptstudio.ui.forms.variables import VariableList
from gptstudio.ui.widgets.basic import column, label
from gptstudio.ui.widgets.notices import Banner

_ABOUT = "Every run and daemon gets these, unless its environment has others. Those with the key go in the keyring."


class SavedVariables(QWidget):
    saved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._tasks = Tasks(self)
        self._registry: RegistrySettings | None = None
        self._is_edited = False
        self._banner = Banner()
        self._list = VariableList()
        self._list.add_button.setText(" Add Saved Variable")
        self._list.changed.connect(self._note_edit)
        heading = label("Saved on this machine", "name")
        self.setLayout(column(heading, label(_ABOUT, "muted", wraps=True), self._banner, self._list))
        if isinstance(app := QApplication.instance(), QApplication):
            app.focusChanged.connect(self._note_focus)

    def show_registry(self, registry: RegistrySettings | None) -> None:
        async def load(registry: RegistrySettings) -> None:
            self._list.set_variables(await registry.variables())
            self._list.setEnabled(True)

        self._save()
        self._registry = registry
        self._banner.say("")
        self._list.setEnabled(False)
        self.setVisible(bool(registry))
        if registry:
            self._tasks.start(load(registry), replacing="load")

    def hideEvent(self, event: QHideEvent) -> None:
        self._save()

    def _note_edit(self) -> None:
        self._is_edited = True

    def _note_focus(self, _old: QWidget | None, new: QWidget | None) -> None:
        """Saving waits until the list is left, so that a value is not written plainly before it is marked secret."""
        if not (new and self._list.isAncestorOf(new)):
            self._save()

    def _save(self) -> None:
        async def save(registry: RegistrySettings, variables: list[Variable]) -> None:
            self._banner.say("" if await registry.set_variables(variables) else NOT_KEPT)
            self.saved.emit()

        was_edited, self._is_edited = self._is_edited, False
        if was_edited and self._registry and not self._list.fault:
            self._tasks.start(save(self._registry, self._list.variables()))
