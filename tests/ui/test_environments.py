import pytest
from PySide6.QtWidgets import QApplication, QFileSystemModel, QLineEdit

from gptstudio.library.environment_files import read_environments
from gptstudio.library.environments import FILE_NAME, IN_KEYRING
from tests.support.keyrings import files_holding
from tests.support.mcp_blocks import block
from tests.support.tools import CALLS_DAEMON, DAEMON
from tests.support.widgets import menu_item, shown

TEXT = """\
# Ours
version: 1
environments:
  staging:
    variables:
      SITE: staging.example  # No real customers.
  live:
    variables:
      SITE: live.example
      LOGIN: {keyring: true}
"""
SHOWS = '#!/bin/sh\necho "[$SITE] ${#LOGIN}"'


@pytest.fixture
def file(app, write):
    path = write(FILE_NAME, TEXT)
    app.open_text(SHOWS)
    return path


def offered(app):
    app.menu("Run", "Choose Environment…")
    return app.until(QApplication.activePopupWidget)


def pick(app, title):
    menu_item(popup := offered(app), title).trigger()
    popup.close()
    app.activate(app.window)


def edit(app, name=None):
    dialog = app.settings("Variables")
    if name:
        app.choose("Environment to edit", name)
        app.button("Add Variable", dialog)
    return dialog


def values(dialog):
    return [field for field in shown(dialog, QLineEdit) if field.accessibleName() == "Variable's value"]


def test_the_toolbar_chooses_for_one_registry_and_the_choice_lasts(app, launch, file):
    assert app.run() == "[] 0\n"
    pick(app, "staging")
    assert (app.run(), app.button("Environment").text()) == ("[staging.example] 0\n", "staging")
    app.open_text(SHOWS, name="other/tool.gpt")
    assert (app.run(), app.button("Environment").text()) == ("[] 0\n", "No environment")
    app.quit()
    again = launch(file.with_name("tool.gpt"))
    assert again.run() == "[staging.example] 0\n"


def test_disconnecting_ends_a_server_in_every_environment(app, file):
    app.open_text(block(), "Name: other\n#!sys.echo\nhi", name="server.gpt")
    for title in ("staging", "No environment"):
        pick(app, title)
        app.run(lambda: app.menu("Run", "Connect to the MCP Server"))
    app.pick_from_menu(app.item("server.gpt", "counter"), "Disconnect")
    app.pane("Services")
    app.expect(lambda: [row.text(1) for row in app.rows("Services")], ["stopped", "stopped"])


def test_a_choice_that_has_gone_runs_nothing_and_a_fault_leads_to_its_line(app, file):
    pick(app, "staging")
    file.write_text(TEXT.replace("staging:", "stage:"))
    app.run()
    app.says("there is no environment 'staging'; the known ones are: stage, live")
    file.write_text(TEXT.replace("true", "hunter2"))
    popup = offered(app)
    fault, *names = (action for action in popup.actions() if action.text())
    assert [each.text() for each in names] == ["No environment", "staging (missing)", "Edit Variables…"]
    fault.trigger()
    popup.close()
    assert (app.path, app.line) == (file, 10)


def test_the_first_environment_is_made_in_the_table_and_its_secret_reaches_no_file(app, work, tmp_path):
    app.open_text(SHOWS)
    dialog = edit(app)
    app.click("New Environment…", dialog)
    app.dialog()
    app.type("try")
    app.answer("OK")
    for name, value in [("SITE", "007"), ("LOGIN", "ghp_0123456789abcdefghijklmn")]:
        app.click("Add Variable", dialog)
        app.type(name)
        app.press("Tab")
        app.type(value)
    app.close_settings()
    written = "  try:\n    variables:\n      SITE: '007'\n      LOGIN: {keyring: true}\n"
    assert (work / FILE_NAME).read_text().endswith(f"version: 1\nenvironments:\n{written}")
    pick(app, "try")
    assert (app.run(), files_holding("ghp_0123", tmp_path)) == ("[007] 28\n", [])


def test_an_import_sorts_secrets_from_text_and_keeps_the_rest_of_the_file(app, file, write):
    source = write(".env", "SITE=new.example\nexport DB=postgres://me:pw@db/x\nSTRIPE_KEY=abc\nPORT=80\n")
    dialog = edit(app, "staging")
    app.click("Import .env…", dialog)
    app.choose_path(source)
    app.says("Imported 4 variables, 2 of them into the keyring.", dialog)
    added = "      DB: {keyring: true}\n      STRIPE_KEY: {keyring: true}\n      PORT: '80'\n"
    assert file.read_text() == TEXT.replace("staging.example", "new.example").replace("  live:", f"{added}  live:")


def test_an_import_shows_what_is_in_doubt_before_it_writes(app, file, write):
    lines = ["DB_PW=a", "AUTHORIZATION=Bearer b", "DB=Server=db;Password=c", "BUILD=a1B2c3D4e5F6", "SEED=z9Y8x7W6v5U4"]
    source = write(".env", "\n".join(lines))
    dialog = edit(app, "staging")
    app.click("Import .env…", dialog)
    app.choose_path(source)
    app.click("BUILD: a1B2c3D4e5F6", app.dialog())
    assert file.read_text() == TEXT
    app.answer("Continue")
    app.says("Imported 5 variables, 4 of them into the keyring.", dialog)
    in_keyring = dict.fromkeys(["DB_PW", "AUTHORIZATION", "DB", "SEED"], IN_KEYRING)
    expected = {"SITE": "staging.example", "BUILD": "a1B2c3D4e5F6", **in_keyring}
    assert read_environments(file.parent)["staging"].variables == expected


