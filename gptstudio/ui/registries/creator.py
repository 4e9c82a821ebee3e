"""The dialogs that make new tools, providers and registries."""

import re
from collections.abc import Mapping
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from gptstudio.formats.edits import EditError
from gptstudio.library.examples import is_example
from gptstudio.library.files import INDEX_NAME, absolute, is_file, is_folder
from gptstudio.library.index import AUTH_PROVIDERS, MODEL_PROVIDERS, TOOLS
from gptstudio.library.index_edits import register
from gptstudio.library.templates import TEMPLATES, TOOL_FILE, ToolTemplate, registry_files
from gptstudio.providers.editing import AUTH_SKELETONS, MODEL_SKELETONS, Skeleton
from gptstudio.storage.atomic import create_files
from gptstudio.storage.folders import documents_folder
from gptstudio.ui.app.file_edits import FileEdits
from gptstudio.ui.app.navigation import Navigation
from gptstudio.ui.app.registries import OpenRegistries
from gptstudio.ui.app.selection import Selection
from gptstudio.ui.forms.dialog import FormDialog
from gptstudio.ui.place import Place
from gptstudio.ui.widgets.basic import home_relative

_NAME, _TEMPLATE, _FOLDER = "Name", "Template", "Registry folder"
Template = ToolTemplate | Skeleton
_SECTIONS: dict[str, Mapping[str, Template]] = {
    TOOLS: TEMPLATES,
    MODEL_PROVIDERS: MODEL_SKELETONS,
    AUTH_PROVIDERS: AUTH_SKELETONS,
}
_TEMPLATES = {name: (section, each) for section, group in _SECTIONS.items() for name, each in group.items()}


class Creator:
    def __init__(
        self,
        parent: QWidget,
        registries: OpenRegistries,
        selection: Selection,
        navigation: Navigation,
        files: FileEdits,
    ) -> None:
        self._parent = parent
        self._registries = registries
        self._selection = selection
        self._navigation = navigation
        self._files = files

    async def tool(self) -> None:
        def chosen() -> tuple[str, Template]:
            return _TEMPLATES[choice.value or first]

        def create(answers: dict[str, str]) -> None:
            self._add(_registry_in(answers), *chosen(), answers[_NAME].strip())

        first = next(iter(_TEMPLATES))
        fields = {
            _NAME: {"description": "As its users will see it"},
            _TEMPLATE: {"enum": list(_TEMPLATES), "description": _TEMPLATES[first][1].about},
        }
        about = "It gets a folder of its own, and an entry in index.yaml."
        dialog = self._dialog("New Tool", about, fields, self._aim())
        choice = dialog.form.fields[_TEMPLATE]
        choice.changed.connect(lambda: choice.describe(chosen()[1].about))
        await dialog.until_done(create)

    async def registry(self) -> None:
        def create(answers: dict[str, str]) -> None:
            create_files(registry_files(registry := _registry_in(answers), with_workflow=workflow.isChecked()))
            self._navigation.open([registry])

        workflow = QCheckBox("Add a GitHub workflow that checks and tests it")
        about = "A folder whose index lists its tools, with a .gitignore."
        await self._dialog("New Registry", about, {}, None, workflow).until_done(create)

    def _dialog(
        self, title: str, about: str, fields: Mapping[str, object], registry: Path | None, *more: QWidget
    ) -> FormDialog:
        folder = {_FOLDER: {"description": f"It gets an {INDEX_NAME} if it has none"}}
        dialog = FormDialog(self._parent, title, about, {**fields, **folder}, *more)
        dialog.form.fields[_FOLDER].set_value(home_relative(registry or documents_folder() / "My tools"))
        return dialog

    def _aim(self) -> Path | None:
        """The selected registry or folder, or if that is the examples or a lone file, one of the user's registries."""
        own = [each for each in self._selection.registries if is_file(each / INDEX_NAME) and not is_example(each)]
        root = self._selection.root
        if root and is_folder(root) and not is_example(root):
            return root if root in own else next((each for each in own if each.is_relative_to(root)), root)
        return next(iter(own), None)

    def _add(self, registry: Path, section: str, template: Template, name: str) -> None:
        """Nothing is left on disk unless the index takes the entry."""
        key, index = template.key(name), registry / INDEX_NAME
        files = template.files(registry, name)
        edits = register(self._files.text(index), index, section, key, f"./{key}")
        if (registry / key).exists():
            raise EditError(f"there is already a folder named {key}")
        create_files(files, then=lambda: self._files.apply(index, edits))
        if not self._registries.rescan(file := registry / key / TOOL_FILE):
            self._navigation.open([registry])
        self._navigation.go(Place(file))


def _registry_in(answers: Mapping[str, str]) -> Path:
    if not (folder := answers[_FOLDER].strip()):
        raise EditError("choose a folder")
    if len(folder.splitlines()) > 1:
        raise EditError("the folder's path has a line break in it")
    if is_example(registry := absolute(Path.home() / re.sub(r"^~(/|\\|$)", "", folder))):
        raise EditError("the installed examples stay as they are; choose another folder")
    return registry
