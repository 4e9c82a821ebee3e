import asyncio
import json
import shlex
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QListView, QPlainTextEdit, QProgressBar

from gptstudio.runtime.credential_store import CredentialStore
from gptstudio.runtime.credentials.oauth_clients import OAuthClient, keep_client
from gptstudio.secrets.masking import MASK
from gptstudio.storage.vault import Vault
from tests.support.browser import browser_for
from tests.support.mcp_blocks import KNOWLEDGE, OFFICIAL, STUB, block, canned, shell_block, tool
from tests.support.mcp_web import WebServer
from tests.support.oauth import browse
from tests.support.platforms import PYTHON
from tests.support.processes import is_alive
from tests.support.steps import run_tests
from tests.support.widgets import named

TOOLS = ["add_up", "clear", "about", "reply", "ask", "wait", "crash", "grow"]
COUNTER = "tool.gpt", "counter"
DESCRIPTION = Qt.ItemDataRole.AccessibleDescriptionRole


def connect(app, *row):
    app.run(lambda: app.pick(*row, "Connect"))
    app.until(lambda: not app.labels(*row)[0].startswith("Connect"))


@pytest.fixture
def connected(app):
    app.open_text(block(), "Name: other\n#!sys.echo\nhi")
    connect(app, *COUNTER)


def test_nothing_starts_until_connect_which_lists_the_tools(app, work):
    app.open_text(shell_block("touch started; stub"))
    assert app.labels(*COUNTER) == ["Connect"]
    app.says("Connect to see this server's tools", app.form)
    app.rest()
    assert not (work / "started").exists()
    app.run(lambda: app.click("Connect", app.form))
    app.expect(lambda: app.labels(*COUNTER), TOOLS)
    app.says("The tree lists its 8 tools", app.form)
    app.pick_from_menu(app.item(*COUNTER), "Disconnect")
    app.expect(lambda: app.labels(*COUNTER), ["Connect"])
    app.pane("Services")
    app.expect(lambda: app.rows("Services")[0].text(1), "stopped")


def test_each_tool_has_a_typed_form_of_its_own(app, connected):
    app.pick(*COUNTER, "add_up")
    assert (app.title, app.selected) == ("add_up", ["add_up"])
    app.says("Adds to the total", app.form)
    app.fill("n", "20")
    assert (app.run(), app.run()) == ("total 20", "total 40")
    app.pick(*COUNTER, "clear")
    assert (app.title, app.values(app.form)) == ("clear", {})
    app.pick(*COUNTER, "add_up")
    assert app.value("n") == "20"
    app.go_to(app.editor.blockCount() - 1)
    app.expect(lambda: (app.title, app.selected), ("other", ["other"]))
    app.go_to(1)
    app.expect(lambda: (app.title, app.selected), ("counter", ["counter"]))


def test_blocks_that_share_a_server_each_list_what_they_allow(app):
    app.open_text(block(), block("few", allowedTools=["about"]))
    connect(app, *COUNTER)
    connect(app, "tool.gpt", "few")
    assert (app.labels(*COUNTER), app.labels("tool.gpt", "few")) == (TOOLS, ["about"])
    app.pick("tool.gpt", "few", "about")
    assert json.loads(app.run())["arguments"] == {}


def test_the_tree_follows_the_servers_list(app, connected):
    app.pick(*COUNTER, "grow")
    app.run()
    app.expect(lambda: app.labels(*COUNTER), [*TOOLS, "sprout"])
    assert app.selected == ["grow"]


def test_services_has_the_log_and_the_messages_and_restarts(app, connected):
    app.pick(*COUNTER, "about")
    first = json.loads(app.run())["pid"]
    services = app.pane("Services")
    app.until(lambda: "stub is up" in app.output)
    app.says("stub 1.2", services)
    app.click("Messages", services)
    messages = [(row.data(0, DESCRIPTION), row.text(0)) for row in app.rows("Messages")]
    assert messages[:2] == [("Sent", "initialize"), ("Received", "result of initialize")]
    assert messages[-2:] == [("Sent", "tools/call about"), ("Received", "result of tools/call about")]
    app.click_row(app.rows("Messages")[0])
    assert ("method", '"initialize"') in [(row.text(0), row.text(1)) for row in app.rows("The message")]
    app.start(lambda: app.click("Restart", services))
    app.until(lambda: [row.text(0) for row in app.rows("Messages")].count("result of initialize") == 2)
    assert not is_alive(first)


