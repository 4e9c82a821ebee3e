"""The app is what each feature is given: the window, and the models that features share."""

import asyncio
from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication, QWidget

from gptstudio.config.general import APPEARANCE
from gptstudio.config.settings import Settings
from gptstudio.ui.app.buffer import Buffer
from gptstudio.ui.app.documents import OpenDocuments
from gptstudio.ui.app.drafts import DraftKeeper
from gptstudio.ui.app.environments import ChosenEnvironments
from gptstudio.ui.app.file_edits import FileEdits
from gptstudio.ui.app.gutter_marks import GutterMarks
from gptstudio.ui.app.logos import Logos
from gptstudio.ui.app.navigation import Navigation
from gptstudio.ui.app.registries import OpenRegistries
from gptstudio.ui.app.reports import Reports
from gptstudio.ui.app.runs import RunController
from gptstudio.ui.app.selection import Selection
from gptstudio.ui.app.session import Session
from gptstudio.ui.app.tree_rows import TreeRows
from gptstudio.ui.app.watcher import DiskWatcher
from gptstudio.ui.calls.call_views import CallViews
from gptstudio.ui.features import FEATURES
from gptstudio.ui.shell.panes import Area
from gptstudio.ui.shell.settings_pages import SettingsPages
from gptstudio.ui.shell.window import MainWindow
from gptstudio.ui.style.theme import apply_appearance

if TYPE_CHECKING:
    from gptstudio.ui.app.backend import Backend
    from gptstudio.ui.app.python_help import PythonHelp

_PATIENCE_SECONDS = 2


class App(QObject):
    """Features contribute before the first paint, so they leave slow imports and `backend` until they are used."""

    started = Signal()
    """The window has been painted. A feature begins its own work now."""
    quitting = Signal()
    """The app is about to end every run."""

    def __init__(self) -> None:
        self.window = window = MainWindow()
        super().__init__(window)
        self.commands = window.commands
        self.settings = Settings(window.warn)
        self.settings_pages = SettingsPages(window, self.settings)
        self.documents = OpenDocuments(self)
        self.drafts = DraftKeeper(self.documents, window.warn)
        self.files = FileEdits(self.documents, self.drafts)
        self.session = Session(self.settings, window, self.documents)
        self.registries = OpenRegistries(self.session, self.documents, self.settings)
        self.selection = Selection(self.documents, self.registries)
        self.navigation = Navigation(self.documents, self.registries, self.selection)
        self.tree_rows = TreeRows(self)
        self.logos = Logos(self.settings, self.registries)
        self.reports = Reports(self)
        self.gutter_marks = GutterMarks(self)
        self.environments = ChosenEnvironments(self.settings, self)
        self.runs = RunController(lambda: self.backend, self.documents, self.environments)
        self.call_views = CallViews(self.settings, self)
        self.above_form: list[Callable[[], QWidget]] = []
        """Each builds a widget to stand between the current tool's description and its fields."""
        self.beside_run: list[Callable[[], QWidget]] = []
        """Each builds a small widget to stand before the form's Run button."""
        self.paste_filters: list[Callable[[Buffer, str], bool]] = []
        """Each sees text that is pasted into a file, and keeps it from there by returning True."""
        self.files.about_to_go.connect(DiskWatcher(self.registries, self.documents).release)
        for name in FEATURES:
            import_module(f"gptstudio.ui.{name}").contribute(self)
        self.commands.build_menus_and_toolbar()
        # Only now: under a style sheet, Qt restyles a widget each time that it gains a parent.
        self._apply_appearance()
        self.settings.watch(APPEARANCE, self._apply_appearance)
        QApplication.styleHints().colorSchemeChanged.connect(self._apply_appearance)
        window.ready.connect(self._start)
        self.call_views.place_requested.connect(self.navigation.go)
        self.call_views.room_wanted.connect(window.make_room_below)
        window.dropped.connect(self.navigation.open)
        fronts_changed = (dock.currentChanged for dock in window.docks.values())
        for changed in (self.selection.changed, self.runs.changed, *fronts_changed):
            changed.connect(self.commands.refresh)
        self.commands.refresh()

    @cached_property
    def python(self) -> "PythonHelp":
        from gptstudio.ui.app.python_help import PythonHelp

        return PythonHelp(self.selection, self.window.say)

    @cached_property
    def backend(self) -> "Backend":
        """The engine takes as long to import as the rest of the window, which is therefore painted first."""
        from gptstudio.ui.app.backend import Backend

        return Backend(self.settings, self.window, self.runs, self.files)

    def restore(self) -> None:
        """Bring back the tabs, the layout and any unsaved text of the last launch."""
        self.files.recover(self.window.warn)
        self.session.restore()
        self.drafts.recover()
        self.window.focus_area(Area.CENTRE)

    async def shut_down(self) -> None:
        self.drafts.keep()
        self.session.keep()
        self.quitting.emit()
        await self.python.close()
        await self.backend.close()
        self.runs.clear()
        # A task that is still scanning or parsing would be reported as an error when it is collected.
        if others := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in others:
                task.cancel()
            await asyncio.wait(others, timeout=_PATIENCE_SECONDS)

    def _apply_appearance(self) -> None:
        apply_appearance(self.settings.get(APPEARANCE))

    def _start(self) -> None:
        self.started.emit()
        self.selection.begin()
        self.registries.begin()
