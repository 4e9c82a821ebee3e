"""Runs and their calls. A row has its name, the arguments that fit beside it, its time, and a bar along its run's."""

import re

from PySide6.QtCore import QEvent, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QHelpEvent, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from gptstudio.runtime.events import PAUSE, Role
from gptstudio.ui.calls.call_item import CallItem, CallRow, CallTree
from gptstudio.ui.style.theme import colour
from gptstudio.ui.widgets.basic import tooltip
from gptstudio.ui.widgets.tree import AT_END, Index

_LONGEST_NAME = 300
_ICON_ROOM = 26
_MARGIN = 6
_LEAST_FOR_ARGUMENTS = 36
_LEAST_FOR_TIME = 120
_LEAST_FOR_TOKENS = 220
_BEFORE_A_PART = re.compile(r"(?<=[_./])(?=[^\W\d])|(?<=[a-z])(?=[A-Z])")
_TINTS = {Role.MODEL: "purple", Role.CALLED: "green", Role.BODY: "faint"}
_BAR_LEFT = 54
_BAR_HEIGHT = 3


class _RowPainter(QStyledItemDelegate):
    """Qt's own wrapping ignores a tree's width, and cuts off a name that has no spaces."""

    def __init__(self, tree: CallTree) -> None:
        super().__init__(tree)
        self._tree = tree

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        hint, (_, needed, _) = super().sizeHint(option, index), self._fit(index)
        for_bar = _BAR_HEIGHT * index.parent().isValid()
        return QSize(hint.width(), hint.height() + needed.height() - self._tree.fontMetrics().height() + for_bar)

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        option.text = ""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        row, metrics, time = self._tree.itemFromIndex(index), self._tree.fontMetrics(), self._time_of(index)
        place, (name, room, needed) = option.rect.adjusted(_ICON_ROOM, 0, -_MARGIN, 0), self._fit(index)
        painter.save()
        painter.setPen(colour("muted"))
        painter.drawText(place, AT_END, time)
        beside = place.adjusted(needed + 2 * _MARGIN, 0, -metrics.horizontalAdvance(time) - _MARGIN, 0)
        if isinstance(row, CallRow) and beside.width() >= _LEAST_FOR_ARGUMENTS:
            arguments = metrics.elidedText(row.arguments, Qt.TextElideMode.ElideRight, beside.width())
            painter.drawText(beside, Qt.AlignmentFlag.AlignVCenter, arguments)
        has_focus = option.state & QStyle.StateFlag.State_HasFocus
        painter.setPen((option.palette.accent() if has_focus else option.palette.text()).color())
        place.setWidth(room.width())
        painter.drawText(place, Qt.TextFlag.TextWordWrap | Qt.AlignmentFlag.AlignVCenter, name)
        if isinstance(row, CallItem):
            width, top = option.rect.right() - _MARGIN - _BAR_LEFT, option.rect.bottom() - _BAR_HEIGHT
            for start, length, tint in bars_of(row):
                bar = QRectF(_BAR_LEFT + start * width, top, max(length * width, _BAR_HEIGHT), _BAR_HEIGHT)
                painter.fillRect(bar, colour(tint))
        painter.restore()

    def _fit(self, index: Index) -> tuple[str, QRect, int]:
        """The name, its room, and the width that it takes. It wraps between words, and one that is too long is cut."""
        metrics, name, time = self._tree.fontMetrics(), index.data()[:_LONGEST_NAME] or " ", self._time_of(index)
        time_width = max(map(metrics.horizontalAdvance, (time, "000 ms"))) + _MARGIN if time else 0
        room = QRect(0, 0, max(self._width_of(index) - time_width, 40), metrics.height())
        if (needed := metrics.horizontalAdvance(name)) < room.width():
            return name, room, needed
        breakable = _BEFORE_A_PART.sub("\u200b", name)
        wrapped = metrics.boundingRect(room, Qt.TextFlag.TextWordWrap, breakable)
        if wrapped.width() > room.width():
            return metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, room.width()), room, room.width()
        room.setHeight(wrapped.height())
        return breakable, room, room.width()

    def _width_of(self, index: Index) -> int:
        width = self._tree.columnWidth(0) - _ICON_ROOM - _MARGIN
        while index.isValid():
            index, width = index.parent(), width - self._tree.indentation()
        return width

    def _time_of(self, index: Index) -> str:
        """A narrow list is for the names. The count of tokens goes first, and then the time."""
        text, width = str(index.sibling(index.row(), 1).data() or ""), self._width_of(index)
        return text if width >= _LEAST_FOR_TOKENS else text.rpartition(" · ")[2] if width >= _LEAST_FOR_TIME else ""


def bars_of(item: CallItem) -> list[tuple[float, float, str]]:
    """The start and the length, as parts of its run's time, and the colour: of a call, and then of its pause."""
    if item is item.root or not item.is_timed:
        return []
    whole = max(item.root.seconds, 1e-6)
    start = min(item.start / whole, 1)
    has_failed = item.outcome and not item.outcome.is_success
    bars = [(item.seconds, "error" if has_failed else _TINTS.get(item.call.role, "teal"))]
    if PAUSE in item.call.details:
        bars.append((item.call.details[PAUSE].get("seconds", item.seconds), "amber"))
    return [(start, min(seconds / whole, 1 - start), tint) for seconds, tint in bars]


class CallList(CallTree):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.setUniformRowHeights(False)
        self.hideColumn(1)
        self.setItemDelegateForColumn(0, _RowPainter(self))
        self.header().sectionResized.connect(self.scheduleDelayedItemsLayout)

    def viewportEvent(self, event: QEvent) -> bool:
        """A row's tooltip is made when it is asked for, since most never are."""
        if isinstance(event, QHelpEvent) and isinstance(row := self.itemAt(event.pos()), CallRow):
            row.setToolTip(0, tooltip("\n".join(filter(None, (row.text(0), row.arguments, row.particulars())))))
        return super().viewportEvent(event)
