import json

import pytest
from PySide6.QtWidgets import QLineEdit, QTreeWidget

from gptstudio.storage.folders import data_folder
from tests.support import inside
from tests.support.keyrings import files_holding
from tests.support.processes import gptstudio
from tests.support.widgets import shown

GREET = (
    'Name: Greet\nParam: who: x\nParam: password: x\nContext: Day\n#!/bin/sh\necho "$WHO ${#PASSWORD} $EXTRA"',
    "Name: Day\n#!sys.echo\nMonday",
)


def run_with(app, **values):
    for name, value in values.items():
        app.fill(name, value)
    return app.run()


def listed(app):
    rows = (row for row in app.rows("Runs and their calls") if not row.isHidden())
    return [f"{row.text(0)} {inside.arguments_of(row)}" for row in rows]


def history_of(app, rows):
    app.press("Ctrl+L", "Ctrl+7")
    app.expect(lambda: len(app.past_runs), rows)
    if rows:
        app.until(app.button("Run Again").isEnabled)
    return app.front_pane("Runs")


def test_a_past_run_is_found_and_read_in_the_next_launch(launch):
    first = launch()
    first.open_text(*GREET)
    run_with(first, who="Ada")
    run_with(first, who="<b>Bob</b>")
    first.quit()
    app = launch()
    pane = history_of(app, 2)
    assert listed(app) == ["Greet who: <b>Bob</b>", "Greet who: Ada"]
    app.expect(lambda: app.output, "<b>Bob</b> 0 \n")
    app.type("ADA monday")
    app.expect(lambda: app.output, "Ada 0 \n")
    assert (len(app.past_runs), app.status[:6]) == (1, "exit 0")
    app.press("Down", "Right", "Down")
    assert app.find("Runs and their calls", QTreeWidget).currentItem().text(0) == "Day · context"
    app.expect(lambda: app.output, "Monday")
    app.fill("Search runs", "nobody")
    app.says("No run matches.", pane)
    assert (app.output, app.button("Run Again").isEnabled()) == ("", False)


def test_running_again_asks_for_the_secret_and_uses_the_text_of_now(app, tmp_path):
    app.open_text(*GREET)
    assert run_with(app, who="Ada", password="first-secret") == "Ada 12 \n"
    app.edit('echo "', 'echo "now ')
    app.click("Run Again", history_of(app, 1))
    assert list(app.fields(app.dialog())) == ["password (argument)"]
    app.type("zq1")
    assert app.run(lambda: app.answer("OK")) == "now Ada 3 \n"
    assert (len(app.runs), len(app.past_runs)) == (1, 1)
    history_of(app, 2)
    assert files_holding("first-secret", tmp_path) == files_holding("zq1", tmp_path) == []


def test_a_run_of_the_command_line_appears_and_opens_in_its_form(app, write):
    write("far/tool.gpt", "Name: first\n#!true\n---\nName: Echo\nParam: n: x\n#!/bin/sh\necho $N; exit 3")
    history_of(app, 0)
    gptstudio("run", "--sub-tool", "echo", "--timeout", "90", "far", '{"n": 1.50}')
    app.expect(lambda: app.output, "1.50\n")
    assert listed(app) == ["Echo n: 1.50"]
    app.do_with_run("Open in the Form")
    app.expect(lambda: (app.title, app.values(app.form)), ("Echo", {"n": "1.50"}))
    app.unfold_options()
    assert app.value("Time limit, in seconds") == "90"
    assert app.run() == "1.50\n"


@pytest.mark.parametrize("is_open_at_launch", [True, False])
def test_a_form_remembers_its_last_run_apart_from_secrets(launch, is_open_at_launch):
    first = launch()
    path = first.open_text(*GREET)
    first.unfold_options()
    first.add_variable("EXTRA", "more")
    first.add_variable("MY_TOKEN", "hidden-value")
    run_with(first, who="Ada", password="first-secret")
    if not is_open_at_launch:
        first.press("Ctrl+W")
        first.expect(lambda: first.files, [])
    first.quit()
    app = launch()
    app.open(path)
    app.expect(lambda: app.value("who"), "Ada")
    assert app.value("password") == ""
    names = [field for field in shown(app.form, QLineEdit) if field.accessibleName() == "Variable's name"]
    assert [field.text() for field in names] == ["EXTRA", "MY_TOKEN"]
    app.press("Ctrl+Return")
    app.says("MY_TOKEN needs its value", app.form)
    assert app.runs == []
    app.fill(app.beside(names[1], "Variable's value"), "typed-again")
    assert app.run() == "Ada 0 more\n"