def test_a_server_that_dies_says_why_and_its_tools_start_it_again(app, connected):
    app.pick(*COUNTER, "crash")
    app.run()
    app.says("the MCP server 'counter' exited with code 1")
    app.says("It exited with code 1", app.pane("Services"))
    app.pick(*COUNTER, "clear")
    assert app.run() == "total 0"


def test_a_server_that_cannot_start_says_why(app):
    app.open_text(shell_block("echo no licence >&2; exit 3"))
    app.pane("Services")
    app.run(lambda: app.menu("Run", "Connect to the MCP Server"))
    app.says("no licence", app.front_pane("Runs"))
    app.says("The server exited with code 3", app.form)
    assert app.labels(*COUNTER) == ["Connect"]


def test_noise_is_pointed_out_and_a_server_that_hangs_can_be_given_up(app):
    app.open_text(shell_block("echo Starting up; stub"), block("mute", command="sleep", args=["600"]))
    connect(app, *COUNTER)
    assert "belongs on standard error and not standard output: Starting up" in app.output
    app.start(lambda: app.pick("tool.gpt", "mute", "Connect"))
    app.says("Waiting for the MCP server 'mute' to answer")
    app.click("Disconnect", app.form)
    app.says("the MCP server 'mute' was stopped")
    assert app.labels("tool.gpt", "mute") == ["Connect"]


def test_progress_shows_while_a_call_runs(app, connected):
    app.pick(*COUNTER, "wait")
    app.start()
    app.says("50% · Halfway")
    bar = app.find("Progress", QProgressBar)
    assert bar.value() * 2 == bar.maximum()
    app.press("Ctrl+.")
    app.wait_for_runs()
    assert not named(app.window, "Progress", QProgressBar)


def test_a_request_for_input_is_a_question(app, connected):
    app.pick(*COUNTER, "ask")
    app.start()
    app.dialog()
    assert app.values() == {"window": "yes", "meal": "No answer"}
    app.fill("Seats", "2")
    app.choose("meal", "Fish")
    assert "Your booking?" in app.answer("OK")
    assert json.loads(app.finish()) == {"action": "accept", "content": {"seats": 2, "window": True, "meal": "f"}}


def test_a_server_that_wants_oauth_gets_the_sign_in(app, wait):
    with WebServer() as web, browser_for("http") as browser:
        web.wants_token = True
        wait(keep_client(CredentialStore(Vault()), web.address, OAuthClient(redirect_url=web.redirect_url)))
        app.open_text(block(url=web.address))
        app.start(lambda: app.pick(*COUNTER, "Connect"))
        assert "wants you to sign in" in app.answer("OK")
        wait(asyncio.to_thread(browse, app.until(lambda: browser.opened)[0]))
        app.expect(QApplication.activeModalWidget, None)
        app.activate(app.window)
        app.pick(*COUNTER, "headers")
        assert json.loads(app.run())["Authorization"] == f"Bearer {MASK}"
        app.click("HTTP", app.pane("Services"))
        assert {"Sign-in: signed in", "POST /token"} <= {row.text(0) for row in app.rows("Messages")}
        app.quit()


def test_an_edited_block_takes_the_row_of_its_last_server(app, connected):
    app.edit('mcp_stub.py"', 'mcp_stub.py", "more"')
    app.pick(*COUNTER, "about")
    assert json.loads(app.run())["argv"] == ["more"]
    app.pane("Services")
    assert [row.text(1) for row in app.rows("Services")] == ["running"]


def test_the_filter_finds_a_servers_tools(app, connected):
    app.fill("Filter tools", "add_up")
    app.expect(lambda: app.labels(*COUNTER), ["add_up"])


