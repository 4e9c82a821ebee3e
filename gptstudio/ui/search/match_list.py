"""The matches of a search, under their files."""

from pathlib import Path

from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QTreeWidgetItem

from gptstudio.guidance.text_search import Match
from gptstudio.ui.style.icons import icon
from gptstudio.ui.style.theme import colour
from gptstudio.ui.widgets.basic import home_relative, tooltip
from gptstudio.ui.widgets.plain_text import is_return
from gptstudio.ui.widgets.tree import AT_END, Index, Tree


class MatchItem(QTreeWidgetItem):
    def __init__(self, path: Path, match: Match) -> None:
        super().__init__([f"{match.line}: {match.before}{match.found}{match.after}"])
        self.path = path
        self.match = match


class MatchList(Tree):
    chosen = Signal(Path, object, bool)
    """A match in a file has been chosen, or with True only passed, as with the arrow keys."""

    def __init__(self) -> None:
        super().__init__("Matches")
        self.setItemDelegate(_MatchDelegate(self))
        self.itemClicked.connect(lambda item: self._choose(item, in_passing=False))
        self.currentItemChanged.connect(lambda item: self._choose(item, in_passing=True) if self.hasFocus() else None)

    def add_file(self, path: Path, name: str) -> QTreeWidgetItem:
        item = QTreeWidgetItem(self, [name])
        item.setIcon(0, icon("file"))
        item.setToolTip(0, tooltip(home_relative(path)))
        item.setExpanded(True)
        return item

    def focus_first(self) -> None:
        if (file := self.topLevelItem(0)) and (first := file.child(0)):
            self.setFocus()
            self.setCurrentItem(first)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if is_return(event):
            self._choose(self.currentItem(), in_passing=False)
        else:
            super().keyPressEvent(event)

    def _choose(self, item: QTreeWidgetItem | None, *, in_passing: bool) -> None:
        if isinstance(item, MatchItem):
            self.chosen.emit(item.path, item.match, in_passing)


class _MatchDelegate(QStyledItemDelegate):
    """A match's row has its line's number, and then the line with the match marked."""

    def __init__(self, view: MatchList) -> None:
        super().__init__(view)
        self._view = view

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        if index.parent().isValid():
            option.text = ""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        if not isinstance(item := self._view.itemFromIndex(index), MatchItem):
            return
        match, metrics, area = item.match, option.fontMetrics, QRect(option.rect)
        painter.save()
        painter.setClipRect(option.rect)
        painter.setPen(colour("muted"))
        area.setWidth(metrics.horizontalAdvance(f"{match.line:04}"))
        painter.drawText(area, AT_END, str(match.line))
        area.translate(10, 0)
        painter.setPen(colour("text"))
        for part, is_found in ((match.before, False), (match.found, True), (match.after, False)):
            text = part.replace("\t", " ")
            area.setRect(area.right() + 1, area.top(), metrics.horizontalAdvance(text), area.height())
            if is_found:
                painter.fillRect(area.adjusted(0, 2, 0, -2), colour("match"))
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip, text)
        painter.restore()
