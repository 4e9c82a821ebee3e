"""Every command, declared once. The menus, the toolbar, the shortcuts and their list all come from here."""

from collections.abc import Callable
from enum import Enum

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from gptstudio.ui.icons import icon

_Standard = QKeySequence.StandardKey


class Command(Enum):
    """Each member is: its text, its keys, and its icon."""

    NEW = "New", ("Ctrl+N",), "new"
    NEW_TOOL = "New Tool from a Template…", ("Ctrl+Shift+N",), "command"
    NEW_REGISTRY = "New Registry…", (), "registry"
    NEW_MODEL_PROVIDER = "New Model Provider…", (), "model-provider"
    NEW_AUTH_PROVIDER = "New Auth Provider…", (), "auth-provider"
    OPEN = "Open…", ("Ctrl+O",), "open"
    OPEN_FOLDER = "Open Folder…", ("Ctrl+Shift+O",), "folder"
    SAVE = "Save", ("Ctrl+S",), "save"
    SAVE_AS = "Save As…", ("Ctrl+Shift+S",)
    CLOSE = "Close", ("Ctrl+W",)
    SETTINGS = "Settings…", ("Ctrl+,",), "settings"
    QUIT = "Quit", ("Ctrl+Q",)

    UNDO = "Undo", (_Standard.Undo,)
    REDO = "Redo", (_Standard.Redo,)
    CUT = "Cut", (_Standard.Cut,)
    COPY = "Copy", (_Standard.Copy,)
    PASTE = "Paste", (_Standard.Paste,)
    SELECT_ALL = "Select All", (_Standard.SelectAll,)
    FIND = "Find…", ("Ctrl+F",), "search"
    REPLACE = "Replace…", ("Ctrl+R", "Ctrl+H")
    COMPLETE = "Complete", ("Ctrl+Space",)
    FIX = "Fix This Line", ("Alt+Return",)
    RENAME = "Rename Tool…", ("F2",)

    FIND_TOOL = "Go to Tool…", ("Ctrl+P",), "search"
    DEFINITION = "Go to Definition", ("F12",)
    USAGES = "Find Usages", ("Shift+F12",)
    FOCUS_TREE = "Filter Tools", ("Ctrl+1",)
    FOCUS_EDITOR = "Editor", ("Ctrl+2",)
    FOCUS_FORM = "Form", ("Ctrl+E",)
    FOCUS_CONSOLE = "Console", ("Ctrl+3",)
    FOCUS_SERVICES = "Services", ("Ctrl+4",)
    FOCUS_PROBLEMS = "Problems", ("Ctrl+5",)
    FOCUS_TESTS = "Tests", ("Ctrl+6",)
    FOCUS_HISTORY = "History", ("Ctrl+7",)
    NEXT_TAB = "Next File", ("Ctrl+PgDown", "Ctrl+Tab")
    PREVIOUS_TAB = "Previous File", ("Ctrl+PgUp", "Ctrl+Shift+Tab")
    RESCAN = "Refresh the Tree", ("F5",)

    RUN = "Run", ("Ctrl+Return", "Ctrl+Enter"), "run", "green"
    STOP = "Stop", ("Ctrl+.",), "stop", "error"
    REFETCH = "Refresh Remote Tools and Run", (), "restart"
    SAVE_TEST = "Save as Test…", ("Ctrl+Shift+T",), "add"
    RUN_TESTS = "Run Tests", ("Ctrl+T",), "test"
    COPY_COMMAND = "Copy as Command", (), "copy"
    COPY_SCHEMA = "Copy JSON Schema", ()
    COPY_MCP = "Copy MCP Configuration", (), "plug"
    MODELS = "Models…", (), "prompt"
    CLEAR = "Clear the Console", ("Ctrl+L",), "trash"
    REGISTRY = "Workspace and Variables…", (), "registry"
    CREDENTIALS = "Credentials…", (), "credential"

    EXAMPLES = "Open the Examples", ()
    SHORTCUTS = "Keyboard Shortcuts", ("Ctrl+/",)
    ABOUT = "About GPT Studio", ()

    def __init__(self, text: str, keys: tuple[str | _Standard, ...], picture: str = "", tint: str = "muted") -> None:
        self.text = text
        self.keys = keys
        self.picture = picture
        self.tint = tint

    @property
    def shortcuts(self) -> list[QKeySequence]:
        groups = ([QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key) for key in self.keys)
        return [sequence for group in groups for sequence in group]

    @property
    def key_text(self) -> str:
        """Its first shortcut, as this platform writes it."""
        return self.shortcuts[0].toString(QKeySequence.SequenceFormat.NativeText) if self.keys else ""


