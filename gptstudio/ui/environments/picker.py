"""The toolbar's button that shows which environment the current tool runs in, and offers the others."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QToolButton

from gptstudio.formats.problems import FileError
from gptstudio.library.files import INDEX_NAME, is_folder, registry_of
from gptstudio.ui.app.app import App
from gptstudio.ui.place import Place
from gptstudio.ui.style.icons import icon
from gptstudio.ui.widgets.basic import caption, styled, tooltip

_NONE = "No environment"
_WIDEST = 160


class EnvironmentPicker(QToolButton):
    def __init__(self, app: App, edit: Callable[[], None]) -> None:
        super().__init__()
        self._app = app
        self._edit = edit
        self._followed: Path | None = None
        self.root: Path | None = None
        """The registry whose environments are offered: the current file's, or else the selected one."""
        self._menu = QMenu(self)
        self._menu.aboutToShow.connect(self._fill)
        self.setMenu(self._menu)
        self.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAccessibleName("Environment")
        app.selection.changed.connect(self._follow)
        app.registries.scanned.connect(self._find_root)
        app.environments.changed.connect(self._show)
        self._show()

    def show_choices(self) -> None:
        """`showMenu` would run an event loop of its own, in which tasks cannot go on."""
        self._menu.popup(self.mapToGlobal(self.rect().bottomLeft()))

    def _follow(self) -> None:
        """This is called at every keystroke, so it looks at the disk only when the file is another."""
        tool, buffer = self._app.selection.tool, self._app.documents.current
        path = tool.path if tool else buffer.path if buffer else self._app.selection.root
        if path != self._followed:
            self._followed = path
            self._find_root()

    def _find_root(self) -> None:
        path = self._followed
        self.root = registry_of(path / INDEX_NAME if is_folder(path) else path) if path and path.is_absolute() else None
        self._show()

    def _show(self) -> None:
        name = self._app.environments.name_in(self.root) if self.root else ""
        self.setText(caption(self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, _WIDEST) or _NONE))
        self.setIcon(icon("environment", "accent" if name else "muted"))
        self.setToolTip(tooltip(f"The variables that the tools of {self.root.name} run with" if self.root else ""))
        self.setEnabled(bool(self.root))
        styled(self, "chosen" if name else "choice")

    def _fill(self) -> None:
        from gptstudio.library.environment_files import read_environments

        self._menu.clear()
        if not (root := self.root):
            return
        try:
            names = list(read_environments(root, self._app.documents.texts()))
        except FileError as error:
            names, place = [], Place(Path(error.problem.path), line=error.problem.line)
            fault = caption(str(error.problem._replace(path=place.path.name))[:140])
            self._menu.addAction(icon("warning", "error"), fault, partial(self._app.navigation.go, place))
        chosen = self._app.environments.name_in(root)
        for name in dict.fromkeys(["", *names, chosen]):
            text = caption(name if name in names else f"{name} (missing)" if name else _NONE)
            action = self._menu.addAction(text, partial(self._app.environments.choose, root, name))
            action.setCheckable(True)
            action.setChecked(name == chosen)
        self._menu.addSeparator()
        self._menu.addAction("Edit Variables…", self._edit)
