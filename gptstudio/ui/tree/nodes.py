"""What the tree shows, as plain values. Children are made only when someone looks."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtGui import QIcon

from gptstudio.kinds import SOURCES
from gptstudio.ui.app.logos import LogoSource
from gptstudio.ui.app.tree_rows import AddedRow, IndexKey
from gptstudio.ui.place import Place

MATCH_LIMIT = 300


class Children:
    """A node's children are made when they are first asked for. `labels` lets the filter pass them over unmade."""

    __slots__ = ("_labels", "_make", "_nodes")

    def __init__(self, make: Callable[[], Iterable["Node"]], labels: Callable[[], str] | None = None) -> None:
        self._make = make
        self._labels = labels
        self._nodes: list[Node] | None = None

    def nodes(self) -> list["Node"]:
        if self._nodes is None:
            self._nodes = list(self._make())
        return self._nodes

    def forget(self) -> None:
        self._nodes = None

    def through(self, keep: Callable[[list["Node"]], list["Node"]]) -> "Children":
        return Children(lambda: keep(self.nodes()), self._labels)

    def may_hold(self, words: list[str]) -> bool:
        return not self._labels or all(map(self._labels().casefold().__contains__, words))


class Node(NamedTuple):
    key: str
    """The key tells a node from its siblings, from one scan to the next."""
    label: str
    icon: QIcon
    detail: str = ""
    place: Place | None = None
    below: Children | None = None
    starts_open: bool = False
    is_faint: bool = False
    entry: IndexKey | None = None
    """The entry of a registry that the node stands for."""
    folder: Path | None = None
    """The folder that the node stands for."""
    added: AddedRow | None = None
    """What a feature has made the node from. Nothing looks below such a node until it is opened."""
    first_tool: Place | None = None
    """An entry's node stands for its file's first tool too, which has no node of its own."""
    helpers: tuple[Path, ...] = ()
    """The other files that have nodes below an entry's."""
    category: str = ""
    logo: LogoSource | None = None
    """What is drawn in place of `icon`, once it has loaded."""
    only_leads_on: bool = False
    """Whether the filter has kept the node for what is below it."""

    @property
    def destination(self) -> Place | None:
        """Where picking the node goes."""
        return self.first_tool or self.place

    @property
    def words(self) -> str:
        """What the filter looks in."""
        return (f"{self.label} {self.entry[2]}" if self.entry else self.label).casefold()

    def is_at(self, place: Place | None) -> bool:
        return self.destination == place or self.place == place

    @property
    def children(self) -> list["Node"]:
        return self.below.nodes() if self.below else []


def filtered(nodes: list[Node], text: str) -> list[Node]:
    """The nodes that hold every word, in their own label or those above, and the branches that lead to them."""
    room = MATCH_LIMIT

    def keep(siblings: list[Node], words: list[str]) -> list[Node]:
        nonlocal room
        kept = []
        for node in siblings:
            if room <= 0:
                break
            missing = [word for word in words if word not in node.words]
            if not missing:
                room -= 1
                kept.append(node._replace(starts_open=node.place is not None))
            elif (
                node.below
                and not node.added
                and node.below.may_hold(missing)
                and (children := keep(node.children, missing))
            ):
                kept.append(node._replace(below=Children(children.copy), starts_open=True, only_leads_on=True))
        return kept

    return keep(nodes, text.casefold().split())


def only_ready(nodes: list[Node], ready: Mapping[Path, frozenset[int]]) -> list[Node]:
    """The tools with those numbers in their files, the built-ins, and the branches that lead to them."""
    kept = []
    for node in nodes:
        if node.added:
            continue
        if not (place := node.place):
            if children := only_ready(node.children, ready):
                kept.append(node._replace(below=Children(children.copy)))
        elif not place.path.is_absolute() or place.tool in ready.get(place.path, ()):
            kept.append(node)
        elif node.below and place.path in ready:
            kept.append(node._replace(below=node.below.through(partial(only_ready, ready=ready))))
    return kept


def route_to(nodes: list[Node], place: Place) -> list[Node]:
    """The nodes from one of these down to the place's tool, or else to its file. Empty if neither is there."""
    for node in nodes:
        if node.is_at(place):
            return [node]
        if _may_lead_to(node, place.path) and (route := route_to(node.children, place)):
            return [node, *route]
        if node.place == Place(place.path):
            return [node]
    return []


def _may_lead_to(node: Node, path: Path) -> bool:
    if node.added:
        return bool(node.folder and path.is_relative_to(node.folder))
    if not node.place or node.place.path == path or path in node.helpers:
        return True
    return not SOURCES.is_listed(path) and path.is_relative_to(node.place.path.parent)
