"""A pane has its place and its tab from the first paint on, but its widget is built only when it is needed."""

from collections.abc import Callable
from enum import Enum, auto
from typing import Generic, TypeVar

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QTabWidget, QWidget

from gptstudio.ui.widgets.notices import Hint

W = TypeVar("W", bound=QWidget)
Dock = QTabWidget | QStackedWidget


class Area(Enum):
    """The areas of the window. Each shows one pane at a time; those at the bottom and the right have tabs."""

    LEFT = auto()
    CENTRE = auto()
    BOTTOM = auto()
    RIGHT = auto()


class LazyPane(QStackedWidget, Generic[W]):
    revealed = Signal()
    """The pane has something that the user must see, even if another is maximised."""

    def __init__(self, dock: Dock, title: str, build: Callable[[], W], hint: Hint | None) -> None:
        super().__init__()
        self._dock = dock
        self._title = title
        self._build = build
        self._hint = hint
        self.if_built: W | None = None
        self.stays_in_front = False
        """Whether the pane keeps the front of its area when another suggests itself."""
        self.wanted_width = 0
        """A pane at the right gets this much while it is in front, if the editor can spare it."""
        if hint:
            self.addWidget(hint)
        if isinstance(dock, QTabWidget):
            dock.addTab(self, title)
        else:
            dock.addWidget(self)

    def content(self) -> W:
        """The pane's widget, which the first call builds."""
        if self.if_built is None:
            self.if_built = self._build()
            self.addWidget(self.if_built)
            self.setFocusProxy(self.if_built)
        return self.if_built

    @property
    def is_in_front(self) -> bool:
        return self._dock.currentWidget() is self

    def reveal(self) -> None:
        """Bring the pane to the front of its area."""
        self.offer(True)
        self._dock.setCurrentWidget(self)
        self.revealed.emit()

    def focus(self) -> None:
        self.reveal()
        self.setFocus()

    def suggest(self) -> None:
        """Come to the front of the area, unless the pane that is there wants to stay."""
        front = self._dock.currentWidget()
        if not (isinstance(front, LazyPane) and front.stays_in_front):
            self.offer(True)
            self._dock.setCurrentWidget(self)

    def offer(self, is_offered: bool) -> None:
        """Show or hide the pane's tab. A pane that is hidden gives way to the first of its area."""
        if not is_offered and self.is_in_front:
            self._dock.setCurrentIndex(0)
        if isinstance(self._dock, QTabWidget):
            self._dock.setTabVisible(self._dock.indexOf(self), is_offered)

    def show_count(self, count: int) -> None:
        if isinstance(self._dock, QTabWidget):
            self._dock.setTabText(self._dock.indexOf(self), f"{self._title} ({count:,})" if count else self._title)

    def show_hint(self, is_wanted: bool) -> None:
        """Switch between the hint and the widget."""
        self.setCurrentWidget(self._hint if self._hint and is_wanted else self.content())

    def showEvent(self, event: QShowEvent) -> None:
        if not self._hint:
            self.content()
