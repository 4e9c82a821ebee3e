"""A registry as a catalogue: its sections, their categories, and the files that no entry accounts for."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from gptstudio.formats.problems import Problem
from gptstudio.library.collection import Collection
from gptstudio.library.files import INDEX_NAME
from gptstudio.library.index import TOOLS, IndexEntry, Section
from gptstudio.ui.app.tree_rows import IndexKey
from gptstudio.ui.place import Place
from gptstudio.ui.style.icons import icon
from gptstudio.ui.tree.file_nodes import FileNodes
from gptstudio.ui.tree.nodes import Children, Node


def catalogue_nodes(registry: Collection, files: FileNodes) -> Iterable[Node]:
    index = registry.path / INDEX_NAME
    for section in registry.sections:
        yield _section_node(registry, section, files)
    used = {helper for helpers in registry.helpers.values() for helper in helpers}
    if strays := [path for path in registry.unregistered if path not in used]:

        def stray_nodes() -> Iterable[Node]:
            return (files.node(path.relative_to(registry.path).as_posix(), path, is_stray=True) for path in strays)

        detail = f"These files are in the registry's folder, but {INDEX_NAME} does not list them and no entry uses them"
        below = Children(stray_nodes)
        yield Node("/strays", "Not registered", icon("unregistered"), detail, None, below, not registry.sections)
    node = Node("/index", INDEX_NAME, icon("file"), place=Place(index))
    yield _marked(node, registry.index_problem, index)


def _section_node(registry: Collection, section: Section, files: FileNodes) -> Node:
    label = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", section.key).capitalize().replace("Mcp", "MCP")
    below = Children(partial(_section_children, registry, section, files)) if section.entries else None
    node = Node(section.key, label, icon("section"), section.key, None, below, starts_open=section.key == TOOLS)
    return _marked(node, section.problem, registry.path / INDEX_NAME)


def _section_children(registry: Collection, section: Section, files: FileNodes) -> Iterable[Node]:
    """Categories come first, by the alphabet. Entries keep the index's order."""
    index = registry.path / INDEX_NAME
    nodes = [_entry_node(registry, entry, (index, section.key, entry.key), files) for entry in section.entries]
    names = Counter(node.label for node in nodes)
    sizes = Counter(node.category.casefold() for node in nodes)
    groups: dict[str, tuple[str, list[Node]]] = {}
    for node in nodes:
        key = node.category.casefold()
        is_its_own = sizes[key] == 1 and key == node.label.casefold()
        members = groups.setdefault("" if is_its_own else key, (node.category, []))[1]
        members.append(node._replace(label=f"{node.label} ({node.key})") if names[node.label] > 1 else node)
    _, others = groups.pop("", ("", []))
    for key, (title, members) in sorted(groups.items()):
        yield Node(f"/category/{key}", title, icon("category"), "Category", None, Children(members.copy), True)
    yield from others


def _entry_node(registry: Collection, entry: IndexEntry, listed: IndexKey, files: FileNodes) -> Node:
    if entry.file:
        return files.entry_node(listed, entry.file, registry.helpers.get(entry.file, ()))
    index = listed[0]
    node = Node(entry.key, entry.key, icon("http"), entry.reference, Place(index, line=entry.line), entry=listed)
    return _marked(node, entry.problem, index)


def _marked(node: Node, problem: Problem | None, index: Path) -> Node:
    if not problem:
        return node
    return node._replace(icon=icon("warning", "error"), detail=str(problem), place=Place(index, line=problem.line))
