"""JSON as plain Python values, read and written so that a number keeps its digits."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Self, TypeVar, cast

NESTING_LIMIT = 128
KIND_NAMES: dict[type, str] = {str: "a string", bool: "true or false", list: "a list", dict: "an object"}

T = TypeVar("T")
Place = tuple[str | int, ...]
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


class WrittenFloat(float):
    """A float that remembers its digits, of which a float may round some away."""

    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = str(text)
        return number


def loads(text: str) -> Any:
    """The value in a text. A bad text raises `ValueError`, which is a `JSONDecodeError` if the fault has a place."""
    try:
        value = json.loads(text, parse_float=WrittenFloat, parse_constant=refuse_constant)
        if not is_too_deep(value):
            return value
    except RecursionError:
        pass
    raise ValueError(f"it is nested deeper than the limit of {NESTING_LIMIT}")


def syntax_fault(error: json.JSONDecodeError) -> str:
    """What the parser says is wrong, to follow a colon and without its place."""
    return error.msg[0].lower() + error.msg[1:].removesuffix(" at")


def dumps(value: Any, indent: str = "") -> str:
    """The JSON of a value: compact, or with an indent one member a line."""
    if isinstance(value, WrittenFloat):
        return value.text
    if not (value and isinstance(value, dict | list)):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, dict):
        colon = ": " if indent else ":"
        ends, parts = "{}", [f"{dumps(str(name))}{colon}{dumps(item, indent)}" for name, item in value.items()]
    else:
        ends, parts = "[]", [dumps(item, indent) for item in value]
    inside = ("\n" + ",\n".join(parts)).replace("\n", f"\n{indent}") + "\n" if indent else ",".join(parts)
    return f"{ends[0]}{inside}{ends[1]}"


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


def leaves(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    """The values within a value that are neither lists nor objects."""
    if isinstance(value, Mapping | list):
        for step, item in value.items() if isinstance(value, Mapping) else enumerate(value):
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
        members = (member for each in level for member in (each.values() if isinstance(each, dict) else each))
        if not (level := [member for member in members if isinstance(member, dict | list)]):
            return False
    return True


def refuse_constant(word: str) -> None:
    """For `parse_constant`: Python would take NaN and Infinity."""
    raise ValueError(f"JSON has no {word}")
