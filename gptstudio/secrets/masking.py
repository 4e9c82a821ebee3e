"""Hiding secrets in output, wherever the pipe happens to cut them."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, repeat
from typing import Any
from urllib.parse import quote, quote_plus

from gptstudio.secrets.policy import SHORTEST

MASK = "••••••"
_SHORTEST_SUSPECT = 4
_DEEPEST_LIST = 2
# What each encoder of addresses leaves as it is: Python's for values and paths, our own for an HTTP tool, Go's for
# paths, and JavaScript's two.
_UNESCAPED = ("", "/", ":", "$&+=:@", "!*'()", "!*'();,/?:@&=+$#")
_GO_JSON = str.maketrans({"<": r"\u003c", ">": r"\u003e", "&": r"\u0026"})


class Secrets:
    """The secrets that one run knows so far."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        self.values: set[str] = set()
        self.forms: set[bytes] = set()
        self.suspected: set[str] = set()
        """What only looks like a secret. A model or a client may need to read it, but it is not stored."""
        self._certain = self
        self.add(values)

    def add(self, values: Iterable[str], shortest: int = SHORTEST) -> None:
        for value in values:
            if len(value) >= shortest and value not in self.values:
                self.values.add(value)
                self.forms |= {form.encode(errors="replace") for form in _forms(value) if len(form) >= shortest}

    def with_suspects(self) -> "Secrets":
        wider = Secrets(self.values)
        wider.add(self.suspected, _SHORTEST_SUSPECT)
        wider._certain = self
        return wider

    def mask(self, text: str) -> str:
        if not self.forms:
            return text
        return Masker(self).feed(text.encode(errors="replace"), final=True).decode(errors="replace")

    def mask_name(self, name: object) -> str:
        """Readers of JSON go by its names, which a mere suspect, such as the password `text`, must not take away."""
        return self._certain.mask(str(name))

    def mask_json(self, value: Any) -> Any:
        """A value of JSON with each name, text and number masked. One that holds no secret is given back itself."""
        text = json.dumps(value) if self.forms else ""
        holds_one = any(json.dumps(form.decode())[1:-1] in text for form in self.forms)
        return self._masked_copy(value) if holds_one else value

    def _masked_copy(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.mask_name(name): self._masked_copy(item) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._masked_copy(item) for item in value]
        text = str(value)
        masked = self.mask(text) if isinstance(value, str) or text in self.values else self._certain.mask(text)
        return value if masked == text else masked


class SeriesMasker:
    """It masks values of JSON that each repeat most of the one before, as the requests of a conversation do.

    An item of a list that is as it was is not searched again, and the masked values share it.
    """

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._known = 0
        self._last: dict[tuple[str, ...], list[tuple[Any, Any]]] = {}
        """The items of each list, as they were and masked, by the names that lead to that list."""

    def mask(self, series: str, value: Any) -> Any:
        if self._known != len(self._secrets.forms):
            self._known, self._last = len(self._secrets.forms), {}
        return self._masked(value, (series,))

    def _masked(self, value: Any, path: tuple[str, ...]) -> Any:
        secrets = self._secrets
        if isinstance(value, dict) and len(path) <= _DEEPEST_LIST:
            return {secrets.mask_name(name): self._masked(item, (*path, name)) for name, item in value.items()}
        if not isinstance(value, list):
            return secrets.mask_json(value)
        pairs = self._last[path] = [
            last if last and (last[0] is item or last[0] == item) else (item, secrets.mask_json(item))
            for item, last in zip(value, chain(self._last.get(path, ()), repeat(None)), strict=False)
        ]
        return [masked for _, masked in pairs]


class Masker:
    """A masker masks one stream. It holds back only an ending that could still become a secret."""

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._held = b""
        self._masked = 0
        """How much of what is held has already been given out as a mask, since secrets may overlap."""

    def feed(self, data: bytes, *, final: bool = False) -> bytes:
        forms = self._secrets.forms
        if not forms:
            return data
        data = self._held + data
        hold = len(data) if final else min(_unfinished(data, form) for form in forms)
        parts, at = [], self._masked
        for start, end in sorted(span for form in forms for span in _occurrences(data, form)):
            if start >= hold:
                break
            if start >= at:
                parts += [data[at:start], MASK.encode()]
            at = max(at, end)
        parts.append(data[at:hold])
        self._held, self._masked = data[hold:], max(at - hold, 0)
        return b"".join(parts)


def _forms(value: str) -> set[str]:
    """The ways in which a tool may print a value: line by line, in an address or a form, as JSON, or JSON in JSON."""
    in_json = _in_json(value)
    in_form = {quote_plus(value, errors="replace"), quote_plus(value, "*", errors="replace").replace("~", "%7E")}
    return {
        value,
        *map(str.strip, value.splitlines()),
        *(quote(value, safe, errors="replace") for safe in _UNESCAPED),
        *in_form,
        *in_json,
        *(twice for once in in_json for twice in _in_json(once)),
    }


def _in_json(value: str) -> set[str]:
    only_ascii, as_written = (json.dumps(value, ensure_ascii=flag)[1:-1] for flag in (True, False))
    return {only_ascii, as_written, as_written.translate(_GO_JSON)}


def _occurrences(data: bytes, form: bytes) -> Iterator[tuple[int, int]]:
    start = -1
    while (start := data.find(form, start + 1)) >= 0:
        yield start, start + len(form)


def _unfinished(data: bytes, form: bytes) -> int:
    """Where the longest ending of `data` starts that is a beginning of `form`."""
    start = max(len(data) - len(form), -1)
    while (start := data.find(form[:1], start + 1)) >= 0:
        if form.startswith(data[start:]):
            return start
    return len(data)
