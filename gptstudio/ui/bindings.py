"""What each command for files and text does."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication

from gptstudio.library.examples import EXAMPLES
from gptstudio.ui.actions import Command
from gptstudio.ui.background import Tasks
from gptstudio.ui.widgets.dialogs import choose_files, choose_folder

if TYPE_CHECKING:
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
        bind, editors = window.commands.bind, window.editors
        bind(Command.NEW, window.navigation.new_tool)
        bind(Command.OPEN, lambda: self._tasks.start(self._open_files()))
        bind(Command.OPEN_FOLDER, lambda: self._tasks.start(self._open_folder()))
        bind(Command.SAVE, editors.save, editors.can_edit)
        bind(Command.SAVE_AS, partial(editors.save, elsewhere=True), editors.can_edit)
        bind(Command.CLOSE, editors.close_current, editors.count)
        bind(Command.QUIT, window.close)
        for command, method in _EDITING.items():
            bind(command, partial(self._edit, method))
        bind(Command.REPLACE, partial(editors.find_text, replacing=True), editors.can_edit)
        bind(Command.FOCUS_TREE, window.tree.focus_filter)
        bind(Command.FOCUS_EDITOR, lambda: (editors.current or window.welcome).setFocus())
        bind(Command.NEXT_TAB, partial(editors.step, 1), editors.count)
        bind(Command.PREVIOUS_TAB, partial(editors.step, -1), editors.count)
        bind(Command.RESCAN, window.shelf.rescan)
        bind(Command.EXAMPLES, partial(window.navigation.open, [EXAMPLES]))

    def _edit(self, method: str) -> None:
        """Act on the text that has the focus, or else on the editor."""
        page = self._window.editors.current
        for widget in (QApplication.focusWidget(), page and page.edit):
            if action := getattr(widget, method, None):
                action()
                return

    async def _open_files(self) -> None:
        self._window.navigation.open(
            await choose_files(self._window, "Open", self._window.navigation.folder, _FILE_KINDS, several=True)
        )

    async def _open_folder(self) -> None:
        if folder := await choose_folder(self._window, "Open a Registry or Folder", self._window.navigation.folder):
            self._window.navigation.open([folder])
