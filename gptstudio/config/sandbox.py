"""What the user allows a run in the sandbox, and where that is remembered."""

import os
import re
from pathlib import Path
from typing import NamedTuple

import platformdirs

from gptstudio.config.settings import Setting, Settings

IS_ON = Setting[bool | None]("sandbox", bool, None)
"""None until the switch has been set either way."""
ALLOWED = Setting("sandboxAllowed", dict[str, list[str]], {})

READ, WRITE, HOST = KINDS = "read", "write", "host"
_HOST = r"(?a)((?:\*\.)?[\w-]+(?:\.[\w-]+)*|\[[0-9a-f:.]+\])(?::(\d{1,5}))?"


class Allowance(NamedTuple):
    kind: str
    """One of `KINDS`, as in the option `--allow-KIND`."""
    target: str
    """A whole path, or `HOST[:PORT]`."""

    def __str__(self) -> str:
        return f"{'reach' if self.kind == HOST else self.kind} {self.target}"

    @classmethod
    def of(cls, kind: str, text: str, folder: Path) -> "Allowance":
        """An allowance as a user writes it. A bad one raises `ValueError` with what to tell the user."""
        if kind == HOST:
            match = re.fullmatch(_HOST, text.lower())
            if not (match and 0 < int(match[2] or 1) < 2**16):
                raise ValueError(f"'{text}' is not HOST or HOST:PORT, such as example.com or *.example.com:443")
            return cls(kind, match[0])
        if not text or "\0" in text:
            raise ValueError(f"{text!r} is not a path")
        return cls(kind, os.path.normpath(folder / os.path.expanduser(text)))  # noqa: PTH111


class Policy(NamedTuple):
    """A run with a policy is in the sandbox, with what every such run has and with these allowances."""

    allowances: frozenset[Allowance] = frozenset()

    def targets(self, kind: str) -> list[str]:
        return sorted(each.target for each in self.allowances if each.kind == kind)

    def allows_host(self, host: str, port: int) -> bool:
        return any(
            allowed_port in (None, port) and (host.endswith(name[1:]) if name.startswith("*.") else host == name)
            for name, allowed_port in self.hosts()
        )

    def hosts(self) -> list[tuple[str, int | None]]:
        matches = filter(None, (re.fullmatch(_HOST, each) for each in self.targets(HOST)))
        return [(match[1].strip("[]"), int(match[2]) if match[2] else None) for match in matches]


class SandboxSettings:
    """A registry's switch and allowances. Downloads have only their folder in common, so each has its own."""

    def __init__(self, settings: Settings, file: Path, registry: Path) -> None:
        self._settings = settings
        self._file = file
        self._registry = registry

    @property
    def place(self) -> Path:
        """What the settings hold for: the registry, or the one file."""
        return self._file if self._settings.get(IS_ON, self._file) is not None else self._registry

    @property
    def is_on(self) -> bool:
        return bool(self._settings.get(IS_ON, self.place))

    def switch(self, *, is_on: bool) -> None:
        self._settings.set(IS_ON, is_on, self.place)

    def distrust_download(self) -> None:
        """Turn it on for a file in the downloads folder, unless the user has set the file's switch before."""
        downloads = platformdirs.user_downloads_path()  # A desktop with no such folder names the home.
        if downloads != Path.home() and self._file.is_relative_to(downloads) and self.place != self._file:
            self.separate(frozenset())

    def separate(self, allowances: frozenset[Allowance]) -> None:
        """Give the file a switch of its own, which is on."""
        self._settings.set(IS_ON, True, self._file)
        self.set_allowances(allowances)

    @property
    def allowances(self) -> frozenset[Allowance]:
        stored = self._settings.get(ALLOWED, self.place)
        return frozenset(Allowance(kind, target) for kind in KINDS for target in stored.get(kind, ()))

    def set_allowances(self, allowances: frozenset[Allowance]) -> None:
        stored = {kind: targets for kind in KINDS if (targets := Policy(allowances).targets(kind))}
        self._settings.set(ALLOWED, stored, self.place)

    def policy_for(self, asked: Policy | None) -> Policy | None:
        """The policy of a run. It is in the sandbox if either it or the switch asks for that."""
        if asked is None and not self.is_on:
            return None
        return Policy(self.allowances | (asked or Policy()).allowances)
