"""A list in which a click or Return chooses a row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from PySide6.QtGui import QIcon, QKeyEvent
from PySide6.QtWidgets import QTreeWidgetItem, QWidget

from gptstudio.ui.widgets.basic import tooltip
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
