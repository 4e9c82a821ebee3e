import json

import keyring
import keyring.backends.fail
import pytest
from PySide6.QtWidgets import QLineEdit

from gptstudio.storage.vault import NOT_KEPT
from gptstudio.ui.actions import Command
from tests.support.driver import text_of
from tests.support.keyrings import files_holding
from tests.support.processes import is_alive
from tests.support.tools import ASKS_FOR_TOKEN, CALLS_DAEMON, DAEMON

SECRET = "s3cret-value"
USES_TOKEN = 'Name: main\nCredential: ask as acme\n#!/bin/bash\necho "$TOKEN has ${#TOKEN}"'


def settings(app, command):
    app.window.commands[command].trigger()
    app.activate(app.window.bench.settings_dialog)
    return app.window.bench.settings_dialog


def close_settings(app):
    app.click_button("Close", app.window.bench.settings_dialog)
    app.activate(app.window)


def run_and_answer(app, token):
    app.press("Ctrl+Return")
    dialog = app.dialog()
    assert dialog.form.fields["token"].input.editor.echoMode() is QLineEdit.EchoMode.Password
    app.type(token)
    assert "Your token?" in app.answer("OK")
    return app.finish()


@pytest.mark.parametrize("has_keyring", [True, False])
def test_a_credential_is_asked_once_and_is_in_no_file_and_no_pane(app, tmp_path, secrets_store, has_keyring):
    if not has_keyring:
        keyring.set_keyring(keyring.backends.fail.Keyring())
    app.open_text(USES_TOKEN, ASKS_FOR_TOKEN)
    assert run_and_answer(app, SECRET).endswith("•••••• has 12\n")
    assert app.run() == "•••••• has 12\n"
    page = settings(app, Command.CREDENTIALS).credentials
    app.until(page.list.topLevelItemCount)
    shown = app.everything_shown()
    assert ("acme" in shown, SECRET in shown, NOT_KEPT in shown) == (True, False, not has_keyring)
    assert files_holding(SECRET, tmp_path) == []
    assert (SECRET in str(secrets_store.entries)) == has_keyring


def test_a_mistyped_key_can_be_replaced_or_forgotten(app, secrets_store):
    app.open_text(USES_TOKEN, ASKS_FOR_TOKEN)
    run_and_answer(app, "mistyped")
    page = settings(app, Command.CREDENTIALS).credentials
    app.until(page.replace_button.isVisible)
    app.click(page.replace_button)
    app.dialog()
    app.type(SECRET)
    app.answer("OK")
    app.until(lambda: SECRET in str(secrets_store.entries))
    close_settings(app)
    assert app.run() == "•••••• has 12\n"
    settings(app, Command.CREDENTIALS)
    app.click(page.forget_button)
    app.until(lambda: not page.list.isVisible())
    close_settings(app)
    assert secrets_store.entries == {}
    assert run_and_answer(app, "a-third-one") == "•••••• has 11\n"


def test_a_question_with_options_is_a_choice(app):
    app.until(lambda: "Built-in" in app.labels())
    app.pick("Built-in", "sys.prompt")
    app.fill(app.fields["fields"], '[{"name": "size", "options": ["S", "L"]}]')
    app.press("Ctrl+Return")
    app.dialog()
    app.press("Down")
    app.answer("OK")
    assert app.finish() == '{"size": "L"}'


def test_fetching_asks_once_and_can_be_refreshed(app, server):
    server.pages["/a.gpt"] = "#!sys.echo\nfirst"
    app.open_text(f"Context: {server.url}/a.gpt\n#!/bin/sh\necho $GPTSCRIPT_CONTEXT")
    app.press("Ctrl+Return")
    assert f"Fetch {server.url}/a.gpt?" in app.answer("Fetch")
    assert app.finish() == "first\n"
    server.pages["/a.gpt"] = "#!sys.echo\nsecond"
    app.window.commands[Command.REFETCH].trigger()
    assert app.finish() == "second\n"
    assert settings(app, Command.REGISTRY).registry.permissions["Fetch"].isChecked()


def test_a_workspace_lasts_and_can_be_cleared_or_chosen(app, write, work):
    write("kit/index.yaml")
    app.open_text('#!/bin/sh\ncd "$GPTSCRIPT_WORKSPACE_DIR"; printf x >>count; cat count', name="kit/a/tool.gpt")
    assert (app.run(), app.run()) == ("x", "xx")
    page = settings(app, Command.REGISTRY).registry
    app.click_button("Clear…", page)
    assert "Delete everything in" in app.answer("Delete")
    app.until(lambda: page.banner.text)
    close_settings(app)
    assert app.run() == "x"
    settings(app, Command.REGISTRY)
    app.click_button("Choose…", page)
    app.choose_path(work)
    app.click_button("Clear…", page)
    app.until(lambda: "not cleared" in page.banner.text)
    close_settings(app)
    app.run()
    assert (work / "count").read_text() == "x"


def test_saved_variables_outlast_the_window_and_secret_ones_stay_off_the_disk(launch, tmp_path, secrets_store):
    app = launch()
    path = app.open_text('#!/bin/bash\necho "$REGION $API_TOKEN ${#API_TOKEN}"')
    variables = settings(app, Command.REGISTRY).registry.variables
    app.until(variables.isEnabled)
    for name, value in (("REGION", "north"), ("API_TOKEN", SECRET)):
        app.click(variables.add_button)
        app.type(name)
        app.press("Tab")
        app.type(value)
    app.click(variables.add_button)
    app.type("DSN")
    app.press("Tab")
    app.type(SECRET)
    app.qtbot.wait(50)
    assert files_holding(SECRET, tmp_path) == []
    app.click(variables.rows[-1].secret)
    close_settings(app)
    app.until(lambda: SECRET in str(secrets_store.entries))
    later = launch()
    later.open(path)
    assert later.run() == "north •••••• 12\n"
    assert files_holding(SECRET, tmp_path) == []


def test_services_show_restart_and_stop_a_daemon(app):
    app.open_text(CALLS_DAEMON, DAEMON)
    first = json.loads(app.run())["pid"]
    app.press("Ctrl+4")
    services = app.window.bottom.services.pane
    item = services.current
    assert [item.text(column) for column in range(3)] == ["service", "running", str(item.daemon.port)]
    app.until(lambda: "serving /do" in text_of(services.panel.view.transcript))
    app.click(services.restart_button)
    app.finish()
    assert (item.text(1), is_alive(first)) == ("running", False)
    second = json.loads(app.run())["pid"]
    app.press("Ctrl+4")
    app.click(services.stop_button)
    app.until(lambda: item.text(1) == "stopped")
    assert not is_alive(second)
