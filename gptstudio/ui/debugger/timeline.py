"""The Timeline tab: a call and all the calls within it, as bars along its time."""

from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTreeWidgetItem

from gptstudio.runtime.events import PAUSE, Role
from gptstudio.ui.background import timer
from gptstudio.ui.calls.call_item import CallItem, duration_text
from gptstudio.ui.calls.call_views import CallPage
from gptstudio.ui.style.theme import colour
from gptstudio.ui.widgets.basic import column, styled, tooltip
from gptstudio.ui.widgets.tree import AT_END, Index, Tree

_NAME, _BAR, _START, _TIME = range(4)
_TINTS = {Role.MODEL: "purple", Role.CALLED: "green", Role.RUN: "faint", Role.BODY: "faint"}
_BAR_HEIGHT = 10
_THINNEST_BAR = 2


class _Row(QTreeWidgetItem):
    def __init__(self, item: CallItem, whole: CallItem) -> None:
        super().__init__([item.text(0)])
        self.item = item
        self._whole = whole
        self._is_final = False
        self.setToolTip(_NAME, tooltip(f"{item.text(0)}\nDouble-click to go to this call."))
        for place in (_START, _TIME):
            self.setTextAlignment(place, AT_END)

    def refresh(self) -> None:
        if not self._is_final:
            self._is_final = bool(self._whole.outcome)
            self.setIcon(_NAME, self.item.picture)
            self.setText(_START, duration_text(self._start))
            self.setText(_TIME, self.item.duration)
            if seconds := self.item.call.details.get(PAUSE, {}).get("seconds"):
                self.setToolTip(_BAR, f"It was paused for the first {duration_text(seconds)}.")
        for callee in self.item.callees[self.childCount() :]:
            self.addChild(_Row(callee, self._whole))
            self.setExpanded(True)
        for child in map(self.child, range(self.childCount())):
            if isinstance(child, _Row):
                child.refresh()

    def bars(self) -> list[tuple[float, float, str]]:
        """The start and the length, as parts of the whole, and the colour: of the call, and then of its pause."""
        item, whole = self.item, max(self._whole.seconds, 1e-6)
        has_failed = item.outcome and not item.outcome.is_success
        bars = [(item.seconds, "error" if has_failed else _TINTS.get(item.call.role, "teal"))]
        if PAUSE in item.call.details:
            bars.append((item.call.details[PAUSE].get("seconds", item.seconds), "amber"))
        return [(self._start / whole, seconds / whole, tint) for seconds, tint in bars]

    @property
    def _start(self) -> float:
        return max(self.item.started - self._whole.started, 0)


class _Bars(QStyledItemDelegate):
    def __init__(self, tree: Tree) -> None:
        super().__init__(tree)
        self._tree = tree

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        if not isinstance(row := self._tree.itemFromIndex(index), _Row):
            return
        room = QRectF(option.rect).adjusted(4, 0, -4 - _THINNEST_BAR, 0)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        for start, length, tint in row.bars():
            left, width = room.left() + min(start, 1) * room.width(), min(length, 1 - start) * room.width()
            bar = QRectF(left, room.center().y() - _BAR_HEIGHT / 2, max(width, _THINNEST_BAR), _BAR_HEIGHT)
            painter.setBrush(colour(tint))
            painter.drawRoundedRect(bar, 2, 2)
        painter.restore()


class Timeline(CallPage):
    has_reasoning_above = False

    def __init__(self) -> None:
        super().__init__()
        self._top: _Row | None = None
        self._tree = tree = styled(Tree("Timeline", ["Call", "", "Starts at", "Takes"]), "result")
        tree.setExpandsOnDoubleClick(False)
        tree.setItemDelegateForColumn(_BAR, _Bars(tree))
        tree.setColumnWidth(_NAME, 210)
        tree.itemActivated.connect(self._go_to)
        tree.stretch(_BAR, QHeaderView.ResizeMode.Interactive)
        for place in (_START, _TIME):
            tree.setColumnWidth(place, self.fontMetrics().horizontalAdvance("10 min 10 s") + 10)
            tree.headerItem().setTextAlignment(place, AT_END)
        self._ticker = timer(self, self._refresh, 200, repeats=True)
        self.setLayout(column(tree))
        self.setFocusProxy(tree)

    def show_call(self, item: CallItem) -> None:
        if not self._top:
            self._tree.addTopLevelItem(top := _Row(item, item))
            self._top = top
            self._ticker.start()
            self._refresh()

    def let_go(self) -> None:
        self._ticker.stop()
        self._top = None
        self._tree.clear()

    def _refresh(self) -> None:
        if self._top:
            self._top.refresh()
            self._tree.viewport().update()
            if self._top.item.outcome:
                self._ticker.stop()

    def _go_to(self, row: _Row) -> None:
        """Choosing another call empties this tree, which must not happen within one of its own events."""
        item = row.item
        if calls := item.treeWidget():
            QTimer.singleShot(0, self, lambda: calls.setCurrentItem(item))
