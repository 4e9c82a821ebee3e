"""The sandbox's settings for the current tool, and the ways in which the window changes them."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from gptstudio.config.sandbox import ALLOWED, IS_ON, Allowance, Policy, SandboxSettings
from gptstudio.library.files import INDEX_NAME, file_for, is_file, registry_of
from gptstudio.ui.app.app import App

if TYPE_CHECKING:
    from gptstudio.runtime.request import RunRequest
    from gptstudio.runtime.run import Run


class Switch(QObject):
    changed = Signal()

    def __init__(self, app: App) -> None:
        super().__init__(app)
        self._app = app
        self._followed: Path | None = None
        self.current: SandboxSettings | None = None
        """None while the current tool is in no file."""
        app.selection.tool_changed.connect(self._follow)
        app.navigation.opened.connect(self._distrust_download)
        app.documents.moved.connect(self._move)
        app.settings.watch(IS_ON, self.changed.emit)
        app.settings.watch(ALLOWED, self.changed.emit)
        self.changed.connect(app.commands.refresh)

    @property
    def is_on(self) -> bool:
        return bool(self.current and self.current.is_on)

    def toggle(self) -> None:
        if self.current:
            self.current.switch(is_on=not self.is_on)

    def settings_for(self, request: "RunRequest") -> SandboxSettings | None:
        file = file_for(request.folder / request.tool.source)
        return self._of(file) if file else None

    def allowing(self, request: "RunRequest", wanted: Allowance) -> "RunRequest":
        """Remember an allowance. A tool that is in no file has no settings, so its request carries it."""
        if settings := self.settings_for(request):
            settings.set_allowances(settings.allowances | {wanted})
            return request
        return request._replace(sandbox=Policy((request.sandbox or Policy()).allowances | {wanted}))

    def move_inside(self, run: "Run", action: str) -> None:
        """Turn the sandbox on, and make a run again there, with leave to do what it has asked about."""
        run.choose_sandbox(action)
        self._app.runs.repeat(run, run.request._replace(sandbox=Policy()))
        run.stop()

    def _of(self, file: Path) -> SandboxSettings:
        return SandboxSettings(self._app.settings, file, registry_of(file))

    def _follow(self) -> None:
        """This is called at every keystroke, so it looks at the disk only when the file is another."""
        tool = self._app.selection.tool
        if (path := tool.path if tool and tool.path.is_absolute() else None) != self._followed:
            self._followed, self.current = path, self._of(path) if path else None
            self.changed.emit()

    def _distrust_download(self, path: Path) -> None:
        if is_file(path) and not self._app.registries.holds(path) and path.name != INDEX_NAME:
            self._of(path).distrust_download()

    def _move(self, old: Path, new: Path) -> None:
        """A file is no safer under another name."""
        if (before := self._of(old)).is_on and (before.place == old or not self._of(new).is_on):
            self._of(new).separate(before.allowances)
