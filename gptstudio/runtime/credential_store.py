"""Where credentials are kept between runs. Each environment has its own."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from copy import copy

from gptstudio.config.credential import Credential
from gptstudio.language.references import Reference
from gptstudio.library.environments import Environment
from gptstudio.storage.vault import Vault

_GROUP = "credentials"
SECRET_VARIABLES = "(secret variables)"
"""The credential that holds those of an environment's secrets which are in the keyring."""


def name_of(reference: Reference) -> str:
    return reference.alias or reference.target


def stored_name(reference: Reference) -> str | None:
    """The name that a reference's credential is stored under, if it is stored at all."""
    return name_of(reference) if reference.alias or reference.source.startswith("github.com/") else None


class CredentialStore:
    """A store serves runs with no environment, and lists all by their full names. `within` gives an environment's."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._suffix = ""
        self._locks: dict[str, asyncio.Lock] = {}
        self._holders: dict[str, object] = {}
        self._watchers: list[Callable[[], None]] = []

    def within(self, environment: Environment) -> "CredentialStore":
        scoped = copy(self)
        scoped._suffix = f" in {environment.name} of {environment.root}" if environment.name else ""
        return scoped

    def full_name(self, name: str) -> str:
        return name + self._suffix

    def watch(self, changed: Callable[[], None]) -> None:
        self._watchers.append(changed)

    async def all(self) -> dict[str, Credential]:
        listed = await self._vault.listed(_GROUP)
        names = (name.removesuffix(self._suffix) for name in listed if name.endswith(self._suffix))
        return {name: credential for name in names if (credential := await self.get(name))}

    async def get(self, name: str) -> Credential | None:
        with suppress(ValueError):
            return Credential.from_json(await self._vault.get(f"{_GROUP}/{self.full_name(name)}"))
        return None

    async def put(self, name: str, credential: Credential | None) -> bool:
        """Keep one, or with None forget it. False if that holds only until the program ends."""
        is_kept = await self._vault.put_listed(_GROUP, self.full_name(name), credential and credential.to_json())
        for changed in self._watchers:
            changed()
        return is_kept

    async def set_values(self, name: str, values: Mapping[str, str]) -> bool:
        """Set some variables of a credential by hand. Its other variables stay, and it no longer expires."""
        old = await self.get(name) or Credential()
        return await self.put(name, Credential({**old.env, **values}, check_param=old.check_param))

    async def move(self, old: Environment, new: Environment) -> None:
        """Give one environment's credentials and secrets to another, or if that is no environment, forget them."""
        for name, credential in (await self.within(old).all()).items():
            if new.name:
                await self.within(new).put(name, credential)
            await self.within(old).put(name, None)

    @asynccontextmanager
    async def turn(self, name: str) -> AsyncIterator[None]:
        """Take turns at a credential, so that runs which need it at once ask for it once."""
        name = self.full_name(name)
        if self._holders.get(name) is asyncio.current_task():
            yield
            return
        async with self._locks.setdefault(name, asyncio.Lock()):
            self._holders[name] = asyncio.current_task()
            try:
                yield
            finally:
                del self._holders[name]
