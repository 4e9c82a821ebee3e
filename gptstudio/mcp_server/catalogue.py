"""The tools on offer, kept up with their files."""

import asyncio
from collections.abc import Callable

from gptstudio.library.document_cache import DocumentCache
from gptstudio.library.files import INDEX_NAME
from gptstudio.library.local_copies import LocalCopies
from gptstudio.mcp_server.names import Served, named
from gptstudio.mcp_server.scope import Scope
from gptstudio.mcp_server.selection import Selection
from gptstudio.storage.scan_cache import Stamp, are_current, noting_looks


class Catalogue:
    def __init__(
        self, scope: Scope, copies: LocalCopies, documents: DocumentCache, warn: Callable[[str], None]
    ) -> None:
        self.scope = scope
        self._copies = copies
        self._documents = documents
        self._warn = warn
        self._turn = asyncio.Lock()
        self._stamps: dict[str, Stamp] = {}
        self._problems: list[str] = []
        self._tools: list[Served] = []
        self._served: dict[tuple[str, str], Served] = {}
        self._identities: dict[str, tuple[str, str]] = {}
        """The tool of every name ever given out, since a client may hold on to one that a clash has since replaced."""

    async def tools(self) -> list[Served]:
        """The same list, for as long as no file has changed."""
        async with self._turn:
            if not self._stamps or not await asyncio.to_thread(are_current, self._stamps):
                self._adopt(*await asyncio.to_thread(self._read))
        return self._tools

    async def find(self, name: str) -> Served | None:
        """A call looks only at its own file and the indexes. What other files change shows at the next `tools`."""
        if served := self.last_known(name):
            paths = map(str, [served.tool.file.path, *(path / INDEX_NAME for path in self.scope.paths)])
            if are_current({path: self._stamps[path] for path in paths if path in self._stamps}):
                return served
        await self.tools()
        return self.last_known(name)

    def last_known(self, name: str) -> Served | None:
        identity = self._identities.get(name.lower())
        return self._served.get(identity) if identity else None

    def _read(self) -> tuple[list[Served], list[str], dict[str, Stamp]]:
        with noting_looks() as stamps:
            selection = Selection(self.scope, self._copies, self._documents)
            served = named(selection.tools, selection.entry_names if self.scope.by_entry else {})
        return served, selection.problems + ([] if served else ["there is no tool to serve"]), stamps

    def _adopt(self, served: list[Served], problems: list[str], stamps: dict[str, Stamp]) -> None:
        for problem in dict.fromkeys(problems):
            if problem not in self._problems:
                self._warn(problem)
        self._tools, self._stamps, self._problems = served, stamps, problems
        self._served = {each.tool.identity: each for each in served}
        self._identities |= {each.offer.name.lower(): identity for identity, each in self._served.items()}
