"""Finding the way among tools: definitions, usages, renaming, the pickers, Back, and the Graph pane."""

import sys
import time
from collections.abc import Awaitable
from functools import cache, partial
from typing import TYPE_CHECKING

from gptstudio.ui.app.app import App
from gptstudio.ui.app.buffer import Buffer
from gptstudio.ui.place import Place
from gptstudio.ui.shell.commands import Command, Intent, Menu
from gptstudio.ui.shell.panes import Area

if TYPE_CHECKING:
    from gptstudio.ui.guidance.graph_pane import GraphPane
    from gptstudio.ui.guidance.references import ReferenceFinder
    from gptstudio.ui.results.place_list import PlaceList


def contribute(app: App) -> None:
    @cache
    def references() -> "ReferenceFinder":
        from gptstudio.ui.guidance.references import ReferenceFinder

        return ReferenceFinder(app.documents, app.registries.links, app.navigation, app.window.say)

    def build_usages() -> "PlaceList":
        from gptstudio.ui.results.place_list import PlaceList

        return PlaceList("Usages", app.navigation.go)

    async def find_usages() -> None:
        if (rows := await references().usages()) is not None:
            usages.content().show_rows(rows)
        if rows:
            usages.reveal()

    async def rename() -> None:
        from gptstudio.ui.guidance.rename import rename_tool

        if tool := references().subject():
            await rename_tool(app.window, tool, app.registries.links, app.files, app.window.say)
        elif not app.documents.current or not app.documents.current.is_tool_source:
            app.commands.trigger(Intent.MOVE_FILE)

    def has_file() -> bool:
        return bool(app.documents.current)

    def can_rename() -> bool:
        return app.documents.can_edit() or (has_file() and not app.documents.has_text())

    usages = app.window.add_pane(Area.BOTTOM, "Usages", build_usages, is_offered=False)
    app.commands.add(
        Command("Rename Tool…", rename, (Menu.EDIT, 430), keys=("F2",), when=can_rename),
        Command(
            "Go to Definition",
            lambda: _go_to_definition(app, references()),
            (Menu.GO, 210),
            keys=("F12",),
            when=has_file,
            intent=Intent.GO_TO_DEFINITION,
        ),
        Command("Find Usages", find_usages, (Menu.GO, 220), keys=("Shift+F12",), when=has_file),
    )
    _add_pickers(app)
    _add_trail(app)
    _add_graph(app)


def _go_to_definition(app: App, references: "ReferenceFinder") -> Awaitable[None] | None:
    from gptstudio.ui.guidance.references import offer_file

    if (buffer := app.documents.current) and app.python.covers(buffer) and not references.is_on_a_reference():
        return _go_in_python(app, buffer)
    missing = references.go_to_definition()
    return offer_file(app.window, missing, app.navigation) if missing else None


async def _go_in_python(app: App, buffer: Buffer) -> None:
    cursor = buffer.cursor.position()
    place = await app.python.definition(buffer)
    if place and buffer is app.documents.current and cursor == buffer.cursor.position():
        app.navigation.go(place)


def _add_pickers(app: App) -> None:
    async def find_place() -> None:
        from gptstudio.ui.guidance.pickers import pick_place

        outlines = app.registries.outlines() | app.registries.builtin_outlines()
        if place := await pick_place(app.window, outlines, list(app.registries.collections)):
            app.navigation.go(place)

    async def find_line() -> None:
        from gptstudio.ui.guidance.pickers import pick_line

        if (buffer := app.documents.current) and (line := await pick_line(app.window, buffer)):
            app.navigation.go(Place(buffer.path, line=line))

    async def find_command() -> None:
        from gptstudio.ui.guidance.pickers import pick_command

        commands = [command for command in app.commands.enabled() if command.intent is not Intent.PALETTE]
        commands.sort(key=lambda command: -last_uses.get(command, 0))
        if command := await pick_command(app.window, commands):
            last_uses[command] = time.monotonic()
            app.commands.trigger(command)

    last_uses: dict[Command, float] = {}
    app.commands.add(
        Command("Command Palette…", find_command, (Menu.VIEW, 110), keys=("Ctrl+Shift+P",), intent=Intent.PALETTE),
        Command("Go to Tool or File…", find_place, (Menu.GO, 110), keys=("Ctrl+P",), icon="search"),
        Command("Go to Line…", find_line, (Menu.GO, 120), keys=("Ctrl+G",), when=app.documents.has_text),
    )


def _add_trail(app: App) -> None:
    # On macOS, Alt with an arrow moves by words.
    back_key, forward_key = ("Ctrl+[", "Ctrl+]") if sys.platform == "darwin" else ("Alt+Left", "Alt+Right")
    trail, step = app.navigation.trail, app.navigation.step
    back, forward = partial(step, forwards=False), partial(step, forwards=True)
    app.commands.add(
        Command("Back", back, (Menu.GO, 310), keys=(back_key,), when=lambda: trail.behind),
        Command("Forward", forward, (Menu.GO, 320), keys=(forward_key,), when=lambda: trail.ahead),
    )


def _add_graph(app: App) -> None:
    def build() -> "GraphPane":
        from gptstudio.ui.guidance.graph_pane import GraphPane

        return GraphPane(app.selection, app.registries.links, app.navigation.go)

    pane = app.window.add_pane(Area.RIGHT, "Graph", build, is_offered=False)
    pane.stays_in_front = True  # A click in the graph goes to a tool, and must not take the graph away.
    app.selection.tool_changed.connect(lambda: pane.offer(app.selection.is_on_own_tool))