def test_a_call_is_kept_in_history_and_as_a_test(app, connected, work):
    app.pick(*COUNTER, "add_up")
    app.fill("n", "7")
    app.run()
    app.click("Save this run as a test")
    app.answer("Save")
    app.until((tests := work / "tool.gpt.tests.yaml").exists)
    assert "tool: add_up" in tests.read_text()
    app.fill("n", "8")
    app.pick("tool.gpt", "other")
    app.recall_runs()
    app.expect(lambda: app.output, "total 7")
    app.do_with_run("Open in the Form")
    app.expect(lambda: (app.title, app.values(app.form).get("n")), ("add_up", "7"))


def test_pasted_servers_become_blocks_and_their_secrets_stay_out_of_the_file(app, home, work):
    path = app.open_text("Name: mine\n#!sys.echo\nhi")
    server = {"command": "python3", "args": [STUB], "env": {"API_KEY": "hunter2hunter2"}}
    app.go_to(1)
    app.paste(json.dumps({"mcpServers": {"counter": server}}))
    app.says("Added 1 MCP server. Kept out of the file")
    assert '"API_KEY": "${API_KEY}"' in app.text
    app.save()
    connect(app, *COUNTER)
    app.pick(*COUNTER, "about")
    assert json.loads(app.run())["env"]["API_KEY"] == MASK
    files = [each for folder in (home, work) for each in folder.rglob("*") if each.is_file()]
    assert path in files
    assert [each for each in files if b"hunter2" in each.read_bytes()] == []
    app.focus(app.editor)
    app.press("Ctrl+Z")
    assert app.text == "Name: mine\n#!sys.echo\nhi\n"


def test_a_paste_shows_what_is_in_doubt_before_it_writes(app):
    app.open_text("Name: mine\n#!sys.echo\nhi")
    app.go_to(1)
    env = {"BUILD": "a1B2c3D4e5F6", "SEED": "z9Y8x7W6v5U4"}
    app.paste(json.dumps({"mcpServers": {"counter": {"command": "x", "env": env}}}))
    app.click("BUILD: a1B2c3D4e5F6", app.dialog())
    assert "counter" not in app.text
    app.answer("Continue")
    app.says("Added 1 MCP server.")
    assert '"BUILD": "a1B2c3D4e5F6",\n    "SEED": "${SEED}"' in app.text


def test_the_template_runs_with_no_problems_and_passes_its_tests(app, write, work):
    write("index.yaml", "tools:\n")
    app.open(work)
    app.press("Ctrl+Shift+N")
    app.dialog()
    app.type("Words")
    app.choose("Template", "MCP server")
    app.answer("OK")
    app.until((work / "words/requirements.txt").exists)
    write("words/requirements.txt")  # The tests' own Python has the SDK.
    app.run(lambda: app.click("Connect", app.form))
    app.says("on revision 2026-07-28. The tree lists its 1 tool, 1 resource, 1 prompt", app.form)
    app.pick("work", "Tools", "words", "count_words")
    app.says("Read-only · Closed world", app.form)
    app.click("Output schema", app.form)
    assert '"result"' in app.find("Output schema", QPlainTextEdit).toPlainText()
    app.fill("text", "one two")
    assert app.run() == "2"
    app.says("No problems", app.pane("Problems"))
    app.press("Ctrl+T")
    app.says("1 passed")
    write(
        "words/tool.gpt.tests.yaml",
        """version: 1
tests:
  - {name: counts, tool: count_words, arguments: {text: one two three}, expect: {output: '3'}}
  - {name: rules, tool: 'resource:style', expect: {contains: short words}}
  - {name: asks, tool: 'prompt:shorten', arguments: {text: one two}, expect: {contains: 'fewer words: one two'}}
""",
    )
    app.says("3 passed", run_tests(app))


