"""The tree's view of nodes. Only open branches have items, and an update touches only what differs."""

import sys
from collections.abc import Iterable, Iterator

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtGui import QIcon, QKeyEvent
from PySide6.QtWidgets import QTreeWidgetItem

from gptstudio.ui.background import timer
from gptstudio.ui.place import Place
from gptstudio.ui.tree.nodes import Node, route_to
from gptstudio.ui.widgets.basic import tooltip
from gptstudio.ui.widgets.plain_text import is_return
from gptstudio.ui.widgets.tree import Tree

_ROWS_AT_ONCE = 300
_BLANK = Node("", "", QIcon())


class NodeItem(QTreeWidgetItem):
    def __init__(self, node: Node) -> None:
        super().__init__()
        self.node = _BLANK
        self.show_node(node)

    def show_node(self, node: Node) -> None:
        old, self.node = self.node, node
        if node.label != old.label:
            self.setText(0, node.label)
        if node.icon is not old.icon:
            self.setIcon(0, node.icon)
        if node.detail != old.detail:
            self.setToolTip(0, tooltip(node.detail))
        if node.is_faint != old.is_faint:
            font = self.font(0)
            font.setItalic(node.is_faint)
            self.setFont(0, font)
        if bool(node.below) != bool(old.below):
            policy = self.ChildIndicatorPolicy
            self.setChildIndicatorPolicy(policy.ShowIndicator if node.below else policy.DontShowIndicatorWhenChildless)


class NodeView(Tree):
    passed = Signal(Place)
    """The selection has moved to a place."""
    chosen = Signal(Place)
    """A place has been clicked, or Return pressed on it."""
    typed = Signal(str)

    def __init__(self) -> None:
        super().__init__("Tools")
        self._nodes: list[Node] = []
        self._room = _ROWS_AT_ONCE
        """How many more rows may be added before the window has a turn."""
        # At once, batches would run together as one stall.
        self._more = timer(self, lambda: self.show_nodes(self._nodes), 10)
        self.setExpandsOnDoubleClick(False)
        self.itemExpanded.connect(self._open)
        self.itemClicked.connect(self._choose)
        self.currentItemChanged.connect(self._pass)

    @property
    def current(self) -> NodeItem | None:
        item = self.currentItem()
        return item if isinstance(item, NodeItem) else None

    def show_nodes(self, nodes: list[Node], *, afresh: bool = False) -> None:
        self._nodes, self._room = nodes, _ROWS_AT_ONCE
        with QSignalBlocker(self):
            if afresh:
                self.clear()
            self._fill(self.invisibleRootItem(), nodes)

    def select(self, place: Place | None) -> None:
        """Show where the editor is. A file that is listed twice stays under the entry that the user picked."""
        with QSignalBlocker(self):
            if self.current and self.current.node.is_at(place):
                self.current.setSelected(True)
                return
            parent, route = self._nearest_route(place) if place else (None, [])
            for node in route:
                assert parent
                self._room = sys.maxsize  # The row has to be there now.
                if isinstance(parent, NodeItem):
                    self._fill(parent, parent.node.children)
                    parent.setExpanded(True)
                parent = next(item for item in children_of(parent) if item.node is node)
            if route and parent:
                self.setCurrentItem(parent)
                self.scrollToItem(parent)
            else:
                self.clearSelection()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if is_return(event) and self.current:
            self._choose(self.current)
        elif event.text().strip() and event.text().isprintable():
            self.typed.emit(event.text())
        else:
            super().keyPressEvent(event)

    def _nearest_route(self, place: Place) -> tuple[QTreeWidgetItem, list[Node]]:
        item: QTreeWidgetItem | None = self.current
        while isinstance(item, NodeItem):
            parent = item.parent() or self.invisibleRootItem()
            if route := route_to([item.node], place):
                return parent, route
            item = item.parent()
        return self.invisibleRootItem(), route_to(self._nodes, place)

    def _open(self, item: NodeItem) -> None:
        self._room = _ROWS_AT_ONCE
        self._fill(item, item.node.children)
        if not item.childCount():  # That is known only now.
            item.setChildIndicatorPolicy(item.ChildIndicatorPolicy.DontShowIndicatorWhenChildless)

    def _fill(self, parent: QTreeWidgetItem, nodes: list[Node]) -> None:
        items = children_of(parent)
        pairs: Iterable[tuple[NodeItem, Node]] = zip(items, nodes, strict=True)
        if [item.node.key for item in items] != [node.key for node in nodes]:
            pairs = self._rearrange(parent, items, nodes)
        for item, node in pairs:
            if item.node is not node:
                item.show_node(node)
            if item.isExpanded():
                self._fill(item, node.children)

    def _rearrange(
        self, parent: QTreeWidgetItem, items: list[NodeItem], nodes: list[Node]
    ) -> list[tuple[NodeItem, Node]]:
        """Keep the items that are still wanted and still in order, since they hold what is open and selected."""
        places = {node.key: index for index, node in enumerate(nodes)}
        kept: dict[int, NodeItem] = {}
        for item in items:
            if (index := places.get(item.node.key, -1)) > next(reversed(kept), -1):
                kept[index] = item
            else:
                parent.removeChild(item)
        pairs: list[tuple[NodeItem, Node]] = []
        for index, node in enumerate(nodes):
            if index in kept:
                pairs.append((kept[index], node))
            elif self._room or not isinstance(parent, NodeItem):
                self._room = max(self._room - 1, 0)
                parent.insertChild(len(pairs), item := NodeItem(node))
                pairs.append((item, node))
                if node.starts_open:
                    item.setExpanded(True)
            else:
                self._more.start()
        return pairs

    def _pass(self, item: NodeItem | None) -> None:
        if item and item.node.place:
            self.passed.emit(item.node.destination)

    def _choose(self, item: NodeItem) -> None:
        if item.node.place:
            self.chosen.emit(item.node.destination)
            if item.node.first_tool:
                item.setExpanded(True)
        elif item.node.added and item.node.added.choose:
            item.node.added.choose()
        else:
            item.setExpanded(not item.isExpanded())


def children_of(parent: QTreeWidgetItem) -> list[NodeItem]:
    return [item for index in range(parent.childCount()) if isinstance(item := parent.child(index), NodeItem)]


def descendants_of(parent: QTreeWidgetItem) -> Iterator[NodeItem]:
    for item in children_of(parent):
        yield item
        yield from descendants_of(item)
