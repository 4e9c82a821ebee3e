"""The placeholders that a recording has for secrets, and how a replay finds a value for each.

A model can only pass on a secret that it was told. So the recording says where it was told, and a replay reads there.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from gptstudio.formats.json_values import dumps
from gptstudio.runtime.models import ModelRequest, UserTurn
from gptstudio.secrets.masking import MASK, Secrets
from gptstudio.secrets.policy import unescaped

PLACEHOLDER = rf"{MASK}\[(\d+)\]"
OWN_MASK = f"{MASK}[0]"
"""The mask in a call, where the model itself wrote that. Version 1 has the bare mask for any secret."""


class Origin(NamedTuple):
    """Where a secret stands among what a model has just been told."""

    secret: int
    part: int = 0
    """0 is the prompt with its context. Then comes the message, or the result of each call."""
    after: str = ""
    until: str = ""
    """The character that ends the secret, unless its line does."""
    skip: int = 0

    def value_in(self, request: ModelRequest) -> str | None:
        told = _told(request)[self.part : self.part + 1]
        values = (value for text in told for count, value in enumerate(self.values_in(text)) if count == self.skip)
        return next(values, None)

    def values_in(self, text: str) -> Iterator[str]:
        start = f"(?<={re.escape(self.after)})" if self.after else "^"
        end = f"{re.escape(self.until)}|" * bool(self.until)
        for found in re.finditer(rf"(?m){start}(?=((?:\\.|.)+?)(?:{end}\r?$))", text):
            yield unescaped(found[1]) if self.until in ('"', "\\") else found[1]


class Placeholders:
    """Numbers the secrets of one recording. `values` are those to replace, and `secrets` any that may not show."""

    def __init__(self, values: Collection[str], secrets: Secrets) -> None:
        self._secrets = secrets
        self._values = {value: value for value in values} | {_escaped(value): value for value in values}
        self._numbers: dict[str, int] = {}

    def values_in(self, text: str) -> list[str]:
        return [self._values[found[0]] for found in self._matches(text)]

    def hidden(self, text: str) -> str:
        parts, at = [], 0
        for found in self._matches(text):
            parts += [self._secrets.mask(text[at : found.start()]), f"{MASK}[{self._number(self._values[found[0]])}]"]
            at = found.end()
        return "".join([*parts, self._secrets.mask(text[at:])])

    def origin_of(self, value: str, request: ModelRequest) -> Origin | None:
        for part, text in reversed(list(enumerate(_told(request)))):
            for form in dict.fromkeys((value, _escaped(value), _escaped(value).replace("/", "\\/"))):
                if (start := text.find(form)) < 0:
                    continue
                after, ending = self._label(text[:start]), text[start + len(form) :][:1]
                for until in ("",) if ending.isalnum() or ending in "\r\n" else (ending, ""):
                    origin = Origin(0, part, after, until)
                    with suppress(ValueError):
                        return origin._replace(skip=[*origin.values_in(text)].index(value), secret=self._number(value))
        return None

    def _label(self, before: str) -> str:
        """The word that a secret follows, such as `token": "`, as far as that is no part of another secret."""
        line = self._secrets.mask(before[-4096:].rpartition("\n")[2]).rpartition(MASK)[2]
        return str(re.findall(r"[A-Za-z_]{0,24}\W{0,8}\Z", line[-32:])[0])

    def _matches(self, text: str) -> Iterator[re.Match[str]]:
        forms = sorted((form for form in self._values if form in text), key=len, reverse=True)
        return re.finditer("|".join(map(_pattern, forms)) or "(?!)", text)

    def _number(self, value: str) -> int:
        return self._numbers.setdefault(value, len(self._numbers) + 1)


class Values:
    """What the placeholders of one conversation stand for in a replay."""

    def __init__(self) -> None:
        self._known = {0: MASK}
        self.has_made_one_up = False

    def learn(self, origins: Iterable[Origin], request: ModelRequest) -> None:
        self._known |= {each.secret: value for each in origins if (value := each.value_in(request))}

    def restored(self, text: str) -> str:
        """A secret that the model made up, such as a new user's password, gets a stand-in that is always the same."""
        is_json = text.startswith(("{", "["))

        def value(found: re.Match[str]) -> str:
            if (number := int(found[1])) not in self._known:
                is_number = is_json and text.endswith('":', 0, found.start()) and text[found.end() :][:1] in ",}"
                self._known[number] = f"{900_000 + number}" if is_number else f"Stand-in-secret-{number}"
                self.has_made_one_up = True
            return _escaped(self._known[number]) if is_json else self._known[number]

        return re.sub(PLACEHOLDER, value, text)


def _told(request: ModelRequest) -> list[str]:
    news = (
        [turn.text] if isinstance(turn, UserTurn) else [result.text for _, result in turn.exchanges]
        for turn in request.turns[-1:]
    )
    return [request.system, *next(news, [])]


def _pattern(secret: str) -> str:
    """Digits count only as a whole number, and a short secret only as a whole string of JSON."""
    if secret.isdigit():
        return rf"(?<![\d.]){secret}(?!\d)"
    return f'(?<="){re.escape(secret)}(?=")' if len(secret) < 4 else re.escape(secret)


def _escaped(text: str) -> str:
    return dumps(text)[1:-1]
