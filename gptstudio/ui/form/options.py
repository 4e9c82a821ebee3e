"""The part of the form that folds away: working folder, extra variables and time limit."""

import os
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Signal

from gptstudio.config.registries import Variable
from gptstudio.library.files import absolute
from gptstudio.runtime.request import read_timeout
from gptstudio.ui.forms.field import Field
from gptstudio.ui.forms.inputs import LineInput, PathInput
from gptstudio.ui.forms.variables import VariableList
from gptstudio.ui.widgets.basic import column, label
from gptstudio.ui.widgets.foldout import Foldout

_TITLE = "Folder, variables, time limit"


class Options(NamedTuple):
    folder: str = ""
    variables: tuple[Variable, ...] = ()
    limit: str = ""


class OptionsFoldout(Foldout):
    changed = Signal()

    def __init__(self) -> None:
        self._default_folder = Path.home()
        self.folder = Field("Working folder", PathInput(self.working_folder, is_folder=True))
        self.variables = VariableList(needs_secrets=True)
        self.limit = Field("Time limit, in seconds", LineInput())
        self.limit.input.set_placeholder("None")
        variables = column(label("Extra variables", "name"), self.variables, spacing=4)
        super().__init__(_TITLE, column(self.folder, variables, self.limit, spacing=14))
        for changed in (self.folder.changed, self.variables.changed, self.limit.changed):
            changed.connect(self._retitle)
            changed.connect(self.changed)

    @property
    def options(self) -> Options:
        return Options(self.folder.input.value(), tuple(self.variables.variables()), self.limit.input.value())

    def show_options(self, options: Options) -> None:
        self.folder.input.set_value(options.folder)
        self.variables.set_variables(options.variables)
        self.limit.input.set_value(options.limit)
        self._retitle()
        if self.variables.fault:
            self.heading.setChecked(True)

    def set_default_folder(self, folder: Path, name: str) -> None:
        self._default_folder = folder
        self.folder.input.set_placeholder(name)

    def working_folder(self) -> Path:
        return absolute(self._default_folder / os.path.expanduser(self.options.folder.strip()))  # noqa: PTH111

    def timeout(self) -> float | None:
        """The time limit in seconds, if there is one. A bad one raises `ValueError` with what to tell the user."""
        text = self.options.limit.strip()
        return read_timeout(text) if text else None

    def _retitle(self) -> None:
        """What is folded away still counts, so say that something is."""
        count = sum(map(bool, self.options))
        self.heading.setText(f"{_TITLE} ({count} set)" if count else _TITLE)
