"""Tab follows the layout. Qt would visit widgets in the order of their making, and forms are remade."""

from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLayout, QScrollArea, QWidget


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
    def focusNextPrevChild(self, forwards: bool) -> bool:
        return step_focus(self, forwards=forwards)


def _stops(widget: QWidget) -> Iterator[QWidget]:
    if widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not widget.focusProxy():
        yield widget
        return
    if layout := widget.layout():
        children = list(_laid_out(layout))
    else:
        direct = widget.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
        children = sorted(direct, key=lambda child: (child.y(), child.x()))
    for child in children:
        if child.isVisible() and child.isEnabled() and not child.isWindow():
            yield from _stops(child)


def _laid_out(layout: QLayout) -> Iterator[QWidget]:
    for item in filter(None, map(layout.itemAt, range(layout.count()))):
        if widget := item.widget():
            yield widget
        elif inner := item.layout():
            yield from _laid_out(inner)
