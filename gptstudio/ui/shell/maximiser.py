"""Gives one area the room of others, until the user asks again or goes to one of those."""

from collections.abc import Collection, Sequence

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication, QSplitter, QWidget


class Maximiser(QObject):
    changed = Signal()

    def __init__(self, window: QWidget, docks: Collection[QWidget], splitters: Sequence[QSplitter]) -> None:
        super().__init__(window)
        self._docks = docks
        self._splitters = splitters
        self._sizes: dict[QSplitter, list[int]] = {}
        self.covered: Collection[QWidget] = ()
        """The docks that have given up their room."""
        if isinstance(application := QApplication.instance(), QApplication):
            application.focusChanged.connect(self._follow_focus)

    def sizes_of(self, splitter: QSplitter) -> list[int]:
        """As they are with nothing covered."""
        return self._sizes.get(splitter) or splitter.sizes()

    def dock_of(self, widget: QWidget | None) -> QWidget | None:
        return next((dock for dock in self._docks if widget and dock.isAncestorOf(widget)), None)

    def cover(self, docks: Collection[QWidget]) -> None:
        """Hide these docks, and show all others."""
        if not (docks or self.covered):
            return
        self._sizes = {splitter: self.sizes_of(splitter) for splitter in self._splitters}
        self.covered = ()
        for part in (*self._docks, *self._splitters):
            part.setVisible(any(part.isAncestorOf(dock) for dock in self._docks if dock not in docks))
        self.covered = docks
        if not docks:
            for splitter, sizes in reversed(self._sizes.items()):
                splitter.setSizes(sizes)
            self._sizes = {}
        self.changed.emit()

    def uncover(self, dock: QWidget | None) -> None:
        if dock in self.covered:
            self.cover(())

    def _follow_focus(self, _left: QWidget | None, focused: QWidget | None) -> None:
        if self.covered:
            self.uncover(self.dock_of(focused))
