"""YAML as nodes, which know where they are written, and keep `no` and `1.0` as text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gptstudio.formats.problems import FileError, Problem
from gptstudio.formats.yaml_parser import NULLS, Event, Pairs, parse_yaml

VALUE_LIMIT = 100_000
TOO_MANY_VALUES = "the file has more than the limit of {:,} keys and values"
_TIGHT_COMMENT = re.compile(r"[ \t]+#+[^\s#].*")

Kind = Literal["scalar", "sequence", "mapping"]


@dataclass(eq=False, slots=True)
class Node:
    """An alias has no node of its own: its anchor's is there in its place."""

    kind: Kind
    start: int
    end: int
    """A block's lies further on than its text, past the next member's comments."""
    line: int
    column: int
    style: str = ""
    """A scalar's quote, `|` or `>`, or `flow` for a collection in brackets."""
    text: str = ""
    cut_off: str = ""
    """A comment right after a text without quotes, if it has no space after its `#` and so looks like more text."""
    items: Sequence["Node"] = ()
    written: Sequence[tuple["Node", "Node"]] = ()
    """A mapping's keys and values as the file has them."""
    members: Sequence[tuple["Node", "Node"]] = ()
    """The same, with what `<<` merges in."""

    @property
    def is_blank(self) -> bool:
        return self.kind == "scalar" and not self.text

    @property
    def is_null(self) -> bool:
        return self.kind == "scalar" and not self.style and self.text in NULLS

    def pair(self, key: str) -> tuple["Node", "Node"] | None:
        """The key of that name and its value, if they are written in this mapping."""
        return next((pair for pair in self.written if pair[0].text == key), None)


def compose(text: str, path: Path, limit: int = VALUE_LIMIT) -> Node | None:
    return parse_yaml(text, path, _NodeBuilder(text, path, limit))


class _NodeBuilder:
    def __init__(self, text: str, path: Path, limit: int) -> None:
        self._text = text
        self._path = path
        self._limit = self._room = limit

    def scalar(self, event: Event) -> Node:
        node = _scalar(event)
        if not node.style and (comment := _TIGHT_COMMENT.match(self._text, node.end)):
            node.cut_off = comment[0].strip()
        return self._counted(node)

    def sequence(self, start: Event, end: Event, items: list[Node]) -> Node:
        return self._counted(Node("sequence", *_place(start, end), "flow" if start.flow_style else "", items=items))

    def mapping(self, start: Event, end: Event, written: Pairs[Node], members: Pairs[Node]) -> Node:
        node = Node("mapping", *_place(start, end), "flow" if start.flow_style else "")
        node.written = [(_scalar(key), value) for key, value in written]
        node.members = node.written if members is written else [(_scalar(key), value) for key, value in members]
        return self._counted(node)

    def ring(self, alias: Event) -> Node:
        raise FileError(Problem(self._path, f"'*{alias.anchor}' is within its own anchor", alias.start_mark.line + 1))

    def _counted(self, node: Node) -> Node:
        """A file that has too many values is refused as soon as that shows, before it has filled the memory."""
        self._room -= 1
        if self._room < 0:
            raise FileError(Problem(self._path, TOO_MANY_VALUES.format(self._limit), node.line))
        return node


def _scalar(event: Event) -> Node:
    kind: Kind = "mapping" if event.style == "flow" else "scalar"
    return Node(kind, *_place(event, event), event.style, event.value)


def _place(start: Event, end: Event) -> tuple[int, int, int, int]:
    return start.start_mark.index, end.end_mark.index, start.start_mark.line + 1, start.start_mark.column
