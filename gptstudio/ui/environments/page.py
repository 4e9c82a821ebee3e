"""The page of Settings that edits a registry's saved variables, its file of environments, and their secrets."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QComboBox, QWidget

from gptstudio.config.credential import Credential
from gptstudio.formats.edits import EditError, TextEdit
from gptstudio.formats.encoding import EncodingError
from gptstudio.formats.problems import FileError, cause_of
from gptstudio.library import environment_edits as edits
from gptstudio.library.environment_files import environments_in
from gptstudio.library.environments import FILE_NAME, IN_KEYRING, NO_ENVIRONMENT, Environment
from gptstudio.providers.env_files import read_env
from gptstudio.runtime.credential_store import SECRET_VARIABLES
from gptstudio.runtime.services import Services
from gptstudio.secrets.policy import Secrecy, secrecy
from gptstudio.storage.vault import NOT_KEPT
from gptstudio.ui.app.environments import ChosenEnvironments
from gptstudio.ui.app.file_edits import FileEdits
from gptstudio.ui.background import Tasks
from gptstudio.ui.environments.saved import SavedVariables
from gptstudio.ui.environments.servers import ServerTable
from gptstudio.ui.environments.table import VariableTable
from gptstudio.ui.forms.dialog import FormDialog
from gptstudio.ui.forms.model_input import ModelInput
from gptstudio.ui.forms.possible_secrets import chosen_secrets
from gptstudio.ui.style.icons import icon
from gptstudio.ui.widgets.basic import STRETCH, button, column, counted, framed, home_relative, label, row, scrolling
from gptstudio.ui.widgets.dialogs import choose, choose_files
from gptstudio.ui.widgets.notices import Banner, Hint

ROW_LIMIT = 200
_EMPTY = "An environment is a named set of variables, such as staging or production, with credentials of its own."


class VariablesPage(QWidget):
    file_requested = Signal(Path)

    def __init__(self, services: Services, files: FileEdits, chosen: ChosenEnvironments) -> None:
        super().__init__()
        self._store = services.credentials
        self._config = services.config
        self._files = files
        self._chosen = chosen
        self._tasks = Tasks(self)
        self._keyring_turn = asyncio.Lock()
        """A secret that was just typed must be listed in the keyring before a rename looks for it there."""
        self._root: Path | None = None
        self._known: Mapping[str, Environment] = {}
        self._shown = NO_ENVIRONMENT
        self._secrets: Mapping[str, str] = {}
        self._is_edited = False
        self._title = label(role="title", wraps=True)
        self.saved_variables = SavedVariables()
        self._about = label(role="muted", wraps=True)
        self._banner = Banner()
        self._names = QComboBox()
        self._names.setAccessibleName("Environment to edit")
        self._names.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._names.activated.connect(lambda: self._switch_to(self._names.currentText()))
        self._model = ModelInput("Default model", services.config.models.listed)
        self._model.editor.setAccessibleName("Default model")
        self._model.set_placeholder("As under Models")
        self._table = VariableTable()
        self._servers = ServerTable()
        for part in (self._model, self._table, self._servers):
            part.changed.connect(self._note_edit)
        self._hint = Hint("environment", _EMPTY, button("New Environment…", partial(self._start, self._add)))
        self._lay_out()
        if isinstance(app := QApplication.instance(), QApplication):
            app.focusChanged.connect(self._note_focus)

    def show_registry(self, root: Path | None) -> None:
        """An edit that could not be saved stays in view."""
        if self._save():
            self._root, self._shown = root, NO_ENVIRONMENT
            self._title.setText(f"Variables of {root.name}" if root else "Variables")
            self.saved_variables.show_registry(self._config.registry(root) if root else None)
            if self.isVisible():
                self._load()

    def showEvent(self, event: QShowEvent) -> None:
        if not self._is_edited:
            self._load(self._shown.name)

    def hideEvent(self, event: QHideEvent) -> None:
        self._save()

    def _lay_out(self) -> None:
        actions = {"New…": self._add, "Rename…": self._rename, "Delete…": self._delete}
        names = row(self._names, *(button(text, partial(self._start, act)) for text, act in actions.items()))
        names.setStretch(0, 1)
        buttons = row(
            button("Add Variable", self._table.add_blank, icon("add")),
            button("Add Server", self._servers.add_blank, icon("add")),
            button("Import .env…", partial(self._start, self._import)),
            STRETCH,
        )
        self._form = framed(
            column(
                column(self._table, buttons),
                self._servers,
                column(label("Default model", "name"), self._model),
                spacing=18,
            )
        )
        self._details = framed(column(names, self._form, STRETCH, spacing=10))
        by_environment = column(label("By environment", "name"), self._about)
        content = column(self._title, self.saved_variables, by_environment, self._banner, margins=18, spacing=14)
        for part in (self._details, self._hint):
            content.addWidget(part, 1)
        content.addStretch()
        self.setLayout(column(scrolling(content)))

    def _start(self, action: Callable[[Path], Coroutine[object, object, None]]) -> None:
        if self._root and self._save():
            self._tasks.start(action(self._root))

    def _switch_to(self, name: str) -> None:
        if self._save():
            self._load(name)
        else:
            self._names.setCurrentText(self._shown.name)

    def _load(self, name: str = "") -> None:
        self._banner.say("")
        self._known, self._is_edited, root = {}, False, self._root
        self._about.setText(
            f"The environments of {home_relative(root)} are saved in its {FILE_NAME}, which you can commit."
            if root
            else "Open a registry or a file first."
        )
        try:
            self._known = environments_in(self._files.text(root / FILE_NAME), root / FILE_NAME) if root else {}
        except FileError as error:
            self._refuse(str(error.problem._replace(path=FILE_NAME)))
        self._hint.setVisible(bool(root) and not (self._known or self._banner.text))
        self._details.setVisible(bool(self._known))
        wanted = self._known.get(name or (self._chosen.name_in(root) if root else ""))
        self._show(wanted or next(iter(self._known.values()), NO_ENVIRONMENT))
        with QSignalBlocker(self._names):
            self._names.clear()
            self._names.addItems(list(self._known))
            self._names.setCurrentText(self._shown.name)

    def _show(self, environment: Environment) -> None:
        self._shown = environment
        self._form.hide()
        if len(environment.variables) > ROW_LIMIT:
            self._refuse(f"This one has more than {ROW_LIMIT} variables, so it is edited in the file.")
        else:
            self._tasks.start(self._fill(self._shown), replacing="fill")

    async def _fill(self, environment: Environment) -> None:
        store = self._store.within(environment)
        async with self._keyring_turn:
            kept = await store.get(SECRET_VARIABLES) if IN_KEYRING in environment.variables.values() else None
        if environment is self._shown:
            self._table.show_variables(environment.variables, kept.env if kept else {})
            self._secrets = self._table.secrets
            self._servers.show_servers(environment.servers)
            self._model.show_value(environment.model)
            self._form.show()

    def _note_edit(self) -> None:
        self._is_edited = True

    def _note_focus(self, _old: QWidget | None, new: QWidget | None) -> None:
        """Saving waits until the form is left, so that a value is not written down before it is marked secret."""
        if new and not (self._form.isAncestorOf(new) or QApplication.activePopupWidget()):
            self._save()

    def _save(self) -> bool:
        """The result is whether the form holds nothing unsaved."""
        if not self._is_edited:
            return True
        edited = self._shown._replace(
            variables=self._table.variables, model=self._model.value(), servers=self._servers.servers
        )
        if fault := self._table.fault or self._servers.fault:
            self._refuse(f"Not saved. {fault}")
        elif self._try(edited.root, partial(edits.update, before=self._shown, after=edited)):
            self._shown, self._is_edited = edited, False
            if (secrets := self._table.secrets) != self._secrets:
                self._tasks.start(self._keep(edited, self._secrets, secrets))
                self._secrets = secrets
            path = edited.root / FILE_NAME
            if (now := environments_in(self._files.text(path), path)[edited.name]) != edited:
                self._show(now)
        return not self._is_edited

    async def _keep(self, environment: Environment, before: Mapping[str, str], after: Mapping[str, str]) -> None:
        async with self._keyring_turn:
            store = self._store.within(environment)
            kept = await store.get(SECRET_VARIABLES)
            secrets = edits.with_changes(kept.env if kept else {}, before, after)
            if not await store.put(SECRET_VARIABLES, Credential(secrets) if secrets else None):
                self._banner.say(NOT_KEPT)

    def _try(self, root: Path, change: Callable[[str, Path], list[TextEdit]]) -> bool:
        try:
            self._change(root, change)
        except (EditError, EncodingError, FileError) as error:
            self._refuse(str(error))
        except OSError as error:
            self._refuse(f"{FILE_NAME}: not saved: {cause_of(error)}")
        else:
            return True
        return False

    def _change(self, root: Path, change: Callable[[str, Path], list[TextEdit]]) -> None:
        path = root / FILE_NAME
        is_saved = self._files.apply(path, change(self._files.text(path), path))
        self._banner.say("" if is_saved else "The change is in the editor. Save the file there to keep it.")
        self._chosen.changed.emit()

    def _refuse(self, why: str) -> None:
        if self._is_edited:
            self._banner.say(why, is_error=True, actions={"Discard": lambda: self._load(self._shown.name)})
        else:
            self._banner.say(why, is_error=True, actions={"Open the File": self._open_file})

    def _open_file(self) -> None:
        if self._root:
            self.window().close()
            self.file_requested.emit(self._root / FILE_NAME)

    async def _add(self, root: Path) -> None:
        def add(answers: dict[str, str]) -> None:
            self._change(root, partial(edits.add, name=(name := answers["Name"].strip())))
            self._load(name)

        await FormDialog(self, "New Environment", "Such as staging or production.", {"Name": {}}).until_done(add)

    async def _rename(self, root: Path) -> None:
        def rename(answers: dict[str, str]) -> None:
            if (name := answers["Name"].strip()) != old.name:
                self._change(root, partial(edits.rename, old=old.name, new=name))
                self._tasks.start(self._follow(old, old._replace(name=name)))

        old = self._shown
        await FormDialog(self, f"Rename {old.name}", "Its credentials go with it.", {"Name": {}}).until_done(rename)

    async def _delete(self, root: Path) -> None:
        old, detail = self._shown, "Its secrets and credentials are taken from the keyring too."
        is_sure = await choose(self, f"Delete the environment {old.name}?", detail, "Delete", destructive="Delete")
        if is_sure and self._try(root, partial(edits.remove, name=old.name)):
            await self._follow(old, NO_ENVIRONMENT)

    async def _follow(self, old: Environment, new: Environment) -> None:
        """Let what is stored for an environment follow it to its new name, or away."""
        if self._chosen.name_in(old.root) == old.name:
            self._chosen.choose(old.root, new.name)
        self._details.setEnabled(False)
        async with self._keyring_turn:
            await self._store.move(old, new)
        self._details.setEnabled(True)
        self._load(new.name)

    async def _import(self, root: Path) -> None:
        for path in await choose_files(self, "Import Variables", root, hidden_too=True):
            try:
                values = read_env(path)
            except FileError as error:
                self._banner.say(str(error.problem._replace(path=path.name)), is_error=True)
                return
            if not values:
                self._banner.say(f"{path.name}: it has no line of the form NAME=value", is_error=True)
                return
            if len({**self._table.variables, **values}) > ROW_LIMIT:
                self._banner.say(f"{path.name}: the table holds up to {ROW_LIMIT} variables", is_error=True)
                return
            undecided = {name: value for name, value in values.items() if name not in self._table.secrets}
            in_doubt = {value: name for name, value in undecided.items() if secrecy(name, value) is Secrecy.IN_DOUBT}
            if (chosen := await chosen_secrets(self, in_doubt, "the file of environments")) is None:
                return
            self._table.take(values, in_doubt.keys() - chosen)
            if self._save():
                secrets = len(values.keys() & self._table.secrets.keys())
                unexpanded = ", ".join(name for name, value in values.items() if "${" in value)
                self._banner.say(
                    f"Imported {counted(len(values), 'variable')}, {secrets} of them into the keyring."
                    + (f" ${{…}} is not expanded here, so write it out in {unexpanded}." if unexpanded else "")
                )
