"""uvicorn, serving connections that someone else accepts.

`uvicorn.Server` is not used: it would take over the program's signals, and wake the window ten times a second.
"""

import asyncio

from starlette.types import ASGIApp
from uvicorn.config import Config
from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.server import ServerState

# Longer than any SDK keeps an idle connection, so that we never close one just as it is used again.
_KEEP_ALIVE_SECONDS = 600


class AsgiHost:
    def __init__(self, app: ASGIApp) -> None:
        self._state = ServerState()
        self._config = Config(
            app,
            http=H11Protocol,
            ws="none",
            lifespan="off",
            interface="asgi3",
            proxy_headers=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            log_config=None,
            log_level="critical",
            access_log=False,  # A path may hold a token.
        )
        self._config.load()

    def protocol(self) -> asyncio.Protocol:
        """The protocol for one more connection."""
        return H11Protocol(self._config, self._state, {})

    async def close(self) -> None:
        """Drop every connection, and wait for the requests to notice."""
        for connection in list(self._state.connections):
            connection.transport.abort()
        if self._state.tasks:
            await asyncio.wait(self._state.tasks)
