"""Changes to YAML as text edits, which leave comments, order and quoting as they are."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from gptstudio.formats.edits import EditError, TextEdit, apply_edits, insertion, line_end, whole_lines
from gptstudio.formats.problems import FileError
from gptstudio.formats.spans import Span
from gptstudio.formats.yaml_nodes import Node
from gptstudio.formats.yaml_writer import INDENT, Value, block, flow, item, member_lines, scalar

Members = Mapping[str, Value]


class YamlEditor:
    """Aliases can spoil any edit, so give what these methods return to `verified`."""

    def __init__(self, text: str, root: Node | None) -> None:
        self._text = text
        self._root = root if root and root.kind == "mapping" else None
        pairs = (pair for pair in (root.written if root else ()) if pair[1].written and _is_block(*pair))
        self._indent = next((" " * max(node.written[0][0].column - key.column, 1) for key, node in pairs), INDENT)

    def change(self, old: Members, new: Members, heading: str = "") -> list[TextEdit]:
        """Turn the members `old` into `new`, and leave those that neither names. An empty file gets the heading."""
        if self._root:
            return list(self._mapping(self._root, old, new))
        gap = "\n" if self._text and not self._text.endswith("\n") else ""
        return [insertion(len(self._text), f"{gap}{heading}{member_lines(new)[1:]}\n")]

    def replace_item(self, node: Node, value: Value) -> TextEdit:
        span, margin = self._item_place(node)
        return TextEdit(span, item(value, margin))

    def add_item_after(self, node: Node, value: Value) -> TextEdit:
        (_, end), margin = self._item_place(node)
        # A second blank line would become part of a `|+` block above it.
        gap = "\n" if self._text.endswith("\n", 0, end) else "\n\n"
        return insertion(end, gap + margin + item(value, margin))

    def replace_scalar(self, node: Node, text: str) -> TextEdit:
        anchor = re.compile(r"&\S+\s+").match(self._text, node.start)
        return TextEdit(Span(anchor.end() if anchor else node.start, node.end), scalar(text))

    def lines_of(self, key: Node, node: Node) -> Span:
        return whole_lines(self._text, Span(key.start, self._last_line_end(key, node)))

    def _mapping(self, mapping: Node, old: Members, new: Members) -> Iterator[TextEdit]:
        own = set()
        for key, node in mapping.written:
            own.add(name := key.text if key.text in old or key.text in new else key.text.lower())
            if name in old and name not in new:
                yield TextEdit(self.lines_of(key, node))
            elif name in new and old.get(name) != new[name]:
                before = value if isinstance(value := old.get(name), Mapping) else {}
                yield from self._value(key, node, before, new[name], in_flow=bool(mapping.style))
        if not (added := {name: value for name, value in new.items() if name not in own and old.get(name) != value}):
            return
        if not mapping.written:
            yield insertion(mapping.end - 1, flow(added)[1:-1])
        elif mapping.style:
            yield insertion(mapping.written[-1][1].end, f", {flow(added)[1:-1]}")
        else:
            lines = member_lines(added, " " * mapping.written[0][0].column, self._indent)
            yield insertion(self._last_line_end(*mapping.written[-1]), "\n" * (mapping is self._root) + lines)

    def _value(self, key: Node, node: Node, old: Members, new: Value, *, in_flow: bool) -> Iterator[TextEdit]:
        text, is_own = self._text, node.start >= key.end
        # A member in brackets has no lines to delete, so there the brackets are written anew.
        if is_own and node.written and isinstance(new, Mapping) and not (node.style and old.keys() - new.keys()):
            yield from self._mapping(node, old, new)
            return
        if _is_block(key, node):
            end = self._last_line_end(key, node)
        elif is_own:
            end = len(text[: node.end].rstrip(" \n"))
        else:
            alias = re.compile(r" *:\s*\*[\w-]+").match(text, key.end)
            end = alias.end() if alias else key.end
        comment = "" if in_flow else text[end : line_end(text, end)]
        written = f" {flow(new)}" if in_flow else block(new, " " * key.column, self._indent)
        first, newline, rest = written.partition("\n")
        yield TextEdit(Span(key.end, end + len(comment)), f":{first}{comment}{newline}{rest}")

    def _item_place(self, node: Node) -> tuple[Span, str]:
        """The span of a list's item from its dash on, and the margin before that."""
        dash = self._text.rfind("-", 0, node.start)
        mark = Node("scalar", dash, dash + 1, node.line, dash - self._text.rfind("\n", 0, dash) - 1)
        return Span(dash, self._last_line_end(mark, node)), " " * mark.column

    def _last_line_end(self, key: Node, node: Node) -> int:
        """The end of a member's own text, with the comments that are indented below it."""
        text, depth = self._text, key.column
        while _is_block(key, node):
            key, node = node.written[-1] if node.written else (key, node.items[-1])
        end = max(key.end, node.end)
        while text[end - 1].isspace():
            end -= 1
        end = line_end(text, end)
        if node.style in ("|", ">") and node.text.endswith("\n\n") and node.start > key.start:
            return node.end - 1
        deeper = re.compile(rf"(?:(?:\n *)*\n {{{depth + 1},}}\S.*)*").match(text, end)
        return deeper.end() if deeper else end


def verified(text: str, path: Path, edits: Iterable[TextEdit], is_right: Callable[[str], bool]) -> list[TextEdit]:
    """The edits, unless `is_right` does not find what was meant in the changed text: then raises `EditError`."""
    with suppress(FileError):
        if is_right(apply_edits(text, edits := list(edits))):
            return edits
    raise EditError(f"{path.name} is written in a way that this change would spoil; edit it by hand")


def _is_block(key: Node, node: Node) -> bool:
    """Whether a key's value is a collection in lines below it. An alias has the place of its anchor, further up."""
    return node.kind != "scalar" and not node.style and node.start > key.start
