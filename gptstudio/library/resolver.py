"""Finding the tools that one reference stands for."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import urljoin

from gptstudio.language.body import Body, BodyKind
from gptstudio.language.document import Document, Spoils, Tool
from gptstudio.language.parser import parse
from gptstudio.language.references import Reference
from gptstudio.language.values import WHITE_SPACE
from gptstudio.library.files import (
    FOLDER_DEFAULTS,
    LibraryError,
    Problem,
    absolute,
    file_for,
    is_file,
    is_folder,
    is_tool_file,
    read_text,
)
from gptstudio.library.program import LoadedTool, ToolFile
from gptstudio.library.remotes import ADDRESS_FILE, Remote, find_remote

_OPENAPI = r"""(?m)(?:^|[{,]\s*)["']?(?:openapi|swagger)["']?\s*:\s*["']?[23]"""


class UnresolvedError(Exception):
    """A reference leads nowhere. Whoever holds the reference knows the file and line to blame."""

    def __init__(self, message: str, known: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.known = list(known)
        """The names that could have been meant."""


class UnknownToolError(UnresolvedError):
    """The SOURCE of `TOOL from SOURCE` is there, but has no such tool."""


class NotFetchedError(Exception):
    def __init__(self, remote: Remote) -> None:
        super().__init__(f"{remote} has not been fetched")
        self.remote = remote


class Resolver:
    """Reads each file once, so a tool that is reached twice is the same `LoadedTool`."""

    def __init__(
        self,
        builtins: Callable[[], Mapping[str, Tool]],
        unsaved: Mapping[Path, str] | None = None,
        is_usable: Callable[[Remote], bool] = lambda remote: remote.is_fetched,
        *,
        keeps_broken: bool = False,
    ) -> None:
        """With `keeps_broken`, a file that has faults still gives its tools: to be looked at, not run."""
        self._keeps_broken = keeps_broken
        self._builtins = builtins
        self._unsaved = {os.path.realpath(path): text for path, text in (unsaved or {}).items()}
        self._is_usable = is_usable
        self._tools: dict[Path, list[LoadedTool]] = {}

    def resolve(self, reference: Reference, file: ToolFile) -> list[LoadedTool]:
        """What a reference in that file stands for: one tool, or several for a pattern."""
        if (index := file.document.index_named(reference.target)) is not None:
            return [self._tools[file.path][index]]
        tools = self._source(reference.source, file.path.parent, file.address)
        if tools is None:
            names = [tool.name for tool in file.document.tools]
            raise UnresolvedError(
                f"there is no tool or file named '{reference.source}'{_hint(reference.source, names)}", names
            )
        return pick(tools, reference.tool)

    def open(self, source: str, folder: Path) -> list[LoadedTool]:
        """The tools of a file, folder, remote or built-in, named from outside any file."""
        tools = self._source(source, folder, None)
        if tools is None:
            raise LibraryError(Problem(source, "no such file or directory"))
        return tools

    def adopt(self, path: Path, document: Document) -> list[LoadedTool]:
        """Take a file that is already parsed, so that references to it lead to these tools."""
        file = ToolFile(path, document)
        if document.tools:
            self._tools[path] = [LoadedTool(tool, file) for tool in document.tools]
        return self._tools.get(path, [])

    def _source(self, source: str, folder: Path, address: str | None) -> list[LoadedTool] | None:
        path = absolute(folder / source)
        if source.startswith("sys.") and (tool := self._builtins().get(source.removesuffix("?"))):
            file = ToolFile(Path(tool.name), Document(""))
            return self._tools.setdefault(file.path, [LoadedTool(tool, file)])
        if address and not find_remote(source) and ("/" in source or "." in source):
            source = urljoin(address, source)
        elif file_path := self.file_for(path):
            return self._file(file_path)
        elif is_folder(path):
            raise UnresolvedError(f"the folder '{source}' has no tool.gpt or agent.gpt")
        if found := find_remote(source):
            return self._remote(source, *found)
        if source.startswith("sys."):
            names = list(self._builtins())
            raise UnresolvedError(f"there is no built-in named '{source}'{_hint(source, names)}", names)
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

    def _remote(self, source: str, remote: Remote, path: Path) -> list[LoadedTool]:
        if not self._is_usable(remote):
            raise NotFetchedError(remote)
        if remote.revision is None and is_file(path / ADDRESS_FILE):
            name, address = read_text(path / ADDRESS_FILE).text.split("\n", 1)
            return self._file(path / name, address)
        if not (file := file_for(path)):
            raise UnresolvedError(f"there is no tool at '{source}'")
        return self._file(file)

    def _file(self, path: Path, address: str | None = None) -> list[LoadedTool]:
        if path not in self._tools:
            text = self._unsaved_text(path)
            text = read_text(path).text if text is None else text
            document = parse(text) if is_tool_file(path) or not path.suffix else _plain_file(text, path)
            faults = [fault for fault in document.diagnostics if fault.spoils is not Spoils.TOOL]
            if faults and not self._keeps_broken:
                raise LibraryError(*(Problem.of(address or path, document, fault) for fault in faults))
            if not document.tools:
                raise LibraryError(Problem(address or path, "there is no tool in this file"))
            file = ToolFile(path, document, address)
            self._tools[path] = [LoadedTool(tool, file) for tool in document.tools]
        return self._tools[path]


def pick(tools: list[LoadedTool], name: str | None) -> list[LoadedTool]:
    """Of one file's tools: the first, the one with this name, or all that match this pattern."""
    if not name:
        return tools[:1]
    if "*" in name:
        patterns = [pattern.strip() for pattern in name.lower().split("|")]
        found = [item for item in tools if any(fnmatchcase(item.tool.name.lower(), each) for each in patterns)]
    else:
        found = [item for item in tools if item.tool.name.lower() == name.lower()]
    if not found:
        names = [item.tool.name for item in tools if item.tool.name]
        listed = ", ".join(names) or "one with no name"
        raise UnknownToolError(f"there is no tool '{name}' in {tools[0].file.path.name}, which has: {listed}", names)
    return found


def _plain_file(text: str, path: Path) -> Document:
    """A file that is not .gpt stands for a tool that gives its text."""
    is_openapi = path.suffix.lower() in (".json", ".yaml", ".yml") and "paths" in text and re.search(_OPENAPI, text)
    body = Body(BodyKind.OPENAPI) if is_openapi else Body(BodyKind.ECHO, "\n" + text.rstrip(WHITE_SPACE))
    return Document("", (Tool(body=body),))


def _hint(name: str, names: list[str]) -> str:
    from difflib import get_close_matches

    by_lower_case = {known.lower(): known for known in names}
    near = get_close_matches(name.lower(), by_lower_case, 1, 0.7)
    return f"; did you mean '{by_lower_case[near[0]]}'?" if near else ""
