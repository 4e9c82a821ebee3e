"""The file that holds the user's settings: versioned JSON, which never holds a secret."""

import json
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from gptstudio.storage.atomic import write_atomically
from gptstudio.storage.locks import locked

Migration = Callable[[dict[str, Any]], None]
"""It changes the contents of one version, whatever a user has made of them, into those of the next."""


class SettingsFile:
    """Untyped values by key. The file is read at each use, since the window and a command may both be writing it."""

    def __init__(self, path: Path, warn: Callable[[str], None], migrations: Sequence[Migration]) -> None:
        """The first of the migrations starts from version 1, and the last leads to the current one."""
        self.path = path
        self._migrations = migrations
        self._version = len(migrations) + 1
        self._warn = warn
        self._known: dict[str, Any] = {"version": self._version}
        """What the file held when it was last read."""
        self._unwritten: dict[tuple[str, Path | None], object] = {}
        self._trouble = ""
        self._turn = threading.RLock()
        """Threads read too. One that did so during a change would put the old values back."""

    def get(self, key: str, registry: Path | None) -> object:
        with self._turn:
            if (key, registry) in self._unwritten:
                return self._unwritten[key, registry]
            self._read()
            return _section(self._known, registry).get(key)

    def registries(self) -> list[Path]:
        with self._turn:
            self._read()
            return [*map(Path, self._known.get("registries", ())), *(root for _, root in self._unwritten if root)]

    def set(self, key: str, value: object, registry: Path | None) -> None:
        """A value that cannot be written is kept in memory, and written with the next that can."""
        with self._turn:
            self._unwritten[key, registry] = value
            try:
                with locked(self.path.with_suffix(".lock"), waits=True):
                    if self._read():
                        self._write()
            except OSError as error:
                self._report(f"cannot be written: {error.strerror}")

    def _write(self) -> None:
        for (name, root), each in self._unwritten.items():
            _section(self._known, root)[name] = each
        self._save()
        self._unwritten.clear()

    def _save(self) -> None:
        write_atomically(self.path, json.dumps(self._known, indent=2).encode() + b"\n")

    def _read(self) -> bool:
        """Bring what is known up to date. False means that the file holds more, which a write would destroy."""
        try:
            data = self._parsed()
        except FileNotFoundError:
            data = {"version": self._version}
        except OSError as error:
            self._report(f"cannot be read: {error.strerror}")
            return False
        if data["version"] > self._version:
            self._report("belongs to a newer GPT Studio, and is left as it is")
            return False
        self._known = data
        if pending := self._migrations[max(data["version"] - 1, 0) :]:
            for migrate in pending:
                migrate(data)
            data["version"] = self._version
            with suppress(OSError):  # Nothing is lost by that, and a change that cannot be written says so.
                self._save()
        return True

    def _parsed(self) -> dict[str, Any]:
        try:
            return _checked(json.loads(self.path.read_bytes()), self._version)
        except (ValueError, RecursionError) as error:
            aside = self.path.replace(self.path.with_suffix(f".damaged-{time.time_ns()}.json"))
            self._warn(f"{self.path} is damaged ({error}). It was set aside as {aside.name}.")
            return {"version": self._version}

    def _report(self, trouble: str) -> None:
        if trouble != self._trouble:
            self._trouble = trouble
            self._warn(f"{self.path} {trouble}. Settings last only until GPT Studio ends.")


def _checked(data: Any, version: int) -> dict[str, Any]:
    if not (isinstance(data, dict) and isinstance(data.get("version"), int)):
        raise ValueError("it has no version")
    registries = data.get("registries", {})
    is_sound = isinstance(registries, dict) and all(isinstance(item, dict) for item in registries.values())
    if data["version"] <= version and not is_sound:
        raise ValueError("'registries' has the wrong shape")
    return data


def _section(data: dict[str, Any], registry: Path | None) -> dict[str, Any]:
    return data.setdefault("registries", {}).setdefault(str(registry), {}) if registry else data
