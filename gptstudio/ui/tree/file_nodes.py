"""The nodes of files and their tools. A registry's entry is a file under its own name and icon."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from operator import is_
from pathlib import Path

from gptstudio.library.outline import FileOutline, ToolOutline
from gptstudio.ui.app.logos import LogoSource
from gptstudio.ui.app.tree_rows import AddedRow, IndexKey, TreeRow, TreeRows
from gptstudio.ui.place import Place
from gptstudio.ui.style.icons import icon, kind_icon
from gptstudio.ui.tree.nodes import Children, Node
from gptstudio.ui.widgets.basic import home_relative

_FEW_TOOLS = 30


class FileNodes:
    """The nodes of one collection's files. Of thousands, an edit or a scan makes anew only those that have changed."""

    def __init__(self, outlines: Mapping[Path, FileOutline], rows: TreeRows, earlier: "FileNodes | None") -> None:
        self._outlines = outlines
        self._rows = rows
        self._made: dict[object, tuple[list[FileOutline], Node]] = earlier._made if earlier else {}

    def node(self, key: str, path: Path, *, is_stray: bool = False) -> Node:
        # By strings, since paths are slow to compare.
        return self._kept((key, str(path), is_stray), [path], partial(self._file_node, key, path, is_stray))

    def entry_node(self, entry: IndexKey, path: Path, helpers: tuple[Path, ...]) -> Node:
        row = (*entry[1:], str(path), helpers)
        return self._kept(row, [path, *helpers], partial(self._entry_node, entry, path, helpers))

    def added(self, row: TreeRow) -> list[Node]:
        return [self._added_node(each) for each in self._rows.added_below(row)]

    def forget_children(self) -> None:
        for _, node in self._made.values():
            if node.below:
                node.below.forget()

    def _kept(self, row: object, paths: list[Path], make: Callable[[list[FileOutline]], Node]) -> Node:
        outlines = [self._outlines[path] for path in paths]
        if row not in self._made or not all(map(is_, self._made[row][0], outlines)):
            self._made[row] = outlines, make(outlines)
        return self._made[row][1]

    def _file_node(self, name: str, path: Path, is_stray: bool, outlines: list[FileOutline]) -> Node:
        tools = outlines[0].tools
        below = (
            Children(partial(self._children, path, tools), partial(self._words, [path], outlines)) if tools else None
        )
        picture = icon("unregistered" if is_stray else "file")
        return _marked(Node(name, name, picture, home_relative(path), Place(path), below, False, is_stray), outlines[0])

    def _entry_node(self, entry: IndexKey, path: Path, helpers: tuple[Path, ...], outlines: list[FileOutline]) -> Node:
        def children() -> Iterable[Node]:
            yield from self.added(TreeRow(Place(path, 0)))
            yield from self._tool_nodes(path, own.tools, start=1)
            for name, helper in zip(names(), helpers, strict=True):
                yield self.node(name, helper)
            yield from self.added(TreeRow(Place(path), entry=entry))

        def names() -> list[str]:
            return [Path(os.path.relpath(helper, path.parent)).as_posix() for helper in helpers]

        key, own = entry[2], outlines[0]
        if not own.tools:
            return self._file_node(key, path, False, outlines)._replace(entry=entry)
        first = own.tools[0]
        about = first.description or (first.meta.texts.get("description", "") if first.meta else "")
        node = Node(
            key,
            first.name or key,
            kind_icon(first.kind),
            f"{first.name or key}\n{about[:1000]}".strip() + f"\n\n{key}: {home_relative(path)}",
            Place(path),
            Children(children, lambda: "\n".join([self._words([path, *helpers], outlines), *names()])),
            entry=entry,
            first_tool=Place(path, 0),
            helpers=helpers,
            category=own.category,
            logo=LogoSource(path, 0, own.icons) if any(own.icons) else None,
        )
        return _marked(node, own)

    def _words(self, paths: list[Path], files: list[FileOutline]) -> str:
        """What the filter may find in some files: their tools, and those of their servers."""
        words = []
        for path, file in zip(paths, files, strict=True):
            for index, tool in enumerate(file.tools):
                words.append(f"{tool.group} {tool.title}")
                if tool.is_block:
                    words += [row.label for row in self._rows.added_below(TreeRow(Place(path, index)))]
        return "\n".join(words)

    def _added_node(self, row: AddedRow) -> Node:
        below = Children(partial(self.added, TreeRow(None, folder=row.folder))) if row.folder else None
        key = f"/added/{row.label}"
        return Node(key, row.label, row.icon, row.detail, row.place, below, False, row.is_faint, None, row.folder, row)

    def _children(self, path: Path, tools: Sequence[ToolOutline]) -> Iterable[Node]:
        yield from self._tool_nodes(path, tools)
        yield from self.added(TreeRow(Place(path)))

    def _tool_nodes(self, path: Path, tools: Sequence[ToolOutline], start: int = 0) -> Iterable[Node]:
        groups: dict[str, list[Node]] = {}
        for index, tool in enumerate(tools[start:], start):
            node = tool_node(str(index), tool, place := Place(path, index))
            if added := self.added(TreeRow(place)):
                node = node._replace(below=Children(added.copy), starts_open=True)
            groups.setdefault(tool.group, []).append(node)
        yield from groups.pop("", [])
        are_few = len(tools) <= _FEW_TOOLS
        for name, nodes in groups.items():
            yield Node(f"/group/{name}", name, icon("section"), below=Children(nodes.copy), starts_open=are_few)


def tool_node(key: str, tool: ToolOutline, place: Place) -> Node:
    return Node(key, tool.title, kind_icon(tool.kind), f"{tool.title} ({tool.kind})\n{tool.description}".strip(), place)


def _marked(node: Node, file: FileOutline) -> Node:
    return node._replace(icon=icon("warning", "error"), detail=str(file.problem), logo=None) if file.problem else node
