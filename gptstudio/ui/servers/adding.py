"""Connecting to a server that is in no file yet. Its block gets a new document, which saving keeps."""

import json
import re
import shlex
import sys
from typing import Any
from urllib.parse import urlsplit

from gptstudio.formats.edits import EditError
from gptstudio.kinds.mcp.block import PROTOCOLS
from gptstudio.ui.app.app import App
from gptstudio.ui.forms.dialog import FormDialog
from gptstudio.ui.forms.field import Field
from gptstudio.ui.forms.inputs import TextInput
from gptstudio.ui.place import Place
from gptstudio.ui.servers.connections import Connections
from gptstudio.ui.servers.pasting import add_servers
from gptstudio.ui.widgets.basic import home_relative

_SERVER, _PROTOCOL = "Command or address", "Protocol"
_LAUNCHERS = r"npx|uvx?|node|deno|bunx?|python[\d.]*|docker|server|index|main|dist|build|src|stdio|mcp"


async def connect_to_new(app: App, connections: Connections) -> None:
    def read(answers: dict[str, str]) -> None:
        servers.update([_server_of(answers, headers.input.value())])

    servers: dict[str, dict[str, Any]] = {}
    folder = app.selection.folder
    fields = {
        _SERVER: {"description": f"A URL, or a command such as python3 server.py, to start in {home_relative(folder)}"},
        _PROTOCOL: {"enum": ["", *PROTOCOLS], "enumNames": ["Default", *PROTOCOLS]},
    }
    headers = Field("Headers", TextInput(), "For an address: one “Name: value” a line. Secrets go to the keyring")
    message = "What it offers appears in the tree. To keep it, save the block that opens."
    await FormDialog(app.window, "Connect to an MCP Server", message, fields, headers).until_done(read)
    if not servers:
        return
    app.documents.new("", folder)
    buffer = app.documents.current
    assert buffer
    if await add_servers(app, buffer, json.dumps({"mcpServers": servers})):
        buffer.parse_now()
        app.registries.add(buffer.path)
        connections.block(Place(buffer.path, 0), buffer.document.tools[0].name).connect()
    elif buffer in app.documents.buffers and not buffer.text():
        app.documents.close(buffer)


def _server_of(answers: dict[str, str], header_text: str) -> tuple[str, dict[str, Any]]:
    """A name for the server, and its settings."""
    typed, lines = answers[_SERVER].strip(), [line for line in header_text.splitlines() if line.strip()]
    chosen = {"protocol": answers[_PROTOCOL]} if answers[_PROTOCOL] else {}
    try:
        if typed.lower().startswith(("http://", "https://")):
            if not all(":" in line for line in lines):
                raise EditError("Each header needs a name, a colon and a value.")
            headers = {name.strip(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
            return urlsplit(typed).hostname or "server", {"url": typed, "headers": headers} | chosen
        words = shlex.split(typed.replace("\\", "\\\\") if sys.platform == "win32" else typed.replace("\\\n", " "))
    except ValueError as error:
        raise EditError(str(error)) from None
    if lines:
        raise EditError("Only an address takes headers. Give a command its variables in front: NAME=value COMMAND.")
    env = {}
    while words and (assignment := re.fullmatch(r"(?s)(\w+)=(.*)", words[0])):
        env[assignment[1]], words = assignment[2], words[1:]
    if not words:
        raise EditError("Give the command that starts the server, or its address.")
    words = [re.sub(r"^~(?=/|$)", "${userHome}", word) for word in words]
    return _name_for(words), {"command": words[0], "args": words[1:], "env": env} | chosen


def _name_for(words: list[str]) -> str:
    """The program, or the script or package that a launcher is given. No later word is used, as it may be a secret."""
    program, *arguments = (re.split(r"[/\\]", word) for word in words)
    given = next((path for path in arguments[:2] if not re.fullmatch(r"-.*|run", path[0])), [])
    for step in (program[-1], *reversed(given)):
        if (name := re.split(r"[.@]", step)[0]) and not re.fullmatch(_LAUNCHERS, name):
            return name
    return "server"
