"""What features show beside the editor's line numbers, such as breakpoints."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from gptstudio.ui.app.buffer import Buffer


class Mark(NamedTuple):
    icon: str
    tint: str
    detail: str
    """The mark's tooltip."""


class Stripe(NamedTuple):
    """A bar at the gutter's edge, by a line that differs from the last commit."""

    tint: str
    is_above: bool
    """Whether it is about lines that were above this one."""


class GutterMarks(QObject):
    changed = Signal()
    """A feature emits this when its marks are others."""
    clicked = Signal(Buffer, int)
    """The user has clicked this line's number, counted from 1, or the mark before it."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._sources: list[Callable[[Buffer], Mapping[int, Mark]]] = []
        self.hint = ""
        self.stripes: Mapping[Path, Mapping[int, Stripe]] = {}

    def add(self, marks: Callable[[Buffer], Mapping[int, Mark]], hint: str) -> None:
        """`marks` gives a buffer's marks by their lines. It is asked at each paint, so it must be quick.

        The hint says what a click would do beside a tool, on a line that has no mark.
        """
        self._sources.append(marks)
        self.hint = f"{self.hint} {hint}".strip()

    def show_stripes(self, stripes: Mapping[Path, Mapping[int, Stripe]]) -> None:
        if stripes != self.stripes:
            self.stripes = stripes
            self.changed.emit()

    def of(self, buffer: Buffer) -> dict[int, Mark]:
        return {line: mark for marks in self._sources for line, mark in marks(buffer).items()}
