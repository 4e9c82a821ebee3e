"""Which environment the user has chosen for each registry."""

from pathlib import Path

from PySide6.QtCore import QObject, Signal

from gptstudio.config.settings import Setting, Settings
from gptstudio.formats.problems import FileError
from gptstudio.library.files import registry_of

_CHOSEN = Setting("environment", str, "")


class ChosenEnvironments(QObject):
    """A choice stays when its environment goes, so that runs fail and do not quietly go somewhere else."""

    changed = Signal()

    def __init__(self, settings: Settings, parent: QObject) -> None:
        super().__init__(parent)
        self._settings = settings

    def name_in(self, root: Path) -> str:
        return self._settings.get(_CHOSEN, root)

    def name_for(self, file: Path) -> str:
        """The environment that a file's tools run in. A built-in has none."""
        return self.name_in(registry_of(file)) if file.is_absolute() else ""

    def model_for(self, file: Path) -> str:
        """The default model of that environment, if it has one. It is for a run to tell of a fault."""
        if not (name := self.name_for(file)):
            return ""
        from gptstudio.library.environment_files import find_environment

        try:
            return find_environment(registry_of(file), name).model
        except FileError:
            return ""

    def choose(self, root: Path, name: str) -> None:
        self._settings.set(_CHOSEN, name, root)
        self.changed.emit()
