"""Runs and their calls. No call's name is cut off: it has all the room that its own time leaves, and then wraps."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from gptstudio.ui.calls.call_item import CallItem, CallTree
from gptstudio.ui.widgets.tree import AT_END, Index

_LONGEST_NAME = 300
_ICON_ROOM = 26
_MARGIN = 6


class _NameAndTime(QStyledItemDelegate):
    """Qt's own wrapping ignores a tree's width, and cuts off a name that has no spaces."""

    def __init__(self, tree: CallTree) -> None:
        super().__init__(tree)
        self._tree = tree

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        hint, (_, needed, _) = super().sizeHint(option, index), self._fit(index)
        return QSize(hint.width(), hint.height() + needed.height() - self._tree.fontMetrics().height())

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        option.text = ""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        place, (name, needed, flags) = option.rect.adjusted(_ICON_ROOM, 0, -_MARGIN, 0), self._fit(index)
        has_focus = option.state & QStyle.StateFlag.State_HasFocus
        painter.setPen((option.palette.accent() if has_focus else option.palette.text()).color())
        painter.drawText(place, AT_END, _time_of(index))
        place.setWidth(needed.width())
        painter.drawText(place, flags | Qt.AlignmentFlag.AlignVCenter, name)

    def _fit(self, index: Index) -> tuple[str, QRect, int]:
        """The name, its room, and how it wraps: between words, unless one is too long for that."""
        metrics, name, above = self._tree.fontMetrics(), index.data()[:_LONGEST_NAME] or " ", index
        time_width = max(map(metrics.horizontalAdvance, (_time_of(index), "000 ms")))
        width = self._tree.columnWidth(0) - _ICON_ROOM - time_width - 2 * _MARGIN
        while above.isValid():
            above, width = above.parent(), width - self._tree.indentation()
        room = QRect(0, 0, max(width, 40), metrics.height())
        if not isinstance(self._tree.itemFromIndex(index), CallItem):  # A past run's row goes on with its input.
            return metrics.elidedText(name, Qt.TextElideMode.ElideRight, room.width()), room, Qt.TextFlag.TextSingleLine
        for flags in (Qt.TextFlag.TextWordWrap, Qt.TextFlag.TextWrapAnywhere):
            if (needed := metrics.boundingRect(room, flags, name)).width() <= room.width():
                break
        room.setHeight(needed.height())
        return name, room, flags


def _time_of(index: Index) -> str:
    return str(index.sibling(index.row(), 1).data() or "")


class CallList(CallTree):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.setUniformRowHeights(False)
        self.hideColumn(1)
        self.setItemDelegateForColumn(0, _NameAndTime(self))
        self.header().sectionResized.connect(self.scheduleDelayedItemsLayout)
