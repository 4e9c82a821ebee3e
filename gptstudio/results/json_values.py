"""JSON values of any size or depth: walking through them, and naming and previewing their parts."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from gptstudio.formats.json_values import Key, dumps, is_container, members, pieces

Trail = tuple[int, ...]
"""The way to a value: its position in each of the containers above it. Trails sort in reading order."""

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def walk(value: Any) -> Iterator[tuple[Trail, Key, Any]]:
    """All that lies within a value, in reading order."""
    open_ones: list[tuple[Trail, Iterator[tuple[int, tuple[Key, Any]]]]] = [((), enumerate(members(value)))]
    while open_ones:
        trail, rest = open_ones[-1]
        for position, (key, member) in rest:
            yield (*trail, position), key, member
            if is_container(member):
                open_ones.append(((*trail, position), enumerate(members(member))))
                break
        else:
            open_ones.pop()


def json_path(keys: Iterable[Key]) -> str:
    """The JSONPath of the value that these keys lead to, as a test's checks take it."""
    return "$" + "".join(f".{key}" if _NAME.fullmatch(str(key)) else f"[{dumps(key)}]" for key in keys)


def text_of(value: Any) -> str:
    return value if isinstance(value, str) else dumps(value, spaced=True)


def preview(value: Any, length: int = 300) -> str:
    """The start of a value, on one line. It takes no longer for a large one."""
    text = ""
    for piece in [value] if isinstance(value, str) else pieces(value, spaced=True, longest_text=length):
        if len(text := text + piece[: length + 1]) > length:
            text = text[:length] + "…"
            break
    return re.sub(r"\r?\n|[\r\x85\u2028\u2029]", " ↵ ", text).replace("\t", " ")
