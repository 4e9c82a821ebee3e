"""Opening things, going to places in them, and going back."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from gptstudio.library.collection import collection_root
from gptstudio.library.files import is_file, is_folder
from gptstudio.ui.app.documents import OpenDocuments
from gptstudio.ui.app.registries import OpenRegistries
from gptstudio.ui.app.selection import Selection
from gptstudio.ui.place import Place

_NEAR_LINES = 10
_KEPT = 100


class Trail:
    """The places that the cursor has jumped between, for Back and Forward."""

    def __init__(self) -> None:
        self.behind: list[Place] = []
        self.ahead: list[Place] = []
        self._here: Place | None = None
        self._is_passing = False

    def follow(self, place: Place) -> None:
        """The cursor is here now. That counts as a jump if it is far from where it was."""
        here = self._here
        if here and here.path == place.path and abs((here.line or 0) - (place.line or 0)) <= _NEAR_LINES:
            self._here, self._is_passing = place, self._is_passing and place == here
        else:
            self.jump(place)

    def jump(self, place: Place, *, in_passing: bool = False) -> None:
        """A place that was only passed, as with the arrow keys in the tree, is not come back to."""
        if self._here and place != self._here and not self._is_passing:
            self.behind = [*self.behind[1 - _KEPT :], self._here]
            self.ahead.clear()
        self._here, self._is_passing = place, in_passing

    def step(self, *, forwards: bool) -> Place | None:
        source, other = (self.ahead, self.behind) if forwards else (self.behind, self.ahead)
        if not source:
            return None
        other += [self._here] if self._here else []
        self._here, self._is_passing = source.pop(), True  # Its line may be gone, and a nearby one is no new jump.
        return self._here

    def forget_here(self) -> None:
        self._here = None


class Navigation(QObject):
    opened = Signal(Path)
    """The user has opened this file or folder on purpose."""
    folder_opened = Signal(Path)
    arrived = Signal(bool)
    """The cursor is at a place that was asked for. With True, the row of that place should be selected."""

    def __init__(self, documents: OpenDocuments, registries: OpenRegistries, selection: Selection) -> None:
        super().__init__(documents)
        self._documents = documents
        self._registries = registries
        self._selection = selection
        self.trail = Trail()
        selection.changed.connect(self._follow_cursor)

    def open(self, paths: list[Path]) -> None:
        for path in map(collection_root, paths):
            if is_folder(path):
                self._registries.add(path)
                self.folder_opened.emit(path)
                self.opened.emit(path)
            else:
                is_held = self._registries.holds(path)
                self.go(Place(path))
                if not is_held and (buffer := self._documents.current) and buffer.is_tool_source:
                    self._registries.add(path)

    def go(self, place: Place, *, in_passing: bool = False) -> None:
        """A move in passing, as with the arrow keys, leaves the focus and the selected row where they are."""
        with self._selection.held():
            buffer = self._documents.open(place.path, in_passing=in_passing)
            if place.line:
                buffer.go_to(place.line)
            elif place.tool is not None and place.tool != buffer.tool_index:
                buffer.go_to_tool(place.tool)
            self._selection.pick(place)
            self.trail.jump(Place(buffer.path, line=buffer.line), in_passing=in_passing)
            self._registries.show_edits(buffer)
            self.arrived.emit(not in_passing and (buffer.holds_tools or not place.line))
        if not in_passing:
            self._documents.focus_requested.emit()
            self.opened.emit(place.path)

    def go_to_line(self, line: int) -> None:
        """Go to a line of the current tool's file."""
        if tool := self._selection.tool:
            self.go(Place(tool.path, line=line))

    def reopen(self) -> None:
        """Open the file that was closed last, of those that are still there and still closed."""
        while closed := self._documents.reopenable:
            if self._exists(place := closed.pop()) and not self._documents.find(place.path):
                self.go(place)
                return

    def step(self, *, forwards: bool) -> None:
        """Go back to where the cursor was before its last jump, or forwards again."""
        while place := self.trail.step(forwards=forwards):
            if self._exists(place):
                self.go(place)
                return
            self.trail.forget_here()

    def change_places(self, changed: Callable[[Place], Place]) -> None:
        """Change the places that Back, Forward and Reopen lead to."""
        for places in (self.trail.behind, self.trail.ahead, self._documents.reopenable):
            places[:] = map(changed, places)

    def _exists(self, place: Place) -> bool:
        return not place.path.is_absolute() or is_file(place.path) or bool(self._documents.find(place.path))

    def _follow_cursor(self) -> None:
        if buffer := self._documents.current:
            self.trail.follow(Place(buffer.path, line=buffer.line))
