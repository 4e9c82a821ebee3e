"""Reading JSON of any size without a stall: the standard decoder is only ever given a little of it."""

import json
import re
from contextlib import suppress
from typing import Any

from gptstudio.formats.json_values import number_of
from gptstudio.results.slicing import TimeSlice

WINDOW = 2**17
_DEEPEST = 100
_SPACE = re.compile(r"[ \t\r\n]*")
_decode = json.JSONDecoder(parse_float=number_of).raw_decode


async def containers_in(text: str, window: int = WINDOW) -> list[Any]:
    """The objects and arrays that make up a text: one for a document, several for JSON lines, none if it is neither."""
    with suppress(ValueError, RecursionError):
        return await _Reader(text, window).containers()
    return []


class _Reader:
    def __init__(self, text: str, window: int) -> None:
        self._text = text
        self._at = 0
        self._window_size = window
        self._window_start = 0
        self._window = text[:window]
        self._slice = TimeSlice()

    async def containers(self) -> list[Any]:
        found = []
        while self._next() in ("[", "{"):
            found.append(await self._value(0))
        return [] if self._next() else found

    def _next(self) -> str:
        """Pass over white space, and look at what follows."""
        if self._text[self._at : self._at + 1].isspace() and (space := _SPACE.match(self._text, self._at)):
            self._at = space.end()
        return self._text[self._at : self._at + 1]

    def _take(self, allowed: str) -> str:
        if not (mark := self._next()) or mark not in allowed:
            raise ValueError(f"one of {allowed} is missing")
        self._at += 1
        return mark

    async def _value(self, depth: int) -> Any:
        await self._slice.yield_if_over()
        if self._next() not in ("[", "{"):
            value, self._at = _decode(self._text, self._at)
            return value
        if self._at - self._window_start > self._window_size // 2:
            self._window_start, self._window = self._at, self._text[self._at : self._at + self._window_size]
        try:
            value, end = _decode(self._window, self._at - self._window_start)
        except json.JSONDecodeError:
            if depth == _DEEPEST:
                raise
            return await self._member_by_member(depth + 1)
        self._at = self._window_start + end
        return value

    async def _member_by_member(self, depth: int) -> Any:
        closer = "]" if self._take("[{") == "[" else "}"
        found: Any = [] if closer == "]" else {}
        mark = self._take(closer) if self._next() == closer else ","
        while mark == ",":
            if closer == "]":
                found.append(await self._value(depth))
            elif isinstance(key := await self._value(depth), str):
                self._take(":")
                found[key] = await self._value(depth)
            else:
                raise ValueError("a key is not a text")
            mark = self._take("," + closer)
        return found
