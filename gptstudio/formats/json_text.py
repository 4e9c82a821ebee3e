"""JSON inside a larger text: where each value stands, and edits that keep the style around them."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from gptstudio.formats.edits import TextEdit, common_ends, insertion, line_start
from gptstudio.formats.json_values import Place, is_too_deep, loads, number_of, syntax_fault
from gptstudio.formats.spans import Span

_SKIPPED = re.compile(r"[\s,:]*")
_CHARACTER = r"(?s)\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.|."
_DEPTH_LIMIT = 64
_SIZE_LIMIT = 2**17
_DECODER = json.JSONDecoder(parse_int=number_of, parse_float=number_of)


class JsonError(ValueError):
    def __init__(self, message: str, offset: int) -> None:
        super().__init__(message)
        self.offset = offset


class JsonValue(NamedTuple):
    span: Span
    data: Any
    children: tuple["JsonValue", ...] = ()
    name: str | None = None
    name_start: int | None = None
    """Where the name starts, if the value is a member of an object."""

    @property
    def start(self) -> int:
        return self.span.start if self.name_start is None else self.name_start

    def member(self, name: str) -> "JsonValue | None":
        """The object's member of this name. Of several, the last is the one that counts."""
        return next((child for child in reversed(self.children) if child.name == name), None)

    def nearest(self, place: Place) -> "tuple[JsonValue, int]":
        """The last value on the way to a place, and the number of steps that lead to it."""
        found = self
        for depth, step in enumerate(place):
            inner = found.member(step) if isinstance(step, str) else next(iter(found.children[step : step + 1]), None)
            if not inner:
                return found, depth
            found = inner
        return found, len(place)

    def at(self, place: Place) -> "JsonValue":
        return self.nearest(place)[0]

    def name_span(self, text: str) -> Span:
        """Where a member's name stands, within its quotes."""
        return Span(self.start + 1, text.rindex('"', self.start, self.span.start))

    def spelled_at(self, text: str, part: Span) -> Span:
        """Where a part of a string stands in the text, which may spell it with escapes such as `\\/`."""
        lengths = list(map(len, re.findall(_CHARACTER, self.span.of(text)[1:-1])))
        return Span(*(self.span.start + 1 + sum(lengths[:offset]) for offset in part))


def read_json(text: str, span: Span) -> JsonValue:
    def refuse(word: str) -> None:
        raise JsonError(f"{word} is not JSON", text.find(word, span.start))

    if span.end - span.start > _SIZE_LIMIT:
        raise JsonError(f"it is longer than the limit of {_SIZE_LIMIT >> 10} KiB", span.start)
    try:
        json.loads(span.of(text), parse_constant=refuse, parse_int=str)
    except json.JSONDecodeError as error:
        raise JsonError(syntax_fault(error), span.start + error.pos) from None
    except RecursionError:
        raise JsonError(f"it is nested deeper than the limit of {_DEPTH_LIMIT}", span.start) from None
    return _value(text, span.start, 0)


def read_data(text: str) -> Any:
    """What `read_json` would accept, without the places, which take most of its time."""
    with suppress(ValueError):
        if len(text) <= _SIZE_LIMIT and not is_too_deep(data := loads(text), _DEPTH_LIMIT):
            return data
    return read_json(text, Span(0, len(text))).data


def _value(text: str, at: int, depth: int) -> JsonValue:
    """Read the value at `at`, in JSON that is known to be valid."""
    start = _skip(text, at)
    if text[start] not in "[{":
        data, end = _DECODER.raw_decode(text, start)
        return JsonValue(Span(start, end), data)
    if depth == _DEPTH_LIMIT:
        raise JsonError(f"it is nested deeper than the limit of {_DEPTH_LIMIT}", start)
    children, at = [], _skip(text, start + 1)
    while text[at] not in "]}":
        child = _value(text, at, depth + 1)
        if text[start] == "{":
            child = _value(text, child.span.end, depth + 1)._replace(name=child.data, name_start=child.start)
        children.append(child)
        at = _skip(text, child.span.end)
    data = [child.data for child in children] if text[start] == "[" else {child.name: child.data for child in children}
    return JsonValue(Span(start, at + 1), data, tuple(children))


def _skip(text: str, at: int) -> int:
    skipped = _SKIPPED.match(text, at)
    return skipped.end() if skipped else at


