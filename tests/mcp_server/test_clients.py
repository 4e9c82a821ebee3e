import json
import subprocess
import sys

import pytest

from gptstudio.library.examples import EXAMPLES
from gptstudio.mcp_server.configuration import Choice, client_configuration
from tests.mcp_server.clients import serving, with_sdk_client
from tests.support.processes import gptstudio

EXAMPLE_NAMES = [
    "Countdown",
    "listFiles",
    "readFile",
    "sqliteQuery",
    "Greet",
    "signMessage",
    "addNote",
    "listNotes",
    "countWords",
    "Forecaster",
    "Forecast",
    "Climate",
    "Librarian",
    "codingAgent",
]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_sdks_client_uses_the_examples_from_the_copied_configuration(write, mode):
    write("mcp.py", "raise SystemExit('a module of the working folder was imported')")
    server = json.loads(client_configuration(Choice([EXAMPLES / "index.yaml"])))["mcpServers"]["examples"]

    async def use(client):
        assert {tool.name for tool in (await client.list_tools()).tools} >= set(EXAMPLE_NAMES)
        calls = {
            "Countdown": ({"steps": 0}, "Lift-off!"),
            "listFiles": ({}, "mcp.py"),
            "readFile": ({"file": str(EXAMPLES / "files/notes.txt")}, "A tool is a header"),
            "sqliteQuery": ({"query": "SELECT name FROM planets WHERE has_rings"}, "Saturn"),
            "Greet": ({"who": "Zoë"}, "| Hello, Zoë. Have a good "),
        }
        for name, (arguments, words) in calls.items():
            result = await client.call_tool(name, arguments)
            assert (result.is_error, words in result.content[0].text) == (False, True)
        return await client.call_tool("Countdown", {"steps": "many"})

    failure = with_sdk_client(server, use, mode=mode)
    assert failure.is_error
    assert failure.content[0].text == "'Countdown' exited with code 1\nsteps must be a whole number, not 'many'"


def test_a_plain_client_gets_the_names_and_schemas_of_the_schema_command():
    with serving(EXAMPLES) as client:
        assert client.greeting["protocolVersion"] == "2025-06-18"
        assert [name for name in client.names() if name in EXAMPLE_NAMES] == EXAMPLE_NAMES
        listed = [
            {"name": tool["name"], "description": tool["description"], "input_schema": tool["inputSchema"]}
            for tool in client.ask("tools/list")["tools"]
        ]
        assert listed[1:3] == json.loads(gptstudio("schema", EXAMPLES / "files").stdout)
        assert "Hello, world." in client.result("Greet")
        [remark] = client.hang_up().splitlines()
        assert ("'Colours' is an MCP server itself" in remark, client.process.returncode) == (True, 0)


def test_a_subscriber_hears_of_a_new_tool(write, work):
    write("a.gpt", "#!sys.echo\na")
    [server] = json.loads(client_configuration(Choice([work])))["mcpServers"].values()

    async def use(client):
        async with client.listen(tools_list_changed=True) as changes:
            write("b.gpt", "#!sys.echo\nb")
            await anext(aiter(changes))
        return [tool.name for tool in (await client.list_tools()).tools]

    assert with_sdk_client(server, use) == ["a", "b"]


def test_the_configuration_leads_to_the_same_settings_and_a_lasting_keyring(work, monkeypatch):
    def variables(bus):
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", bus)
        return set(json.loads(client_configuration(Choice([work / "a", work / "b"])))["mcpServers"]["gptstudio"]["env"])

    monkeypatch.setenv("XDG_CONFIG_HOME", str(work))
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(work))
    monkeypatch.setenv("OPENAI_API_KEY", "never-copied")
    assert variables(f"unix:path={work}/bus") == {"PATH", "XDG_CONFIG_HOME", "DBUS_SESSION_BUS_ADDRESS"}
    assert variables(f"unix:path={work}/dbus-a1b2") == {"PATH", "XDG_CONFIG_HOME"}


def test_the_configuration_needs_neither_the_sdk_nor_qt():
    code = "import sys, gptstudio.mcp_server.configuration; print({'mcp', 'PySide6'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("arguments", [["nowhere"], ["--chdir", "nowhere", "."]])
def test_with_nothing_to_read_it_does_not_start(arguments):
    done = gptstudio("mcp", *arguments)
    assert (done.returncode, done.stdout, "nowhere" in done.stderr) == (2, "", True)
