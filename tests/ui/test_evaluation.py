"""Tables, mocks and judges in the window, and the views of a run of the tests."""

import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCompleter, QTableView

from tests.support.models import Says, calls
from tests.support.runs import gpt
from tests.support.steps import begin_saving, results, run_tests
from tests.support.widgets import cells_of, rows_of

pytestmark = pytest.mark.parametrize("model", ["tiny"], indirect=True)

DESK = gpt(
    "Name: Desk\nParam: question: x\nTools: Track, Refund\nHelp the customer.",
    "Name: Track\nDescription: Finds a parcel\n#!sys.echo\nin Oslo",
    "Name: Refund\nDescription: Handles orders\n#!/bin/sh\necho >> refunded; echo paid",
)
QUESTIONS = "Support questions;\nQuestion;Expected tool\nWhere is it?;Track\nMoney back!;Refund\n"
TESTS = 'version: 1\ntests:\n  - name: rows\n    table: rows.csv\n    expect:\n      calls: ["{{Expected tool}}"]\n'


def reply(request):
    """The small model picks the tool for refunds only once its description says so."""
    if request["messages"][-1]["role"] == "tool":
        return Says(f"It is {request['messages'][-1]['content'].strip()}.")
    understands = request["model"] != "small" or "money" in str(request["tools"])
    return calls(("Refund" if understands and "Money" in request["messages"][-1]["content"] else "Track", {}))


@pytest.fixture
def desk(app, model, write):
    model.script = [reply] * 40
    write("rows.csv", QUESTIONS)
    write("tool.gpt.tests.yaml", TESTS)
    app.open_text(DESK)


def compare_models(app):
    app.menu("Run", "Run Tests With…")
    app.dialog()
    app.fill("Model 1", "big")
    app.fill("Model 2", "small")
    app.answer("Run")
    app.turn()
    app.until(app.command("Run", "Run Tests").isEnabled)
    return app.front_pane("Tests")


def test_a_spreadsheet_leads_to_a_confused_pair_and_to_the_rows_that_a_better_description_fixes(app, model, work, home):
    model.script = [reply] * 16
    (home / "rows.csv").write_text(QUESTIONS, "utf-8-sig")
    app.open_text(DESK)
    app.menu("Run", "Test with a Table…")
    app.choose_path(home / "rows.csv")
    assert "Each of the 2 rows" in app.answer("Save")
    pane = compare_models(app)
    assert results(app, "Input", "big", "small", "Calls · small", "Answer · big") == [
        ["Where is it?", "passed", "passed", "Track", "It is in Oslo."],
        ["Money back!", "passed", "failed", "Track", "It is paid."],
    ]
    app.click("Tools Picked", pane)
    assert [app.rows("Expected and called tools")[0].text(at) for at in range(3)] == ["Refund", "Track", "1"]
    sides = [app.value(f"The description of the {side} tool") for side in ("expected", "called")]
    assert sides == ["Handles orders", "Finds a parcel"]
    app.click("Edit the expected tool", pane)
    app.expect(lambda: app.title, "Refund")
    app.edit("Handles orders", "Gives money back")
    app.click("Changes", compare_models(app))
    assert "small: 1/2 passed (50%) → 2/2 passed (100%)." in app.says("1 fixed.", pane)
    assert cells_of(app.find("Changed rows", QTableView))[0][:3] == ["fixed", "Desk: rows / 2", "small"]
    assert "-Handles orders\n+Gives money back" in app.value("Changed definitions")


def test_results_sort_filter_and_export(app, desk, work):
    pane = compare_models(app)
    grid = app.find("Tests", QTableView)
    grid.horizontalHeader().setSortIndicator(2, Qt.SortOrder.AscendingOrder)
    assert results(app, "Test") == [["rows / 2"], ["rows / 1"]]
    app.click("Show only failures", pane)
    assert results(app, "Test", "Reason · small") == [["rows / 2", "'Refund' was not called"]]
    app.click("Save as CSV or JSON", pane)
    app.choose_path(work / "out.json")
    app.until((work / "out.json").exists)
    assert len(json.loads((work / "out.json").read_text())["runs"]) == 4


def test_a_row_opens_in_the_inspector_after_a_restart(app, desk, launch, work):
    run_tests(app)
    app.quit()
    app = launch(work / "tool.gpt")
    app.says("2 passed", app.pane("Tests"))
    app.find("Tests", QTableView).setFocus()
    app.press("Down", "Return")
    (run,) = app.until(lambda: app.rows("The calls of the test"))
    assert [row.text(0) for row in rows_of(run)] == ["tiny", "Refund", "tiny"]


