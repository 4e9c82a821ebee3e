"""The place of a pane. It is in the window's first paint, though the pane is built only when it is needed."""

from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtWidgets import QStackedWidget, QWidget

from gptstudio.ui.widgets.notices import Hint

W = TypeVar("W", bound=QWidget)


class Berth(QStackedWidget, Generic[W]):
    def __init__(self, hint: Hint | None = None) -> None:
        """A hint stands in the pane's place until `show_pane`. With none, being shown builds the pane."""
        super().__init__()
        self._hint = hint
        self._build: Callable[[], W] | None = None
        self.if_built: W | None = None
        if hint:
            self.addWidget(hint)

    def expect(self, build: Callable[[], W]) -> None:
        self._build = build

    def take(self, pane: W) -> W:
        self.if_built = pane
        self.addWidget(pane)
        self.setFocusProxy(pane)
        return pane

    @property
    def pane(self) -> W:
        if self.if_built is not None:
            return self.if_built
        assert self._build
        return self.take(self._build())

    def show_pane(self, is_wanted: bool = True) -> None:
        self.setCurrentWidget(self._hint if self._hint and not is_wanted else self.pane)

    def setVisible(self, visible: bool) -> None:  # noqa: N802
        if visible and self._build and not self._hint:
            self.show_pane()
        super().setVisible(visible)
