"""Drawing a row: an entry's own icon, and a badge at the end with a provider's state, its tests or its edits."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QPalette
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QTreeWidgetItem

from gptstudio.library.files import FOLDER_DEFAULTS, INDEX_NAME
from gptstudio.ui.app.logos import Logos
from gptstudio.ui.app.registries import OpenRegistries
from gptstudio.ui.app.tree_rows import Badge, Tally, TreeRows
from gptstudio.ui.place import Place
from gptstudio.ui.style.theme import colour
from gptstudio.ui.tree.nodes import Node
from gptstudio.ui.tree.view import NodeItem, NodeView
from gptstudio.ui.widgets.tree import AT_END, Index

_LEAST_NAME = 40
_ICON_AND_GAPS = 40


class RowDelegate(QStyledItemDelegate):
    def __init__(self, view: NodeView, registries: OpenRegistries, rows: TreeRows, logos: Logos) -> None:
        super().__init__(view)
        self._view = view
        self._rows = rows
        self._logos = logos
        self._sums: dict[int, tuple[Node, Tally]] = {}
        self._edits: dict[int, tuple[Node, Badge | None]] = {}
        registries.changed.connect(self._forget)  # Or they would keep every earlier node alive.
        rows.badges_changed.connect(self._repaint)
        logos.changed.connect(view.viewport().update)

    def _forget(self) -> None:
        self._sums.clear()
        self._edits.clear()

    def _repaint(self) -> None:
        self._forget()
        self._view.viewport().update()

    def of(self, item: QTreeWidgetItem | None) -> Badge | None:
        return self._state(item) or self._edit(item)

    def _edit(self, item: QTreeWidgetItem | None) -> Badge | None:
        """How the row's file or tool differs from the last commit. A folded row tells of all that is below it."""
        if not (isinstance(item, NodeItem) and (edits := self._rows.edits)):
            return None
        node = item.node
        if place := node.place or (node.added and node.added.place):
            whole = edits.get(Place(place.path))
            if own := whole if whole and whole.text == "new" else edits.get(place):
                return own
        if item.isExpanded():
            return None
        if id(node) not in self._edits:
            self._edits[id(node)] = node, Badge("changed", "blue") if _holds_any(node, edits) else None
        return self._edits[id(node)][1]

    def _state(self, item: QTreeWidgetItem | None) -> Badge | None:
        """A row speaks for those below it only while they are folded away. A registry's always sums up its tests."""
        if not isinstance(item, NodeItem):
            return None
        node = item.node
        if item.isExpanded() and node.first_tool:
            node = node._replace(place=node.first_tool, helpers=())
        elif item.isExpanded() and (item.parent() or node.place):
            return None
        tally = self._tally(node) if self._rows.tallies else Tally()
        if tally[False]:
            return Badge(f"{tally[False]:,} failed", "error")
        state = self._rows.badges.get(node.place) if node.place else None
        return state or (Badge(f"{tally[True]:,} passed", "green") if tally[True] else None)

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        item = self._view.itemFromIndex(index)
        if badge := self._fitting(item, option):
            width = QFontMetrics(_small(option.font)).horizontalAdvance(badge.text)
            room = option.rect.width() - _ICON_AND_GAPS - width
            option.text = option.fontMetrics.elidedText(option.text, Qt.TextElideMode.ElideRight, room)

        if edit := self._edit(item):  # This shows even where another badge has the room.
            for role in (QPalette.ColorRole.Text, QPalette.ColorRole.HighlightedText):
                option.palette.setColor(role, colour(edit.tint))
        # Qt also asks about rows that are out of view, to measure them.
        is_in_view = option.rect.intersects(self._view.viewport().rect())
        if isinstance(item, NodeItem) and item.node.logo and is_in_view:
            option.icon = self._logos.icon(item.node.logo) or option.icon

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        if badge := self._fitting(self._view.itemFromIndex(index), option):
            painter.save()
            painter.setFont(_small(option.font))
            painter.setPen(colour(badge.tint))
            where = AT_END
            painter.drawText(option.rect.adjusted(0, 0, -4, 0), where, badge.text)
            painter.restore()

    def _fitting(self, item: QTreeWidgetItem | None, option: QStyleOptionViewItem) -> Badge | None:
        """In a narrow tree, a badge would leave nothing of the name."""
        badge = self.of(item)
        width = QFontMetrics(_small(option.font)).horizontalAdvance(badge.text) if badge else 0
        return badge if option.rect.width() - _ICON_AND_GAPS - width >= _LEAST_NAME else None

    def _tally(self, node: Node) -> Tally:
        if node.place and not node.helpers:
            return self._rows.tallies.get(node.place, Tally())
        if id(node) not in self._sums:  # Kept with its node, so that the id is not used again.
            self._sums[id(node)] = (
                node,
                sum((self._rows.tallies.get(place, Tally()) for place in _places(node)), Tally()),
            )
        return self._sums[id(node)][1]


def _places(node: Node) -> set[Place]:
    if node.place or node.added:
        return {node.place, *map(Place, node.helpers)} if node.place else set()
    return {place for child in node.children for place in _places(child)}


def _holds_any(node: Node, places: Iterable[Place]) -> bool:
    files = {each.path for each in _places(node) if each.tool is None}
    folders = {file.parent for file in files if file.name in FOLDER_DEFAULTS}
    return any(
        path in files or (path.parent in folders and path.name != INDEX_NAME) or node.folder in path.parents
        for path, *_ in places
    )


def _small(font: QFont) -> QFont:
    small = QFont(font)
    small.setPointSizeF(font.pointSizeF() * 0.85)
    return small
