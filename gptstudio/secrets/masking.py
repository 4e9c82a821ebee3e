"""Hiding secrets in output, wherever the pipe happens to cut them."""

import json
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from itertools import chain, repeat
from typing import Any
from urllib.parse import quote, quote_plus

from gptstudio.formats.json_values import dumps
from gptstudio.secrets.policy import SHORTEST, find_secrets, secret_values

MASK = "••••••"
MASK_REFUSAL = (
    f"its arguments hold {MASK}, which stands for a secret that you are not shown, and would be written in its place. "
    "Change only the parts around it, or ask the user to make this change"
)
_SHORTEST_SUSPECT = 4
_DEEPEST_LIST = 2
_MANY_FORMS = 800
_BASE64_LINE = 76
_JSON_SCALAR = rb'"(?>(?:[^"\\]++|\\.)*)"|[\w.+-]++'
# What each encoder of addresses leaves as it is: Python's for values and paths, our own for an HTTP tool, Go's for
# paths, and JavaScript's two.
_UNESCAPED = ("", "/", ":", "$&+=:@", "!*'()", "!*'();,/?:@&=+$#")
_URL_SAFE = str.maketrans("+/", "-_")
_GO_JSON = str.maketrans({"<": r"\u003c", ">": r"\u003e", "&": r"\u0026"})


class Secrets:
    """The secrets that one run knows so far."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        self.values: set[str] = set()
        self.forms: set[bytes] = set()
        self.suspected: set[str] = set()
        """What only looks like a secret. A model or a client may need to read it, but it is not stored."""
        self.has_masked = False
        self._lengths: dict[bytes, set[int]] = {}
        """How long the forms are, by their last bytes."""
        self._certain = self
        self.add(values)

    def add(self, values: Iterable[str], shortest: int = SHORTEST) -> None:
        for value in values:
            if len(value) >= shortest and value not in self.values:
                self.values.add(value)
                forms = {form.encode(errors="replace") for form in _forms(value) if len(form) >= shortest}
                for form in forms - self.forms:
                    self.forms.add(form)
                    self._lengths.setdefault(form[-_SHORTEST_SUSPECT:], set()).add(len(form))

    def suspect(self, *texts: str) -> None:
        """Take note of the secrets within some texts."""
        self.suspected.update(secret_values(("", text) for text in texts))

    def with_suspects(self) -> "Secrets":
        wider = Secrets(self.values)
        wider.add(self.suspected, _SHORTEST_SUSPECT)
        wider._certain = self
        return wider

    def mask(self, text: str) -> str:
        return self.mask_bytes(text.encode(errors="replace")).decode(errors="replace") if self.forms else text

    def mask_bytes(self, data: bytes) -> bytes:
        """Mask a whole text. One that is JSON stays JSON."""
        masked = Masker(self).feed(data, final=True)
        if masked == data or data.lstrip()[:1] not in (b"{", b"[") or _is_json(masked) or not _is_json(data):
            return masked
        hidden = bytearray(len(data))
        for start, end in self.spans_in(data):
            hidden[start:end] = b"\1" * (end - start)

        def scalar(found: re.Match[bytes]) -> bytes:
            if not any(flags := hidden[found.start() : found.end()]):
                return found[0]
            inside = Masker(self).feed(found[0], final=True)
            return inside if not (flags[0] or flags[-1]) and _is_json(inside) else f'"{MASK}"'.encode()

        return re.sub(_JSON_SCALAR, scalar, data)

    def spans_in(self, data: bytes) -> list[tuple[int, int]]:
        """Where the secrets stand, in order. Digits within a longer number are there by chance."""
        if len(self.forms) < _MANY_FORMS:
            spans = [span for form in self.forms for span in _occurrences(data, form)]
        else:  # A list of thousands of tokens would otherwise be searched once for each.
            ends, lengths = range(_SHORTEST_SUSPECT, len(data) + 1), self._lengths.get
            near = ((end - size, end) for end in ends for size in lengths(data[end - _SHORTEST_SUSPECT : end], ()))
            spans = [(start, end) for start, end in near if start >= 0 and data[start:end] in self.forms]
        return sorted(span for span in spans if not _is_within_a_number(data, *span))

    def mask_name(self, name: object) -> str:
        """Readers of JSON go by its names, which a mere suspect, such as the password `text`, must not take away."""
        return self._certain.mask(str(name))

    def mask_json(self, value: Any) -> Any:
        """A value of JSON with each name, text and number masked. One that holds no secret is given back itself."""
        if len(self.forms) >= _MANY_FORMS:
            return self._masked_copy(value)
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
        """The last few bytes that were given out, to tell where a number stands, and then those that were not."""
        self._given = 0
        self._masked = 0
        """How much of what is held has already been given out, perhaps as a mask, since secrets may overlap."""

    def feed(self, data: bytes, *, final: bool = False) -> bytes:
        secrets = self._secrets
        if not secrets.forms:
            return data
        data = self._held + data
        # Whether a number has ended shows only in what follows it.
        awaited = (form + b".0" if form.isdigit() else form for form in secrets.forms)
        hold = len(data) if final else max(min(_unfinished(data, form) for form in awaited), self._given)
        parts, at = [], self._masked
        for start, end in secrets.spans_in(data):
            if self._given <= start < hold:
                if start >= at:
                    is_member = data[start:end].isdigit() and re.search(rb'[^\\]": ?$', data[max(start - 4, 0) : start])
                    parts += [data[at:start], (f'"{MASK}"' if is_member else MASK).encode()]
                    secrets.has_masked = True
                at = max(at, end)
        parts.append(data[at:hold])
        kept = max(hold - 4, 0)
        self._held, self._given, self._masked = data[kept:], hold - kept, max(at, hold) - kept
        return b"".join(parts)


def holds_a_mask(value: Any) -> bool:
    """Whether some JSON has our mask in it. A row of another number of dots is the writer's own."""
    return MASK in (text := dumps(value)) and bool(re.search(f"(?<!•)(?:{MASK})+(?!•)", text))


