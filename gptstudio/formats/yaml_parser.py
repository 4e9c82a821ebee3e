"""YAML, parsed by libyaml into the values that a `Builder` makes. An alias shares its value, and is never expanded.

libyaml's own composer is of no use here: it recurses without a limit, and keeps other threads waiting until it is done.
"""

import json
import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Generic, NamedTuple, NoReturn, Protocol, TypeAlias, TypeVar

from gptstudio.formats.edits import line_end
from gptstudio.formats.problems import NO_BREAK_CAUSE, FileError, Problem

MERGE_KEY = "<<"
NULLS = ("", "~", "null", "Null", "NULL")
DEPTH_LIMIT = 200
_BRACKET_LIMIT = 64
_MERGED_LIMIT = 1_000_000
# libyaml refuses three things that are valid and occur: a tab that begins a block scalar, as in APIs.guru's documents,
# `:?` in brackets, and an escaped surrogate. It is given a stand-in for each match's last character.
_REFUSED = {
    "\t": r"[|>][-+]?\n[ \n]* \t",
    "?": r":\?",
    "\\": r"\\(?<!\\\\)(?:\\\\)*(?=u[dD][89a-fA-F])",
}
# Text that is pasted from a web page has these in its indentation or after a key, where YAML takes them for text.
_NO_BREAK = re.compile(r"""(?m)^ *+(?:- )?((?:[\w$/{}.-]++:|"[^"\n]*+":|'[^'\n]*+':|-)?\xa0)""")

T = TypeVar("T")
Event: TypeAlias = Any
Pairs: TypeAlias = list[tuple[Event, T]]


class Builder(Protocol[T]):
    def scalar(self, event: Event) -> T: ...

    def sequence(self, start: Event, end: Event, items: list[T]) -> T: ...

    def mapping(self, start: Event, end: Event, written: Pairs[T], members: Pairs[T]) -> T:
        """Its `members` are the written pairs but `<<`, followed by the merged ones that those do not override."""

    def ring(self, alias: Event) -> T:
        """What stands for an alias within its own anchor."""


class _Content(NamedTuple, Generic[T]):
    """What `<<` can take from a collection. The collection is kept too, so that its id stays its own."""

    collection: T
    values: list[T]
    members: Pairs[T] | None


def parse_yaml(text: str, location: Path | str, builder: Builder[T]) -> T | None:
    """The value of the text's one document, or None if it has none. Raises `FileError`."""
    return _Parser(text, location, builder).root()


