"""Linking tools as a run would, but going on past each reference that leads nowhere."""

from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from gptstudio.language.directives import Directive
from gptstudio.language.references import Reference
from gptstudio.library.files import LibraryError
from gptstudio.library.linker import links_to, references_of
from gptstudio.library.program import LoadedTool, ToolFile
from gptstudio.library.resolver import NotFetchedError, Resolver, UnresolvedError
from gptstudio.runtime.loading import builtin_tools

Resolved = list[LoadedTool] | UnresolvedError | LibraryError | NotFetchedError


class Linking:
    """For one round of checks. Rounds share nothing, so they may run side by side."""

    def __init__(self, texts: Mapping[Path, str]) -> None:
        self.resolver = Resolver(cache(builtin_tools), texts, keeps_broken=True)
        self.reached: list[LoadedTool] = []
        self._resolved: dict[tuple[Path, str], Resolved] = {}

    def link(self, roots: Iterable[LoadedTool]) -> None:
        self.reached = list(roots)
        seen = set(self.reached)
        for tool in self.reached:
            for directive, reference in references_of(tool):
                if isinstance(targets := self.resolve(reference, tool.file), list):
                    kind = Directive.TOOLS if directive is Directive.GLOBAL_TOOLS else directive
                    tool.links.setdefault(kind, []).extend(links_to(targets, tool, directive, reference))
                    self.reached += [target for target in targets if target not in seen]
                    seen.update(targets)

    def resolve(self, reference: Reference, file: ToolFile) -> Resolved:
        key = file.path, reference.target
        if key not in self._resolved:
            try:
                self._resolved[key] = self.resolver.resolve(reference, file)
            except (UnresolvedError, LibraryError, NotFetchedError) as error:
                self._resolved[key] = error
            except (OSError, ValueError):  # The system refuses even to look for such a name.
                self._resolved[key] = UnresolvedError(f"there is no tool or file named '{reference.source}'")
        return self._resolved[key]

    def is_whole(self, tool: LoadedTool) -> bool:
        """Whether all that a tool references is known."""
        return all(isinstance(self.resolve(reference, tool.file), list) for _, reference in references_of(tool))
