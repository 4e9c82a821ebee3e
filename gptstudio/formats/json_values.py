"""JSON as plain Python values, read and written so that a number keeps its digits."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar, cast

from gptstudio.formats.problems import NO_BREAK_CAUSE

GAP = r"(?>(?:\s|//.*|/\*(?s:.*?)(?:\*/|\Z))*)"
"""A pattern for white space and the comments that people put in JSON, by which such a text is still known for JSON."""
NESTING_LIMIT = 128
KIND_NAMES: dict[type, str] = {str: "a string", bool: "true or false", list: "a list", dict: "an object"}
_MOST_DIGITS = 4300  # Python refuses to make an integer of more.
_encode = json.JSONEncoder(ensure_ascii=False).encode

T = TypeVar("T")
Key = str | int
Place = tuple[Key, ...]
"""The names and indexes that lead to a value within another."""


def place_name(place: Place) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place).removeprefix(".")


class ValueFault(NamedTuple):
    place: Place
    predicate: str
    """What is wrong, to follow the value's name."""
    is_absence: bool = False

    def __str__(self) -> str:
        return f"'{place_name(self.place)}' {self.predicate}" if self.place else f"the input {self.predicate}"


class NestingError(ValueError):
    def __init__(self) -> None:
        super().__init__(f"it is nested deeper than the limit of {NESTING_LIMIT}")


class Number(float):
    """A number that Python would spell otherwise, such as 19.90, or that has more digits than it keeps."""

    __slots__ = ("_text",)

    def __init__(self, text: str) -> None:
        self._text = text

    def __repr__(self) -> str:
        return self._text


def number_of(text: str) -> float:
    """The value of a JSON number. Its `str` is that text again."""
    plain = int(text) if text.removeprefix("-").isdigit() and len(text) <= _MOST_DIGITS else float(text)
    return plain if repr(plain) == text else Number(text)


def loads(text: str) -> Any:
    """The value in a text. A bad text raises `ValueError`, in words that follow a colon."""
    try:
        value = json.loads(text, parse_int=number_of, parse_float=number_of, parse_constant=_refuse_constant)
    except json.JSONDecodeError as error:
        raise ValueError(f"{syntax_fault(error)} at line {error.lineno}, column {error.colno}") from None
    except RecursionError:
        raise NestingError from None
    if is_too_deep(value):
        raise NestingError
    return value


def repeated_name(text: str) -> str | None:
    """A name to which one object in a JSON text gives two different values. `loads` keeps only the last."""
    repeated: list[str] = []

    def checked(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(last := dict(pairs)) < len(pairs):
            repeated.extend(name for name, value in pairs if not is_same(value, last[name]))
        return last

    with suppress(ValueError, RecursionError):
        json.loads(text, object_pairs_hook=checked, parse_int=number_of, parse_float=number_of)
    return repeated[0] if repeated else None


def syntax_fault(error: json.JSONDecodeError) -> str:
    """What is wrong, without its place. The usual slips are named, since the parser says only what it expected."""
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if re.match(r",\s*[]}]", rest) or (before.endswith(",") and rest.startswith(("}", "]"))):
        return "there is a comma after the last item"
    if rest.startswith(("//", "/*", "#")):
        return "there is a comment"
    if error.doc.startswith("\xa0", error.pos):
        return NO_BREAK_CAUSE
    return error.msg[0].lower() + error.msg[1:].removesuffix(" at")


def dumps(value: Any, indent: str = "", *, spaced: bool = False) -> str:
    """The JSON of a value: compact, or `spaced` after commas and colons, or with an indent one member a line."""
    return "".join(pieces(value, indent, spaced=spaced)) if is_container(value) else _scalar(value)


def pieces(value: Any, indent: str = "", *, spaced: bool = False, longest_text: int | None = None) -> Iterator[str]:
    """What `dumps` gives, a little at a time, for a value of any size or depth."""
    open_ones: list[tuple[Iterator[tuple[int, tuple[Key, Any]]], str]] = [(enumerate([(0, value)]), "")]
    space = " " if spaced or indent else ""
    while open_ones:
        rest, closer = open_ones[-1]
        new_line = "\n" + indent * (len(open_ones) - 1) if indent and closer else ""
        for position, (key, member) in rest:
            lead = f",{new_line or space}" if position else new_line
            lead += f"{_encode(str(key))}:{space}" if closer == "}" else ""
            if is_container(member) and member:
                brackets = "{}" if isinstance(member, dict) else "[]"
                yield lead + brackets[0]
                open_ones.append((enumerate(members(member)), brackets[1]))
                break
            yield lead + _scalar(member[:longest_text] if isinstance(member, str) else member)
        else:
            open_ones.pop()
            yield new_line.removesuffix(indent) + closer


def _scalar(value: Any) -> str:
    return repr(value) if type(value) in (int, Number) else _encode(value)


def as_text(value: Any) -> str:
    """A string as it is; any other value as compact JSON."""
    return value if isinstance(value, str) else dumps(value)


def is_same(one: Any, other: Any) -> bool:
    """Unlike `==`, this tells 1 from true and from 1.0."""
    return bool(one == other) and dumps(one) == dumps(other)


def type_of(value: Any) -> str:
    """JSON Schema's name for the type of a value."""
    names = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}
    return next((name for kind, name in names.items() if isinstance(value, kind)), "null")


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def is_container(value: Any) -> bool:
    return isinstance(value, (dict, list))


def members(value: Any) -> Iterator[tuple[Key, Any]]:
    return iter(value.items()) if isinstance(value, dict) else enumerate(value if isinstance(value, list) else ())


def leaves(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    """The values within a value that are neither lists nor objects."""
    if is_container(value):
        for step, item in members(value):
            yield from leaves(item, (*place, step))
    else:
        yield place, value


def with_strings_replaced(value: T, replacements: Mapping[str, str]) -> T:
    if isinstance(value, dict):
        return cast("T", {name: with_strings_replaced(item, replacements) for name, item in value.items()})
    if isinstance(value, list):
        return cast("T", [with_strings_replaced(item, replacements) for item in value])
    return cast("T", replacements.get(value, value)) if isinstance(value, str) else value


def is_too_deep(value: Any, limit: int = NESTING_LIMIT) -> bool:
    level: list[Any] = [value] if isinstance(value, dict | list) else []
    for _ in range(limit):
        inner = (member for each in level for member in (each.values() if isinstance(each, dict) else each))
        if not (level := [member for member in inner if isinstance(member, dict | list)]):
            return False
    return True


def _refuse_constant(word: str) -> None:
    """For `parse_constant`: Python would take NaN and Infinity."""
    raise ValueError(f"JSON has no {word}")
