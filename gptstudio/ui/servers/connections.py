"""What the window knows of each block's server."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from gptstudio.kinds.mcp.block import SERVER_TOOL
from gptstudio.kinds.mcp.server import Server
from gptstudio.library.server_tools import BlockKey, Listing, is_block
from gptstudio.runtime.engine import connect_server
from gptstudio.runtime.outcome import Outcome
from gptstudio.runtime.supervisor import ProcessState
from gptstudio.ui.app.app import App
from gptstudio.ui.app.selection import Selection
from gptstudio.ui.app.tree_rows import AddedRow
from gptstudio.ui.background import Tasks
from gptstudio.ui.place import Place
from gptstudio.ui.style.icons import icon, kind_icon
from gptstudio.ui.widgets.basic import counted
from gptstudio.ui.widgets.notices import Banner


class Block(NamedTuple):
    """A `#!mcp` block as it stands now."""

    place: Place
    server: Server | None
    listing: Listing | None
    connect: Callable[[], None]
    disconnect: Callable[[], None]

    @property
    def state(self) -> ProcessState:
        return self.server.state if self.server else ProcessState.STOPPED

    @property
    def action(self) -> tuple[str, Callable[[], None]]:
        return ("Disconnect", self.disconnect) if self.server and self.server.is_alive else ("Connect", self.connect)

    def rows(self) -> list[AddedRow]:
        if self.listing is not None:
            picture = kind_icon(SERVER_TOOL)
            rows = [
                AddedRow(tool.name, picture, tool.description, self.place._replace(member=tool.name))
                for tool in self.listing.tools
            ]
            return rows or [AddedRow("It has no tools", icon("info"), is_faint=True)]
        if self.state is ProcessState.STARTING:
            return [AddedRow("Connecting…", icon("clock", "amber"), is_faint=True)]
        detail = "Start or reach this server, and list its tools here"
        return [AddedRow("Connect", icon("run", "accent"), detail, choose=self.connect, is_faint=True)]


class Connections(QObject):
    """A server's tools stay listed while it is down, since a call starts it again. Disconnect takes them away."""

    changed = Signal()

    def __init__(self, app: App) -> None:
        super().__init__(app)
        self._app = app
        self._tasks = Tasks(self)
        self._supervisor = app.backend.engine.services.supervisor
        self._heard: dict[BlockKey, object] = {}
        self._selection = app.selection
        self._supervisor.watchers.append(self._hear)

    @property
    def current(self) -> Block | None:
        current = self._selection.tool
        if not (current and is_block(current.tool)):
            return None
        return self.block(Place(current.path, current.number), current.tool.name)

    def block(self, place: Place, name: str) -> Block:
        key = place.path, name.lower()
        server = next((each for each in self._supervisor.all(Server) if key in each.blocks), None)
        listing = self._selection.listings.get(key)
        return Block(place, server, listing, partial(self._connect, place), partial(self._disconnect, key))

    def _connect(self, place: Place) -> None:
        def show_failure(finished: asyncio.Future[Outcome]) -> None:
            if not finished.result().is_success:
                self._app.runs.tool_started.emit()

        self._app.navigation.go(place)
        if run := self._app.runs.perform(connect_server):
            run.finished.add_done_callback(show_failure)

    def _disconnect(self, key: BlockKey) -> None:
        self._selection.list_server(key, None)
        for server in self._supervisor.all(Server):  # Each environment has its own.
            if key in server.blocks or key == server.recipe.block_key:
                self._tasks.start(server.stop())
        self._announce()

    def _hear(self, server: object) -> None:
        """This is called for each message and each line of a log, and most are no news."""
        if not isinstance(server, Server):
            return
        for key, allowed in server.blocks.items():
            if self._heard.get(key) != (now := (server.state, server.listing, allowed)):
                self._heard[key] = now
                if server.state is ProcessState.RUNNING:
                    self._selection.list_server(key, server.listing_for(allowed))
                elif server.state is ProcessState.FAILED and not server.listing.tools:
                    self._selection.list_server(key, None)
                self._announce()

    def _announce(self) -> None:
        self._app.tree_rows.added_changed.emit()
        self.changed.emit()


class ConnectionNotice(Banner):
    def __init__(self, connections: Connections, selection: Selection) -> None:
        super().__init__()
        self._connections = connections
        self._selection = selection
        connections.changed.connect(self._follow)
        selection.tool_changed.connect(self._follow)

    def _follow(self) -> None:
        current = self._selection.tool
        if current and not current.member and (block := self._connections.current):
            self.say(_words_for(block), is_error=block.state is ProcessState.FAILED, actions=dict([block.action]))
        elif self.text:
            self.say("")


def _words_for(block: Block) -> str:
    server, listing = block.server, block.listing
    if block.state is ProcessState.STARTING:
        return "Connecting…"
    if server and block.state is ProcessState.FAILED:
        return f"The server {server.ending}"
    if server and server.is_alive and listing:
        return f"Connected. The tree lists its {counted(len(listing.tools), 'tool')}."
    return "Connect to see this server's tools in the tree."
