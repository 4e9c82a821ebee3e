"""Reading a YAML file of our own format. Every value is text as it was typed, so `007` and `no` stay what they are."""

import re
from pathlib import Path
from typing import NoReturn

from gptstudio.formats.problems import FileError, Problem, cut
from gptstudio.formats.yaml_nodes import TOO_MANY_VALUES, VALUE_LIMIT, Node


class YamlReader:
    """A reader refuses whatever does not belong, by a `FileError` that names the line."""

    def __init__(self, path: Path, limit: int = VALUE_LIMIT) -> None:
        self.path = path
        self._limit = self._room = limit

    def check_version(self, root: Node, known: int, contents: str) -> None:
        """The version is checked before all else, since a later version may have other keys."""
        node = next((value for key, value in self.pairs(root) if self.text(key).lower() == "version"), None)
        version = self.text(node)
        if re.fullmatch(r"[0-9]{1,9}", version) and int(version) > known:
            self.refuse(node or root, f"version {version} belongs to a newer GPT Studio")
        if version not in map(str, range(1, known + 1)):
            self.refuse(node or root, f"a file of {contents} starts with 'version: {known}'")

    def members(self, node: Node | None, *known: str) -> dict[str, Node]:
        members = {}
        for key, value in self.pairs(node):
            if (name := self.text(key).lower()) not in known:
                self.refuse(key, f"'{key.text}' means nothing here; the keys are: {', '.join(known)}")
            if name in members:
                self.refuse(key, f"'{name}' is given twice")
            members[name] = value
        return members

    def named(self, node: Node | None) -> dict[str, Node]:
        """A mapping whose keys are the user's own."""
        return {key.text: value for key, value in self.unique(node)}

    def unique(self, node: Node | None) -> list[tuple[Node, Node]]:
        seen = set()
        for key, _ in (pairs := self.pairs(node)):
            if (name := self.text(key)) in seen:
                self.refuse(key, f"'{name}' is given twice")
            seen.add(name)
        return pairs

    def items(self, node: Node | None) -> list[Node]:
        """The items of a list. A single value counts as a list of one."""
        if node is None or node.kind != "sequence":
            return [node] if node else []
        for item in node.items:
            self._count(item)
        return list(node.items)

    def pairs(self, node: Node | None) -> list[tuple[Node, Node]]:
        if node is None or node.is_blank:
            return []
        if node.kind != "mapping":
            self.refuse(node, "lines of 'key: value' belong here")
        return list(node.members)

    def text(self, node: Node | None) -> str:
        if node is None:
            return ""
        if node.kind != "scalar":
            self.refuse(node, "text belongs here; put it in quotes if it starts with [ or {")
        self._count(node)
        return node.text

    def free_text(self, node: Node | None) -> str:
        """A text that may hold anything, so that nothing else would show that a comment has taken its end."""
        if node and node.cut_off:
            cause = f"'{cut(node.cut_off, 40)}' is a comment; put the whole value in quotes, or a space after the #"
            self.refuse(node, cause)
        return self.text(node)

    def _count(self, node: Node) -> None:
        """One alias can repeat a whole mapping, so a small file can stand for a huge one."""
        self._room -= 1
        if self._room < 0:
            self.refuse(node, TOO_MANY_VALUES.format(self._limit))

    def refuse(self, node: Node, cause: str) -> NoReturn:
        raise FileError(Problem(self.path, cause, node.line))
