"""Following references both ways, in files that may be unsaved or half written."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from gptstudio.formats.problems import FileError
from gptstudio.kinds import SOURCES
from gptstudio.language.directives import Directive
from gptstudio.language.document import Document, Tool
from gptstudio.language.parser import parse
from gptstudio.language.references import Reference
from gptstudio.library.files import is_tool_file, read_text, registry_of
from gptstudio.library.local_copies import NO_SETTINGS, LocalCopies
from gptstudio.library.program import ToolFile
from gptstudio.library.resolver import NotFetchedError, Resolver, UnresolvedError
from gptstudio.library.titles import title_of
from gptstudio.library.walking import walk


class Definition(NamedTuple):
    path: Path
    document: Document
    tool: Tool

    @property
    def title(self) -> str:
        return title_of(self.tool, self.path)

    @property
    def line(self) -> int:
        return self.document.line_of(self.tool.start)

    @property
    def identity(self) -> tuple[str, int]:
        return os.path.realpath(self.path), self.tool.start


class Usage(NamedTuple):
    user: Definition
    directive: Directive
    reference: Reference

    @property
    def line(self) -> int:
        return self.user.document.line_of(self.reference.span.start)


class Links:
    """Links finds definitions and usages. `texts` stand in for the disk; `roots` are the user's open folders."""

    def __init__(
        self, texts: Mapping[Path, str], roots: Sequence[Path] = (), copies: LocalCopies = NO_SETTINGS
    ) -> None:
        self._texts = texts
        self._roots = roots
        self._resolver = Resolver(SOURCES, texts, copies)

    def targets(self, path: Path, document: Document, reference: Reference) -> list[Definition]:
        """The tools that a reference names: none if it leads nowhere, or to something that has not been fetched."""
        if (index := document.index_named(reference.target)) is not None:
            return [Definition(path, document, document.tools[index])]
        try:
            found = self._resolver.resolve(reference, ToolFile(path, document))
        except (FileError, NotFetchedError, UnresolvedError):
            return []
        return [Definition(each.file.path, each.file.document, each.tool) for each in found]

    def usages(self, wanted: Definition) -> list[Usage]:
        """The references to a tool within its registry, the open folders around it, and the open files."""
        own = [registry_of(wanted.path)] if wanted.path.is_absolute() else []
        roots = own + [root for root in self._roots if wanted.path.is_relative_to(root)]
        on_disk = (path for root in dict.fromkeys(roots) for path in walk(root, []))
        paths = dict.fromkeys(filter(is_tool_file, [*on_disk, *self._texts]))
        return [
            usage
            for path in paths
            for usage in self._usages_in(path)
            if wanted.identity in (each.identity for each in self.targets(path, usage.user.document, usage.reference))
        ]

    def reached_from(self, path: Path) -> list[Definition]:
        """A file's tools, and all on disk that their references lead to, however indirectly."""
        try:
            document = parse(self._texts[path] if path in self._texts else read_text(path).text)
        except FileError:
            return []
        reached = [Definition(path, document, tool) for tool in document.tools]
        seen = {each.identity for each in reached}
        for user in reached:
            for usage in usages_by(user):
                for target in self.targets(user.path, user.document, usage.reference):
                    if target.path.is_absolute() and target.identity not in seen:
                        seen.add(target.identity)
                        reached.append(target)
        return reached

    def _usages_in(self, path: Path) -> Iterator[Usage]:
        try:
            document = parse(self._texts[path] if path in self._texts else read_text(path).text)
        except FileError:
            return
        for tool in document.tools:
            yield from usages_by(Definition(path, document, tool))


def usages_by(user: Definition) -> Iterator[Usage]:
    return (Usage(user, entry.directive, reference) for entry in user.tool.header for reference in entry.references)


def reference_at(document: Document, offset: int) -> Reference | None:
    tools = (tool for tool in document.tools if tool.span.start <= offset <= tool.span.end)
    references = (reference for tool in tools for entry in tool.header for reference in entry.references)
    return next((each for each in references if each.target_span.start <= offset <= each.target_span.end), None)
