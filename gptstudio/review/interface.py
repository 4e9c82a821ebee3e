"""What callers and models see of a registry, a folder or a file at one moment. Reading it runs and fetches nothing."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gptstudio.formats.problems import FileError, Problem
from gptstudio.kinds import SOURCES
from gptstudio.library.document_cache import DocumentCache
from gptstudio.library.files import INDEX_NAME, is_file, is_folder
from gptstudio.library.index import IndexEntry, read_index
from gptstudio.library.linker import Graph
from gptstudio.library.local_copies import LocalCopies
from gptstudio.library.outline import ToolKind, kind_of
from gptstudio.library.program import LoadedTool
from gptstudio.library.resolver import Resolver
from gptstudio.library.walking import walk
from gptstudio.mcp_server.names import named
from gptstudio.mcp_server.scope import Scope
from gptstudio.mcp_server.selection import Selection
from gptstudio.storage.folders import fingerprint


class EntryKey(NamedTuple):
    file: Path
    section: str
    key: str


class Interface:
    """Files are known by their path from the root, so that two roots can be compared."""

    def __init__(self, root: Path, copies: LocalCopies) -> None:
        self.root = root
        documents = DocumentCache()
        self.graph = Graph(Resolver(SOURCES, copies=copies, documents=documents))
        self.is_registry = is_file(root / INDEX_NAME)
        self.files: dict[Path, list[LoadedTool]] = {}
        self.entries: dict[EntryKey, IndexEntry] = {}
        self.faults: dict[Path, Problem] = {}
        """What keeps an index, a folder or all the tools of a file from being loaded."""
        closed: list[Problem] = []
        paths = list(walk(root, closed)) if is_folder(root) else [root] * os.path.lexists(root)
        self.faults |= {self.relative(Path(problem.path)): problem for problem in closed}
        # In a registry an OpenAPI document counts only where it is named, since a tool's own code may have some.
        counts = SOURCES.is_listed if self.is_registry else SOURCES.holds_tools
        files = [path for path in paths if path == root or (path.suffix and counts(path))]
        # Other programs have an index.yaml too. Further down, only one with tools around it is taken for a registry's.
        folders = {root, *(folder for file in files for folder in file.parents)}
        for index in (path for path in paths if path.name == INDEX_NAME and path.parent in folders):
            self._add_index(index)
        listed = (entry.file for entry in self.entries.values() if entry.file and SOURCES.holds_tools(entry.file))
        for file in dict.fromkeys([*files, *listed]):
            self._add_file(file)
        used = {target.file.path for tool in self.tools for edge in self.graph.edges(tool) for target in edge.targets}
        for file in (path for path in paths if path in used and self.relative(path) not in self.files):
            self._add_file(file)
        served = named(Selection(Scope([root]), copies, documents).tools, {})
        self._served = {tool.identity: offer.name for tool, offer in served}

    @property
    def tools(self) -> list[LoadedTool]:
        return [tool for tools in self.files.values() for tool in tools]

    def relative(self, path: Path) -> Path:
        with suppress(ValueError):  # It is on another drive.
            return Path(os.path.relpath(path, self.root))
        return path

    def served_name(self, tool: LoadedTool) -> str:
        """Its name over MCP, if it is served. An ending that differs from machine to machine is left open."""
        return self._served.get(tool.identity, "").replace(f"_{fingerprint(*tool.identity)[:6]}", "_…")

    def _add_index(self, index: Path) -> None:
        try:
            sections = read_index(index)
        except FileError as error:
            self.faults[self.relative(index)] = error.problem
            return
        for section in sections:
            self.entries |= {EntryKey(self.relative(index), section.key, each.key): each for each in section.entries}

    def _add_file(self, file: Path) -> None:
        key = self.relative(file)
        try:
            tools = list(self.graph.resolver.load(file))
        except FileError as error:
            if is_file(file):
                self.files[key], self.faults[key] = [], error.problem
            return
        if tools[0].file.document.text:  # Any other file only stands for its own text.
            self.files[key] = tools
        if fault := tools[0].file.error:
            self.faults[key] = fault.problem


def role_of(tool: LoadedTool) -> str:
    """What a tool is to its callers, who do not see which kind of body does the work."""
    if (kind := kind_of(tool.tool)) in list(ToolKind):
        return kind
    return "credential" if tool.tool.body.declares_credential else "bundle" if tool.tool.body.only_shares else "tool"
