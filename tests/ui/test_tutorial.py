"""The tutorial, step by step. With GPTSTUDIO_TEST_PICTURES set, this also takes its pictures anew."""

import json
import os
import re
import subprocess

import pytest
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QApplication

from gptstudio.storage.folders import resource
from tests.mcp_server.clients import with_sdk_client
from tests.support.models import Says, calls

DOCS = resource().with_name("docs")
SENTENCE = "It was a very long day, a very hard day, and very hot."
VERDICT = "**very** comes three times in thirteen words, which is too often."


def blocks(language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (DOCS / "tutorial.md").read_text("utf-8"))


def type_at_a_terminal(block):
    for command, said in re.findall(r"(?m)^\$ (.+)\n((?:[^$].*\n)*)", block):
        done = subprocess.run(["sh", "-c", command], capture_output=True, text=True, check=False)
        assert (done.returncode, said in done.stdout) == (0, True), (command, done.stdout, done.stderr)


def take_picture(app, widget, name):
    if os.environ.get("GPTSTUDIO_TEST_PICTURES"):
        app.turn()
        app.window.statusBar().clearMessage()
        widget.grab().save(str(DOCS / f"tutorial-{name}.png"))


def new_tool(app, name, template=None):
    app.press("Ctrl+Shift+N")
    app.dialog()
    app.type(name)
    if template:
        app.choose("Template", template)
    app.answer("OK")
    app.expect(lambda: app.title, name)
    app.rest()


@pytest.mark.skipif(os.name == "nt", reason="the commands are a Unix shell's")
def test_the_tutorial(app, model_server):
    running, testing = blocks("console")
    app.menu("File", "New Registry…")
    app.dialog()
    app.type("~/my-tools")
    app.answer("OK")
    app.rest()
    new_tool(app, "Common Words")
    app.fill("text", SENTENCE)
    assert json.loads(app.run())[0] == {"word": "very", "count": 3}
    take_picture(app, app.window, "tool")
    app.focus(app.editor).moveCursor(QTextCursor.MoveOperation.End)
    app.press("Left", "Left", "F12")
    app.expect(lambda: app.path.name, "main.py")
    app.edit('"3"', '"4"')
    assert len(json.loads(app.run())) == 4
    type_at_a_terminal(running)

    dialog = app.settings("Models")
    app.choose("Kind of service", "Ollama")
    app.click("Add service", dialog)
    app.rest()
    app.fill("Address", model_server.url)
    app.click("Test connection")
    app.says("It offers 1 model", dialog)
    app.focus("Default model")
    app.choose("Default model", "tiny from Ollama")
    app.close_settings()
    new_tool(app, "Critic", "Prompt")
    app.paste_over(app.editor, *blocks("gpt"))
    app.save()
    app.fill("text", SENTENCE)
    model_server.script = [calls(("commonWords", {"text": SENTENCE, "top": "1"})), Says(VERDICT)]
    assert app.run().endswith(VERDICT)
    app.click("Inspector")
    take_picture(app, app.window, "agent")

    app.press("Ctrl+Shift+T")
    take_picture(app, app.dialog(), "test")
    app.answer("Save")
    app.rest()
    app.press("Ctrl+T")
    app.says("2 passed")
    app.rest()
    type_at_a_terminal(testing)
    assert len(model_server.requests) == 2
    app.edit("one sentence", "a few words")
    app.press("Ctrl+T")
    app.says("The recording is stale")
    model_server.script = [calls(("commonWords", {"text": SENTENCE, "top": "1"})), Says(VERDICT)]
    app.click("Record Again")
    app.says("2 passed")

    async def use(client):
        names = [tool.name for tool in (await client.list_tools()).tools]
        return names, (await client.call_tool("commonWords", {"text": "ha ha"})).content[0].text

    app.menu("Run", "Share", "Copy MCP Configuration…")
    app.answer("Copy")
    app.until(lambda: app.window.statusBar().currentMessage().startswith("Copied."))
    names, result = with_sdk_client(json.loads(QApplication.clipboard().text())["mcpServers"]["my-tools"], use)
    assert (names, json.loads(result)) == (["commonWords", "Critic"], [{"word": "ha", "count": 2}])