def test_an_import_shows_dot_files_keeps_blanks_and_tells_of_what_it_does_not_expand(app, file, write):
    source = write(".env", "SITE=\nLOGIN=\nURL=https://${SITE}/v1\n")
    dialog = edit(app, "live")
    app.click("Import .env…", dialog)
    listing = app.dialog().findChild(QFileSystemModel)
    folder = listing.index(str(source.parent))
    app.until(lambda: ".env" in [listing.index(at, 0, folder).data() for at in range(listing.rowCount(folder))])
    app.choose_path(source)
    app.says("is not expanded here, so write it out in URL.", dialog)
    assert read_environments(file.parent)["live"].variables == {
        "SITE": "",
        "LOGIN": IN_KEYRING,
        "URL": "https://${SITE}/v1",
    }


def test_an_edit_in_the_table_keeps_what_was_changed_in_the_file_meanwhile(app, file):
    dialog = edit(app, "staging")
    pulled = TEXT.replace("  live:", "      REGION: eu\n    model: tiny\n  live:")
    file.write_text(pulled)
    app.fill(values(dialog)[0], "new.example")
    app.choose("Environment to edit", "live")
    assert file.read_text() == pulled.replace("staging.example", "new.example")


def test_a_value_that_was_changed_in_the_file_too_is_not_written_over(app, file):
    dialog = edit(app, "staging")
    file.write_text(pulled := TEXT.replace("staging.example", "theirs.example"))
    app.fill(values(dialog)[0], "mine.example")
    app.close_settings()
    app.says(f"SITE has been changed in {FILE_NAME} too", dialog := edit(app))
    app.click("Discard", dialog)
    app.expect(lambda: [field.text() for field in values(dialog)], ["theirs.example"])
    assert file.read_text() == pulled


def test_a_new_environment_does_not_replace_one_that_was_added_in_the_file_meanwhile(app, file):
    dialog = edit(app, "staging")
    file.write_text(pulled := TEXT + "  try:\n    model: tiny\n")
    app.click("New…", dialog)
    asking = app.dialog()
    app.type("try")
    app.click("OK", asking)
    app.says("already an environment named 'try'", asking)
    app.answer("Cancel")
    assert file.read_text() == pulled


def test_a_faulty_row_is_not_saved_and_not_lost(app, file):
    dialog = edit(app, "staging")
    app.click("Add Variable", dialog)
    app.type("SITE")
    app.close_settings()
    app.says("Not saved. SITE is set twice.", dialog := edit(app))
    assert (len(values(dialog)), file.read_text()) == (2, TEXT)
    app.click("Discard", dialog)
    app.expect(lambda: len(values(dialog)), 1)


def test_a_rename_takes_the_secrets_and_the_choice_along_and_a_deletion_forgets_them(app, file, secrets_store):
    def is_stored():
        return "live-pass" in str(vars(secrets_store))

    pick(app, "live")
    app.says("LOGIN", app.form)
    dialog = edit(app, "live")
    app.fill(values(dialog)[1], "live-pass")
    app.click("Rename…", dialog)
    app.dialog()
    app.type("production")
    app.answer("OK")
    app.until(lambda: [field.placeholderText() for field in values(dialog)][1:] == ["Stored; type to replace"])
    app.close_settings()
    assert (app.run(), file.read_text()) == ("[live.example] 9\n", TEXT.replace("live:", "production:"))
    app.until(is_stored)
    app.click("Delete…", edit(app, "production"))
    app.answer("Delete")
    app.until(lambda: not is_stored())
    assert (app.button("Environment").text(), file.read_text()) == ("No environment", TEXT.partition("  live")[0])


def test_tests_run_in_the_chosen_one_and_history_keeps_each_runs_own(app, file, write):
    write("tool.gpt.tests.yaml", "version: 1\ntests:\n  - name: t\n    expect: {contains: staging.example}\n")
    pick(app, "staging")
    app.run()
    app.press("Ctrl+T")
    app.says("1 passed")
    pick(app, "No environment")
    app.press("Ctrl+T")
    app.says("1 failed")
    (past,) = app.recall_runs()
    assert "staging" in past.text(0)
    app.click_row(past)
    assert app.run(lambda: app.click("Run Again")) == "[staging.example] 0\n"


def test_the_form_names_the_model_that_the_environment_sets(app, write):
    write(FILE_NAME, TEXT.replace("  staging:\n", "  staging:\n    model: cheap-one\n"))
    app.open_text("Say hello.")
    pick(app, "staging")
    assert "cheap-one" in [field.placeholderText() for field in shown(app.form, QLineEdit)]


def test_services_and_a_copied_mcp_configuration_name_it(app, file):
    app.open_text(CALLS_DAEMON, DAEMON, name="site.gpt")
    app.run()
    pick(app, "staging")
    app.run()
    app.pane("Services")
    app.expect(lambda: [row.text(0) for row in app.rows("Services")], ["service", "service · staging"])
    app.menu("Run", "Share", "Copy MCP Configuration…")
    assert "run in the environment “staging”" in app.answer("Copy")
    app.until(lambda: "--environment=staging" in QApplication.clipboard().text())
