import json

import keyring
import keyring.backends.fail
import psutil
import pytest
from PySide6.QtGui import QFontInfo
from PySide6.QtWidgets import QApplication, QLabel, QLineEdit, QTreeWidget

from gptstudio.storage.vault import NOT_KEPT
from tests.support.fonts import is_monospace, skip_without_monospace
from tests.support.keyrings import files_holding
from tests.support.processes import is_alive
from tests.support.tools import ASKS_FOR_TOKEN, CALLS_DAEMON, DAEMON
from tests.support.widgets import all_rows_of

SECRET = "s3cret-value"
USES_TOKEN = 'Name: main\nCredential: ask as acme\n#!/bin/bash\necho "$TOKEN has ${#TOKEN}"'


def everything_shown(app):
    """The text of every label, line and list, and the output and the input of every call."""
    texts = [widget.text() for kind in (QLabel, QLineEdit) for widget in app.window.findChildren(kind)]
    for tree in app.window.findChildren(QTreeWidget):
        columns = range(tree.columnCount())
        texts += [row.text(column) + row.toolTip(column) for row in all_rows_of(tree) for column in columns]
    for call in all_rows_of(app.find("Runs and their calls", QTreeWidget)):
        app.click_row(call)
        for _ in ("its output", "its input"):
            texts.append(app.finish())
            app.click("Input")
    return "\n".join(texts)


def run_and_answer(app, token):
    app.press("Ctrl+Return")
    assert app.field("token", app.dialog()).echoMode() is QLineEdit.EchoMode.Password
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
    app.settings("Credentials")
    app.until(lambda: app.rows("Credentials"))
    app.rest()
    shown = everything_shown(app)
    assert ("acme" in shown, SECRET in shown, NOT_KEPT in shown) == (True, False, not has_keyring)
    assert files_holding(SECRET, tmp_path) == []
    assert (SECRET in str(secrets_store.entries)) == has_keyring


def test_a_mistyped_key_can_be_replaced_or_forgotten(app, secrets_store):
    app.open_text(USES_TOKEN, ASKS_FOR_TOKEN)
    run_and_answer(app, "mistyped")
    app.click("Replace…", app.settings("Credentials"))
    app.dialog()
    app.type(SECRET)
    app.answer("OK")
    app.until(lambda: SECRET in str(secrets_store.entries))
    app.close_settings()
    assert app.run() == "•••••• has 12\n"
    app.click("Forget", page := app.settings("Credentials"))
    app.says("None yet.", page)
    app.close_settings()
    app.expect(lambda: secrets_store.entries, {})
    assert run_and_answer(app, "a-third-one") == "•••••• has 11\n"


def test_a_question_with_options_is_a_choice(app):
    app.pick("Built-in", "sys.prompt")
    app.fill("fields", '[{"name": "size", "options": ["S", "L"]}]')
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
    assert app.run(lambda: app.menu("Run", "Refresh Remote Tools and Run")) == "second\n"
    assert app.button("Fetch remote tools without asking", app.settings("Registries")).isChecked()


def test_a_workspace_lasts_and_can_be_cleared_or_chosen(app, write, work):
    write("kit/index.yaml")
    app.open_text('#!/bin/sh\ncd "$GPTSCRIPT_WORKSPACE_DIR"; printf x >>count; cat count', name="kit/a/tool.gpt")
    assert (app.run(), app.run()) == ("x", "xx")
    page = app.settings("Registries")
    app.click("Clear…", page)
    assert "Delete everything in" in app.answer("Delete")
    app.says("The workspace is empty.", page)
    app.close_settings()
    assert app.run() == "x"
    app.settings("Registries")
    app.click("Choose…", page)
    app.choose_path(work)
    app.click("Clear…", page)
    app.says("not cleared", page)
    app.close_settings()
    app.run()
    assert (work / "count").read_text() == "x"


def test_saved_variables_outlast_the_window_and_secret_ones_stay_off_the_disk(launch, tmp_path, secrets_store):
    app = launch()
    path = app.open_text('#!/bin/bash\necho "$REGION $API_TOKEN ${#API_TOKEN}"')
    app.settings("Variables")
    for name, value in (("REGION", "north"), ("API_TOKEN", SECRET), ("DSN", SECRET)):
        app.add_variable(name, value, "Add Saved Variable")
    app.rest()
    assert files_holding(SECRET, tmp_path) == []
    app.click(app.beside(QApplication.focusWidget(), "Secret: masked in output, and stored only in the keyring"))
    app.close_settings()
    app.until(lambda: SECRET in str(secrets_store.entries))
    app.quit()
    later = launch()
    later.open(path)
    assert later.run() == "north •••••• 12\n"
    assert files_holding(SECRET, tmp_path) == []


def test_services_show_restart_and_stop_a_daemon(app):
    app.open_text(CALLS_DAEMON, DAEMON)
    first = json.loads(app.run())["pid"]
    app.press("Ctrl+4")
    (row,), services = app.rows("Services"), app.front_pane("Services")
    (port,) = {each.laddr.port for each in psutil.Process(first).net_connections()}
    assert [row.text(column) for column in range(3)] == ["service", "running", str(port)]
    app.until(lambda: "serving /do" in app.output)
    app.run(lambda: app.click("Restart", services))
    assert (row.text(1), is_alive(first)) == ("running", False)
    second = json.loads(app.run())["pid"]
    app.press("Ctrl+4")
    app.click("Stop", services)
    app.expect(lambda: row.text(1), "stopped")
    assert not is_alive(second)


def test_the_systems_own_font_for_code_is_among_the_choices_even_if_it_does_not_declare_its_fixed_pitch(app):
    skip_without_monospace()
    app.open_text("Name: a")
    family = QFontInfo(app.editor.font()).family()
    app.settings()
    app.choose("Font for code and output", family)
    assert is_monospace(app.editor.font())
