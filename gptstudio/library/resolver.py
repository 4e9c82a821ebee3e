"""Finding the tools that one reference stands for."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import urljoin

from gptstudio.formats.problems import FileError, Problem, short_path
from gptstudio.formats.spans import WHITE_SPACE
from gptstudio.formats.spelling import closest_match, did_you_mean
from gptstudio.language.body import Body, BodyKind
from gptstudio.language.document import Document, Tool
from gptstudio.language.parser import DIVIDER, parse
from gptstudio.language.references import Reference, parse_reference
from gptstudio.library.document_cache import DocumentCache
from gptstudio.library.files import (
    FOLDER_DEFAULTS,
    absolute,
    file_for,
    is_file,
    is_folder,
    is_tool_file,
    read_text,
    readable,
    without_loops,
)
from gptstudio.library.local_copies import NO_SETTINGS, LocalCopies
from gptstudio.library.program import FileTools, LoadedTool, ToolFile
from gptstudio.library.remotes import ADDRESS_FILE, STAND_INS, Remote, find_remote, stand_in_for
from gptstudio.library.server_tools import BlockKey, Listing, ServerTools
from gptstudio.library.sources import Sources
from gptstudio.library.tool_ref import ToolRef

_LISTED = 20


class UnresolvedError(Exception):
    """A reference leads nowhere. Whoever holds the reference knows the file and line to blame."""

    def __init__(self, cause: str, written: str = "", known: Collection[str] = ()) -> None:
        super().__init__(cause)
        self.cause = cause
        self.written = written
        self.known = known
        """The names that could have been meant by what is written."""

    def __str__(self) -> str:
        return self.cause + did_you_mean(closest_match(self.written, self.known))


class UnknownToolError(UnresolvedError):
    """The SOURCE of `TOOL from SOURCE` is there, but has no such tool."""


class NotFetchedError(Exception):
    def __init__(self, remote: Remote) -> None:
        super().__init__(f"{remote} has not been fetched")
        self.remote = remote


class Resolver:
    """A resolver reads each file once, so a tool that is reached twice is the same `LoadedTool`."""

    def __init__(
        self,
        sources: Sources,
        unsaved: Mapping[Path, str] = {},
        copies: LocalCopies = NO_SETTINGS,
        *,
        is_usable: Callable[[Remote], bool] = lambda remote: remote.is_fetched,
        listings: Mapping[BlockKey, Listing] = {},
        documents: DocumentCache | None = None,
    ) -> None:
        """`unsaved` texts stand in for their files."""
        self.sources = sources
        self._unsaved = {os.path.realpath(path): text for path, text in unsaved.items()}
        self._is_usable = is_usable
        self.copies = copies
        self._documents = documents
        self._servers = ServerTools(listings)
        self._tools: dict[Path, Sequence[LoadedTool]] = {}

    def resolve(self, reference: Reference, file: ToolFile) -> list[LoadedTool]:
        """What a reference in that file stands for: one tool, or several for a pattern. Their file may be faulty."""
        if (index := file.document.index_named(reference.target)) is not None:
            return [self.tools_of(file)[index]]
        tools = self._source(reference.source, file.path.parent, file.address)
        if tools is None:
            # In `TOOL from SOURCE` the source is never a tool of this file.
            own = [] if reference.tool or _is_a_path(reference.source) else self.tools_of(file)
            if joined := self._servers.named(own, reference.source):
                return [joined]
            known = () if reference.tool else _names(file.document, self._servers.known(own))
            cause = f"there is no tool or file named '{reference.source}'{_lost_in_text(file.document)}"
            raise UnresolvedError(cause, reference.source, known)
        return self._pick(tools, reference.tool)

    def find(self, ref: ToolRef, folder: Path, *, even_if_faulty: bool = False) -> LoadedTool:
        """The tool that is named from outside any file, not yet linked. A relative path starts from `folder`."""
        source, name = ref
        is_a_path = " from " not in source or self.file_for(folder / source) or is_folder(folder / source)
        if not is_a_path and (reference := parse_reference(source)):
            source, name = reference.source, name or reference.tool
        try:
            return self._pick(self.open(source, folder, even_if_faulty=even_if_faulty), name)[0]
        except UnresolvedError as error:
            raise FileError(Problem(source, str(error))) from None

    def open(self, source: str, folder: Path, *, even_if_faulty: bool = False) -> Sequence[LoadedTool]:
        """The tools of a file, folder, remote or built-in, named from outside any file."""
        tools = self._source(source, folder, None)
        if tools is None:
            raise FileError(Problem(source, "no such file or directory"))
        if not even_if_faulty and (error := tools[0].file.error):
            raise error
        return tools

    def adopt(self, path: Path, text: str) -> tuple[Document, Sequence[LoadedTool]]:
        """Take a file that has been read, unless a reference has led to it already."""
        if tools := self._tools.get(path):
            return tools[0].file.document, tools
        document = self.sources.read(path, text)
        return document, self.tools_of(ToolFile(path, document))

    def tools_of(self, file: ToolFile) -> Sequence[LoadedTool]:
        """The tools of a file that has been parsed, here or elsewhere."""
        if file.path not in self._tools and file.document.tools:
            self._tools[file.path] = FileTools(file)
        return self._tools.get(file.path, [])

    def forget(self, path: Path) -> None:
        self._tools.pop(path, None)

    def share_server(self, block: LoadedTool) -> list[LoadedTool]:
        """Make a block share what its server offers, and give those tools. A faulty one shows before any starts."""
        if faults := self.sources.errors_in(block.tool):
            raise FileError(block.problem(faults[0].message, faults[0].span.start))
        return self._servers.share(block, self._tools[block.file.path])

    def _pick(self, own: Sequence[LoadedTool], name: str | None) -> list[LoadedTool]:
        """Pick among a file's own tools, and for a pattern or a name that those lack, among its servers' too."""
        if not name or own[0].file.document.index_named(name) is not None:
            return pick(own, name)
        if "*" not in name and (joined := self._servers.named(own, name)):
            return [joined]
        return pick(own, name, self._servers.open_to(own, name) if "*" in name else self._servers.known(own))

    def _source(self, source: str, folder: Path, address: str | None) -> Sequence[LoadedTool] | None:
        if tool := self.sources.named(source):
            file = ToolFile(Path(tool.name), Document(""))
            return self._tools.setdefault(file.path, [LoadedTool(tool, file)])
        path = absolute(source, folder)
        if address and not find_remote(source) and ("/" in source or "." in source):
            source = urljoin(address, source)
        elif file_path := self.file_for(path):
            return self.load(without_loops(file_path))
        elif is_folder(path):
            raise UnresolvedError(f"the folder '{source}' has no tool.gpt or agent.gpt")
        if found := find_remote(source):
            return self._remote(source, *found, folder)
        if source.startswith("sys."):
            raise UnresolvedError(f"there is no built-in named '{source}'", source, self.sources.names())
        return None

    def file_for(self, path: Path) -> Path | None:
        """The file that a path stands for, counting those that are not saved yet."""
        if self._unsaved_text(path) is not None:
            return path
        saved = file_for(path)
        if saved == path or not self._unsaved:
            return saved
        defaults = (path / name for name in FOLDER_DEFAULTS)
        return next((file for file in defaults if file == saved or self._unsaved_text(file) is not None), None)

    def _unsaved_text(self, path: Path) -> str | None:
        return self._unsaved.get(os.path.realpath(path)) if self._unsaved and "\0" not in str(path) else None

    def _remote(self, source: str, remote: Remote, inside: Path, start: Path) -> Sequence[LoadedTool]:
        """A local copy of a repository comes first, then a stand-in, then what has been fetched."""
        if remote.revision and (copy := self.copies.folder_for(remote, start)):
            if not (file := self.file_for(copy / inside)):
                raise UnresolvedError(f"'{source}' stands for {short_path(copy / inside)}, where there is no tool")
            return self.load(without_loops(file))
        if remote.revision and (key := stand_in_for(remote.address.removeprefix("https://"), inside.as_posix())):
            return self.tools_of(ToolFile(Path(key, "tool.gpt"), parse(STAND_INS[key]), key))
        if not self._is_usable(remote):
            raise NotFetchedError(remote)
        path = remote.folder / inside
        if remote.revision is None and is_file(path / ADDRESS_FILE):
            name, address = read_text(path / ADDRESS_FILE).text.split("\n", 1)
            return self.load(path / name, address)
        if not (file := file_for(path)):
            raise UnresolvedError(f"there is no tool at '{source}'")
        return self.load(file)

    def load(self, path: Path, address: str | None = None) -> Sequence[LoadedTool]:
        """The tools of a file, even a faulty one. With no tool at all it raises `FileError`."""
        if path not in self._tools and not self.tools_of(file := ToolFile(path, self._document(path), address)):
            raise file.error or FileError(Problem(address or path, "there is no tool in this file"))
        return self._tools[path]

    def _document(self, path: Path) -> Document:
        def read() -> str:
            return self.sources.read_text(path).text

        def parsed(text: str) -> Document:
            return self.sources.read(path, text, parse if is_tool_file(path) or not path.suffix else _plain_text)

        if (text := self._unsaved_text(path)) is not None:
            return parsed(text)
        return self._documents.get(readable(path), read, parsed) if self._documents else parsed(read())


def pick(tools: Sequence[LoadedTool], name: str | None, served: Sequence[LoadedTool] = ()) -> list[LoadedTool]:
    """Pick among one file's tools: the first, the one with this name, or all that match this pattern."""
    if not name:
        return [tools[0]]
    file = tools[0].file
    if "*" in name:
        patterns = [pattern.strip() for pattern in name.lower().split("|")]
        offered = (*tools, *served)
        found = [item for item in offered if any(fnmatchcase(item.tool.name.lower(), each) for each in patterns)]
    elif (index := file.document.index_named(name)) is not None:
        found = [tools[index]]
    else:  # A built-in is in no document.
        found = [item for item in tools[:1] if item.tool.name.lower() == name.lower()]
    if not found:
        names = _names(file.document, served)
        cause = f"there is no tool '{name}' in {file.path.name}, which has: {listed(names) or 'one with no name'}"
        raise UnknownToolError(cause + _lost_in_text(file.document), name, names)
    return found


def _names(document: Document, served: Sequence[LoadedTool]) -> Sequence[str]:
    """Each of a file's errors holds these, and there may be thousands of both, so they share the document's list."""
    return [*document.names, *(each.tool.name for each in served)] if served else document.names


def _is_a_path(source: str) -> bool:
    return source.startswith((".", "/")) or is_tool_file(Path(source))


def _plain_text(text: str) -> Document:
    """A reference to a file of no known kind stands for a tool that gives its text."""
    return Document("", (Tool(body=Body(BodyKind.ECHO, "\n" + text.rstrip(WHITE_SPACE))),))


def _lost_in_text(document: Document) -> str:
    """A trailing space can hide a tool, and nobody would think of that."""
    if not document.missed_dividers:
        return ""
    line = document.line_of(document.missed_dividers[0].start)
    return f" (line {line} is not exactly '{DIVIDER}', so the text block above it goes on)"


def listed(names: Sequence[str]) -> str:
    return ", ".join(names[:_LISTED]) + (f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else "")