def test_a_tool_that_takes_any_members_has_a_form_for_them(app):
    app.open_text(block(env={"ABOUT_SCHEMA": '{"type": "object", "additionalProperties": {"type": "string"}}'}))
    connect(app, *COUNTER)
    app.pick(*COUNTER, "about")
    app.says("Give any arguments as JSON", app.form)
    app.click("Show the input as JSON")
    app.paste_over("Input as JSON", '{"team": "blue"}')
    assert '"arguments": {"team": "blue"}' in app.run()


def test_a_block_that_becomes_a_plain_tool_loses_the_form_of_its_servers_tool(app, connected):
    app.pick(*COUNTER, "add_up")
    app.until(lambda: app.title != "counter")
    app.edit("#!mcp", "#!sys.echo")
    app.expect(lambda: app.title, "counter")


def test_saving_any_file_of_a_server_restarts_it(app, write):
    write("server.py", Path(STUB).read_text())
    app.open_text(block(args=["server.py"]))
    connect(app, *COUNTER)
    app.pick(*COUNTER, "about")
    first = json.loads(app.run())["pid"]
    app.open(write("rules.md", "old"))
    app.edit("old", "new")
    app.save()
    app.pick(*COUNTER, "about")
    assert json.loads(app.run())["pid"] != first


def test_problems_lists_what_would_trip_a_client_until_disconnect(app):
    def problems():
        return {row.toolTip(0).rpartition("mcp-")[2].partition("<")[0] for row in app.rows("Problems")}

    tools = [tool("a b", inputSchema={"type": "object", "minProperties": "x"}), tool("empty", inputSchema={})]
    lists = json.dumps({"tools": {"tools": [*tools, tool("clear", outputSchema={"type": "object"})]}})
    app.open_text(block(command="sh", args=["-c", f'echo Hello; exec {PYTHON} "$0"', STUB], env={"LISTS": lists}))
    connect(app, *COUNTER)
    app.pick(*COUNTER, "clear")
    app.says("Presumed destructive", app.form)
    app.run()
    app.pane("Problems")
    app.expect(problems, {"bad-name", "bad-schema", "left-out", "no-description", "no-hints", "bad-result", "noise"})
    app.pick_from_menu(app.item(*COUNTER), "Disconnect")
    app.says("No problems")


def test_a_link_in_a_result_is_followed(app):
    app.open_text(KNOWLEDGE)
    connect(app, *COUNTER)
    assert app.labels(*COUNTER) == ["reply", "resource:rules", "resource:page", "resource:by-uri", "prompt:review"]
    app.pick(*COUNTER, "reply")
    app.click("Show the input as JSON")
    link = {"type": "resource_link", "uri": "kb://unlisted", "name": "More"}
    app.paste_over("Input as JSON", json.dumps({"result": {"content": [link]}}))
    app.run()
    app.click("Links")
    assert app.run(lambda: app.click_row(app.rows("Links")[0])) == "text of kb://unlisted"


def test_a_raw_request_is_sent_and_its_reply_shown(app, connected):
    services = app.pane("Services")
    app.click("Messages", services)
    for method, parameters in (("resources/read", '{"uri": "kb://x"}'), ("my/own", "")):
        app.click("Send…", services)
        app.dialog()
        app.fill("Method", method)
        app.paste_over("Parameters", parameters or "{}")
        app.answer("OK")
    app.says("It answered with the error -32601")
    app.until(
        lambda: {"result of resources/read kb://x", "error of my/own"} <= {row.text(0) for row in app.rows("Messages")}
    )


def test_the_protocol_is_chosen_in_the_menu_and_the_server_completes_arguments(app):
    def suggestions():
        popup = QApplication.activePopupWidget()
        model = popup.model() if isinstance(popup, QListView) else None
        return [model.index(row, 0).data() for row in range(model.rowCount())] if model else []

    app.open_text(block(command=sys.executable, args=[OFFICIAL]))
    app.run(lambda: app.pick_from_menu(app.item(*COUNTER), "Protocol", "2026-07-28"))
    app.activate(app.window)
    assert '"protocol": "2026-07-28"}' in app.text
    app.pick(*COUNTER, "prompt:tour")
    app.focus(app.field("city"))
    app.expect(suggestions, ["Oslo", "Rome", "Riga"])
    QTest.keyClicks(popup := QApplication.activePopupWidget(), "R")
    app.expect(suggestions, ["Rome", "Riga"])
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Return):
        QTest.keyClick(popup, key)
    app.activate(app.window)
    assert app.value("city") == "Rome"
    app.focus(app.field("sight"))
    app.expect(suggestions, ["Rome Zoo"])
    run_key = Qt.Key.Key_Return, Qt.KeyboardModifier.ControlModifier
    assert app.run(lambda: QTest.keyClick(popup, *run_key)) == "Plan a day in Rome"


