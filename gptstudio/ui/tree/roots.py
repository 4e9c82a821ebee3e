"""The tree's top level: registries, plain folders, single files and the built-ins."""

from collections import Counter
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from PySide6.QtGui import QIcon

from gptstudio.formats.problems import Problem
from gptstudio.library.collection import Collection, CollectionKind
from gptstudio.library.examples import EXAMPLES
from gptstudio.library.outline import ToolOutline
from gptstudio.ui.app.registries import OpenRegistries
from gptstudio.ui.app.tree_rows import TreeRow, TreeRows
from gptstudio.ui.place import Place
from gptstudio.ui.style.icons import icon
from gptstudio.ui.tree.catalogue import catalogue_nodes
from gptstudio.ui.tree.file_nodes import FileNodes, tool_node
from gptstudio.ui.tree.nodes import Children, Node
from gptstudio.ui.widgets.basic import home_relative


class RootNodes:
    """The maker of the tree's top level. It keeps each root's file nodes from one making to the next."""

    def __init__(self, registries: OpenRegistries, rows: TreeRows) -> None:
        self._registries = registries
        self._rows = rows
        self._files: dict[Path, FileNodes] = {}

    def make(self) -> list[Node]:
        collections, builtins = self._registries.collections, self._registries.builtins
        self._files = {
            root: FileNodes({**collection.files, **self._registries.edited}, self._rows, self._files.get(root))
            for root, collection in collections.items()
            if collection
        }
        nodes = [
            collection_node(collection, self._files[root]) if collection else pending_node(root)
            for root, collection in sorted(collections.items(), key=lambda pair: pair[0] == EXAMPLES)
        ]
        names = Counter(node.label for node in nodes)
        nodes = [_with_its_folder(node) if names[node.label] > 1 else node for node in nodes]
        return [*nodes, builtins_node(builtins)] if builtins else nodes

    def forget_added(self) -> None:
        for files in self._files.values():
            files.forget_children()


def collection_node(collection: Collection, files: FileNodes) -> Node:
    path = collection.path
    if collection.kind is CollectionKind.FILE:
        return files.node(path.name, path)._replace(key=str(path), starts_open=True)
    if collection.kind is CollectionKind.REGISTRY:
        picture, children = icon("registry", "accent"), partial(_registry_children, collection, files)
    else:
        picture, children = icon("folder", "accent"), partial(_plain_children, collection, files)
    return pending_node(path)._replace(icon=picture, below=Children(children), folder=path)


def pending_node(path: Path) -> Node:
    label = "Examples" if path == EXAMPLES else path.name or str(path)
    waiting = [_remark("Reading…")]
    return Node(str(path), label, icon("folder"), home_relative(path), None, Children(waiting.copy), starts_open=True)


def builtins_node(tools: Iterable[ToolOutline]) -> Node:
    nodes = [tool_node(tool.title, tool, Place(Path(tool.title), 0)) for tool in tools]
    return Node(
        "", "Built-in", icon("built-in", "accent"), "Tools that any file can reference", None, Children(nodes.copy)
    )


def _with_its_folder(root: Node) -> Node:
    return root._replace(label=f"{Path(root.key).parent.name}/{root.label}")


def _registry_children(collection: Collection, files: FileNodes) -> Iterable[Node]:
    yield from catalogue_nodes(collection, files)
    yield from files.added(TreeRow(None, collection.path, folder=collection.path))
    yield from map(_unreadable_node, collection.unreadable)


def _plain_children(collection: Collection, files: FileNodes) -> Iterable[Node]:
    yield from _folder_children(collection.path, list(collection.files), files)
    yield from map(_unreadable_node, collection.unreadable)
    if not collection.files:
        yield _remark("No .gpt files here")


def _folder_children(folder: Path, paths: list[Path], files: FileNodes) -> Iterable[Node]:
    depth = len(folder.parts)
    folders: dict[str, list[Path]] = {}
    for path in paths:
        if len(path.parts) > depth + 1:
            folders.setdefault(path.parts[depth], []).append(path)
    for name, inside in sorted(folders.items(), key=lambda item: item[0].casefold()):
        below = Children(partial(_folder_children, folder / name, inside, files))
        yield Node(name, name, icon("folder"), below=below, folder=folder / name)
    yield from (files.node(path.name, path) for path in paths if len(path.parts) == depth + 1)
    # A folder that holds tools has its row already.
    added = files.added(TreeRow(None, folder=folder))
    yield from (node for node in added if not (node.folder and node.folder.name in folders))


def _unreadable_node(problem: Problem) -> Node:
    return Node(str(problem.path), Path(problem.path).name, icon("warning", "error"), str(problem))


def _remark(text: str) -> Node:
    return Node("/remark", text, QIcon(), is_faint=True)
