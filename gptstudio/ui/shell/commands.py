"""A command is one declaration. The menus, the toolbar and the list of keys are all made from those."""

import asyncio
from collections.abc import Callable, Iterable
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple, TypeVar

from PySide6.QtCore import QObject, QSize, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from gptstudio.ui.background import Tasks
from gptstudio.ui.style.icons import icon

T = TypeVar("T")
Callback = Callable[[], object]


class Menu(Enum):
    FILE = "&File"
    EDIT = "&Edit"
    VIEW = "&View"
    GO = "&Go"
    RUN = "&Run"
    DEBUG = "&Debug"
    HELP = "&Help"
    THIS_FILE = "This File"
    LINES = "Lines"
    SHARE = "Share"
    SETTINGS = "Settings"
    """It is only in the palette: the Settings dialog lists its pages itself."""

    @property
    def title(self) -> str:
        return self.value.replace("&", "")

    @property
    def top(self) -> "Menu":
        """The menu of the bar that this is, or is in."""
        return _SUBMENUS[self][0] if self in _SUBMENUS else self


_SUBMENUS = {Menu.THIS_FILE: (Menu.FILE, 410), Menu.LINES: (Menu.EDIT, 440), Menu.SHARE: (Menu.RUN, 310)}


class Intent(Enum):
    """What any part of the window may ask for, without knowing which feature's command does it."""

    NEW = auto()
    OPEN_FOLDER = auto()
    MOVE_FILE = auto()
    FIND = auto()
    PALETTE = auto()
    FOCUS_FORM = auto()
    GO_TO_DEFINITION = auto()
    RUN = auto()
    STOP = auto()
    RUN_TESTS = auto()
    SAVE_TEST = auto()
    MODEL_SETTINGS = auto()
    VARIABLES = auto()
    CONFIGURE_PROVIDER = auto()
    SERVICES = auto()
    SERVE_OVER_HTTP = auto()
    TUTORIAL = auto()


class Command(NamedTuple):
    title: str
    run: Callback
    """A coroutine that the callback returns is started as a task, in place of the command's last one."""
    menu: tuple[Menu, int]
    """The number is the position in that menu. Each hundred is a group, between separators."""
    keys: tuple[str | QKeySequence.StandardKey, ...] = ()
    icon: str = ""
    tint: str = "muted"
    when: Callback = lambda: True
    """The command is enabled while this is true. It is asked at every keystroke, and before the first paint."""
    toolbar: int | None = None
    """The position in the toolbar, which is grouped as a menu is."""
    repeats: bool = True
    """Whether holding the keys down runs the command again."""
    is_on: Callback | None = None
    """A command that is a switch shows this as a tick. It is asked along with `when`."""
    intent: Intent | None = None
    hides: bool = False
    """Whether it is out of the menu while it is disabled."""

    @property
    def short_title(self) -> str:
        return self.title.removesuffix("…")

    @property
    def shortcuts(self) -> list[QKeySequence]:
        groups = ([QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key) for key in self.keys)
        return [sequence for group in groups for sequence in group]

    @property
    def key_text(self) -> str:
        """The command's first shortcut, as this platform writes it."""
        return self.shortcuts[0].toString(QKeySequence.SequenceFormat.NativeText) if self.keys else ""


