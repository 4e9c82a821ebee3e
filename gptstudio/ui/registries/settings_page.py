"""A registry's workspace, its local copies of repositories, and what it has been permitted."""

import asyncio
import shutil
from pathlib import Path

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QBoxLayout, QCheckBox, QComboBox, QWidget

from gptstudio.config.config import Config
from gptstudio.config.registries import CALL, RegistrySettings
from gptstudio.formats.problems import cause_of
from gptstudio.library.files import is_folder
from gptstudio.ui.background import Tasks
from gptstudio.ui.registries.local_copies import LocalCopiesList
from gptstudio.ui.shell.desktop import reveal
from gptstudio.ui.widgets.basic import (
    STRETCH,
    ElidedLabel,
    button,
    column,
    discard,
    framed,
    home_relative,
    label,
    row,
    scrolling,
)
from gptstudio.ui.widgets.dialogs import choose, choose_folder
from gptstudio.ui.widgets.notices import Banner

_PERMISSIONS = {
    "Fetch": "Fetch remote tools without asking",
    "Install": "Install and build dependencies without asking",
}
_IN_SANDBOX = {
    f"{action} in the Sandbox": text.replace(" without", " in the sandbox without")
    for action, text in _PERMISSIONS.items()
}


class RegistryPage(QWidget):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self._config = config
        self._tasks = Tasks(self)
        self._roots: list[Path] = []
        self.picker = QComboBox()
        self.picker.setAccessibleName("Registry")
        self.picker.setPlaceholderText("Open a registry or a file first")
        self.picker.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.picker.currentIndexChanged.connect(self._show)
        self.banner = Banner()
        self.workspace = ElidedLabel("")
        self.default_button = button("Use the Default", lambda: self._set_workspace(None))
        self.permissions: dict[str, QCheckBox] = {}
        self._permission_boxes = column()
        self.copies = LocalCopiesList()
        self._details = framed(column(self._workspace_part(), self.copies, self._permissions_part(), spacing=20))
        content = column(
            label("Registries", "title"), self.picker, self.banner, self._details, STRETCH, margins=18, spacing=14
        )
        self.setLayout(column(scrolling(content)))

    @property
    def _registry(self) -> RegistrySettings:
        return self._config.registry(self._roots[self.picker.currentIndex()])

    def show_registries(self, roots: list[Path]) -> None:
        self._roots = roots
        with QSignalBlocker(self.picker):
            self.picker.clear()
            self.picker.addItems([f"{root.name}  —  {home_relative(root.parent)}" for root in roots])
            self.picker.setCurrentIndex(0)
        self._details.setVisible(bool(roots))
        if roots:
            self._show()

    def _workspace_part(self) -> QBoxLayout:
        buttons = row(
            button("Choose…", lambda: self._tasks.start(self._choose())),
            button("Reveal", self._reveal),
            button("Clear…", lambda: self._tasks.start(self._clear())),
            self.default_button,
            STRETCH,
        )
        about = label(
            "A folder that lasts between runs. Tools find it in GPTSCRIPT_WORKSPACE_DIR.", "muted", wraps=True
        )
        return column(label("Workspace", "name"), about, self.workspace, buttons)

    def _permissions_part(self) -> QBoxLayout:
        return column(label("Permissions", "name"), self._permission_boxes)

    def _show(self) -> None:
        registry = self._registry
        self.banner.say("")
        self._show_workspace()
        self.copies.show_registry(registry)
        self._show_permissions(registry.permitted)

    def _show_permissions(self, permitted: list[str]) -> None:
        while self.permissions:
            discard(self.permissions.popitem()[1])
        for action in dict.fromkeys([*_PERMISSIONS, *permitted]):
            text = (_PERMISSIONS | _IN_SANDBOX).get(
                action
            ) or f"Let a model call{action.removeprefix(CALL)} without asking"
            self.permissions[action] = box = QCheckBox(text.replace("&", "&&"))
            box.setChecked(action in permitted)
            box.clicked.connect(self._save_permissions)
            self._permission_boxes.addWidget(box)

    def _show_workspace(self) -> None:
        registry = self._registry
        self.workspace.setText(home_relative(registry.workspace))
        self.default_button.setVisible(registry.workspace != registry.own_workspace)

    def _set_workspace(self, folder: Path | None) -> None:
        self._registry.set_workspace(folder)
        self._show_workspace()

    async def _choose(self) -> None:
        if folder := await choose_folder(self, "Choose a Workspace", self._registry.root):
            self._set_workspace(folder)

    def _reveal(self) -> None:
        try:
            self._registry.workspace.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            self.banner.say(f"{error.filename}: {cause_of(error)}", is_error=True)
        else:
            reveal(self._registry.workspace, self, lambda message: self.banner.say(message, is_error=True))

    async def _clear(self) -> None:
        folder = self._registry.workspace
        if self._registry.root.is_relative_to(folder) or Path.home().is_relative_to(folder):
            self.banner.say(
                "This workspace holds the registry or your home folder, so it is not cleared.", is_error=True
            )
        elif await choose(
            self,
            f"Delete everything in {home_relative(folder)}?",
            "This cannot be undone.",
            "Delete",
            destructive="Delete",
        ):
            try:
                await asyncio.to_thread(_empty, folder)
                self.banner.say("The workspace is empty.")
            except OSError as error:
                self.banner.say(f"{error.filename}: {cause_of(error)}", is_error=True)

    def _save_permissions(self) -> None:
        self._registry.set_permitted([action for action, box in self.permissions.items() if box.isChecked()])


def _empty(folder: Path) -> None:
    for path in folder.iterdir() if is_folder(folder) else ():
        if is_folder(path) and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
