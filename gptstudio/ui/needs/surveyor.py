"""Surveys of needs as the window makes them, and word of whatever may have outdated one."""

import asyncio
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QGuiApplication

from gptstudio.config.models import DEFAULT_MODEL, SERVICES
from gptstudio.config.registries import REPOSITORIES
from gptstudio.config.sandbox import IS_ON
from gptstudio.config.settings import Setting
from gptstudio.library.tool_ref import ToolRef
from gptstudio.ui.app.app import App

if TYPE_CHECKING:
    from gptstudio.needs.survey import Survey
    from gptstudio.runtime.request import RunRequest


class Surveyor(QObject):
    outdated = Signal()

    def __init__(self, app: App) -> None:
        super().__init__(app)
        self._app = app
        self._running = 0
        app.registries.scanned.connect(self.outdated)
        app.registries.variables_changed.connect(self.outdated)
        app.environments.changed.connect(self.outdated)
        app.documents.saved.connect(self.outdated)
        app.runs.changed.connect(self._note_runs)
        app.backend.config.vault.watch(self.outdated.emit)
        settings: tuple[Setting[Any], ...] = (DEFAULT_MODEL, SERVICES, REPOSITORIES, IS_ON)
        for setting in settings:
            app.settings.watch(setting, self.outdated.emit)
        if isinstance(qt := QGuiApplication.instance(), QGuiApplication):
            qt.applicationStateChanged.connect(self._note_return)

    async def survey(self, *, may_unlock: bool = False) -> "Survey":
        """A survey of this moment. Unless the user has asked for that, it never asks to unlock the keyring."""
        await asyncio.to_thread(import_module, "gptstudio.needs.survey")
        from gptstudio.needs.survey import Survey
        from gptstudio.storage.vault import NoPromptVault

        engine = self._app.backend.engine
        if engine.preparation:  # PATH may not be the user's own yet.
            await asyncio.wait([engine.preparation])
        if may_unlock:
            engine.config.vault.ask_again()
        return Survey(engine.config, engine.config.vault if may_unlock else NoPromptVault(engine.config.vault))

    def request_for(self, file: Path, unsaved: Mapping[Path, str]) -> "RunRequest":
        from gptstudio.runtime.request import RunRequest

        environment = self._app.environments.name_for(file)
        return RunRequest(ToolRef(str(file)), file.parent, unsaved=unsaved, environment=environment)

    def _note_runs(self) -> None:
        before, self._running = self._running, len(self._app.runs.running)
        if self._running < before:
            self.outdated.emit()

    def _note_return(self, state: Qt.ApplicationState) -> None:
        """The user may have been away to install a program."""
        if state is Qt.ApplicationState.ApplicationActive:
            self.outdated.emit()
