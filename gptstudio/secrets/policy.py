"""What is a secret."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from gptstudio.formats.shapes import Shape

# The last word says what a value is: a `token_file` is a file, and a `password_env` is no password.
_SECRET = r"(pass ?(word|wd|phrase)|secret|token|(api|access|private|secret|license|signing) ?key)( value)?$"
_PLACE_OR_USER = r"\b(url|uri|address|endpoint|host ?(name)?|server|site|domain|user ?(name)?|login|e ?mail|handle)$"
_MAY_BE_SECRET = r"hook|secret|token|pass|key|sign|private|session|cookie|\b(sas|dsn)\b"


def is_secret(name: str, shape: Shape) -> bool:
    """A schema has the last word. Without one, the name tells."""
    return shape.get("writeOnly", shape.get("format", "") == "password" or names_a_secret(name))


def secrets_in(shape: Shape, value: Any, name: str = "") -> Iterator[str]:
    """The strings within a value that are secret."""
    if shape.variants:
        shape = shape.variants[shape.variant_for(value)]
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from secrets_in(shape.member(key), item, key)
    elif isinstance(value, list):
        for item in value:
            yield from secrets_in(shape.item, item, name)
    elif isinstance(value, str) and value and is_secret(name, shape):
        yield value


def names_a_secret(name: str) -> bool:
    # Every inherited variable is asked about as a run starts, and few come as far as the pattern.
    is_near = any(word in name.lower() for word in ("pass", "secret", "token", "key"))
    return is_near and bool(re.search(_SECRET, words_of(name)))


def names_a_place_or_user(name: str) -> bool:
    """Whether the name is that of an address, a host or a user, with no word that casts doubt on it."""
    words = words_of(name)
    return bool(re.search(_PLACE_OR_USER, words)) and not re.search(_MAY_BE_SECRET, words)


def words_of(name: str) -> str:
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)).lower()
