"""What outlasts a run."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from gptstudio.config.config import Config
from gptstudio.kinds.mcp.servers import Servers
from gptstudio.library.resolver import Resolver
from gptstudio.library.server_tools import Listing
from gptstudio.runtime.credential_store import CredentialStore
from gptstudio.runtime.daemons import Daemons

if TYPE_CHECKING:
    from gptstudio.runtime.models import Quirks


class Services:
    """What all the runs of one engine share."""

    def __init__(
        self,
        config: Config,
        new_resolver: Callable[..., Resolver],
        list_server_tools: Callable[..., Awaitable[Listing]],
    ) -> None:
        self.config = config
        self.new_resolver = new_resolver
        """Calls cannot import this from `runtime.catalogue`, which knows the built-ins, since those make calls."""
        self.list_server_tools = list_server_tools
        """Nor can loading import this from `mcp_client.connecting`, whose credentials may have tools to load."""
        self.credentials = CredentialStore(config.vault)
        self.daemons = Daemons()
        self.mcp_servers = Servers()
        self.quirks: dict[tuple[str, str], Quirks] = {}
        """What each model has refused so far, by its address and its name."""

    async def close(self) -> None:
        await asyncio.gather(self.daemons.close(), self.mcp_servers.close())
        await self.config.vault.flush()