def connect_without_a_file(app, typed):
    app.menu("File", "Connect to MCP Server…")
    app.dialog()
    app.paste_over("Command or address", typed)
    app.run(lambda: app.answer("OK"))


def test_a_command_is_connected_with_no_file_and_goes_with_its_tab(app, home):
    connect_without_a_file(app, f"API_KEY=hunter2hunter2 python3 {shlex.quote(STUB)} 'a b'")
    app.pick("Untitled.gpt", "mcp_stub", "about")
    about = json.loads(app.run())
    assert (about["argv"], about["env"]["API_KEY"], "hunter2" in app.text) == (["a b"], MASK, False)
    app.pane("Problems")
    app.expect(lambda: [row.text(0)[:14] for row in app.rows("Problems")], ["No description", "With no readOn"])
    app.menu("File", "Close")
    app.answer("Discard")
    app.until(lambda: not is_alive(about["pid"]))
    assert ("Untitled.gpt" in app.labels(), list(home.glob("*.gpt"))) == (False, [])


def test_an_address_is_connected_and_then_kept_as_a_block(app, work):
    with WebServer() as web:
        connect_without_a_file(app, web.address)
        app.press("Ctrl+S")
        app.choose_path(work / "kept.gpt")
        app.until(lambda: "kept.gpt" in app.labels() and "Untitled.gpt" not in app.labels())
        assert f'"url": "{web.address}"' in (work / "kept.gpt").read_text()
        app.quit()


def test_a_dropped_file_of_another_client_starts_nothing_until_connect(app, write, work):
    server = {"command": "sh", "args": ["-c", f'touch started; exec {PYTHON} "$0"', STUB]}
    app.drop(app.window, write(".mcp.json", json.dumps({"mcpServers": {"one": {"command": "x"}, "two": server}})))
    app.expect(lambda: app.labels(".mcp.json"), ["one", "two"])
    app.rest()
    assert not (work / "started").exists()
    connect(app, ".mcp.json", "two")
    app.pick(".mcp.json", "two", "clear")
    assert app.run() == "total 0"


def test_a_long_address_in_a_question_is_shown_whole(app, connected):
    page = {"mode": "url", "message": "Pay", "url": f"https://{'a' * 60}.example/{'b' * 200}", "elicitationId": "1"}
    app.pick(*COUNTER, "ask")
    app.click("Show the input as JSON")
    app.paste_over("Input as JSON", json.dumps(page))
    app.start()
    box = app.find("Message", QPlainTextEdit, app.dialog())
    assert page["url"] in box.toPlainText()
    assert (box.horizontalScrollBar().maximum(), box.verticalScrollBar().maximum()) == (0, 0)
    app.answer("OK")
    app.until(lambda: "decline" in app.output)


def test_tools_whose_names_differ_in_letter_case_each_have_their_form(app):
    schemas = {
        name: {"type": "object", "properties": {field: {"type": "string"}}}
        for name, field in (("About", "a"), ("about", "b"))
    }
    app.open_text(canned(tools={"tools": [tool(name, inputSchema=schema) for name, schema in schemas.items()]}))
    connect(app, *COUNTER)
    app.pick(*COUNTER, "About")
    app.fill("a", "one")
    app.pick(*COUNTER, "about")
    app.fill("b", "two")
    assert json.loads(app.run())["arguments"] == {"b": "two"}
    app.pick(*COUNTER, "About")
    assert app.values(app.form) == {"a": "one"}
