"""Following references both ways, in files that may be unsaved or half written."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from gptstudio.formats.problems import FileError
from gptstudio.kinds import SOURCES
from gptstudio.language.body import BodyKind
from gptstudio.language.document import Document
from gptstudio.library.files import INDEX_NAME, is_gone, is_tool_file, read_text, registry_of
from gptstudio.library.index import sections_of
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

    def subject_at(self, path: Path, document: Document, offset: int) -> LoadedTool | None:
        """The tool that the reference at an offset leads to, or else the tool that the offset is in."""
        if edge := self.edge_at(path, document, offset):
            return next(iter(edge.targets), None)
        index = _index_at(document, offset)
        return None if index is None else self.tools(path, document)[index]

    def text_of(self, path: Path) -> str:
        """A file's text, which is empty if the file does not exist."""
        if path in self.texts:
            return self.texts[path]
        return "" if is_gone(path) else read_text(path).text

    def edges_around(self, tool: LoadedTool) -> Iterator[Edge]:
        """The references within a tool's registry, the open folders around it, and the open files."""
        return self.written_in(self.files_around(tool))

    def files_around(self, tool: LoadedTool) -> list[Path]:
        path = tool.file.path
        roots = [registry_of(path)] if path.is_absolute() else []
        roots += [root for root in self.roots if path.is_relative_to(root)]
        on_disk = (each for root in dict.fromkeys(roots) for each in walk(root, []))
        return list(dict.fromkeys(filter(is_tool_file, [*on_disk, *self.texts])))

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


def file_at(path: Path, document: Document, offset: int) -> Path | None:
    """The file that a body names at an offset, or the one that an index's entry there leads to."""
    if path.name == INDEX_NAME:
        with suppress(FileError):
            entries = [entry for section in sections_of(document.text, path) for entry in section.entries]
            return next((entry.file for entry in reversed(entries) if entry.line <= document.line_of(offset)), None)
    if (index := _index_at(document, offset)) is None:
        return None
    return next(
        (each.source for each in named_files(document.tools[index], path.parent) if each.span.touches(offset)), None
    )


def _index_at(document: Document, offset: int) -> int | None:
    line = document.line_of(offset)
    return document.index_at(line, offset - document.line_starts[line - 1])
