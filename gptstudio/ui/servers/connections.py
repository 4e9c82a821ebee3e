"""What the window knows of each block's server."""

import asyncio
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu

from gptstudio.checks.findings import Finding, Severity
from gptstudio.formats.edits import TextEdit
from gptstudio.formats.json_text import JsonEditor, JsonError
from gptstudio.formats.spans import Span
from gptstudio.kinds.mcp.block import ANY_RESOURCE, PROTOCOLS, server_json
from gptstudio.kinds.mcp.server import Server
from gptstudio.language.document import Document
from gptstudio.library.files import absolute, is_file, is_gone, is_tool_file
from gptstudio.library.server_tools import BlockKey, Listing, is_block, key_of
from gptstudio.runtime.engine import connect_server
from gptstudio.runtime.supervisor import ProcessState
from gptstudio.runtime.threads import import_on_thread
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
            rows = [
                AddedRow(tool.name, kind_icon(tool.kind), tool.description, self.place._replace(member=tool.name))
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
        self._faults: dict[BlockKey, list[tuple[str, str]]] = {}
        self._supervisor.watchers.append(self._hear)
        app.documents.parsed.connect(self._report)
        app.documents.saved.connect(self._follow_save)
        app.documents.closed.connect(lambda buffer: self._drop_unsaved(buffer.path))

    @property
    def current(self) -> Block | None:
        current = self._selection.tool
        if not (current and is_block(current.tool)):
            return None
        return self.block(Place(current.path, current.number), current.tool.name)

    def block(self, place: Place, name: str) -> Block:
        key = place.path, name.lower()
        server, listing = self._server(key), self._selection.listings.get(key)
        return Block(place, server, listing, partial(self._connect, place), partial(self._disconnect, key))

    def add_protocols(self, menu: QMenu, block: Block) -> None:
        """A choice is written into the block, so another client's file gets none."""
        if not (is_tool_file(block.place.path) and block.place.tool is not None):
            return
        choices = menu.addMenu("Protocol")
        for protocol in PROTOCOLS:
            action = choices.addAction(protocol, partial(self._choose_protocol, block, protocol))
            action.setCheckable(True)
            action.setChecked(bool(block.server and protocol == block.server.revision))

    def _choose_protocol(self, block: Block, protocol: str) -> None:
        def edits(document: Document, index: int) -> list[TextEdit]:
            body = document.tools[index].body
            with suppress(JsonError):  # Connecting says what is wrong.
                server = server_json(body)
                made = JsonEditor(body.text, server).set_member(server, "protocol", protocol)
                return [each._replace(span=Span(*(body.span.start + at for at in each.span))) for each in made]
            return []

        self._app.navigation.go(block.place)
        self._app.documents.change_tool(edits)
        block.connect()

    def _follow_save(self, before: Path, path: Path) -> None:
        """A server restarts by itself when its code changes, but nothing tells which other files it has read."""
        if before != path:
            self._drop_unsaved(before)
        if is_tool_file(path) or path.name.endswith(".tests.yaml"):
            return
        for server in self._supervisor.all(Server):
            home, launch = server.recipe.tool.folder, server.recipe.launch
            if launch and path.is_relative_to(home) and path != server.recipe.tool.file.path:
                named = (absolute(word, launch.folder) for word in server.recipe.command() if "\0" not in word)
                if "-m" in launch.argv or any(each.is_relative_to(home) and is_file(each) for each in named):
                    server.outdate()

    def _drop_unsaved(self, path: Path) -> None:
        """A block that was connected with no file leaves the tree with its document."""
        if path in self._app.registries.collections and path.stem.startswith("Untitled") and is_gone(path):
            for key in [each for each in self._heard if each[0] == path]:
                self._disconnect(key)
            self._app.registries.remove(path)

    def _connect(self, place: Place) -> None:
        self._app.navigation.go(place)
        if self._app.runs.perform(connect_server):
            self._app.runs.tool_started.emit()

    def _disconnect(self, key: BlockKey) -> None:
        self._selection.list_server(key, None)
        self._tasks.cancel(key)
        self._faults.pop(key, None)
        self._report()
        for server in self._supervisor.all(Server):  # Each environment has its own.
            if key in server.blocks or key == server.recipe.block_key:
                self._tasks.start(server.stop())
        self._announce()

    def _hear(self, server: object) -> None:
        """This is called for each message and each line of a log, and most are no news."""
        if not isinstance(server, Server):
            return
        for key, allowed in server.blocks.items():
            if self._heard.get(key) != (now := (server.state, server.listing, allowed, server.faults)):
                self._heard[key] = now
                if server.state is ProcessState.RUNNING:
                    self._selection.list_server(key, server.listing_for(allowed))
                elif server.state is ProcessState.FAILED and not server.listing.tools:
                    self._selection.list_server(key, None)
                if server.state in (ProcessState.RUNNING, ProcessState.FAILED):
                    self._tasks.start(self._review(key, server.listing_for(allowed), server.faults), replacing=key)
                self._announce()

    async def _review(self, key: BlockKey, listing: Listing, reported: Mapping[tuple[str, str], str]) -> None:
        await import_on_thread("gptstudio.kinds.mcp.review")
        from gptstudio.kinds.mcp.review import faults_of

        self._faults[key] = await asyncio.to_thread(list, faults_of(listing, reported))
        self._report()

    def _report(self) -> None:
        """Each fault stands at its block, wherever the edits since have moved that."""
        findings = []
        for key, faults in self._faults.items():
            server, buffer = self._server(key), self._app.documents.find(key[0])
            document = buffer.document if buffer else server and server.recipe.tool.file.document
            for tool in (each for each in (document.tools if document else ()) if key_of(key[0], each) == key):
                assert document
                place = key[0], document.line_of(tool.start), 1, Span(tool.start, tool.start)
                findings += [Finding(*place, Severity.WARNING, code, fault, None) for code, fault in faults]
        self._app.reports.replace("servers", findings)

    def _server(self, key: BlockKey) -> Server | None:
        return next((each for each in self._supervisor.all(Server) if key in each.blocks), None)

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
        kinds = Counter(each.kind.removeprefix("mcp ") for each in listing.tools if each.name != ANY_RESOURCE)
        offers = ", ".join(counted(count, kind) for kind, count in kinds.items()) or "0 tools"
        return f"Connected, on revision {server.revision}. The tree lists its {offers}."
    return "Connect to see this server's tools in the tree."
