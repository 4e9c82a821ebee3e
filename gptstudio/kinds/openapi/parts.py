"""One file of a document, as JSON's values. Each mapping knows where it is written, so a fault can name its line."""

import json
import re
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from gptstudio.formats.json_values import GAP, number_of, syntax_fault
from gptstudio.formats.problems import FileError, Problem
from gptstudio.formats.yaml_parser import DEPTH_LIMIT, NULLS, Event, Pairs, parse_yaml

_SHORT_PART = 2**13
_WORDS = dict.fromkeys(NULLS) | {
    word: value for value in (True, False) for word in (str(value), str(value).lower(), str(value).upper())
}
# A number with a leading zero is a postcode or the like.
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")
_JSON_START = re.compile(rf'{GAP}\{{{GAP}"')
_JSON_TOKEN = re.compile(r'"(?>(?:[^"\\]++|\\.)*)"(\s*+:)?|[{}]')
_reading = Lock()


class DocumentError(Exception):
    """A fault in a document, with its place."""

    def __init__(self, part: "Part", offset: int, cause: str) -> None:
        super().__init__(cause)
        self.part = part
        self.offset = offset

    @property
    def problem(self) -> Problem:
        return Problem(self.part.location, str(self), self.part.text.count("\n", 0, self.offset) + 1)


class Members(dict[str, Any]):
    """A mapping of a document. Real documents are often slightly invalid, so its getters pass over a wrong type."""

    __slots__ = ("part", "starts")

    def __init__(self, part: "Part") -> None:
        self.part = part
        self.starts: dict[str, int] = {}
        """Where each key is written."""

    def text(self, key: str) -> str:
        return as_text(self.get(key))

    def mapping(self, key: str) -> "Members":
        return value if isinstance(value := self.get(key), Members) else Members(self.part)

    def sequence(self, key: str) -> list[Any]:
        return value if isinstance(value := self.get(key), list) else []

    def mappings(self, key: str) -> list["Members"]:
        return [item for item in self.sequence(key) if isinstance(item, Members)]

    def fault(self, cause: str, key: str = "") -> DocumentError:
        return DocumentError(self.part, self.starts.get(key, min(self.starts.values(), default=0)), cause)


class Part:
    """A parsed file. Its values are shared by aliases and between threads, so nothing may change them."""

    def __init__(self, location: Path | str, text: str) -> None:
        self.location = location
        """The file's path, or the address that it was fetched from."""
        self.text = text
        self.root = self._from_json() if _JSON_START.match(text) else parse_yaml(text, location, _Builder(self))

    def mappings(self, enters: Callable[[str], object] = lambda _: True) -> Iterator[Members]:
        """Every mapping, once each. Only the keys that it `enters` are looked below."""
        seen, waiting = set(), [self.root]
        while waiting:
            if isinstance(value := waiting.pop(), Members | list) and id(value) not in seen:
                seen.add(id(value))
                if isinstance(value, Members):
                    yield value
                waiting += map(value.get, filter(enters, value)) if isinstance(value, Members) else value

    @cached_property
    def named_schemas(self) -> dict[str, Members]:
        """The schemas that have an `$id` or an `$anchor`, by the `$ref` that means each."""
        keys = (("$id", ""), ("$anchor", "#"))
        return {mark + each.text(key): each for each in self.mappings() for key, mark in keys if each.text(key)}

    def _from_json(self) -> Any:
        starts = _key_starts(self.text)

        def members(pairs: list[tuple[str, Any]]) -> Members:
            made = Members(self)
            for start, (key, value) in zip(next(starts), pairs, strict=True):
                made[key], made.starts[key] = value, start
            return made

        try:
            return json.loads(
                self.text, object_pairs_hook=members, parse_int=_plain, parse_float=_plain, parse_constant=str
            )
        except json.JSONDecodeError as error:
            cause, line = syntax_fault(error), error.lineno
        except RecursionError:
            cause, line = f"it is nested deeper than the limit of {DEPTH_LIMIT}", None
        raise FileError(Problem(self.location, f"this is not valid JSON: {cause}", line))


class _Builder(NamedTuple):
    part: Part

    def scalar(self, event: Event) -> Any:
        return _plain(event.value) if event.implicit[0] else event.value

    def sequence(self, start: Event, end: Event, items: list[Any]) -> Any:
        return items

    def mapping(self, start: Event, end: Event, written: Pairs[Any], members: Pairs[Any]) -> Any:
        made = Members(self.part)
        for key, value in members:
            made[key.value] = value
            made.starts[key.value] = key.start_mark.index
        return made

    def ring(self, alias: Event) -> Any:
        return Members(self.part)


def read_part(location: Path | str, text: str) -> Part:
    """The tree, the editor, the checks and each run all ask for the same text, often at once. It is parsed once."""
    with _reading:
        return (_long_parts if len(text) > _SHORT_PART else _short_parts)(location, text)


_long_parts, _short_parts = lru_cache(4)(Part), lru_cache(4096)(Part)  # A document may be split into thousands.


def as_text(value: Any) -> str:
    """A value that is meant as text, although YAML may have taken it for a number or a boolean."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, str | int | float) else ""


def _plain(text: str) -> Any:
    """A value without quotes, as JSON would read it. So `no` and dates are text."""
    if text in _WORDS:
        return _WORDS[text]
    return number_of(text) if _NUMBER.fullmatch(text) else text


def _key_starts(text: str) -> Iterator[list[int]]:
    """Where the keys of each JSON object are, in the order in which the objects close."""
    open_: list[list[int]] = []
    for token in _JSON_TOKEN.finditer(text):
        if token[1]:
            open_[-1].append(token.start())
        elif token[0] == "{":
            open_.append([])
        elif token[0] == "}":
            yield open_.pop()
