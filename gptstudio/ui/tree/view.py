"""Shows nodes. Only open branches have items, and an update touches only what differs."""

from collections.abc import Iterator

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from gptstudio.ui.tree.nodes import Node, Place, route_to
from gptstudio.ui.widgets.basic import tooltip
from gptstudio.ui.widgets.plain_text import is_return


class NodeItem(QTreeWidgetItem):
    def __init__(self, node: Node) -> None:
        super().__init__()
        self.show_node(node)

    def show_node(self, node: Node) -> None:
        self.node = node
        self.setText(0, node.label)
        self.setIcon(0, node.icon)
        self.setToolTip(0, tooltip(node.detail))
        font = self.font(0)
        font.setItalic(node.is_faint)
        self.setFont(0, font)
        policy = self.ChildIndicatorPolicy
        self.setChildIndicatorPolicy(
            policy.ShowIndicator if node.make_children else policy.DontShowIndicatorWhenChildless
        )


class NodeView(QTreeWidget):
    passed = Signal(Place)
    """The selection has moved to a place."""
    chosen = Signal(Place)
    """A place has been clicked, or Return pressed on it."""
    typed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._nodes: list[Node] = []
        self.setHeaderHidden(True)
        self.setUniformRowHeights(True)
        self.setIndentation(14)
        self.setExpandsOnDoubleClick(False)
        self.setAccessibleName("Tools")
        self.itemExpanded.connect(lambda item: self._fill(item, item.node.children))
        self.itemClicked.connect(self._choose)
        self.currentItemChanged.connect(self._pass)

    @property
    def current(self) -> NodeItem | None:
        item = self.currentItem()
        return item if isinstance(item, NodeItem) else None

    def show_nodes(self, nodes: list[Node], *, afresh: bool = False) -> None:
        self._nodes = nodes
        with QSignalBlocker(self):
            if afresh:
                self.clear()
            self._fill(self.invisibleRootItem(), nodes)

    def select(self, place: Place | None) -> None:
        """Show where the editor is. A file that is listed twice stays under the entry that the user picked."""
        with QSignalBlocker(self):
            if self.current and self.current.node.place == place:
                self.current.setSelected(True)
                return
            parent, route = self._nearest_route(place) if place else (None, [])
            for node in route:
                assert parent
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

    def _fill(self, parent: QTreeWidgetItem, nodes: list[Node]) -> None:
        items = children_of(parent)
        if [item.node.key for item in items] != [node.key for node in nodes]:
            items = self._rearrange(parent, items, nodes)
        for item, node in zip(items, nodes, strict=True):
            if item.node is not node:
                old, item.node = item.node, node
                if _look(old) != _look(node):
                    item.show_node(node)
            if item.isExpanded():
                self._fill(item, node.children)

    def _rearrange(self, parent: QTreeWidgetItem, items: list[NodeItem], nodes: list[Node]) -> list[NodeItem]:
        """Keep the items that are still wanted and still in order, since they hold what is open and selected."""
        places = {node.key: index for index, node in enumerate(nodes)}
        kept: dict[int, NodeItem] = {}
        for item in items:
            if (index := places.get(item.node.key, -1)) > next(reversed(kept), -1):
                kept[index] = item
            else:
                parent.removeChild(item)
        for index, node in enumerate(nodes):
            if index not in kept:
                kept[index] = NodeItem(node)
                parent.insertChild(index, kept[index])
                if node.starts_open:
                    kept[index].setExpanded(True)
        return [kept[index] for index in range(len(nodes))]

    def _pass(self, item: NodeItem | None) -> None:
        if item and item.node.place:
            self.passed.emit(item.node.place)

    def _choose(self, item: NodeItem) -> None:
        if item.node.place:
            self.chosen.emit(item.node.place)
        else:
            item.setExpanded(not item.isExpanded())


def children_of(parent: QTreeWidgetItem) -> list[NodeItem]:
    return [item for index in range(parent.childCount()) if isinstance(item := parent.child(index), NodeItem)]


def descendants_of(parent: QTreeWidgetItem) -> Iterator[NodeItem]:
    for item in children_of(parent):
        yield item
        yield from descendants_of(item)


def _look(node: Node) -> object:
    return node.label, node.icon.cacheKey(), node.detail, node.is_faint, node.make_children is None
