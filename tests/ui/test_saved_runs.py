import pytest
from PySide6.QtWidgets import QTableView

from gptstudio.library.examples import EXAMPLES
from tests.support import inside
from tests.support.keyrings import files_holding
from tests.support.models import Says
from tests.support.processes import gptstudio
from tests.support.steps import begin_saving, run_tests

GREET = 'Name: Greet\nParam: who: x\nParam: apiKey: x\n#!/bin/sh\nprintf "Hi $WHO\\r\\nline 22 $APIKEY\\n"'
TESTS = """version: 1
tests:
  - {name: Ada, tool: greet, arguments: {who: Ada}, timeout: 90, expect: {contains: Hi Ada}}
  - {name: Bob, arguments: {who: Bob}, expect: {contains: Hi Bob}}
  - {name: other, tool: Other, expect: {output: fixed}}
"""


def badge(app, *labels):
    return inside.badge_of(app.item(*labels))


@pytest.fixture
def registry(app, write, work):
    write("index.yaml", "system:\n  greet:\n    reference: ./greet\n")
    write("greet/tool.gpt.tests.yaml", TESTS)
    app.open(work, write("greet/tool.gpt", f"{GREET}\n---\nName: Other\n#!sys.echo\nfixed"))


@pytest.mark.parametrize(
    ("way", "written"),
    [
        ("Is exactly", 'output: "Hi Ada\\r\\nline 22 ••••••\\n"'),
        ("Contains", "contains: Hi Ada"),
        ("Matches a pattern", "matches: Hi Ada"),
        ("Is anything", "exit: 0"),
    ],
)
def test_a_run_saved_as_a_test_passes_and_holds_no_secret(app, work, tmp_path, monkeypatch, way, written):
    app.open_text(GREET)
    begin_saving(app, who="Ada", apiKey="very-secret")
    app.type("greets")
    app.choose("The output", way)
    assert "reads APIKEY from the environment" in app.answer("Save")
    text = (work / "tool.gpt.tests.yaml").read_text("utf-8")
    assert "  - name: greets\n    tool: Greet\n    arguments:\n      who: Ada\n      apiKey: {env: APIKEY}\n" in text
    assert text.endswith(f"      {written}\n")
    assert files_holding("very-secret", tmp_path) == []
    monkeypatch.setenv("APIKEY", "another-secret")
    assert gptstudio("test", work).stdout.endswith("\n1 passed\n")
    assert app.field("Saved runs").itemText(0) == "greets"


def test_a_value_in_doubt_is_shown_before_it_is_saved(app, work):
    app.open_text("Param: code: x\n#!sys.echo\nhi")
    app.fill("code", "a1B2c3D4e5F6")
    app.run()
    app.press("Ctrl+Shift+T")
    app.button("code: a1B2c3D4e5F6", app.dialog())
    app.answer("Continue")
    app.answer("Save")
    text = (work / "tool.gpt.tests.yaml").read_text("utf-8")
    assert ("code: {env: CODE}" in text, "a1B2" in text) == (True, False)


def test_what_would_hold_a_short_secret_or_pass_anything_is_refused_in_the_dialog(app, work):
    app.open_text(GREET)
    dialog = begin_saving(app, apiKey="zq1")
    for way, text, fault in (
        ("Is exactly", None, "The expected text holds a secret"),
        ("Contains", "", "any output would pass"),
        ("Matches a pattern", "(", "not a regular expression"),
    ):
        app.choose("The output", way)
        if text is not None:
            app.fill("Expected text", text)
        app.click("Save", dialog)
        app.says(fault, dialog)
    app.answer("Cancel")
    assert not (work / "tool.gpt.tests.yaml").exists()


def test_saving_under_a_taken_name_replaces_that_test_alone(app, registry, work):
    begin_saving(app, who="Ada")
    app.answer("Replace")
    assert (work / "greet/tool.gpt.tests.yaml").read_text().endswith('\\n"\n' + TESTS.split("\n", 3)[3])


def test_a_run_that_has_no_file_or_no_end_cannot_be_saved(app):
    app.press("Ctrl+N")
    app.run()
    app.press("Ctrl+Shift+T")
    app.says("must be in a saved file")
    app.open_text("#!no-such-program")
    app.run()
    app.press("Ctrl+Shift+T")
    app.says("only a run that came to its end")