class _Parser(Generic[T]):
    def __init__(self, text: str, location: Path | str, builder: Builder[T]) -> None:
        self._text = text
        self._location = location
        self._builder = builder
        self._may_merge = MERGE_KEY in text
        self._contents: dict[int, _Content[T]] = {}
        self._room = _MERGED_LIMIT

    def root(self) -> T | None:
        import yaml

        try:
            return self._compose()
        except yaml.MarkedYAMLError as error:
            self._refuse_syntax(error)
        except yaml.reader.ReaderError as error:
            at = len(self._text.encode(errors="surrogatepass")[: error.position].decode(errors="ignore"))
            cause = f"this is not valid YAML: it cannot hold {self._text[at : at + 1]!r}"
            raise FileError(Problem(self._location, cause, self._text.count("\n", 0, at) + 1)) from None

    def _compose(self) -> T | None:  # noqa: C901 (a call for each event would slow a large document)
        import yaml

        anchored: dict[str, tuple[Event, T] | None] = {}
        outer: list[tuple[Event, list[Event] | None, list[T]]] = []
        keys: list[Event] | None = None  # A sequence has none.
        values: list[T] = []
        scalar, brackets = self._builder.scalar, 0
        for event in self._checked(_events(self._text)):
            if (kind := type(event)) is yaml.ScalarEvent:
                if keys is not None and len(keys) == len(values) and not event.anchor:
                    keys.append(event)
                    continue
                start, value = event, scalar(event)
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                anchored[event.anchor] = None
                outer.append((event, keys, values))
                keys, values = [] if kind is yaml.MappingStartEvent else None, []
                brackets += event.flow_style
                # Each token costs the parser a look at every bracket that is open.
                if brackets > _BRACKET_LIMIT or len(outer) >= DEPTH_LIMIT:
                    self._refuse("it is nested too deeply", event.start_mark)
                continue
            elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                value = self._collection(outer[-1][0], event, keys, values)
                start, keys, values = outer.pop()
                brackets -= start.flow_style
            elif kind is yaml.AliasEvent:
                if event.anchor not in anchored:
                    self._refuse(f"found undefined alias '{event.anchor}'", event.start_mark)
                start, value = anchored[event.anchor] or (event, self._builder.ring(event))
            elif kind is yaml.DocumentStartEvent and values:
                self._refuse("a second document starts here", event.start_mark)
            else:
                continue
            if start.anchor:
                anchored[start.anchor] = start, value
            if keys is None or len(keys) > len(values):
                values.append(value)
            elif type(start) is yaml.ScalarEvent:
                keys.append(start)
            else:  # In `{{name}}` the key is a mapping, and has no text.
                keys.append(SimpleNamespace(**vars(start), value="", style="flow"))
        return next(iter(values), None)

    def _checked(self, events: Iterator[Event]) -> Iterator[Event]:
        """A no-break space may also turn a member into a text or into another key, with no fault in the syntax."""
        found = _NO_BREAK.finditer(self._text) if "\xa0" in self._text else ()
        starts = {each.start(1) for each in found if "- " not in each[0]}  # An item of a list may be such a text.

        def check(event: Event) -> Event:
            if event.start_mark.index in starts and getattr(event, "style", None) == "":
                self._refuse_no_break(event.start_mark.line)
            return event

        return map(check, events) if starts else events

    def _collection(self, start: Event, end: Event, keys: list[Event] | None, values: list[T]) -> T:
        members = None
        if keys is None:
            made = self._builder.sequence(start, end, values)
        else:
            members = written = list(zip(keys, values, strict=True))
            if self._may_merge and any(map(_merges, keys)):
                members = self._merged(written)
            made = self._builder.mapping(start, end, written, members)
        if self._may_merge:
            self._contents[id(made)] = _Content(made, values, members)
        return made

    def _merged(self, written: Pairs[T]) -> Pairs[T]:
        members = [pair for pair in written if not _merges(pair[0])]
        taken = {key.value for key, _ in members}
        for key, value in written:
            for source in self._sources(key, value) if _merges(key) else ():
                members += [pair for pair in source if pair[0].value not in taken]
                taken.update(each.value for each, _ in source)
        return members

    def _sources(self, key: Event, value: T) -> Iterator[Pairs[T]]:
        given = self._contents.get(id(value))
        for each in given.values if given and given.members is None else [value]:
            if not (source := self._contents.get(id(each))) or source.members is None:
                self._refuse("'<<' takes a mapping, as in '<<: *name', or a list of them", key.start_mark)
            self._room -= 1 + len(source.members)
            if self._room < 0:
                self._refuse(f"its '<<' keys bring in more than the limit of {_MERGED_LIMIT:,} members", key.start_mark)
            yield source.members

    def _refuse_syntax(self, error: Any) -> NoReturn:
        mark, begun = error.problem_mark, error.context_mark
        # What a no-break space spoils often shows only in the next line that has a key.
        near = self._text[: line_end(self._text, mark.index)].rsplit("\n", 3)[-3:]
        for distance, line in enumerate(reversed(near)):
            if _NO_BREAK.match(line):
                self._refuse_no_break(mark.line - distance)
        if self._text.startswith("\t", mark.index):
            self._refuse("there is a tab here; use spaces", mark)
        if (first := self._text[mark.index : mark.index + 1]) in ("`", "@"):
            self._refuse(f"nothing can start with {first} unless it is in quotes", mark)
        where = f" that starts on line {begun.line + 1}" if begun and begun.line != mark.line else ""
        self._refuse(f"{error.problem} {error.context or ''}{where}".strip(), mark)

    def _refuse_no_break(self, lines_above: int) -> NoReturn:
        raise FileError(Problem(self._location, NO_BREAK_CAUSE, lines_above + 1)) from None

    def _refuse(self, cause: str, mark: Any) -> NoReturn:
        raise FileError(Problem(self._location, f"this is not valid YAML: {cause}", mark.line + 1)) from None


def _merges(key: Event) -> bool:
    return key.value == MERGE_KEY and not key.style


def _events(text: str) -> Iterator[Event]:
    from yaml import CBaseLoader

    stand_ins = {}
    unused = (chr(code) for code in count(0xE000) if chr(code) not in text and f"{code:x}" not in text.lower())
    for character, pattern in _REFUSED.items():
        if character in text and re.search(pattern, text):
            stand_ins[character] = next(unused)
            text = re.sub(pattern, lambda found: found[0][:-1] + stand_ins[found[0][-1]], text)
    events = iter(CBaseLoader(text.encode(errors="surrogatepass")).get_event, None)
    return (_restored(event, stand_ins) for event in events) if stand_ins else events


def _restored(event: Event, stand_ins: dict[str, str]) -> Event:
    for character, stand_in in stand_ins.items():
        if stand_in in getattr(event, "value", ""):
            if character == "\\" and event.style == '"':
                escapes = f"({stand_in}u[0-9a-fA-F]{{4}})+"
                event.value = re.sub(escapes, _unescaped, event.value)
            event.value = event.value.replace(stand_in, character)
    return event


def _unescaped(run: re.Match[str]) -> str:
    return str(json.loads(f'"{run[0]}"'.replace(run[0][0], "\\")))
