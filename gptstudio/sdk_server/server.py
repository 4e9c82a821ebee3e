"""The app, serving the connections that the port accepts."""

import asyncio
import socket
from collections.abc import Mapping

from gptstudio.runtime.asgi import AsgiHost
from gptstudio.runtime.processes.process import uninterrupted
from gptstudio.sdk_server.app import new_app
from gptstudio.sdk_server.callers import Caller
from gptstudio.sdk_server.creations import Creations


class Server:
    def __init__(self, callers: Mapping[str, Caller]) -> None:
        self._creations = Creations()
        self._host = AsgiHost(new_app(callers, self._creations))

    async def adopt(self, connection: socket.socket) -> None:
        await uninterrupted(asyncio.get_running_loop().connect_accepted_socket(self._host.protocol, connection))

    async def close(self) -> None:
        """The callers have ended by now, and their work with them."""
        await self._host.close()
        await asyncio.to_thread(self._creations.remove)
