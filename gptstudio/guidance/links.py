"""Following references both ways, in files that may be unsaved or half written."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from gptstudio.formats.problems import FileError
from gptstudio.kinds import SOURCES
from gptstudio.language.body import BodyKind
from gptstudio.language.document import Document
from gptstudio.library.files import is_tool_file, registry_of
from gptstudio.library.linker import Edge, Graph
from gptstudio.library.local_copies import NO_SETTINGS, LocalCopies
from gptstudio.library.program import LoadedTool, ToolFile, reached
from gptstudio.library.resolver import Resolver
from gptstudio.library.tool_folders import named_files
from gptstudio.library.walking import walk


class Links(Graph):
    """The graph as an editor has it. `texts` stand in for the disk; `roots` are the user's open folders."""

    def __init__(
        self, texts: Mapping[Path, str], roots: Sequence[Path] = (), copies: LocalCopies = NO_SETTINGS
    ) -> None:
        super().__init__(Resolver(SOURCES, texts, copies))
        self.texts = texts
        self.roots = roots

    def tools(self, path: Path, document: Document) -> Sequence[LoadedTool]:
        return self.resolver.tools_of(ToolFile(path, document))

    def targets(self, tool: LoadedTool) -> list[LoadedTool]:
        return [target for edge in self.edges(tool) for target in edge.targets]

    def edge_at(self, path: Path, document: Document, offset: int) -> Edge | None:
        for tool in self.tools(path, document):
            if tool.tool.span.start <= offset <= tool.tool.span.end:
                for edge in self.edges(tool, lambda each: each.reference.target_span.touches(offset)):
                    return edge
        return None

    def edges_around(self, tool: LoadedTool) -> Iterator[Edge]:
        """The references within a tool's registry, the open folders around it, and the open files."""
        path = tool.file.path
        roots = [registry_of(path)] if path.is_absolute() else []
        roots += [root for root in self.roots if path.is_relative_to(root)]
        on_disk = (each for root in dict.fromkeys(roots) for each in walk(root, []))
        return self.written_in(dict.fromkeys(filter(is_tool_file, [*on_disk, *self.texts])))

    def usages(self, tool: LoadedTool) -> list[Edge]:
        edges = list(self.edges_around(tool))
        if tool.tool.body.kind is BodyKind.DAEMON:  # The operations that tools use may be addressed to it.
            used = reached((target for edge in edges for target in edge.targets), self.targets)
            edges += [edge for each in used if not each.file.document.is_gpt for edge in self.edges(each)]
        return [edge for edge in edges if tool.identity in (each.identity for each in edge.targets)]

    def places_read_by(self, path: Path) -> set[Path]:
        """The folders of a file's tools and of all that they lead to, and the files that those tools name."""
        try:
            roots = self.resolver.load(path)
        except FileError:
            roots = []
        on_disk = [tool for tool in reached(roots, self.targets) if tool.file.path.is_absolute()]
        named = (each.source for tool in on_disk for each in named_files(tool.tool, tool.folder))
        return {path.parent, *(tool.folder for tool in on_disk), *named}
