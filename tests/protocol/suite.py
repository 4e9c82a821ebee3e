"""MCP's own conformance suite. `make check-mcp` installs it, and runs the checks beside this file."""

import json
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

REVISIONS = ("2025-11-25", "2026-07-28")
_HOME = Path(sys.prefix, "mcp")
_PACKAGE = _HOME / "lib/node_modules/@modelcontextprotocol/conformance"
NODE = _HOME / "bin/node"
TYPESCRIPT_CLIENT = _PACKAGE.with_name("client") / "dist/index.mjs"
ISOLATED = Path(__file__).with_name("isolated.sh")


def required(side, revision):
    """The scenarios that a revision requires of a "client" or a "server"."""
    return yaml.safe_load((_PACKAGE / "requirements" / f"{revision}.yaml").read_text())[side]


def run_scenario(side, revision, scenario, *options, prefix=()):
    """Fail unless the scenario passes with no warning. Gives its checks."""
    interfaces = [name for _, name in socket.if_nameindex()]
    assert interfaces == ["lo"], "The suite listens on every interface, so run it with `make check-mcp`."
    with tempfile.TemporaryDirectory() as results:
        command = [*prefix, NODE, _PACKAGE / "dist/index.js", side, "--output-dir", results, *options]
        command += ["--spec-version", revision, "--scenario", scenario]
        ran = subprocess.run(command, capture_output=True, text=True, check=False, env=os.environ | {"NO_COLOR": "1"})
        checks = [check for file in Path(results).rglob("checks.json") for check in json.loads(file.read_text())]
    statuses = {check["status"] for check in checks}
    has_passed = ran.returncode == 0 and "SUCCESS" in statuses and statuses.isdisjoint(("FAILURE", "WARNING"))
    assert has_passed, ran.stdout + ran.stderr
    return checks
