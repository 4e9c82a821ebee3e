"""Commands that act on a whole registry: running its tests, and offering it to MCP clients."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu

from gptstudio.library.files import INDEX_NAME, is_file, is_folder, is_tool_file, registry_of
from gptstudio.ui.actions import Command
from gptstudio.ui.editor.tabs import EditorTabs
from gptstudio.ui.tree.nodes import Node
from gptstudio.ui.tree.pane import TreePane
from gptstudio.ui.tree.shelf import Shelf
from gptstudio.ui.widgets.basic import home_relative


class RegistryCommands(QObject):
    said = Signal(str)
    tests_requested = Signal(Path)

    def __init__(self, shelf: Shelf, tree: TreePane, editors: EditorTabs) -> None:
        super().__init__(tree)
        self._shelf = shelf
        self._tree = tree
        self._editors = editors
        tree.menu_opening.connect(self._extend_menu)

    @property
    def root(self) -> Path | None:
        """What the tree has selected, or else the editor has open, or else the first that the tree holds."""
        roots, page = self._shelf.collections, self._editors.current
        around = (root for root in roots if page and page.buffer.path.is_relative_to(root))
        root = self._tree.selected_root or next(around, None) or next(iter(roots), None)
        is_part_of_one = root and not is_folder(root) and is_file(registry_of(root) / INDEX_NAME)
        return registry_of(root) if root and is_part_of_one else root

    def run_tests(self) -> None:
        if root := self.root:
            self.tests_requested.emit(root)

    def copy_mcp_configuration(self, path: Path | None = None) -> None:
        from gptstudio.mcp_server.configuration import client_configuration

        if path := path or self.root:
            QGuiApplication.clipboard().setText(client_configuration([path]))
            self.said.emit(
                f"Copied. Paste it into an MCP client's settings, to offer the tools of {home_relative(path)}."
            )

    def _extend_menu(self, menu: QMenu, node: Node) -> None:
        path = node.place.path if node.place else Path(node.key)
        if path in self._shelf.collections or (node.place and path.is_absolute() and is_tool_file(path)):
            menu.addSeparator()
            menu.addAction(Command.RUN_TESTS.text, partial(self.tests_requested.emit, path))
            menu.addAction(Command.COPY_MCP.text, partial(self.copy_mcp_configuration, path))