def with_found_masked(text: str) -> str:
    """Mask the secrets that a text gives away by itself."""
    parts, at = [], 0
    for start, end, _ in find_secrets(text):
        parts.append(text[at:start])
        at = end
    return MASK.join([*parts, text[at:]])


def _is_within_a_number(data: bytes, start: int, end: int) -> bool:
    if not data[start:end].isdigit():
        return False
    return bool(re.search(rb"\d\.?$", data[max(start - 2, 0) : start]) or re.match(rb"\.?\d", data[end : end + 2]))


def _is_json(data: bytes) -> bool:
    try:
        json.loads(data)
    except (ValueError, RecursionError):
        return False
    return True


def _forms(value: str) -> set[str]:
    """The ways in which a tool may print a value: line by line, in an address or a form, as JSON, or in Base64."""
    in_json = _in_json(value)
    in_form = {quote_plus(value, errors="replace"), quote_plus(value, "*", errors="replace").replace("~", "%7E")}
    return {
        value,
        *map(str.strip, value.splitlines()),
        *(quote(value, safe, errors="replace") for safe in _UNESCAPED),
        *in_form,
        *in_json,
        *(twice for once in in_json for twice in _in_json(once)),
        *_in_base64(value),
    }


def _in_base64(value: str) -> set[str]:
    """The letters that come of the value alone, wherever it starts in what is encoded, as in a Basic header."""
    data = value.encode(errors="replace")
    forms = [
        b64encode(bytes(shift) + data).decode()[shift + bool(shift) : (shift + len(data)) * 8 // 6]
        for shift in range(3)
    ]
    forms += [forms[0][start : start + _BASE64_LINE] for start in range(0, len(forms[0]), _BASE64_LINE)]
    # Anything shorter would be found by chance in an image.
    return {each for form in forms if len(form) > SHORTEST for each in (form, form.translate(_URL_SAFE))}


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