def test_history_is_cleared_or_turned_off_only_after_asking(app, tmp_path, home, settings_file):
    app.open_text(*GREET)
    run_with(app, who="Lovelace")
    history_of(app, 1)
    app.do_with_run("Clear History…")
    app.answer("Cancel")
    assert files_holding("Lovelace", tmp_path) == [data_folder() / "history.sqlite3"]
    app.do_with_run("Clear History…")
    app.answer("Clear")
    app.expect(lambda: app.past_runs, [])
    assert files_holding("Lovelace", tmp_path) == []
    run_with(app, who="Babbage")
    history_of(app, 1)
    app.press("Ctrl+,")
    app.settings_window()
    app.choose("History", "Off")
    assert "Turn history off" in app.answer("Remove")
    app.expect(lambda: app.past_runs, [])
    app.rest()
    assert (files_holding("Babbage", tmp_path), json.loads(settings_file.read_text())["historyMegabytes"]) == ([], 0)


def test_a_damaged_store_is_reported_in_the_window(launch):
    (folder := data_folder()).mkdir(parents=True)
    (folder / "history.sqlite3").write_text("Not a database. " * 20)
    app = launch()
    assert app.says("It was set aside as history.damaged-")


def test_a_run_that_quitting_stops_is_kept(launch):
    first = launch()
    first.open_text("#!/bin/sh\necho begun; sleep 60")
    first.start()
    first.until(lambda: first.output)
    first.quit()
    app = launch()
    history_of(app, 1)
    app.expect(lambda: app.output, "begun\n")
    assert app.status.startswith("stopped")


def test_clearing_makes_forms_forget_at_once(launch):
    first = launch()
    path = first.open_text(*GREET)
    run_with(first, who="Ada")
    first.go_to(8)
    assert first.title == "Day"
    first.quit()
    app = launch()
    history_of(app, 1)
    app.do_with_run("Clear History…")
    app.answer("Clear")
    app.expect(lambda: app.past_runs, [])
    app.rest()
    app.open(path)
    app.go_to(1)
    assert (app.value("who"), app.values(app.form)) == ("", {})
    app.press("Ctrl+1", "Ctrl+E")
    assert app.field("who").hasFocus()


@pytest.fixture
def mixed(app):
    """A run of the window, one of the command line, and another of the window."""
    path = app.open_text(*GREET)
    run_with(app, who="Ada")
    gptstudio("run", str(path), '{"who": "Bob"}')
    run_with(app, who="Cy")
    app.expect(lambda: listed(app), ["Greet who: Cy", "Greet who: Bob", "Greet who: Ada"])


def test_past_and_present_runs_are_listed_once_each_and_searched_together(app, mixed):
    app.fill("Search runs", "ada monday")
    app.expect(lambda: (listed(app), app.output), (["Greet who: Ada"], "Ada 0 \n"))
    assert run_with(app, who="Di") == "Di 0 \n"
    app.expect(lambda: len(listed(app)), 4)


def test_a_run_of_the_window_is_compared_with_one_of_history(app, mixed):
    app.press("Ctrl+8")
    app.says("What differs: input, result.")


def test_clearing_the_list_leaves_its_runs_in_history(app, mixed):
    app.press("Ctrl+L")
    assert (listed(app), app.output) == ([], "")
    app.click("Show Earlier Runs")
    app.expect(lambda: len(app.past_runs), 3)


def test_a_run_that_the_window_still_has_runs_again_without_asking_and_shows_no_secret(app):
    app.open_text(*GREET)
    run_with(app, who="Ada", password="first-secret")
    assert app.run(lambda: app.click("Run Again")) == "Ada 12 \n"
    assert "first-secret" not in "".join(listed(app))
