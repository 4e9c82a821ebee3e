"""A pane that is built when it is first needed, so that a launch does not wait for it."""

from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtWidgets import QWidget

from gptstudio.ui.widgets.basic import column

W = TypeVar("W", bound=QWidget)


class Deferred(QWidget, Generic[W]):
    def __init__(self, build: Callable[[], W]) -> None:
        super().__init__()
        self._build = build
        self.if_built: W | None = None

    @property
    def pane(self) -> W:
        if self.if_built is None:
            self.if_built = self._build()
            self.setLayout(column(self.if_built))
            self.setFocusProxy(self.if_built)
        return self.if_built

    def setVisible(self, visible: bool) -> None:  # noqa: N802
        if visible:
            self.pane.show()
        super().setVisible(visible)