_C = Command
MENUS = {
    "&File": [
        [_C.NEW, _C.NEW_TOOL, _C.NEW_MODEL_PROVIDER, _C.NEW_AUTH_PROVIDER, _C.NEW_REGISTRY],
        [_C.OPEN, _C.OPEN_FOLDER],
        [_C.SAVE, _C.SAVE_AS, _C.CLOSE],
        [_C.SETTINGS],
        [_C.QUIT],
    ],
    "&Edit": [
        [_C.UNDO, _C.REDO],
        [_C.CUT, _C.COPY, _C.PASTE, _C.SELECT_ALL],
        [_C.FIND, _C.REPLACE],
        [_C.COMPLETE, _C.FIX, _C.RENAME],
    ],
    "&View": [
        [_C.FIND_TOOL, _C.DEFINITION, _C.USAGES],
        [_C.FOCUS_TREE, _C.FOCUS_EDITOR, _C.FOCUS_FORM],
        [_C.FOCUS_CONSOLE, _C.FOCUS_SERVICES, _C.FOCUS_PROBLEMS, _C.FOCUS_TESTS, _C.FOCUS_HISTORY],
        [_C.NEXT_TAB, _C.PREVIOUS_TAB],
        [_C.RESCAN],
    ],
    "&Run": [
        [_C.RUN, _C.STOP, _C.REFETCH, _C.CLEAR],
        [_C.SAVE_TEST, _C.RUN_TESTS],
        [_C.COPY_COMMAND, _C.COPY_SCHEMA, _C.COPY_MCP],
        [_C.MODELS, _C.REGISTRY, _C.CREDENTIALS],
    ],
    "&Help": [[_C.EXAMPLES, _C.SHORTCUTS], [_C.ABOUT]],
}
_TOOLBAR = [[_C.NEW, _C.OPEN, _C.OPEN_FOLDER, _C.SAVE], [_C.RUN, _C.STOP], [_C.RUN_TESTS]]


class Actions:
    def __init__(self, window: QMainWindow) -> None:
        self._actions = {command: _action(command, window) for command in Command}
        self._conditions: dict[Command, Callable[[], object]] = {}
        self._menus: dict[str, QMenu] = {}
        for title, groups in MENUS.items():
            menu = self._menus[title] = window.menuBar().addMenu(title)
            for group in groups:
                menu.addSeparator()
                menu.addActions([self[command] for command in group])
        toolbar = window.addToolBar("Toolbar")
        toolbar.setObjectName("toolbar")
        toolbar.setMovable(False)
        toolbar.setIconSize(QSize(16, 16))
        toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        toolbar.toggleViewAction().setVisible(False)
        for index, group in enumerate(_TOOLBAR):
            if index:
                toolbar.addSeparator()
            toolbar.addActions([self[command] for command in group])

    def __getitem__(self, command: Command) -> QAction:
        return self._actions[command]

    def insert_menu(self, menu: QMenu, after: Command) -> None:
        for parent in self._menus.values():
            if self[after] in (actions := parent.actions()):
                parent.insertMenu(actions[actions.index(self[after]) + 1], menu)

    def bind(self, command: Command, handler: Callable[[], object], when: Callable[[], object] | None = None) -> None:
        self[command].triggered.connect(lambda: handler())
        self[command].setEnabled(True)
        if when:
            self._conditions[command] = when

    def refresh(self) -> None:
        for command, condition in self._conditions.items():
            self[command].setEnabled(bool(condition()))


def _action(command: Command, window: QMainWindow) -> QAction:
    action = QAction(command.text, window)
    name = command.text.removesuffix("…")
    action.setEnabled(False)  # Until it is bound.
    action.setIconText(name)
    action.setShortcuts(command.shortcuts)
    action.setAutoRepeat(command is not Command.RUN)
    action.setToolTip(f"{name} ({command.key_text})" if command.keys else name)
    if command.picture:
        action.setIcon(icon(command.picture, command.tint))
    return action
