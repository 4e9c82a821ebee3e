"""Lists to choose from: of anything, and of places in files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from PySide6.QtGui import QIcon, QKeyEvent
from PySide6.QtWidgets import QTreeWidgetItem, QWidget

from gptstudio.ui.place import Place
from gptstudio.ui.widgets.basic import home_relative, tooltip
from gptstudio.ui.widgets.plain_text import is_return
from gptstudio.ui.widgets.tree import AT_END, Tree

T = TypeVar("T")


@dataclass(frozen=True)
class Choice(Generic[T]):
    value: T
    picture: QIcon
    text: str
    aside: str = ""
    """A few words at the end of the row."""
    detail: str = ""
    aside_detail: str = ""
    button: QWidget | None = None


class ChoiceList(Tree, Generic[T]):
    def __init__(self, name: str, take: Callable[[T], None]) -> None:
        super().__init__(name, 3, is_flat=True)
        self.setUniformRowHeights(False)  # Only some rows have a button.
        self.stretch(0)
        self._take = take
        self._values: list[T] = []
        self.header().setMinimumSectionSize(0)
        self.itemClicked.connect(self.choose)

    def show_choices(self, choices: Sequence[Choice[T]]) -> None:
        scrolled = self.verticalScrollBar().value()
        self.clear()
        self._values = [choice.value for choice in choices]
        for choice in choices:
            item = QTreeWidgetItem(self, [choice.text, choice.aside])
            item.setIcon(0, choice.picture)
            item.setToolTip(0, tooltip(f"{choice.text}\n{choice.detail}".strip()))
            item.setToolTip(1, tooltip(choice.aside_detail))
            item.setTextAlignment(1, AT_END)
            if choice.button:
                self.setItemWidget(item, 2, choice.button)
        self.verticalScrollBar().setValue(scrolled)

    def select(self, index: int) -> None:
        """Select a row, or the nearest that there is."""
        if item := self.topLevelItem(max(min(index, len(self._values) - 1), 0)):
            self.setCurrentItem(item)

    def choose(self) -> None:
        if self.currentIndex().isValid():
            self._take(self._values[self.currentIndex().row()])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if is_return(event):
            self.choose()
        else:
            super().keyPressEvent(event)


class PlaceRow(NamedTuple):
    picture: QIcon
    text: str
    place: Place
    detail: str = ""
    button: QWidget | None = None

    def as_choice(self) -> Choice[Place]:
        path, line = self.place.path, self.place.line
        where = "/".join(path.parts[-2:]) + (f":{line}" if line else "")
        return Choice(self.place, self.picture, self.text, where, self.detail, home_relative(path), self.button)


class PlaceList(ChoiceList[Place]):
    def show_rows(self, rows: list[PlaceRow]) -> None:
        self.show_choices([row.as_choice() for row in rows])
