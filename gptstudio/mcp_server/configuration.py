"""The JSON that tells an MCP client how to start the server, or where to find it."""

import json
import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from gptstudio.desktop.launcher import BUNDLE
from gptstudio.library.collection import collection_root
from gptstudio.library.files import absolute
from gptstudio.mcp_server.endpoint import CLIENT_HEADER, new_token
from gptstudio.mcp_server.scope import Scope


class Choice(NamedTuple):
    """What the user wants a client to get."""

    paths: list[Path]
    only: Sequence[str] = ()
    by_entry: bool = False
    environment: str = ""

    def arguments(self) -> list[str]:
        options = [f"--only={key}" for key in self.only] + (["--by-entry"] if self.by_entry else [])
        options += [f"--environment={self.environment}"] if self.environment else []
        return [*options, *map(str, _roots(self.paths))]


def client_configuration(choice: Choice) -> str:
    """The configuration that starts this copy of GPT Studio, which need not be on the client's PATH."""
    command, *options = program()
    return _json(
        choice.paths, {"command": command, "args": [*options, "mcp", *choice.arguments()], "env": _variables()}
    )


def http_configuration(paths: list[Path], url: str, token: str) -> str:
    """Each configuration names another client."""
    headers = {"Authorization": f"Bearer {token}", CLIENT_HEADER: new_token()}
    return _json(paths, {"type": "http", "url": url, "headers": headers})


def _json(paths: list[Path], server: Mapping[str, object]) -> str:
    return json.dumps({"mcpServers": {_server_name(_roots(paths)): server}}, indent=2, ensure_ascii=False)


def _roots(paths: list[Path]) -> list[Path]:
    return [collection_root(absolute(path)) for path in paths]


def program() -> list[str]:
    if BUNDLE:
        return [str(Path(sys.executable).with_stem("gptstudio"))]
    # Without -P, a module in the client's working folder could stand in for one of ours.
    return [sys.executable, "-P", "-m", "gptstudio"]


def _variables() -> dict[str, str]:
    """Clients pass on few variables. These lead to the same interpreters, settings and keyring as ours."""
    names = ["PATH", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"]
    # Any other address of the bus is gone at the next login.
    if os.environ.get("DBUS_SESSION_BUS_ADDRESS") == f"unix:path={os.environ.get('XDG_RUNTIME_DIR')}/bus":
        names.append("DBUS_SESSION_BUS_ADDRESS")
    return {name: os.environ[name] for name in names if name in os.environ}


def _server_name(paths: list[Path]) -> str:
    """A server is named after what it serves, so that the entries of two registries can stand side by side."""
    return "-".join(re.findall(r"[a-z0-9]+", Scope(paths).name.lower())) or "gptstudio"
