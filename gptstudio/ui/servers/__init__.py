"""The MCP servers of `#!mcp` blocks: connecting, their tools in the tree, and pasting another client's."""

from functools import cache, partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu, QWidget

from gptstudio.kinds.mcp.block import LINKS
from gptstudio.ui.app.app import App
from gptstudio.ui.app.buffer import Buffer
from gptstudio.ui.app.tree_rows import AddedRow, TreeRow
from gptstudio.ui.background import Tasks
from gptstudio.ui.calls.call_views import CallView
from gptstudio.ui.place import Place
from gptstudio.ui.shell.commands import Command, Menu

if TYPE_CHECKING:
    from gptstudio.ui.calls.call_views import CallPage
    from gptstudio.ui.servers.connections import Block, Connections


def contribute(app: App) -> None:
    @cache
    def connections() -> "Connections":
        from gptstudio.ui.servers.connections import Connections

        return Connections(app)

    def block_at(place: Place | None) -> "Block | None":
        if not place or place.tool is None or place.member:
            return None
        tools = app.registries.outline_of(place.path).tools[place.tool :]
        return connections().block(place, tools[0].name) if tools and tools[0].is_block else None

    def rows_below(row: TreeRow) -> list[AddedRow]:
        return block.rows() if (block := block_at(row.place)) else []

    def extend_menu(menu: QMenu, row: TreeRow) -> None:
        # The row of a file stands for its first tool too.
        if row.place and (block := block_at(row.place._replace(tool=row.place.tool or 0))):
            menu.addAction(*block.action)
            connections().add_protocols(menu, block)

    def connect() -> None:
        if block := connections().current:
            block.connect()

    def build_notice() -> QWidget:
        from gptstudio.ui.servers.connections import ConnectionNotice

        return ConnectionNotice(connections(), app.selection)

    def build_facts() -> QWidget:
        from gptstudio.ui.servers.facts import ToolFacts

        return ToolFacts(app, connections())

    async def connect_to_new() -> None:
        from gptstudio.ui.servers.adding import connect_to_new

        await connect_to_new(app, connections())

    app.started.connect(connections)  # It must hear of a server that any run starts.
    app.tree_rows.add_rows(rows_below)
    app.tree_rows.add_to_menu(110, extend_menu)
    app.above_form.extend([build_notice, build_facts])
    app.call_views.add(CallView("Links", lambda item: LINKS in item.call.details, partial(_links_page, app)))
    app.commands.add(Command("Connect to MCP Server…", connect_to_new, (Menu.FILE, 227), icon="plug"))
    app.paste_filters.append(partial(_paste, app, Tasks(app)))
    app.commands.add(
        Command("Connect to the MCP Server", connect, (Menu.RUN, 135), icon="plug", when=partial(_is_on_block, app))
    )


def _is_on_block(app: App) -> bool:
    return bool(app.selection.tool and app.selection.tool.tool.body.is_block)


def _links_page(app: App) -> "CallPage":
    from gptstudio.ui.servers.links import LinksPage

    return LinksPage(app)


def _paste(app: App, tasks: Tasks, buffer: Buffer, text: str) -> bool:
    if '"mcpServers"' not in text and '"servers"' not in text:
        return False
    from gptstudio.ui.servers.pasting import paste_servers

    return paste_servers(app, tasks, buffer, text)
