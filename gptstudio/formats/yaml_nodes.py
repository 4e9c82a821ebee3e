"""YAML as nodes, which know their lines, keep `no` and `1.0` as text, and do not expand aliases.

ruamel.yaml is slow to import, so it loads with the first text, and nodes are told apart without its classes.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeGuard

from gptstudio.formats.yaml_events import ALIAS, END, MAPPING, NULLS, SCALAR, Events, read_yaml

if TYPE_CHECKING:
    from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

MERGE_KEY = "<<"
_NULL_TAG, _TEXT_TAG = "tag:yaml.org,2002:null", "tag:yaml.org,2002:str"


def compose(text: str, path: Path) -> "Node | None":
    return read_yaml(text, path, _nodes)


def _nodes(events: Events) -> "Node | None":
    from ruamel.yaml.nodes import MappingNode, ScalarNode, SequenceNode

    anchored: dict[str | None, Node] = {}
    open_: list[Any] = [SequenceNode("", [])]
    for kind, event in events:
        if kind is END:
            node = open_.pop()
            node.end_mark = event.end_mark
            if node.id == MAPPING:
                node.value = list(zip(node.value[::2], node.value[1::2], strict=True))
        elif kind is ALIAS:
            open_[-1].value.append(anchored[event.anchor])
        else:
            if kind is SCALAR:
                tag = _NULL_TAG if event.implicit[0] and event.value in NULLS else event.tag or _TEXT_TAG
                node = ScalarNode(tag, event.value, event.start_mark, event.end_mark, event.style or None)
            else:
                node = (MappingNode if kind is MAPPING else SequenceNode)("", [], event.start_mark)
                node.flow_style = event.flow_style
            anchored[event.anchor] = node
            open_[-1].value.append(node)
            if kind is not SCALAR:
                open_.append(node)
    return next(iter(open_[0].value), None)


def is_mapping(node: "Node | None") -> TypeGuard["MappingNode"]:
    return getattr(node, "id", None) == "mapping"


def is_sequence(node: "Node | None") -> TypeGuard["SequenceNode"]:
    return getattr(node, "id", None) == "sequence"


def is_scalar(node: "Node | None") -> TypeGuard["ScalarNode"]:
    return getattr(node, "id", None) == "scalar"


def is_null(node: "Node") -> bool:
    return node.tag == _NULL_TAG


def line_of(node: "Node") -> int:
    return int(node.start_mark.line) + 1


def with_merged(mapping: "MappingNode") -> Iterator["Node"]:
    """A mapping, then whatever `<<` merges into it, the nearest first. A repeat is given, but not entered again."""
    entered = set()
    waiting: list[Node] = [mapping]
    while waiting:
        yield (node := waiting.pop())
        if node not in entered:
            entered.add(node)
            if is_mapping(node):
                waiting += [value for key, value in reversed(node.value) if key.value == MERGE_KEY]
            elif is_sequence(node):
                waiting += reversed(node.value)
