"""What outlasts a run."""

import asyncio
from typing import TYPE_CHECKING, Protocol, TypeVar, cast

from gptstudio.config.config import Config
from gptstudio.library.sources import Sources
from gptstudio.runtime.credential_store import CredentialStore
from gptstudio.runtime.daemons import Daemons

if TYPE_CHECKING:
    from gptstudio.runtime.models import Quirks


class Closable(Protocol):
    async def close(self) -> None: ...


Part = TypeVar("Part", bound=Closable)


class Services:
    """What all the runs of one engine share."""

    def __init__(self, config: Config, sources: Sources) -> None:
        self.config = config
        self.sources = sources
        self.credentials = CredentialStore(config.vault)
        self.daemons = Daemons()
        self.quirks: dict[tuple[str, str], Quirks] = {}
        """What each model has refused so far, by its address and its name."""
        self._parts: dict[type, Closable] = {}

    def part(self, part_type: type[Part]) -> Part:
        """The engine's one instance of a class, such as a kind's connections. It is closed with the engine."""
        if part_type not in self._parts:
            self._parts[part_type] = part_type()
        return cast("Part", self._parts[part_type])

    async def close(self) -> None:
        await asyncio.gather(self.daemons.close(), *(part.close() for part in self._parts.values()))
        await self.config.vault.flush()
