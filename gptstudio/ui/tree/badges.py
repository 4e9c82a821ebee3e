"""Draws a badge at the end of a row, and keeps the row's label clear of it."""

from collections.abc import Callable

from PySide6.QtCore import QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from gptstudio.ui.theme import colour
from gptstudio.ui.tree.nodes import Badge

Index = QModelIndex | QPersistentModelIndex
_ICON_AND_GAPS = 40


class BadgeDelegate(QStyledItemDelegate):
    def __init__(self, parent: QObject, badge_at: Callable[[Index], Badge | None]) -> None:
        super().__init__(parent)
        self._badge_at = badge_at

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        if badge := self._badge_at(index):
            room = (
                option.rect.width() - _ICON_AND_GAPS - QFontMetrics(_small(option.font)).horizontalAdvance(badge.text)
            )
            option.text = option.fontMetrics.elidedText(option.text, Qt.TextElideMode.ElideRight, room)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        if badge := self._badge_at(index):
            painter.save()
            painter.setFont(_small(option.font))
            painter.setPen(colour(badge.tint))
            where = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
            painter.drawText(option.rect.adjusted(0, 0, -4, 0), where, badge.text)
            painter.restore()


def _small(font: QFont) -> QFont:
    small = QFont(font)
    small.setPointSizeF(font.pointSizeF() * 0.85)
    return small
