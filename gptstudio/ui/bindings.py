"""What each command does."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication, QWidget

from gptstudio.language.edits import EditError
from gptstudio.library.examples import EXAMPLES
from gptstudio.library.files import LibraryError
from gptstudio.providers.skeletons import AUTH_PROVIDER, MODEL_PROVIDER
from gptstudio.ui.actions import Command
from gptstudio.ui.background import Tasks
from gptstudio.ui.console.output_panel import OutputPanel
from gptstudio.ui.editor.file_edits import FileEdits
from gptstudio.ui.help import show_about, show_shortcuts
from gptstudio.ui.registries.creating import Creating
from gptstudio.ui.widgets.basic import home_relative
from gptstudio.ui.widgets.dialogs import choose_files, choose_folder

if TYPE_CHECKING:
    from gptstudio.ui.settings.dialog import SettingsDialog
    from gptstudio.ui.testing.pane import TestsPane
    from gptstudio.ui.window import MainWindow

_FILE_KINDS = "Tools and registries (*.gpt index.yaml);;All files (*)"
_EDITING = {
    Command.UNDO: "undo",
    Command.REDO: "redo",
    Command.CUT: "cut",
    Command.COPY: "copy",
    Command.PASTE: "paste",
    Command.SELECT_ALL: "selectAll",
}


class Bindings(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self._tasks = Tasks(self)
        creating = Creating(window, window.navigation, FileEdits(window.editors))
        bind, editors = window.commands.bind, window.editors
        bind(Command.NEW, window.navigation.new_tool)
        bind(Command.NEW_MODEL_PROVIDER, lambda: self._tasks.start(creating.provider(MODEL_PROVIDER)))
        bind(Command.NEW_AUTH_PROVIDER, lambda: self._tasks.start(creating.provider(AUTH_PROVIDER)))
        bind(Command.OPEN, lambda: self._tasks.start(self._open_files()))
        bind(Command.OPEN_FOLDER, lambda: self._tasks.start(self._open_folder()))
        bind(Command.SAVE, editors.save, editors.can_edit)
        bind(Command.SAVE_AS, partial(editors.save, elsewhere=True), editors.can_edit)
        bind(Command.CLOSE, editors.close_current, editors.count)
        bind(Command.QUIT, window.close)
        for command, method in _EDITING.items():
            bind(command, partial(self._edit, method))
        bind(Command.FIND, self._find)
        bind(Command.REPLACE, partial(editors.find_text, replacing=True), editors.can_edit)
        bind(Command.FOCUS_TREE, window.tree.focus_filter)
        bind(Command.FOCUS_EDITOR, lambda: (editors.current or window.welcome).setFocus())
        bind(Command.FOCUS_FORM, window.tool_tabs.focus_first_field, lambda: window.run_pane.current)
        for command, pane in (
            (Command.FOCUS_CONSOLE, window.console),
            (Command.FOCUS_SERVICES, window.services),
            (Command.FOCUS_PROBLEMS, window.problems),
            (Command.FOCUS_TESTS, window.tests),
            (Command.FOCUS_HISTORY, window.past_runs),
        ):
            bind(command, partial(window.bottom.reveal, pane, focuses=True))
        bind(Command.NEXT_TAB, partial(editors.step, 1), editors.count)
        bind(Command.PREVIOUS_TAB, partial(editors.step, -1), editors.count)
        bind(Command.NEW_TOOL, lambda: self._tasks.start(creating.tool()))
        bind(Command.NEW_REGISTRY, lambda: self._tasks.start(creating.registry()))
        bind(Command.COMPLETE, window.guide.complete, editors.can_edit)
        bind(Command.FIX, window.problems.fix_here, editors.can_edit)
        bind(Command.RENAME, window.guide.rename, editors.can_edit)
        bind(Command.FIND_TOOL, window.guide.find_tool)
        bind(Command.DEFINITION, window.guide.go_to_definition, editors.count)
        bind(Command.USAGES, window.guide.find_usages, editors.count)
        bind(Command.RESCAN, window.shelf.rescan)
        bind(Command.RUN, window.running.run, editors.count)
        bind(Command.STOP, self._stop, lambda: window.console.running or self._running_tests())
        bind(Command.SAVE_TEST, lambda: self._tasks.start(self._save_test()), lambda: window.console.finished_run)
        bind(Command.RUN_TESTS, window.registry_commands.run_tests, lambda: not self._running_tests())
        bind(Command.COPY_MCP, window.registry_commands.copy_mcp_configuration, lambda: window.shelf.collections)
        bind(Command.REFETCH, partial(window.running.run, refresh=True), lambda: window.run_pane.current)
        bind(Command.COPY_COMMAND, window.running.copy_command, lambda: window.run_pane.current)
        bind(Command.COPY_SCHEMA, window.running.copy_schema, lambda: window.run_pane.current)
        bind(Command.MODELS, partial(self._show_settings, lambda dialog: dialog.models))
        bind(Command.CLEAR, window.console.clear)
        bind(Command.SETTINGS, partial(self._show_settings, lambda dialog: dialog.general))
        bind(Command.REGISTRY, partial(self._show_settings, lambda dialog: dialog.registry))
        bind(Command.CREDENTIALS, partial(self._show_settings, lambda dialog: dialog.credentials))
        bind(Command.SHORTCUTS, lambda: self._tasks.start(show_shortcuts(window)))
        bind(Command.ABOUT, lambda: self._tasks.start(show_about(window)))
        bind(Command.EXAMPLES, partial(window.navigation.open, [EXAMPLES]))

    def _edit(self, method: str) -> None:
        """Act on the text that has the focus, or else on the editor."""
        page = self._window.editors.current
        for widget in (QApplication.focusWidget(), page and page.edit):
            if action := getattr(widget, method, None):
                action()
                return

    def _find(self) -> None:
        for panel in self._window.bottom.findChildren(OutputPanel):
            if panel.isVisible() and self._window.bottom.isAncestorOf(self._window.focusWidget()):
                panel.find_bar.begin()
                return
        self._window.editors.find_text(replacing=False)

    def _stop(self) -> None:
        tests = self._running_tests()
        if tests and (tests.isVisible() or not self._window.console.running):
            tests.stop()
        else:
            self._window.console.stop()

    def _running_tests(self) -> "TestsPane | None":
        tests = self._window.tests.if_built
        return tests if tests and tests.is_running else None

    async def _save_test(self) -> None:
        from gptstudio.ui.testing.saving import save_as_test

        window = self._window
        if finished := window.console.finished_run:
            run, result = finished
            try:
                path = await save_as_test(window, FileEdits(window.editors), run, result.text(run))
            except (EditError, LibraryError) as error:
                window.warn(f"This run cannot be saved as a test: {error}")
            else:
                window.run_pane.presets.refresh()
                window.say(f"Saved in {home_relative(path)}." if path else "")

    def _show_settings(self, page: Callable[["SettingsDialog"], QWidget]) -> None:
        self._window.settings_dialog.present(page(self._window.settings_dialog), self._window.navigation.registries)

    async def _open_files(self) -> None:
        self._window.navigation.open(
            await choose_files(self._window, "Open", self._window.navigation.folder, _FILE_KINDS, several=True)
        )

    async def _open_folder(self) -> None:
        if folder := await choose_folder(self._window, "Open a Registry or Folder", self._window.navigation.folder):
            self._window.navigation.open([folder])
