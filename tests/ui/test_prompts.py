import json

from PySide6.QtWidgets import QApplication

from gptstudio.storage.folders import data_folder
from tests.support.keyrings import files_holding
from tests.support.models import Refuses, Says, calls
from tests.support.steps import say


def test_the_example_agent_edits_a_file_once_its_diff_is_allowed(launch, model, tmp_path):
    app = launch()
    edit = ("edit_file", {"path": "a.txt", "new_str": "hello"})
    model.script = [Says("What now?"), calls(edit), calls(edit), Says("Made it.")]
    app.pick("Examples", "Tools", "coding-agent", "Coding Agent")
    app.press("Ctrl+Return")
    say(app, "make a file")
    assert app.value("Details", app.dialog()).endswith("+hello")
    assert "wants to call sys.edit_file" in app.answer("Deny")
    app.until(lambda: len(model.requests) == 3)
    assert not list(tmp_path.rglob("a.txt"))
    app.answer("Allow once")
    app.until(lambda: app.output.endswith("Made it.\n"))
    app.click("End Chat")
    assert app.finish().startswith("What now?\nmake a file\n→ edit_file")
    (file,) = data_folder().glob("workspaces/*/a.txt")
    assert (file.read_text(), app.status.endswith("40 tokens in, 12 out")) == ("hello", True)
    assert "Message" not in app.fields()


def test_a_chat_goes_on_after_a_stop_in_mid_call(app, model, work):
    model.script = [Says("Hi."), calls(("nap", {})), Says("Fine.")]
    app.open_text("Chat: true\nTools: nap\nTalk.", "Name: nap\n#!/bin/sh\ntouch napping; sleep 60")
    app.press("Ctrl+Return")
    say(app, "rest")
    app.until((work / "napping").exists)
    app.press("Ctrl+.")
    say(app, "never mind")
    app.until(lambda: app.output.endswith("Stopped.\nnever mind\nFine.\n"))
    assert model.results()[0].endswith("stopped before it finished.")
    app.until(app.button("Send").isEnabled)
    app.press("Ctrl+.")
    app.finish()
    assert app.status.startswith("stopped")


def test_with_no_service_a_run_leads_to_the_models_page(app, model_server, tmp_path, secrets_store):
    app.open_text("Go.")
    app.run()
    app.click("Model Settings")
    dialog = app.settings_window()
    app.click("Add service", dialog)
    app.rest()
    app.fill("Address", model_server.url.removeprefix("http://"))
    app.fill("Key", "s3cret-value")
    model_server.script = [Refuses(401, "no"), Says("It works.")]
    for verdict in ("refused the key (401)", "Connected. It offers 1 model"):
        app.click("Test connection")
        app.says(verdict, dialog)
    app.close_settings()
    assert app.run() == "It works."
    assert (model_server.requests[0]["model"], model_server.headers[-1]["Authorization"]) == (
        "tiny",
        "Bearer s3cret-value",
    )
    assert (files_holding("s3cret-value", tmp_path), "s3cret-value" in str(secrets_store.entries)) == ([], True)


def test_a_typed_builtin_has_number_fields_and_a_schema_to_copy(app, home):
    (home / "a.txt").write_text("a\nb\nc")
    app.pick("Built-in", "sys.read_file")
    app.fill("path", "a.txt")
    app.fill("offset", "x1")
    app.press("Up")
    assert app.run() == "c"
    app.menu("Run", "Share", "Copy JSON Schema")
    offer = json.loads(QApplication.clipboard().text())
    assert (offer["name"], offer["input_schema"]["properties"]["limit"]["type"]) == ("read_file", "integer")
