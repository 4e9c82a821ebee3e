"""Typed settings, which can be watched for changes."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass
from enum import Enum
from pathlib import Path
from types import UnionType
from typing import Any, Generic, NamedTuple, TypeVar, get_args, get_origin

from gptstudio.config.migrations import MIGRATIONS
from gptstudio.storage.folders import config_folder
from gptstudio.storage.settings_file import Migration, SettingsFile

T = TypeVar("T")


class Setting(NamedTuple, Generic[T]):
    """A stored value that does not fit the type reads as the default, and so does a field of a dataclass."""

    key: str
    type: type[T]
    """A dataclass, a `StrEnum`, a path, a plain value, or a list or dict of those."""
    default: T


class Settings:
    def __init__(
        self, warn: Callable[[str], None], path: Path | None = None, migrations: Sequence[Migration] = MIGRATIONS
    ) -> None:
        self._file = SettingsFile(path or config_folder() / "settings.json", warn, migrations)
        self._watchers: dict[str, list[Callable[[], object]]] = {}

    @property
    def path(self) -> Path:
        return self._file.path

    def get(self, setting: Setting[T], registry: Path | None = None) -> T:
        """The setting's value, for the whole app or for one registry."""
        try:
            value: T = _decode(self._file.get(setting.key, registry), setting.type)
        except ValueError:
            return setting.default
        return value

    def by_registry(self, setting: Setting[T]) -> dict[Path, T]:
        """The setting's value for each registry that has another than the default."""
        values = {registry: self.get(setting, registry) for registry in self._file.registries()}
        return {registry: value for registry, value in values.items() if value != setting.default}

    def has(self, setting: Setting[T]) -> bool:
        """Whether a value is stored for the whole app, so that the default does not stand in."""
        return self.get(Setting[T | None](setting.key, setting.type, None)) is not None

    def set(self, setting: Setting[T], value: T, registry: Path | None = None) -> None:
        watchers = self._watchers.get(setting.key, [])
        is_news = watchers and self.get(setting, registry) != value
        encoded = json.dumps(value, default=lambda each: str(each) if isinstance(each, Path) else vars(each))
        self._file.set(setting.key, json.loads(encoded), registry)
        for watcher in watchers[:] if is_news else ():
            watcher()

    def watch(self, setting: Setting[T], watcher: Callable[[], object]) -> None:
        """Call `watcher` whenever this program has given the setting another value, for any registry."""
        self._watchers.setdefault(setting.key, []).append(watcher)


def _decode(value: object, wanted: Any) -> Any:
    """Pydantic would do this, but takes longer to import than a whole command takes to run."""
    origin, inner = get_origin(wanted), get_args(wanted)
    match value:
        case _ if origin is UnionType:
            return None if value is None else _decode(value, inner[0])
        case list() if origin is list:
            return [_decode(item, inner[0]) for item in value]
        case dict() if origin is dict:
            return {key: _decode(item, inner[1]) for key, item in value.items()}
        case dict() if isinstance(wanted, type) and is_dataclass(wanted):
            members = {}
            for field in fields(wanted):
                with suppress(ValueError, KeyError):
                    members[field.name] = _decode(value[field.name], field.type)
            with suppress(TypeError):  # It lacks a field that has no default.
                return wanted(**members)
        case str() if value and not origin and issubclass(wanted, Path | Enum):
            return wanted(value)
        case _ if type(value) is wanted:
            return value
    raise ValueError(f"not a {wanted}")
