"""Which values an operation's `security` takes, and under which names they are found."""

import re
from collections.abc import Container
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import urlsplit

from gptstudio.kinds.openapi.operation import Operation, Scheme

_ANY_BEARER = [Scheme("bearer_token", "bearer")]


class Slot(NamedTuple):
    """One value that a scheme needs."""

    variable: str
    alias: str
    description: str
    is_sensitive: bool = True


class Keys:
    """The choices of one operation. In each method, `known` has the variables that have a value."""

    def __init__(self, operation: Operation, server: str) -> None:
        self.server = server
        self.host = urlsplit(server).hostname or ""
        self.origin = origin_for(server)
        self.choices = list(filter(None, operation.security))
        self.is_optional = not self.choices or [] in operation.security

    def slots(self, *choices: list[Scheme]) -> list[Slot]:
        return [slot for choice in choices for scheme in choice for slot in self._slots_of(scheme)]

    def variables(self) -> dict[str, bool]:
        """Each variable, and whether every choice needs it."""
        needed = [self.slots(choice) for choice in self.choices] + [[]] * self.is_optional
        return {slot.variable: all(slot in each for each in needed) for slot in self.slots(*self.choices)}

    def client_variables(self, scheme: Scheme) -> list[str]:
        """Those of a client's ID and secret, if the scheme gives a token for them."""
        takes_them = scheme.flows and (scheme.flows.client_token_url or scheme.flows.discovery_url)
        return [f"{self._slots_of(scheme)[0].variable}_CLIENT_{each}" for each in ("ID", "SECRET") if takes_them]

    def in_words(self, known: Container[str] = ()) -> str:
        """The variables that each way to sign in still lacks."""
        ways = []
        for choice in self.choices:
            ways.append([slot.variable for slot in self.slots(choice)])
            if any(map(self.client_variables, choice)):
                names = (self.client_variables(each) or self._variables_of(each) for each in choice)
                ways.append([name for each in names for name in each])
        return ", or ".join(dict.fromkeys(" and ".join(name for name in way if name not in known) for way in ways))

    def first_complete(self, known: Container[str]) -> list[Scheme]:
        return next((each for each in self.choices if self._is_complete(each, known)), [])

    def any_bearer(self, known: Container[str]) -> list[Scheme]:
        """The host's own token, which goes on any request with no other `Authorization`."""
        return _ANY_BEARER if self._is_complete(_ANY_BEARER, known) else []

    def are_enough(self, known: Container[str], *, is_authorized: bool = False) -> bool:
        """A request `is_authorized` if its arguments have given it an `Authorization` header."""
        takes_bearer = any([each.kind for each in choice] == ["bearer"] for choice in self.choices)
        has_bearer = is_authorized or self.any_bearer(known)
        return bool(self.is_optional or self.first_complete(known) or (takes_bearer and has_bearer))

    def _variables_of(self, scheme: Scheme) -> list[str]:
        return [slot.variable for slot in self._slots_of(scheme)]

    def _is_complete(self, choice: list[Scheme], known: Container[str]) -> bool:
        return all(slot.variable in known for slot in self.slots(choice))

    def _slots_of(self, scheme: Scheme) -> list[Slot]:
        variable = variable_for(f"GPTSCRIPT_{self.host}_{scheme.key}")
        alias = self.host + scheme.key
        if scheme.kind == "basic":
            return [
                Slot(f"{variable}_USERNAME", f"{alias}Username", "The user name", is_sensitive=False),
                Slot(f"{variable}_PASSWORD", f"{alias}Password", "The password"),
            ]
        is_bearer = scheme.kind == "bearer"
        return [Slot(variable, alias, "The bearer token" if is_bearer else f"The API key, sent as {scheme.name}")]


@lru_cache(64)
def origin_for(address: str) -> str:
    parts = urlsplit(address)
    origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}"
    return origin.removesuffix(":443" if parts.scheme == "https" else ":80")


@lru_cache(256)
def variable_for(name: str) -> str:
    """A name that any shell takes for a variable's."""
    return re.sub(r"[^A-Z0-9]|^(?=[0-9])", "_", name.upper())
