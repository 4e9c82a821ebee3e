"""The JSON that tells an MCP client how to start the server."""

import json
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from gptstudio.desktop.launcher import BUNDLE
from gptstudio.library.collection import collection_root
from gptstudio.library.files import absolute
from gptstudio.mcp_server.scope import Scope


def client_configuration(
    paths: list[Path], only: Sequence[str] = (), *, by_entry: bool = False, environment: str = ""
) -> str:
    """The configuration that starts this copy of GPT Studio, which need not be on the client's PATH."""
    paths = [collection_root(absolute(path)) for path in paths]
    command, *options = _program()
    choices = [f"--only={key}" for key in only] + (["--by-entry"] if by_entry else [])
    choices += [f"--environment={environment}"] if environment else []
    server = {"command": command, "args": [*options, "mcp", *choices, *map(str, paths)], "env": _variables()}
    return json.dumps({"mcpServers": {_server_name(paths): server}}, indent=2, ensure_ascii=False)


def _program() -> list[str]:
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
