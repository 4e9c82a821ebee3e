"""Where credentials are kept between runs. Each environment has its own."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from copy import copy
from pathlib import Path

from gptstudio.config.credential import Credential
from gptstudio.language.references import Reference
from gptstudio.library.environments import Environment
from gptstudio.storage.locks import exclusive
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
        self._holders: dict[object, object] = {}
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
            credential = Credential.from_json(entry := await self._vault.get(f"{_GROUP}/{self.full_name(name)}"))
            return credential._replace(users=tuple(entry["users"])) if "users" in entry else credential
        return None

    async def put(self, name: str, credential: Credential | None) -> bool:
        """Keep one, or with None forget it. False if that holds only until the program ends."""
        users = {} if not credential or credential.users is None else {"users": list(credential.users)}
        is_kept = await self._vault.put_listed(
            _GROUP, self.full_name(name), credential and credential.to_json() | users
        )
        for changed in self._watchers:
            changed()
        return is_kept

    async def set_values(self, name: str, values: Mapping[str, str]) -> bool:
        """Set some variables of a credential by hand. The others and its users stay, and it no longer expires."""
        old = await self.get(name) or Credential()
        return await self.put(name, Credential({**old.env, **values}, check_param=old.check_param, users=old.users))

    async def allow(self, name: str, users: Iterable[str]) -> bool:
        async with self.updating(name):
            old = await self.get(name) or Credential()
            return await self.put(name, old._replace(users=tuple(dict.fromkeys([*(old.users or ()), *users]))))

    async def revoke(self, name: str, users: Iterable[str]) -> bool:
        async with self.updating(name):
            old, gone = await self.get(name) or Credential(), set(users)
            return await self.put(name, old._replace(users=tuple(each for each in old.users or () if each not in gone)))

    async def move(self, old: Environment, new: Environment) -> None:
        """Give one environment's credentials and secrets to another, or if that is no environment, forget them."""
        for name, credential in (await self.within(old).all()).items():
            if new.name:
                await self.within(new).put(name, credential)
            await self.within(old).put(name, None)

    def turn(self, name: str) -> AbstractAsyncContextManager[None]:
        """Take turns at a credential, so that runs which need it at once ask for it once."""
        key = self.full_name(name)
        return self._holding(key, self._locks.setdefault(key, asyncio.Lock()))

    def updating(self, name: str) -> AbstractAsyncContextManager[None]:
        """Take turns with other processes too, since a refresh token may work only once. Read it anew within."""
        key = Path(_GROUP, self.full_name(name))
        return self._holding(key, exclusive(key))

    @asynccontextmanager
    async def _holding(self, key: object, lock: AbstractAsyncContextManager[None]) -> AsyncIterator[None]:
        """A tool that validates a credential may use it, within the turn that it is got in."""
        if self._holders.get(key) is asyncio.current_task():
            yield
            return
        async with lock:
            self._holders[key] = asyncio.current_task()
            try:
                yield
            finally:
                del self._holders[key]