def test_an_example_gets_its_test_in_the_users_own_copy(app, home):
    before = (EXAMPLES / "greeting/tool.gpt.tests.yaml").read_text()
    app.open(EXAMPLES / "greeting/tool.gpt")
    begin_saving(app, who="Grace")
    app.answer("Save")
    (copy,) = home.rglob("greeting/tool.gpt.tests.yaml")
    assert copy.read_text().startswith(f"{before}\n  - name: Grace\n")
    assert (EXAMPLES / "greeting/tool.gpt.tests.yaml").read_text() == before


def test_saved_runs_fill_the_form_and_leave_a_typed_secret(app, registry):
    presets = app.field("Saved runs")
    assert [presets.itemText(index) for index in range(presets.count())] == ["Ada", "Bob"]
    app.fill("apiKey", "typed")
    app.unfold_options()
    presets.setFocus()
    app.press("Down")
    assert app.values(app.form) == {
        "Saved runs": "Ada",
        "who": "Ada",
        "apiKey": "typed",
        "Time limit, in seconds": "90",
    }
    app.press("Down")
    assert app.values(app.form) == {"Saved runs": "Bob", "who": "Bob", "apiKey": "typed"}
    app.go_to(7)
    assert (presets.count(), presets.itemText(0)) == (1, "other")


def test_verdicts_show_in_the_tree_and_a_failure_has_its_diff(app, registry):
    pane = run_tests(app)
    assert (app.says("passed", pane), badge(app, "work")) == ("3 passed", "3 passed")
    app.edit("fixed", "<i>changed</i>")
    run_tests(app)
    assert app.says("passed", pane) == "1 failed, 2 passed"
    assert app.find("Tests", QTableView).currentIndex().siblingAtColumn(0).data() == "Other: other"
    assert app.says("differs", pane) == "The output differs"
    assert "-fixed\n\\ No newline at the end\n+<i>changed</i>" in app.value("Details", pane)
    tools = [badge(app, "work", "System", "greet", name) for name in ("Greet", "Other")]
    app.item("work", "System").setExpanded(False)
    assert (tools, badge(app, "work", "System")) == (["2 passed", "1 failed"], "1 failed")
    app.click("Edit", pane)
    assert (app.path.name, app.line) == ("tool.gpt.tests.yaml", 5)
    app.edit("fixed", "<i>changed</i>")
    app.click("Run Again", pane)
    app.until(lambda: app.says("passed", pane) == badge(app, "work") == "3 passed")


def test_stop_ends_the_tests_and_a_broken_or_missing_file_is_explained(app, write, work):
    app.open_text("#!/bin/sh\ntouch begun; sleep 60")
    app.says("There is no test in", run_tests(app))
    tests = write("tool.gpt.tests.yaml", "version: 1\ntests: [{name: a}, {name: b}]")
    app.press("Ctrl+T")
    app.until((work / "begun").exists)
    app.press("Ctrl+.")
    assert app.says("not run", app.front_pane("Tests")) == "2 not run"
    assert not app.command("Run", "Stop").isEnabled()
    tests.write_text("version: 1\ntests: 3")
    app.says("'tests' must be a list", run_tests(app))
    app.item("tool.gpt").setExpanded(False)
    assert badge(app, "tool.gpt") == "1 failed"


def test_a_chat_under_test_gives_its_first_reply_and_ends(app, write, model):
    model.script = [Says("Hello.")]
    app.open_text("Chat: true\nGreet.")
    write("tool.gpt.tests.yaml", "version: 1\ntests: [{name: a, expect: {output: Hello.}}]")
    assert app.says("passed", run_tests(app)) == "1 passed"


def test_tests_follow_their_tool_through_a_rename_and_into_the_trash(app, registry, write, work, home):
    app.press("F2")
    app.dialog()
    app.type("Say Hi")
    app.answer("OK")
    app.answer("Rename")
    tests = work / "greet/tool.gpt.tests.yaml"
    assert tests.read_text() == TESTS.replace("tool: greet", "tool: Say Hi")
    assert app.says("passed", run_tests(app)) == "3 passed"
    write("greet/neighbour.gpt", "#!true")
    (home / ".local/share").mkdir(parents=True, exist_ok=True)
    app.pick_from_menu(app.item("work", "System", "greet"), "Move to Trash…")
    assert "Its tests go with it: tool.gpt.tests.yaml" in app.answer("Move to Trash")
    assert [path.name for path in tests.parent.iterdir()] == ["neighbour.gpt"]
