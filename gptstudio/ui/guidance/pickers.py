"""The dialogs that find a tool, a file, a line or a command by a few keys."""

import asyncio
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path

from PySide6.QtWidgets import QWidget

from gptstudio.guidance.search import best_matches, files_of
from gptstudio.library.examples import is_example
from gptstudio.library.outline import FileOutline
from gptstudio.ui.app.buffer import Buffer
from gptstudio.ui.place import Place
from gptstudio.ui.results.place_list import PlaceRow, as_choices
from gptstudio.ui.shell.commands import Command
from gptstudio.ui.style.icons import blank_icon, icon, kind_icon
from gptstudio.ui.widgets.choice_list import Choice
from gptstudio.ui.widgets.picker import Picker

_FILE_LIMIT = 50_000
_Named = tuple[Place, str, str]


async def pick_place(parent: QWidget, outlines: Mapping[Path, FileOutline], roots: list[Path]) -> Place | None:
    """Pick a tool or a file. With `:12` at its end, what is typed names a line too."""

    def list_all() -> list[_Named]:
        files = islice(files_of(roots), _FILE_LIMIT)
        return [*_tools(outlines), *((Place(path), path.name, "/".join(path.parts[-3:])) for path in files)]

    def row_of(place: Place, line: int | None) -> PlaceRow:
        if place.tool is None:
            return PlaceRow(icon("file"), place.path.name, place._replace(line=line))
        tool = outlines[place.path].tools[place.tool]
        text = "  —  ".join(filter(None, [tool.title, tool.description]))
        return PlaceRow(kind_icon(tool.kind), text, place._replace(line=line))

    async def find(text: str) -> list[Choice[Place]]:
        at_line = re.fullmatch(r"(.+):(\d{1,9})", text)
        named = await asyncio.shield(listing) if text else _tools(outlines)
        places = await asyncio.to_thread(_own_first, named, at_line[1] if at_line else text)
        return as_choices([row_of(place, int(at_line[2]) if at_line else None) for place in places])

    listing = asyncio.ensure_future(asyncio.to_thread(list_all))
    try:
        return await Picker(parent, "Go to Tool or File", "Part of a name, or words of a description", find).choice()
    finally:
        listing.cancel()


async def pick_line(parent: QWidget, buffer: Buffer) -> int | None:
    count = buffer.qt_document.blockCount()

    async def find(text: str) -> list[Choice[int]]:
        if not (number := re.fullmatch(r"\s*(\d{0,9})\s*", text)):
            return []
        line = min(max(int(number[1] or buffer.line), 1), count)
        written = buffer.qt_document.findBlockByNumber(line - 1).text().strip()[:200]
        return [Choice(line, icon("right"), written, f"line {line:,}")]

    picker = Picker(parent, "Go to Line", f"A number from 1 to {count:,}", find)
    picker.resize(520, 96)
    return await picker.choice()


async def pick_command(parent: QWidget, commands: list[Command]) -> Command | None:
    def choice_of(command: Command) -> Choice[Command]:
        picture = icon(command.icon, command.tint) if command.icon else blank_icon()
        return Choice(command, picture, f"{command.menu[0].top.title}: {command.title}", command.key_text)

    async def find(text: str) -> list[Choice[Command]]:
        named = ((each, each.short_title, each.menu[0].top.title) for each in commands)
        return list(map(choice_of, best_matches(named, text, len(commands))))

    return await Picker(parent, "Commands", "Part of a command's name", find).choice()


def _own_first(named: Iterable[_Named], text: str) -> list[Place]:
    """The examples and the built-in tools follow the user's own matches."""
    own: list[_Named] = []
    others: list[_Named] = []
    for each in named:
        (own if each[0].path.is_absolute() and not is_example(each[0].path) else others).append(each)
    return [*best_matches(own, text), *best_matches(others, text)]


def _tools(outlines: Mapping[Path, FileOutline]) -> Iterator[_Named]:
    for path, file in outlines.items():
        for number, tool in enumerate(file.tools):
            yield Place(path, number), tool.title, f"{tool.description} {path.parent.name}"