class JsonEditor:
    """An editor of JSON within a text. Each method gives edits against the text as it was read."""

    def __init__(self, text: str, root: JsonValue) -> None:
        self._text = text
        self._root = root
        inner, outer = (self._indent(root.children[0].start) if root.children else None), self._margin(root.start)
        self._unit = None if inner is None else inner.removeprefix(outer) or "    "
        """One level of indentation; None if the JSON is written on one line."""

    def set_member(self, parent: JsonValue, name: str, data: str | bool) -> list[TextEdit]:
        if not (old := parent.member(name)):
            return self.append(parent, f"{_dumped(name)}: {_dumped(data)}") if data else []
        if isinstance(old.data, str) and isinstance(data, str):
            return [self._changed_string(old, data)]
        return [TextEdit(old.span, _dumped(data))]

    def append(self, parent: JsonValue, written: str) -> list[TextEdit]:
        """Add a member or an item. Its further lines are indented as if its first began at the margin."""
        if parent.children:
            last = parent.children[-1]
            indent = self._indent(last.start)
            gap = " " if indent is None else f"\n{indent}"
            return [insertion(last.span.end, f",{gap}{_indented(written, self._margin(last.start))}")]
        margin, inside = self._margin(parent.start), Span(parent.span.start + 1, parent.span.end - 1)
        if self._unit is None:
            return [TextEdit(inside, _indented(written, margin))]
        return [TextEdit(inside, _indented(f"\n{written}", margin + self._unit) + f"\n{margin}")]

    def append_to_list(self, name: str, written: str) -> list[TextEdit]:
        """Add an item to one of the root's lists, which may be missing or null."""
        found = self._root.member(name)
        if found and found.data is not None:
            return self.append(found, written)
        new = self._wrapped("[", [written], "]")
        if found:
            return [TextEdit(found.span, _indented(new, self._margin(found.start)))]
        return self.append(self._root, f"{_dumped(name)}: {new}")

    def remove(self, parent: JsonValue, index: int) -> list[TextEdit]:
        children = parent.children
        if len(children) == 1:
            return [TextEdit(Span(parent.span.start + 1, parent.span.end - 1))]
        if index == 0:
            return [TextEdit(Span(children[0].start, children[1].start))]
        return [TextEdit(Span(children[index - 1].span.end, children[index].span.end))]

    def swap(self, one: JsonValue, other: JsonValue) -> list[TextEdit]:
        return [TextEdit(one.span, other.span.of(self._text)), TextEdit(other.span, one.span.of(self._text))]

    def new_object(self, members: dict[str, str | bool]) -> str:
        return self._wrapped("{", [f"{_dumped(name)}: {_dumped(data)}" for name, data in members.items()], "}")

    def written(self, value: JsonValue) -> str:
        """A value's own text, to be appended elsewhere."""
        return value.span.of(self._text).replace(f"\n{self._margin(value.start)}", "\n")

    def _wrapped(self, opening: str, parts: list[str], closing: str) -> str:
        if self._unit is None:
            return f"{opening}{', '.join(parts)}{closing}"
        return opening + _indented("\n" + ",\n".join(parts), self._unit) + f"\n{closing}"

    def _changed_string(self, old: JsonValue, new: str) -> TextEdit:
        """The edit that changes a string. What stays keeps its spelling, such as `\\u00e9` or `\\/`."""
        if "\r\n" in old.data and "\r" not in new:  # A text field shows CRLF as LF.
            new = new.replace("\n", "\r\n")
        head, tail = common_ends(old.data, new)
        changed = old.spelled_at(self._text, Span(head, len(old.data) - tail))
        return TextEdit(changed, _dumped(new[head : len(new) - tail])[1:-1])

    def _indent(self, offset: int) -> str | None:
        """The white space before an offset, if nothing else is before it on its line."""
        before = self._text[line_start(self._text, offset) : offset]
        return None if before.strip() else before

    def _margin(self, offset: int) -> str:
        before = self._text[line_start(self._text, offset) : offset]
        return before[: len(before) - len(before.lstrip())]


def _indented(text: str, margin: str) -> str:
    return text.replace("\n", f"\n{margin}")


def _dumped(data: str | bool) -> str:
    """The data as JSON, in which letters stay as they are and what cannot be seen is escaped."""
    plain = json.dumps(data, ensure_ascii=False)
    return "".join(character if character.isprintable() else json.dumps(character)[1:-1] for character in plain)
