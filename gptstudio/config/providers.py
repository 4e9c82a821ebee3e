"""A provider's settings. They are kept in the keyring for its file, so no file elsewhere can claim them."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from gptstudio.config.models import DEFAULT_MODEL
from gptstudio.config.settings import Setting, Settings
from gptstudio.language.document import Document, Tool
from gptstudio.language.provider_meta import ProviderMeta, ProviderVariable
from gptstudio.secrets.policy import secret_values
from gptstudio.storage.folders import fingerprint
from gptstudio.storage.moving import Moves, moved
from gptstudio.storage.vault import Vault

# Only these files have an entry, so the keyring is not asked, or unlocked, for any other.
_FILES = Setting("providerFiles", list[str], [])


class ProviderId(NamedTuple):
    path: Path
    name: str
    neighbours: tuple[str, ...]
    """The names of all the tools in its file."""

    @classmethod
    def of(cls, path: Path, document: Document, tool: Tool) -> "ProviderId":
        return cls(path, tool.name, tuple(each.name for each in document.tools))

    @property
    def source(self) -> str:
        """What follows `from` in a `Model:` line to name this provider, from any folder."""
        return str(self.path) if self.neighbours[:1] == (self.name,) else f"{self.name} from {self.path}"


class ProviderConfiguration(NamedTuple):
    meta: ProviderMeta
    stored: Mapping[str, str]
    fallback: Mapping[str, str]
    """The variables that count where nothing is stored."""

    @property
    def values(self) -> dict[str, str]:
        found = ((name, self.stored.get(name) or self.fallback.get(name)) for name, *_ in self.meta.variables)
        return {name: value for name, value in found if value}

    @property
    def missing(self) -> list[ProviderVariable]:
        values = self.values
        return [variable for variable in self.meta.required if variable.name not in values]

    @property
    def secrets(self) -> list[str]:
        values = self.values
        marked = [values[each.name] for each in self.meta.variables if each.is_secret and each.name in values]
        return [*marked, *secret_values(values.items())]

    @property
    def fingerprint(self) -> str:
        return fingerprint(repr(sorted(self.values.items())))


class ProviderSettings:
    def __init__(self, settings: Settings, vault: Vault) -> None:
        self._settings = settings
        self._vault = vault
        self._moving = asyncio.Lock()
        self._names: Mapping[Path, tuple[str, ...]] = {}

    async def get(self, provider: ProviderId) -> dict[str, Any]:
        """A provider's record: `values`, and the `verdict` on them."""
        entry = await self._entry(provider)
        return dict(entry.get(_stored_name(entry, provider), {}))

    async def update(self, provider: ProviderId, values: Mapping[str, str] = {}, **others: Any) -> bool:
        """Set some values; a blank one is forgotten. False if that holds only until the program ends."""
        if str(provider.path) not in (files := self._settings.get(_FILES)):
            self._settings.set(_FILES, [*files, str(provider.path)])
        entry = dict(await self._entry(provider))
        record = entry.pop(_stored_name(entry, provider), {})
        kept = {name: value for name, value in {**record.get("values", {}), **values}.items() if value}
        entry[provider.name] = {**record, **others, "values": kept, "neighbours": list(provider.neighbours)}
        return await self._vault.put(f"providers/{provider.path}", entry)

    async def follow(self, moves: Moves) -> None:
        """Take the settings of providers along to where their files have moved, and the default model with them."""
        default = self._settings.get(DEFAULT_MODEL)
        if (path := Path(default.rpartition(" from ")[2])).is_absolute():
            self._settings.set(DEFAULT_MODEL, default.replace(str(path), str(moved(path, moves))))
        async with self._moving:
            for old in self._settings.get(_FILES):
                if (new := str(moved(Path(old), moves))) != old:
                    await self._move(old, new)

    def follow_names(self, names: Mapping[Path, tuple[str, ...]]) -> None:
        """Take note of the tools of each saved file, and keep the default model with a provider that was renamed."""
        before, self._names = self._names, names
        model, *way = self._settings.get(DEFAULT_MODEL).split(" from ")
        if len(way) == 2 and (path := Path(way[1])) in before and path in names:
            old, new = set(before[path]) - set(names[path]), set(names[path]) - set(before[path])
            if old == {way[0]} and len(new) == 1:
                self._settings.set(DEFAULT_MODEL, f"{model} from {ProviderId(path, new.pop(), names[path]).source}")

    async def _move(self, old: str, new: str) -> None:
        if entry := await self._vault.get(f"providers/{old}"):
            self._settings.set(_FILES, list(dict.fromkeys([*self._settings.get(_FILES), new])))
            if await self._vault.put(f"providers/{new}", entry):  # Otherwise the old entry is the only lasting one.
                await self._vault.put(f"providers/{old}", None)

    async def _entry(self, provider: ProviderId) -> dict[str, dict[str, Any]]:
        async with self._moving:
            is_listed = str(provider.path) in self._settings.get(_FILES)
        return (await self._vault.get(f"providers/{provider.path}") if is_listed else None) or {}


def _stored_name(entry: Mapping[str, Mapping[str, Any]], provider: ProviderId) -> str:
    """A provider has been renamed if its name is the file's only new one, and a record's name is the only one gone."""
    now = set(provider.neighbours)
    for name, record in entry.items() if provider.name not in entry else ():
        before = set(record.get("neighbours", ()))
        if before - now == {name} and now - before == {provider.name}:
            return name
    return provider.name