def test_stop_keeps_what_has_finished(app, model, write, work):
    write("rows.csv", "wait\n0\n60\n60")
    write("tool.gpt.tests.yaml", "version: 1\ntests: [{name: a, table: rows.csv}]")
    app.open_text('Param: wait: x\n#!/bin/sh\nsleep "$WAIT"')
    app.press("Ctrl+T")
    app.says("1 passed, 2 to go", pane := app.front_pane("Tests"))
    app.click("Stop", pane)
    app.says("1 passed, 2 not run", pane)
    assert app.value("Runs of the tests").endswith(" · 1/1, stopped")


def test_a_table_of_cases_is_edited_as_a_grid(app, desk, work):
    app.open(work / "rows.csv")
    grid = app.find("The table of cases", QTableView)
    app.until(lambda: cells_of(grid))
    grid.setFocus()
    app.type("When; where?\n")
    app.expect(lambda: cells_of(grid)[0], ["When; where?", "Track"])
    app.press("Down", "Down")
    app.type("New\n")
    app.expect(lambda: len(cells_of(grid)), 4)
    app.press("Ctrl+S")
    app.expect((work / "rows.csv").read_text, QUESTIONS.replace("Where is it?", '"When; where?"') + "New;\n")
    app.menu("Edit", "Undo")
    app.expect(lambda: len(cells_of(grid)), 3)
    app.press("Ctrl+F")
    assert not grid.isVisible()


def test_a_test_with_a_table_is_no_preset_of_the_form(app, model, write):
    write("tool.gpt.tests.yaml", f"{TESTS}  - name: plain\n")
    app.open_text(DESK)
    assert [(box := app.field("Saved runs")).count(), box.itemText(0)] == [1, "plain"]


def test_a_run_is_saved_as_a_row_with_its_recording(app, desk, model, work):
    begin_saving(app, question="Money, now")
    app.choose("Save as", "A row of rows.csv, in “rows”")
    assert "Really run each time: Refund." in app.answer("Save")
    assert (work / "rows.csv").read_text() == f"{QUESTIONS}Money, now;Refund\n"
    assert (app.says("passed", run_tests(app)), len(model.requests)) == ("3 passed", 6)


def test_a_run_is_saved_with_a_mock_and_a_judge_and_then_needs_no_model(app, model, work):
    model.script = [reply, reply, Says('{"reason": "It is.", "pass": true}')]
    app.open_text(DESK)
    begin_saving(app, question="Money")
    app.choose("Refund in the test", "Is mocked with this result")
    app.fill("Judge", "It is polite")
    assert "None of the tools that it called runs." in app.answer("Save")
    app.until((work / "tool.gpt.recordings.yaml").exists)
    assert app.says("passed", run_tests(app)) == "1 passed"
    assert (len(model.requests), (work / "refunded").read_text(), results(app, "Reason")) == (3, "\n", [["It is."]])


def test_a_made_up_result_is_saved_as_a_mock(app, model, work):
    model.script = [reply] * 2
    app.open_text(DESK)
    app.fill("question", "Money")
    app.menu("Debug", "Pause Before Every Call That a Model Makes")
    app.start()
    app.click("Made-up Result")
    app.fill("The made-up result", "invented")
    app.click("Continue")
    app.finish()
    app.press("Ctrl+Shift+T")
    app.answer("Save")
    assert "    mocks:\n      - tool: Refund\n        output: invented\n" in (work / "tool.gpt.tests.yaml").read_text()
    assert (app.says("passed", run_tests(app)), (work / "refunded").exists()) == ("1 passed", False)


def test_a_run_from_history_is_saved_as_a_test(app, model, work):
    model.script = [reply] * 4
    app.open_text(DESK)
    app.fill("question", "Where?")
    app.run()
    (past,) = app.recall_runs()
    app.until(lambda: rows_of(past))
    app.pick_from_menu(past, "Save as Test…")
    app.dialog()
    app.choose("The output", "Is exactly")
    assert "History has masked this run" in app.answer("Save")
    assert "output: It is in Oslo.\n      calls:\n        - {tool: Track}" in (work / "tool.gpt.tests.yaml").read_text()
    assert app.says("passed", run_tests(app)) == "1 passed"


def test_a_file_of_tests_is_completed_and_checked_as_it_is_typed(app, desk, work):
    app.open(work / "tool.gpt.tests.yaml")
    app.editor.setFocus()
    app.press("Ctrl+End")
    app.paste("    real: [")
    app.type("Tr")
    popup = app.editor.findChild(QCompleter).popup()
    app.until(popup.isVisible)
    assert popup.currentIndex().data() == "Track"
    popup.hide()
    app.type("ick]")
    app.pane("Problems")
    app.until(lambda: any("no tool 'Trick'; did you mean 'Track'?" in row.text(0) for row in app.rows("Problems")))
