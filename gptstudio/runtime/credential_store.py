"""Where credentials are kept between runs."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress

from gptstudio.config.credential import Credential
from gptstudio.language.references import Reference
from gptstudio.library.environments import Environment
from gptstudio.storage.vault import Vault

_GROUP = "credentials"


def name_of(reference: Reference) -> str:
    return reference.alias or reference.target


def stored_name(reference: Reference, environment: Environment) -> str | None:
    """The name that a reference's credential is stored under, if it is stored at all."""
    is_stored = reference.alias or reference.source.startswith("github.com/")
    return environment.own_name(name_of(reference)) if is_stored else None


class CredentialStore:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._locks: dict[str, asyncio.Lock] = {}
        self._holders: dict[str, object] = {}
        self._watchers: list[Callable[[], None]] = []

    def watch(self, changed: Callable[[], None]) -> None:
        self._watchers.append(changed)

    async def all(self) -> dict[str, Credential]:
        names = await self._vault.listed(_GROUP)
        return {name: credential for name in names if (credential := await self.get(name))}

    async def get(self, name: str) -> Credential | None:
        with suppress(ValueError):
            return Credential.from_json(await self._vault.get(f"{_GROUP}/{name}"))
        return None

    async def put(self, name: str, credential: Credential | None) -> bool:
        """Keep one, or with None forget it. False if that holds only until the program ends."""
        is_kept = await self._vault.put_listed(_GROUP, name, credential and credential.to_json())
        for changed in self._watchers:
            changed()
        return is_kept

    async def set_values(self, name: str, values: Mapping[str, str]) -> bool:
        """Set some variables of a credential by hand. Its other variables stay, and it no longer expires."""
        old = await self.get(name) or Credential()
        return await self.put(name, Credential({**old.env, **values}, check_param=old.check_param))

    @asynccontextmanager
    async def turn(self, name: str) -> AsyncIterator[None]:
        """Take turns at a credential, so that runs which need it at once ask for it once."""
        if self._holders.get(name) is asyncio.current_task():
            yield
            return
        async with self._locks.setdefault(name, asyncio.Lock()):
            self._holders[name] = asyncio.current_task()
            try:
                yield
            finally:
                del self._holders[name]
