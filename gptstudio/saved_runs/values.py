"""The JSON values that a test expects, in an argument or a result."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from gptstudio.formats.json_values import dumps, loads

_LITERAL = r"true|false|null|-?(?:0|[1-9][0-9]{0,999})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?"


class CellText(str):
    """A cell of a table. It cannot be put in quotes or out of them, so it stands for a JSON value of that text too."""


def object_in(text: str) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(value := loads(text), dict):
            return value
    return {}


def unquoted(text: str) -> Any:
    """The value of a text that is written without quotes."""
    return loads(text) if re.fullmatch(_LITERAL, text) else text


def fits(expected: Any, actual: Any) -> bool:
    """A number, `true`, `false` or `null` stands for its text too."""
    match expected, actual:
        case list(), list():
            return len(expected) == len(actual) and all(map(fits, expected, actual))
        case dict(), dict():
            return expected.keys() == actual.keys() and holds(expected, actual)
        case CellText(), _ if not isinstance(actual, str):
            return expected in (dumps(actual), shown(actual)) or fits(unquoted(str(expected)), actual)
        case float() | int() | None, str():
            return bool(dumps(expected) == actual)
    return bool(expected == actual) and isinstance(expected, bool) == isinstance(actual, bool)


def holds(expected: Mapping[str, Any], actual: Mapping[str, Any]) -> bool:
    """Whether an object has at least these members."""
    return all(name in actual and fits(value, actual[name]) for name, value in expected.items())


def shown(value: Any) -> str:
    return dumps(value, spaced=True)
