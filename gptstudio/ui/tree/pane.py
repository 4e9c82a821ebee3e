"""The tree with its filter."""

from pathlib import Path

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QTreeWidgetItem, QWidget

from gptstudio.ui.app.logos import Logos
from gptstudio.ui.app.navigation import Navigation
from gptstudio.ui.app.registries import OpenRegistries
from gptstudio.ui.app.selection import Selection
from gptstudio.ui.app.session import Session
from gptstudio.ui.app.tree_rows import TreeRow, TreeRows
from gptstudio.ui.place import Place
from gptstudio.ui.shell.desktop import reveal
from gptstudio.ui.tree.delegate import RowDelegate
from gptstudio.ui.tree.nodes import Node, filtered, only_ready
from gptstudio.ui.tree.roots import RootNodes
from gptstudio.ui.tree.view import NodeItem, NodeView, children_of, descendants_of
from gptstudio.ui.widgets.basic import column, counted, icon_button, label, popup_menu, row, search_edit, show_text
from gptstudio.ui.widgets.plain_text import is_return


class TreePane(QWidget):
    warned = Signal(str)

    def __init__(
        self,
        registries: OpenRegistries,
        selection: Selection,
        navigation: Navigation,
        rows: TreeRows,
        logos: Logos,
        session: Session,
    ) -> None:
        super().__init__()
        self._registries = registries
        self._selection = selection
        self._rows = rows
        self._session = session
        self._folded = set(session.folded)
        self._resumed = session.current
        """The file that the last session ended in. Its coming back is no reason to unfold its registry."""
        self._roots = RootNodes(registries, rows)
        self._nodes = self._roots.make()
        self._place: Place | None = None
        self._is_place_pending = False
        self.filter = search_edit("Filter tools", "Filter tools")
        self.filter.textChanged.connect(self._apply_filter)
        self.ready_only = icon_button("success", "Only tools that are ready", self._tell_switch, checkable=True)
        self.view = NodeView()
        self.view.typed.connect(self._type_ahead)
        self.view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.view.customContextMenuRequested.connect(self._show_menu)
        self.hint = label(role="muted", wraps=True)
        self.hint.setContentsMargins(12, 6, 12, 10)
        self.setLayout(
            column(row(self.filter, self.ready_only, margins=(8, 8, 6, 6), spacing=4), self.hint, self.view, spacing=0)
        )
        self.setFocusProxy(self.view)
        self.setMinimumWidth(170)
        self._delegate = RowDelegate(self.view, registries, rows, logos)
        self.view.setItemDelegate(self._delegate)
        self.view.passed.connect(lambda place: navigation.go(place, in_passing=True))
        self.view.chosen.connect(navigation.go)
        self.view.selectionModel().selectionChanged.connect(self._tell_root)
        self.view.itemExpanded.connect(self._keep_folds)
        self.view.itemCollapsed.connect(self._keep_folds)
        registries.changed.connect(self._refresh)
        rows.readiness_changed.connect(self._refresh)
        rows.added_changed.connect(self._refresh_added)
        selection.changed.connect(self._follow_cursor)
        navigation.arrived.connect(self._follow_arrival)
        navigation.folder_opened.connect(self._reveal)
        self._show()

    def focus_filter(self) -> None:
        self.filter.setFocus()
        self.filter.selectAll()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Handle the keys that the filter and the view pass on."""
        is_back_down = event.key() == Qt.Key.Key_Down and not self.filter.text() and self.view.selectedItems()
        if event.key() == Qt.Key.Key_Escape or is_back_down:
            self.filter.clear()
            self.view.setFocus()
        elif (
            self.filter.hasFocus()
            and (event.key() == Qt.Key.Key_Down or is_return(event))
            and (item := self._first_place())
        ):
            self.view.setFocus()
            self.view.setCurrentItem(item)
            if is_return(event):
                self.view.chosen.emit(item.node.destination)
        elif _asks_for_menu(event) and self.view.hasFocus() and (item := self.view.current):
            self.view.scrollToItem(item)
            self._show_menu(self.view.visualItemRect(item).center())
        elif event.key() == Qt.Key.Key_Delete and (root := self._root_of(self.view.current)):
            self._registries.remove(root)
        else:
            super().keyPressEvent(event)

    def _reveal(self, root: Path) -> None:
        """Bring something that has just been opened into view."""
        self.filter.clear()
        self._is_place_pending = False
        for item in children_of(self.view.invisibleRootItem()):
            if item.node.key == str(root):
                item.setExpanded(True)
                self.view.setCurrentItem(item)
                self.view.setFocus()

    def _follow_cursor(self) -> None:
        if (place := self._selection.place) != self._place:
            self._place = place
            self._select()

    def _follow_arrival(self, selects: bool) -> None:
        self._place, self._resumed = self._selection.place, None
        if selects:
            self._select()

    def _tell_root(self) -> None:
        item: QTreeWidgetItem | None = next(iter(self.view.selectedItems()), None)
        while item and item.parent():
            item = item.parent()
        self._selection.pick_root(self._root_of(item) if isinstance(item, NodeItem) else None)

    def _refresh(self) -> None:
        had_selection = bool(self.view.selectedItems())
        current = self.view.current
        was_in_view = current and self.view.viewport().rect().intersects(self.view.visualItemRect(current))
        self._nodes = self._roots.make()
        if readiness := self._rows.readiness:
            self._nodes = only_ready(self._nodes, readiness.tools)
        self._show()
        if self._is_place_pending or (had_selection and not self.view.selectedItems()):
            self._select()
        elif was_in_view and self.view.current:
            self.view.scrollToItem(self.view.current)

    def _refresh_added(self) -> None:
        self._roots.forget_added()
        self._refresh()

    def _tell_switch(self) -> None:
        self._rows.ready_only_toggled.emit(self.ready_only.isChecked())

    def _apply_filter(self) -> None:
        self._show(afresh=True)
        self._select()
        if self.filter.text().strip():
            self.view.scrollToTop()

    def _show(self, *, afresh: bool = False) -> None:
        text = self.filter.text().strip()
        nodes = filtered(self._nodes, text) if text else list(map(self._as_left, self._nodes))
        self.view.show_nodes(nodes, afresh=afresh)
        if text:
            show_text(self.hint, "" if nodes else "No tool matches. Esc clears the filter.")
        elif readiness := self._rows.readiness:
            found = f"Showing only what is ready: {counted(sum(map(len, readiness.tools.values())), 'tool')}."
            show_text(self.hint, found if readiness.is_whole else "Finding the tools that are ready…")
        else:
            show_text(self.hint, "" if self._registries.collections else "Open a folder, or drop one on the window.")

    def _select(self) -> None:
        """A place that is not in the tree may be there after the next scan."""
        file = self._place and self._place.path
        if file and file == self._resumed and any(map(file.is_relative_to, self._folded)):
            return
        self.view.select(self._place)
        self._keep_folds()
        current = self.view.current
        self._is_place_pending = bool(self._place) and not (current and current.node.is_at(self._place))

    def _as_left(self, root: Node) -> Node:
        return root._replace(starts_open=False) if Path(root.key) in self._folded else root

    def _keep_folds(self) -> None:
        """The filter opens rows for the while, which is not the user's choice."""
        if self.filter.text().strip():
            return
        items = children_of(self.view.invisibleRootItem())
        is_open = {Path(item.node.key): item.isExpanded() for item in items if item.node.below}
        folded = {root for root in self._registries.collections if not is_open.get(root, root not in self._folded)}
        if folded != self._folded:
            self._folded = folded
            self._session.keep_folded(sorted(folded))

    def _type_ahead(self, text: str) -> None:
        self.filter.setFocus()
        self.filter.end(False)
        self.filter.insert(text)

    def _first_place(self) -> NodeItem | None:
        """An entry may be in view only for a match below it."""
        items = [item for item in descendants_of(self.view.invisibleRootItem()) if not item.node.only_leads_on]
        tools = (item for item in items if (place := item.node.destination) and place.tool is not None)
        return next(tools, None) or next((item for item in items if item.node.place), None)

    def _root_of(self, item: NodeItem | None) -> Path | None:
        return Path(item.node.key) if item and not item.parent() and item.node.key else None

    def _show_menu(self, point: QPoint) -> None:
        if not isinstance(item := self.view.itemAt(point), NodeItem):
            return
        menu = popup_menu(self, {})
        root = self._root_of(item)
        path = root or (item.node.place.path if item.node.place else item.node.folder)
        if path and path.is_absolute():
            menu.addAction("Show in File Manager", lambda: reveal(path, self, self.warned.emit))
        menu.addAction("Refresh", self._registries.rescan)
        if root:
            menu.addAction("Remove from the Tree", lambda: self._registries.remove(root))
        opened = path if path in self._registries.collections else None
        self._rows.fill_menu(menu, TreeRow(item.node.place, opened, item.node.entry, item.node.folder))
        menu.popup(self.view.viewport().mapToGlobal(point))


def _asks_for_menu(event: QKeyEvent) -> bool:
    """Qt knows Shift+F10 only on Windows, and many keyboards have no Menu key."""
    return event.key() == Qt.Key.Key_F10 and event.modifiers() == Qt.KeyboardModifier.ShiftModifier
