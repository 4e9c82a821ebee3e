"""Linking tools as a run would, but going on past each reference that leads nowhere."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from gptstudio.formats.problems import FileError
from gptstudio.kinds import SOURCES
from gptstudio.language.document import Document
from gptstudio.language.references import Reference
from gptstudio.library.cycles import tools_on_cycles
from gptstudio.library.linker import references_of
from gptstudio.library.local_copies import LocalCopies
from gptstudio.library.program import LoadedTool, ToolFile
from gptstudio.library.resolver import NotFetchedError, Resolver, UnresolvedError
from gptstudio.library.server_tools import NotConnectedError

Resolved = list[LoadedTool] | UnresolvedError | FileError | NotFetchedError


class TolerantLinker:
    """A linker serves one round of checks. Rounds share nothing, so they may run side by side."""

    def __init__(self, texts: Mapping[Path, str], copies: LocalCopies) -> None:
        self.resolver = Resolver(SOURCES, texts, copies, keeps_broken=True)
        self.referenced: set[Path] = set()
        """The files that another file references."""
        self.cycles: dict[LoadedTool, LoadedTool] = {}
        """Each tool that lies on a cycle, with the next one along it."""
        self._linked: set[LoadedTool] = set()
        self._resolved: dict[Path, dict[str, Resolved]] = {}

    @contextmanager
    def linked(self, path: Path, text: str) -> Iterator[tuple[Document, list[LoadedTool]]]:
        """Lend a file's document and its linked tools. Keeping thousands would make Python's collector stall."""
        document, tools = self.resolver.adopt(path, text)
        self.cycles |= tools_on_cycles(self._link(tools))
        yield document, tools
        if path not in self.referenced:
            self.resolver.forget(path)
            self._resolved.pop(path, None)
            self._linked.difference_update(tools)

    def resolve(self, reference: Reference, file: ToolFile) -> Resolved:
        resolved, key = self._resolved.setdefault(file.path, {}), reference.target
        if key not in resolved:
            try:
                resolved[key] = self.resolver.resolve(reference, file)
            except (UnresolvedError, FileError, NotFetchedError) as error:
                resolved[key] = error.with_traceback(None)
            except (OSError, ValueError):  # The system refuses even to look for such a name.
                resolved[key] = UnresolvedError(f"there is no tool or file named '{reference.source}'")
        return resolved[key]

    def is_whole(self, tool: LoadedTool) -> bool:
        """Whether all that a tool references is known."""
        return all(isinstance(self.resolve(reference, tool.file), list) for _, reference in references_of(tool))

    def _link(self, roots: list[LoadedTool]) -> list[LoadedTool]:
        """Link `roots` and all that they reach, and give the tools that were not linked before."""
        reached = [tool for tool in roots if tool not in self._linked]
        self._linked.update(reached)
        for tool in reached:
            for directive, reference in references_of(tool):
                if isinstance(targets := self.resolve(reference, tool.file), list):
                    tool.add_links(directive, reference, targets)
                    reached += [target for target in targets if target not in self._linked]
                    self._linked.update(targets)
                elif isinstance(targets, NotConnectedError):
                    targets = [targets.block]
                if isinstance(targets, list) and targets[0].file is not tool.file:
                    self.referenced.add(targets[0].file.path)
        return reached
