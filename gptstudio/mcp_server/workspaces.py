"""A workspace for each client of the HTTP server."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from gptstudio.mcp_server.endpoint import CLIENT_HEADER, new_token
from gptstudio.runtime.processes.process import uninterrupted
from gptstudio.storage.folders import fingerprint

SESSION_HEADER = "Mcp-Session-Id"


class Workspaces:
    """A client is known by the name that it gives itself, or else by its session. With neither, each call is one.

    Its address and its `clientInfo` would not do: two people may share both.
    """

    def __init__(self, root: Path, warn: Callable[[str], None], *, is_kept: bool) -> None:
        self._root = root
        self._warn = warn
        self._is_kept = is_kept
        self._has_warned = False

    @property
    def for_daemons(self) -> Path:
        """That of the daemons, which work for all clients."""
        return self._root / "daemons"

    @asynccontextmanager
    async def for_call(self, headers: Mapping[str, str], *, has_session: bool) -> AsyncIterator[Path]:
        if name := headers.get(CLIENT_HEADER):
            yield self._folder("client", name)
        elif has_session:
            yield self._folder("session", headers[SESSION_HEADER])
        else:
            try:
                yield (folder := self._folder("call", new_token()))
            finally:
                if await self._release(folder) and not self._has_warned:
                    self._has_warned = True
                    self._warn(
                        "a call left files in its workspace, which its client's next call will not see. A client with "
                        f"no session keeps its workspace if it sends the header '{CLIENT_HEADER}: A-NAME-OF-ITS-OWN'"
                    )

    async def end_session(self, session: str) -> None:
        await self._release(self._folder("session", session))

    def _folder(self, kind: str, name: str) -> Path:
        return self._root / f"{kind}-{fingerprint(name)}"

    async def _release(self, folder: Path) -> bool:
        """Whether it held anything. That stays, if the user has named a folder to keep it in."""
        with suppress(OSError):
            folder.rmdir()
        if (has_files := folder.exists()) and not self._is_kept:
            await uninterrupted(asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True))
        return has_files
