"""Following the reference under the cursor, and finding the references to a tool."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from gptstudio.formats.problems import cause_of
from gptstudio.guidance.links import Links, file_at
from gptstudio.language.document import Document
from gptstudio.library.examples import is_example
from gptstudio.library.files import is_folder, is_gone
from gptstudio.library.linker import Edge
from gptstudio.library.outline import kind_of
from gptstudio.library.program import LoadedTool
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
        links, place = self._links(), _cursor(buffer)
        return links.subject_at(*place) if or_current or links.edge_at(*place) else None

    def is_on_a_reference(self) -> bool:
        buffer = self._documents.current
        return bool(buffer and (self.subject(or_current=False) or file_at(*_cursor(buffer))))

    def go_to_definition(self) -> Path | None:
        """The result is the file that the cursor names, if that does not exist yet."""
        if tool := self.subject(or_current=False):
            file, document, _ = tool.file
            number = document.index_named(tool.tool.name)
            self._navigation.go(Place(file, line=tool.line) if document.is_gpt else Place(file, number))
        elif not (buffer := self._documents.current) or not (path := file_at(*_cursor(buffer))) or is_folder(path):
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


def _cursor(buffer: Buffer) -> tuple[Path, Document, int]:
    return buffer.path, buffer.document, buffer.offset_of(buffer.cursor)


def _usage_row(usage: Edge) -> PlaceRow:
    written = " ".join(usage.reference.span.of(usage.user.file.document.text).split())
    text = f"{usage.user.title}  —  {usage.dependency.label}: {written}"
    return PlaceRow(kind_icon(kind_of(usage.user.tool)), text, Place(usage.user.file.path, line=usage.line))
