"""What features add to the tree: more rows, badges, entries in a row's menu, and which tools are ready."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QMenu

from gptstudio.kinds import SOURCES
from gptstudio.ui.place import Place
from gptstudio.ui.shell.commands import in_groups

IndexKey = tuple[Path, str, str]
"""An entry of a registry is its index, its section and its key."""
Tally = Counter[bool]
"""A tally counts the tests that have passed, and those that have not."""


class Badge(NamedTuple):
    """A word at the end of a place's row."""

    text: str
    tint: str


class TreeRow(NamedTuple):
    """The row that a menu, or more rows, are for."""

    place: Place | None
    root: Path | None = None
    """The row's path, if that is itself one of the open roots."""
    entry: IndexKey | None = None
    folder: Path | None = None
    """The folder that the row stands for."""

    @property
    def tools_path(self) -> Path | None:
        """The root or the file whose tools the row stands for."""
        path = self.place.path if self.place else None
        return self.root or (path if path and path.is_absolute() and SOURCES.holds_tools(path) else None)


class AddedRow(NamedTuple):
    """A row that a feature puts below one of the tree's own."""

    label: str
    icon: QIcon
    detail: str = ""
    place: Place | None = None
    """Where picking the row goes. The tree selects the row when the editor is there."""
    folder: Path | None = None
    """The folder that the row stands for. Features are asked for its rows when it is opened."""
    choose: Callable[[], None] | None = None
    """What a click or Return does, for a row without a place."""
    is_faint: bool = False


class Readiness(NamedTuple):
    tools: Mapping[Path, frozenset[int]]
    """The numbers of the tools that lack nothing, for each file that has any."""
    is_whole: bool
    """Whether every file has been looked at."""


class TreeRows(QObject):
    badges_changed = Signal()
    ready_only_toggled = Signal(bool)
    """The user has asked for only the tools that are ready, or for all again."""
    readiness_changed = Signal()
    added_changed = Signal()
    """A feature emits this when the rows that it adds may be others."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._menu_parts: list[tuple[int, Callable[[QMenu, TreeRow], None]]] = []
        self._adders: list[Callable[[TreeRow], Iterable[AddedRow]]] = []
        self.badges: Mapping[Place, Badge] = {}
        self.edits: Mapping[Place, Badge] = {}
        """The files and tools that differ from the last commit."""
        self.tallies: Mapping[Place, Tally] = {}
        self.readiness: Readiness | None = None
        """The tools that the tree is to show, if not all."""

    def add_rows(self, adder: Callable[[TreeRow], Iterable[AddedRow]]) -> None:
        """`adder` is asked when the row of a file or a folder is opened, and when that of a tool is made."""
        self._adders.append(adder)

    def added_below(self, row: TreeRow) -> list[AddedRow]:
        return [added for adder in self._adders for added in adder(row)]

    def add_to_menu(self, position: int, fill: Callable[[QMenu, TreeRow], None]) -> None:
        """`fill` adds the entries that suit a row, if any. Each hundred of positions is a group."""
        self._menu_parts.append((position, fill))

    def fill_menu(self, menu: QMenu, row: TreeRow) -> None:
        for group in in_groups(self._menu_parts):
            before = len(menu.actions())
            for fill in group:
                fill(menu, row)
            if 0 < before < len(actions := menu.actions()):
                menu.insertSeparator(actions[before])

    def show_badges(self, badges: Mapping[Place, Badge]) -> None:
        self.badges = badges
        self.badges_changed.emit()

    def show_edits(self, edits: Mapping[Place, Badge]) -> None:
        if edits != self.edits:
            self.edits = edits
            self.badges_changed.emit()

    def show_readiness(self, readiness: Readiness | None) -> None:
        if readiness != self.readiness:
            self.readiness = readiness
            self.readiness_changed.emit()

    def show_tallies(self, tallies: Mapping[Place, Tally]) -> None:
        self.tallies = tallies
        self.badges_changed.emit()