def in_groups(placed: Iterable[tuple[int, T]]) -> list[list[T]]:
    """Items in the order of their positions, with a list for each hundred."""
    ordered = sorted(placed, key=lambda pair: pair[0])
    return [[item for _, item in group] for _, group in groupby(ordered, lambda pair: pair[0] // 100)]


class Commands(QObject):
    """Every command of one window."""

    about_to_run = Signal()

    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._tasks = Tasks(self)
        self._actions: dict[Command, QAction] = {}
        self._by_intent: dict[Intent, Command] = {}
        self._takers: dict[Intent | None, list[tuple[Callback, Callback]]] = {}
        self._in_menus: dict[Menu, list[tuple[int, QAction]]] = {menu: [] for menu in Menu}
        self._in_toolbar: list[tuple[int, QAction]] = []

    def __getitem__(self, intent: Intent) -> Command:
        return self._by_intent[intent]

    def add(self, *commands: Command) -> None:
        for command in commands:
            if command.intent and self._by_intent.setdefault(command.intent, command) is not command:
                raise ValueError(f"two commands serve {command.intent}")
            action = self._actions[command] = self._action(command)
            menu, position = command.menu
            self._in_menus[menu].append((position, action))
            if command.toolbar is not None:
                self._in_toolbar.append((command.toolbar, action))

    def add_submenu(self, submenu: QMenu, menu: Menu, position: int) -> None:
        self._in_menus[menu].append((position, submenu.menuAction()))

    def take_over(self, intent: Intent, run: Callback, *, when: Callback) -> None:
        """Serve another feature's command while a condition holds, as the tests do with Stop."""
        self._takers.setdefault(intent, []).insert(0, (when, run))

    def trigger(self, wanted: Command | Intent) -> None:
        """Run a command, unless it is disabled."""
        self.about_to_run.emit()
        command = self[wanted] if isinstance(wanted, Intent) else wanted
        if (run := self._callback(command)) and asyncio.iscoroutine(work := run()):
            self._tasks.start(work, replacing=command)

    def enabled(self) -> list[Command]:
        """The commands that can run now, in the order of the menus."""
        return [command for menu in Menu for command in self.in_menu(menu) if self._callback(command)]

    def refresh(self) -> None:
        """Ask every condition again. A feature calls this when one of its own depends on more than the models."""
        for command, action in self._actions.items():
            action.setEnabled(bool(self._callback(command)))
            if command.hides:
                action.setVisible(bool(self._callback(command)))
            if command.is_on:
                action.setChecked(bool(command.is_on()))

    def in_menu(self, menu: Menu) -> list[Command]:
        """Its commands, and then those of its submenus."""
        found = (each for each in self._actions if each.menu[0].top is menu)
        return sorted(found, key=lambda each: (each.menu[0] is not menu, each.menu[1]))

    def build_menus_and_toolbar(self) -> None:
        for menu, place in _SUBMENUS.items():
            self.add_submenu(self._build_menu(menu), *place)
        for menu in Menu:
            if menu.top is menu and menu is not Menu.SETTINGS:
                self._window.menuBar().addMenu(self._build_menu(menu))
        toolbar = self._window.addToolBar("Toolbar")
        toolbar.setObjectName("toolbar")
        toolbar.setMovable(False)
        toolbar.setIconSize(QSize(16, 16))
        toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        toolbar.toggleViewAction().setVisible(False)
        for index, group in enumerate(in_groups(self._in_toolbar)):
            if index:
                toolbar.addSeparator()
            toolbar.addActions(group)

    def _build_menu(self, menu: Menu) -> QMenu:
        widget = QMenu(menu.value, self._window.menuBar())
        for group in in_groups(self._in_menus[menu]):
            widget.addSeparator()
            widget.addActions(group)
        return widget

    def _callback(self, command: Command) -> Callback | None:
        """What the command would run now, if it is enabled."""
        handlers = (*self._takers.get(command.intent, ()), (command.when, command.run))
        return next((run for when, run in handlers if when()), None)

    def _action(self, command: Command) -> QAction:
        action = QAction(command.title, self._window)
        action.setIconText(command.short_title)
        action.setShortcuts(command.shortcuts)
        action.setCheckable(bool(command.is_on))
        action.setAutoRepeat(command.repeats)
        action.setToolTip(f"{command.short_title} ({command.key_text})" if command.keys else command.short_title)
        if command.icon:
            action.setIcon(icon(command.icon, command.tint))
        action.triggered.connect(lambda: self.trigger(command))
        return action
