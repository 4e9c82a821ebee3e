"""The MCP servers of one engine. Blocks with equal settings share one."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

from gptstudio.kinds.mcp.server import Server, ServerRecipe
from gptstudio.library.server_tools import BlockKey, Listing
from gptstudio.runtime.daemons import DaemonState

MOST_CONNECTIONS = 32


class Standing(NamedTuple):
    """How a block's server stands. Blocks that share a server may allow different tools of it."""

    state: DaemonState
    listing: Listing
    allowed: frozenset[str] | None


class Servers:
    def __init__(self) -> None:
        self._servers: dict[object, Server] = {}
        """The one that was needed last comes last."""
        self.latest: dict[BlockKey, Server] = {}
        """The server that each block has last led to."""
        self._allowed: dict[BlockKey, frozenset[str] | None] = {}
        self.watchers: list[Callable[[Server], None]] = []
        """Functions that are told when a server's state or tools change, or its log or messages grow."""

    async def for_recipe(self, recipe: ServerRecipe) -> Server:
        """The server with those settings, which may not be connected yet."""
        key = recipe.settings._replace(allowed=None), recipe.launch and recipe.launch.folder, recipe.environment
        self._servers[key] = server = self._servers.pop(key, None) or Server(recipe, self._tell)
        block = recipe.block_key
        before, self.latest[block] = self.latest.get(block), server
        self._allowed[block] = recipe.settings.allowed
        spare = [each for each in self._servers.values() if each.is_alive and each is not server]
        spare = spare[: max(len(spare) + 1 - MOST_CONNECTIONS, 0)]
        # Each edit of a block would otherwise leave a process behind.
        if before and before not in self.latest.values() and before.recipe.block.tool.body != recipe.block.tool.body:
            spare.append(before)
        await asyncio.gather(*(each.stop() for each in spare if not each.is_busy))
        self._tell(server)
        return server

    def standings(self) -> dict[BlockKey, Standing]:
        return {key: Standing(each.state, each.listing, self._allowed[key]) for key, each in self.latest.items()}

    async def disconnect(self, block: BlockKey) -> None:
        """Stop a block's server in every environment."""
        own = (each for each in self._servers.values() if each.recipe.block_key == block)
        await asyncio.gather(*(server.stop() for server in {self.latest[block], *own}))

    async def close(self) -> None:
        await asyncio.gather(*(server.stop() for server in self._servers.values()))
        for server in self._servers.values():
            server.log.close()

    def _tell(self, server: Server) -> None:
        for watcher in self.watchers:
            watcher(server)
