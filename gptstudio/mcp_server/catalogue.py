"""The tools on offer, kept up with their files."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from gptstudio.library.files import stamp_of
from gptstudio.library.local_copies import LocalCopies
from gptstudio.mcp_server.names import Served, named
from gptstudio.mcp_server.scope import Scope
from gptstudio.mcp_server.selection import Selection


class Catalogue:
    def __init__(self, scope: Scope, copies: LocalCopies, warn: Callable[[str], None]) -> None:
        self._scope = scope
        self._copies = copies
        self._warn = warn
        self._turn = asyncio.Lock()
        self._sources = set(scope.paths)
        self._stamps: dict[Path, object] = {}
        self._problems: list[str] = []
        self._served: dict[tuple[str, str], Served] = {}
        self._identities: dict[str, tuple[str, str]] = {}
        """The tool of every name ever given out, since a client may hold on to one that a clash has since replaced."""

    async def tools(self) -> list[Served]:
        async with self._turn:
            # Stamped before the reading, so that an edit made during it shows the next time.
            stamps = await asyncio.to_thread(lambda: {path: stamp_of(path) for path in self._sources})
            if stamps != self._stamps:
                self._adopt(*await asyncio.to_thread(self._read))
                self._stamps = stamps
        return list(self._served.values())

    async def find(self, name: str) -> Served | None:
        await self.tools()
        identity = self._identities.get(name.lower())
        return self._served.get(identity) if identity else None

    def _read(self) -> tuple[Selection, list[Served]]:
        selection = Selection(self._scope, self._copies)
        return selection, named(selection.tools, selection.entry_names if self._scope.by_entry else {})

    def _adopt(self, selection: Selection, served: list[Served]) -> None:
        problems = selection.problems + ([] if selection.tools else ["there is no tool to serve"])
        for problem in dict.fromkeys(problems):
            if problem not in self._problems:
                self._warn(problem)
        self._sources, self._problems = selection.sources, problems
        self._served = {each.tool.identity: each for each in served}
        self._identities |= {each.offer.name.lower(): identity for identity, each in self._served.items()}
