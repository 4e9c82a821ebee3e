"""Tab follows the layout. Qt would visit widgets in the order of their making, and forms are remade."""

from collections.abc import Iterator

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDialog, QLayout, QScrollArea, QWidget

_DIRECT = Qt.FindChildOption.FindDirectChildrenOnly
TITLE_BAR = QSize(0, 40)
"""What a window needs of the screen beyond its own size."""


def step_focus(root: QWidget, *, forwards: bool) -> bool:
    stops = list(_stops(root))
    if not stops:
        return False
    current = root.window().focusWidget()
    index = stops.index(current) if current in stops else -1 if forwards else 0
    target = stops[(index + (1 if forwards else -1)) % len(stops)]
    target.setFocus(Qt.FocusReason.TabFocusReason if forwards else Qt.FocusReason.BacktabFocusReason)
    for area in root.findChildren(QScrollArea):
        if area.isAncestorOf(target):
            area.ensureWidgetVisible(target)
    return True


class Dialog(QDialog):
    @property
    def room(self) -> QSize:
        """The largest size at which the title bar and the buttons are both on the screen."""
        return self.screen().availableSize() - TITLE_BAR

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self.resize(self.size().boundedTo(self.room))
        super().showEvent(event)

    def focusNextPrevChild(self, forwards: bool) -> bool:
        return step_focus(self, forwards=forwards)


def _stops(widget: QWidget) -> Iterator[QWidget]:
    if widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not widget.focusProxy():
        yield widget
        return
    direct = widget.findChildren(QWidget, options=_DIRECT)
    usable = [child for child in direct if child.isVisible() and child.isEnabled() and not child.isWindow()]
    layout = widget.layout()
    for child in _laid_out(layout, usable) if layout else sorted(usable, key=lambda child: (child.y(), child.x())):
        yield from _stops(child)


def _laid_out(layout: QLayout, widgets: list[QWidget]) -> Iterator[QWidget]:
    """Never ask a layout for its items.

    PySide is not told when Qt deletes one, so it keeps the wrapper under that address. It then takes the next object
    there, such as a row of a tree, for the layout's item, and frees it twice.
    """
    places: dict[int, QWidget | QLayout] = {layout.indexOf(each): each for each in widgets}
    places |= {layout.indexOf(inner): inner for inner in layout.findChildren(QLayout, options=_DIRECT)}
    for part in map(places.get, range(layout.count())):
        if isinstance(part, QLayout):
            yield from _laid_out(part, widgets)
        elif part:
            yield part
