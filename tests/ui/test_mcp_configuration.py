import json
import socket
from contextlib import suppress

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from PySide6.QtWidgets import QApplication, QListWidget, QSpinBox

from tests.mcp_server.clients import on_a_thread, with_sdk_client
from tests.support.keyrings import files_holding
from tests.support.platforms import ON_WINDOWS

COMMAND = "Copy MCP Configuration…"


def copied(app):
    app.until(lambda: app.window.statusBar().currentMessage().startswith("Copied."))
    return json.loads(QApplication.clipboard().text())["mcpServers"]


def open_registry(app, write, work):
    write("index.yaml", "tools:\n  mail: {reference: mail.gpt}\n  chat: {reference: chat.gpt}")
    for name in ("mail", "chat"):
        write(f"{name}.gpt", "Name: Search\n#!sys.echo\nfound")
    app.open(work)


def test_with_all_ticked_the_whole_registry_is_served(app, write, work):
    open_registry(app, write, work)
    app.menu("Run", "Share", COMMAND)
    assert "2 of 2 ticked" in app.answer("Copy")
    assert copied(app)["work"]["args"][-2:] == ["mcp", str(work)]


def test_the_ticks_decide_what_a_client_gets(app, write, work):
    open_registry(app, write, work)
    app.menu("Run", "Share", COMMAND)
    app.dialog()
    app.click("None")
    assert not app.button("Copy").isEnabled()
    app.focus(app.find("Entries to serve", QListWidget)).setCurrentRow(1)
    app.press("Space")
    app.click("Put the entry in front of each tool's name")
    app.answer("Copy")

    async def use(client):
        return [tool.name for tool in (await client.list_tools()).tools]

    assert with_sdk_client(copied(app)["work"], use) == ["chat_Search"]


def test_a_files_row_offers_that_file(app, write, work):
    open_registry(app, write, work)
    app.pick_from_menu(app.item("work", "Tools", "chat"), COMMAND)
    app.answer("Copy")
    assert copied(app)["chat"]["args"][-1] == str(work / "chat.gpt")


def services(app):
    return [row.shown for row in app.rows("Services")]


def serve(app, port, *ticks):
    """Gives the configuration of the server that it starts."""
    app.dialog()
    if port:
        app.find("Port", QSpinBox).setValue(port)
    for tick in ticks:
        app.click(tick)
    app.answer("Serve")
    app.until(lambda: [row[1] for row in services(app)] == ["running"] and app.button("Copy Configuration").isEnabled())
    app.click("Copy Configuration")
    return json.loads(QApplication.clipboard().text())["mcpServers"]["work"]


def status_at(server):
    body = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    with suppress(httpx2.ConnectError):
        return httpx2.post(server["url"], json=body, headers=server["headers"], trust_env=False).status_code


def test_services_starts_and_stops_a_server_whose_configuration_goes_on_working(app, write, work, home):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    open_registry(app, write, work)
    app.menu("View", "Services")
    app.click("Serve over HTTP…")
    server = serve(app, port, "Put the entry in front of each tool's name")
    assert services(app) == [["work over HTTP", "running", str(port)]]

    async def use():
        async with (
            httpx2.AsyncClient(headers=server["headers"], trust_env=False, timeout=60) as http,
            Client(streamable_http_client(server["url"], http_client=http)) as client,
        ):
            return (await client.call_tool("chat_Search")).content[0].text.strip()

    assert on_a_thread(use) == "found"
    app.click("Stop", app.pane("Services"))
    app.expect(lambda: services(app), [["work over HTTP", "stopped", ""]])
    assert status_at(server) is None
    app.menu("Run", "Share", "Serve over HTTP…")
    again = serve(app, None)
    assert (again["url"], again["headers"]["Authorization"]) == (server["url"], server["headers"]["Authorization"])
    assert again["headers"]["GPTStudio-Client"] != server["headers"]["GPTStudio-Client"]
    assert files_holding(server["headers"]["Authorization"].split()[1], home) == []
    app.click("Stop", app.pane("Services"))
    app.expect(lambda: services(app)[0][1], "stopped")
    app.menu("Run", "Share", "Serve over HTTP…")
    serve(app, None, "Replace the token, which shuts out those who have it")
    assert status_at(server) == 401


def test_a_server_that_cannot_listen_says_why_under_services(app, write, work):
    open_registry(app, write, work)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        app.menu("Run", "Share", "Serve over HTTP…")
        app.dialog()
        app.find("Port", QSpinBox).setValue(taken.getsockname()[1])
        app.answer("Serve")
        app.expect(lambda: services(app), [["work over HTTP", "failed", ""]])
    cause = "cannot listen" if ON_WINDOWS else "address already in use"
    assert cause in app.pane("Services").content().current.service.last_words()
