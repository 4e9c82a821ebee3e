"""Changes to YAML as text edits, which leave comments, order and quoting as they are."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from gptstudio.formats.edits import EditError, TextEdit, insertion, line_end, line_start
from gptstudio.formats.problems import FileError
from gptstudio.formats.spans import Span
from gptstudio.formats.yaml_nodes import is_mapping, is_sequence

if TYPE_CHECKING:
    from ruamel.yaml.nodes import MappingNode, Node

Written: TypeAlias = "str | Mapping[str, Written]"
"""A value's YAML on one line, or a mapping that takes a line for each member."""

_INDENT = "  "
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t"}


def scalar(text: str) -> str:
    """A text as YAML on one line, in quotes unless every reader takes it for that text."""
    is_word = re.fullmatch(r"(?i)y|n|yes|no|on|off|true|false|null", text)
    if re.fullmatch(r"(\.?/|[A-Za-z_])([\w./@-]|:(?=[\w/]))*", text) and not is_word:
        return text
    escaped = (_ESCAPES.get(each) or (each if each.isprintable() else f"\\U{ord(each):08x}") for each in text)
    return f'"{"".join(escaped)}"'


def member_lines(members: Mapping[str, Written], margin: str = "") -> str:
    """A line for each member, each after a newline."""
    return "".join(f"\n{margin}{scalar(name)}{_after_key(value, margin)}" for name, value in members.items())


def mapping_edits(
    text: str, mapping: "MappingNode", old: Mapping[str, Written], new: Mapping[str, Written]
) -> Iterator[TextEdit]:
    """The edits that turn a block which stands for `old` into one for `new`. Aliases can spoil them, so verify."""
    own = set()
    for key, node in mapping.value:
        own.add(name := key.value if key.value in old else key.value.lower())
        if name in old and name not in new:
            yield TextEdit(Span(max(line_start(text, key.start_mark.index) - 1, 0), last_line_end(text, (key, node))))
        elif name in new and old.get(name) != new[name]:
            yield from _value_edits(text, key, node, old.get(name, ""), new[name])
    if added := {name: value for name, value in new.items() if name not in own and old.get(name) != value}:
        margin = " " * mapping.value[0][0].start_mark.column
        yield insertion(last_line_end(text, mapping.value[-1]), member_lines(added, margin))


def last_line_end(text: str, pair: tuple["Node", "Node"]) -> int:
    """The end of a member's own text. A block's end mark lies further on, past the next member's comments."""
    key, node = pair
    depth = key.start_mark.column
    while (
        (is_mapping(node) or is_sequence(node)) and not node.flow_style and node.start_mark.index > key.start_mark.index
    ):
        key, node = node.value[-1] if is_mapping(node) else (key, node.value[-1])
    # An empty value has no place of its own, and an alias has its anchor's.
    end = max(key.end_mark.index, node.end_mark.index if node.value != "" else 0)
    while end and text[end - 1].isspace():
        end -= 1
    end = line_end(text, end)
    deeper = re.compile(rf"(?:(?:\n *)*\n {{{depth + 1},}}\S.*)*").match(text, end)
    return deeper.end() if deeper else end


def verify(path: Path, is_right: Callable[[], bool]) -> None:
    """Refuse a change unless `is_right`, which reads the changed text, finds there what was meant."""
    with suppress(FileError):
        if is_right():
            return
    raise EditError(f"{path.name} is written in a way that this change would spoil; edit it by hand")


def _value_edits(text: str, key: "Node", node: "Node", old: Written, new: Written) -> Iterator[TextEdit]:
    start = key.end_mark.index
    has_own_text = node.start_mark.index >= start and (node.value != "" or getattr(node, "style", None))
    is_block = has_own_text and is_mapping(node) and not node.flow_style
    if is_block and is_mapping(node) and not (isinstance(old, str) or isinstance(new, str)):
        yield from mapping_edits(text, node, old, new)
        return
    if is_block:
        end = last_line_end(text, (key, node))
    elif has_own_text:
        end = len(text[: node.end_mark.index].rstrip(" \n"))
    else:
        colon = re.compile(r" *:(?: *\*\S+)?").match(text, start)
        end = colon.end() if colon else start
    comment = text[end : line_end(text, end)]
    first, newline, rest = _after_key(new, " " * key.start_mark.column).partition("\n")
    yield TextEdit(Span(start, end + len(comment)), first + comment + newline + rest)


def _after_key(value: Written, margin: str) -> str:
    return f": {value}" if isinstance(value, str) else f":{member_lines(value, margin + _INDENT)}"
