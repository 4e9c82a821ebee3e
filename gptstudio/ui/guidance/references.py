"""Following the reference under the cursor, and finding the references to a tool."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from gptstudio.formats.problems import FileError, cause_of
from gptstudio.guidance.links import Links
from gptstudio.library.examples import is_example
from gptstudio.library.files import INDEX_NAME, is_folder, is_gone
from gptstudio.library.index import sections_of
from gptstudio.library.linker import Edge
from gptstudio.library.outline import kind_of
from gptstudio.library.program import LoadedTool
from gptstudio.library.tool_folders import named_files
from gptstudio.storage.atomic import create_files
from gptstudio.ui.app.buffer import Buffer
from gptstudio.ui.app.documents import OpenDocuments
from gptstudio.ui.app.navigation import Navigation
from gptstudio.ui.place import Place
from gptstudio.ui.results.place_list import PlaceRow
from gptstudio.ui.shell.window import MainWindow
from gptstudio.ui.style.icons import kind_icon
from gptstudio.ui.widgets.basic import counted, home_relative
from gptstudio.ui.widgets.dialogs import choose


class ReferenceFinder:
    def __init__(
        self, documents: OpenDocuments, links: Callable[[], Links], navigation: Navigation, say: Callable[[str], None]
    ) -> None:
        self._documents = documents
        self._links = links
        self._navigation = navigation
        self._say = say

    def subject(self, *, or_current: bool = True) -> LoadedTool | None:
        """The tool that the cursor's reference leads to, or else the tool that the cursor is in."""
        if not (buffer := self._documents.current):
            return None
        buffer.parse_now()
        links = self._links()
        if edge := links.edge_at(buffer.path, buffer.document, buffer.offset_of(buffer.cursor)):
            return next(iter(edge.targets), None)
        if or_current and (index := buffer.tool_index) is not None:
            return links.tools(buffer.path, buffer.document)[index]
        return None

    def go_to_definition(self) -> Path | None:
        """The result is the file that the cursor names, if that does not exist yet."""
        if tool := self.subject(or_current=False):
            file, document, _ = tool.file
            number = document.index_named(tool.tool.name)
            self._navigation.go(Place(file, line=tool.line) if document.is_gpt else Place(file, number))
        elif not (buffer := self._documents.current) or not (path := _file_at_cursor(buffer)) or is_folder(path):
            self._say("The cursor is not on a reference that leads to a tool or a file.")
        elif is_gone(path):
            return path
        else:
            self._navigation.go(Place(path))
        return None

    async def usages(self) -> list[PlaceRow] | None:
        """A row for each usage of the subject, or None if there is no subject."""
        if not (tool := self.subject()):
            return None
        usages = await asyncio.to_thread(self._links().usages, tool)
        self._say(f"“{tool.title}” has {counted(len(usages), 'usage')}.")
        return list(map(_usage_row, usages))


async def offer_file(window: MainWindow, path: Path, navigation: Navigation) -> None:
    if is_example(path):
        window.say(f"There is no {path.name}.")
    elif await choose(window, f"There is no {path.name} yet.", home_relative(path), "Make It"):
        try:
            create_files({path: b""})
        except OSError as error:
            window.warn(f"{path.name} could not be made: {cause_of(error)}.")
        else:
            navigation.go(Place(path))


def _file_at_cursor(buffer: Buffer) -> Path | None:
    """The file that a body names at the cursor, or the one that the cursor's entry of an index leads to."""
    if buffer.path.name == INDEX_NAME:
        with suppress(FileError):
            entries = [entry for section in sections_of(buffer.text(), buffer.path) for entry in section.entries]
            return next((entry.file for entry in reversed(entries) if entry.line <= buffer.line), None)
    if (index := buffer.tool_index) is None:
        return None
    offset, named = buffer.offset_of(buffer.cursor), named_files(buffer.document.tools[index], buffer.path.parent)
    return next((each.source for each in named if each.span.start <= offset <= each.span.end), None)


def _usage_row(usage: Edge) -> PlaceRow:
    written = " ".join(usage.reference.span.of(usage.user.file.document.text).split())
    text = f"{usage.user.title}  —  {usage.dependency.label}: {written}"
    return PlaceRow(kind_icon(kind_of(usage.user.tool)), text, Place(usage.user.file.path, line=usage.line))
