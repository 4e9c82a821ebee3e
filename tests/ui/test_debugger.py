import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor, QTextCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QTextBrowser

from gptstudio.secrets.masking import MASK
from gptstudio.storage.folders import data_folder
from tests.support import inside
from tests.support.mcp_blocks import block
from tests.support.models import Refuses, Says, calls
from tests.support.schemas import typed
from tests.support.widgets import LEFT, all_rows_of, named, rows_of, state_of

AGENT = (
    "Name: main\nContext: day\nTools: look\nBe <b>brief</b>.",
    "Name: day\n#!sys.echo\nIt is Monday.",
    "Name: look\nDescription: Looks up\nParam: word: a word\n#!/bin/sh\necho $WORD >> looks; printf 'found %s' $WORD",
)
LOOK_LINE = 10
REQUEST, COMPARISON = "The request and its reply", "The runs side by side"
one_protocol = pytest.mark.parametrize("model", ["tiny"], indirect=True)


def look_up(*words, **more):
    return calls(*(("look", {"word": word}) for word in words), **more)


def text_of(app, name):
    return app.find(name, QTextBrowser).toPlainText()


def inspected(app, part):
    app.click(part)
    return text_of(app, REQUEST)


def is_in_order(text, *parts):
    for part in parts:
        assert part in text
        text = text.partition(part)[2]
    return True


def fragments(view):
    block = view.document().begin()
    while block.isValid():
        yield from (each.fragment() for each in block.begin())
        block = block.next()


def follow_link(app, words):
    view = app.find(REQUEST, QTextBrowser)
    link = next(each for each in fragments(view) if each.charFormat().isAnchor() and each.text() == words)
    cursor = QTextCursor(view.document())
    cursor.setPosition(link.position() + 1)
    view.setTextCursor(cursor)
    view.ensureCursorVisible()
    QTest.mouseClick(view.viewport(), LEFT, pos=view.cursorRect(cursor).center())


def comparison(app):
    """Its text, and the parts of it that are marked."""
    view = app.find(COMPARISON, QTextBrowser, app.front_pane("Compare"))
    app.until(view.toPlainText)
    painted = [each for each in fragments(view) if each.charFormat().background().style() is not Qt.BrushStyle.NoBrush]
    return view.toPlainText(), [text for each in painted if (text := each.text().strip())]


def add_to_selection(row):
    tree = row.treeWidget()
    tree.scrollToItem(row)
    QTest.mouseClick(tree.viewport(), LEFT, Qt.KeyboardModifier.ControlModifier, tree.visualItemRect(row).center())


def click_gutter(app, line):
    app.go_to(line)
    app.turn()
    QTest.mouseClick(app.gutter, LEFT, pos=QPoint(8, app.mark_area(line).center().y()))
    app.go_to(1)


def paused_before(app, title):
    app.says(f"Paused before “{title}”")
    return app.front_pane("Paused")


def requests_of(row):
    return [each for each in all_rows_of(row) if each.text(0).endswith("tiny")]


def run_agent(app, input_="Find a."):
    app.fill("Input", input_)
    return app.run()


# The inspector


def test_the_inspector_shows_each_request_now_and_in_the_next_launch(app, launch, model):
    def check(app):
        app.click("Inspector")
        text = inspected(app, "Messages")
        system = "System message", "GPT Studio", "Context day", "It is Monday.", "Prompt main", "Be <b>brief</b>."
        reply = "Reply", "Reasoning", "Hmm.", "Model calls", 'look {"word": "a"}', "Stop reason", "complete"
        facts = "10 tokens in, 3 out", "first token after", "in all"
        assert is_in_order(text, *facts, *system, "User", "Find a.", *reply)
        assert is_in_order(inspected(app, "Tools"), "look", "called in the reply", " tokens", "Looks up", '"a word"')
        app.choose("Request", "Request 2")
        assert is_in_order(inspected(app, "Messages"), "Find a.", "Its result", "found a", "Reply", "Done.")
        assert '"Done."' in inspected(app, "Received")
        assert inspected(app, "Sent").startswith("POST")
        QApplication.clipboard().clear()
        app.click("Copy what this part shows")
        assert json.loads(app.until(QApplication.clipboard().text)) == model.requests[1]

    model.script = [look_up("a", thinking="Hmm."), Says("Done.")]
    app.open_text(*AGENT)
    run_agent(app)
    check(app)
    app.click_row(requests_of(app.runs[0])[0])
    assert app.status.startswith("replied")
    app.quit()
    app = launch()
    app.pane("Runs")
    check(app)


@one_protocol
def test_the_inspector_shows_a_refusal_and_no_secret(app, model):
    model.script = [Refuses(400, "no, very-secret")]
    key = 'Name: key\n#!sys.echo\n{"env": {"CODE": "very-secret"}}'
    app.open_text("Credential: key\nContext: c\nGo.", "Name: c\n#!printenv CODE", key)
    app.run()
    app.click_row(requests_of(app.runs[0])[0])
    for part in ("Messages", "Sent", "Received"):
        text = inspected(app, part)
        assert (MASK in text, "very-secret" in text, "test-key" in text) == (True, False, False)
    assert is_in_order(inspected(app, "Messages"), "Reply", "Failed", f"no, {MASK}")


@one_protocol
def test_a_long_text_is_folded_and_can_be_searched_once_it_is_open(app, model):
    model.script = [Says("Done.")]
    app.open_text("Context: long\nGo.", "Name: long\n#!seq 1000 1099")
    app.run()
    app.click("Inspector")
    assert "1099" not in text_of(app, REQUEST)
    follow_link(app, "Show all 499 characters")
    app.click("Find in the request")
    app.type("1099")
    assert app.find(REQUEST, QTextBrowser).textCursor().selectedText() == "1099"


def test_a_run_from_the_first_version_of_history_says_what_it_lacks(launch):
    (folder := data_folder()).mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(folder / "history.sqlite3")) as store:
        store.executescript((Path(__file__).parents[1] / "history/version-1.sql").read_text())
    app = launch()
    pane = app.pane("Runs")
    app.click("Inspector")
    assert "from before history kept requests" in text_of(app, REQUEST)
    assert not named(pane, "Run Again from Here")


def test_history_compares_before_anything_has_run_in_this_launch(app, launch):
    app.open_text('Param: who: x\n#!/bin/sh\necho "$WHO"')
    for who in ("Ada", "Bob"):
        app.fill("who", who)
        app.run()
    app.quit()
    app = launch()
    app.click_row(app.recall_runs()[0])
    app.press("Ctrl+8")
    assert comparison(app)[1] == ["Ada", "Bob", "Ada", "Bob"]


@one_protocol
def test_a_preview_asks_no_model_and_opens_on_the_request(app, model):
    model.script = [Says("Done.")]
    app.open_text(*AGENT)
    run_agent(app)
    app.click("Output")
    app.edit("Monday", "Friday")
    app.go_to(1)
    app.run(lambda: app.menu("Debug", "Preview Request"))
    assert is_in_order(text_of(app, REQUEST), "no model was asked", "It is Friday.", "Find a.")
    assert "It is Friday." in inspected(app, "Sent")
    assert (app.runs[0].text(0), state_of(app.runs[0]), len(model.requests)) == ("main · preview", "not sent", 1)
    assert not named(app.window, "Run Again from Here")
    app.go_to(LOOK_LINE)
    assert not app.command("Debug", "Preview Request").isEnabled()


@one_protocol
def test_each_call_has_its_arguments_and_a_bar_along_the_time_of_its_run(app, model):
    model.script = [look_up("a"), Says("Done.")]
    app.open_text(*AGENT)
    app.run()
    first, look, last = (row for row in rows_of(app.runs[0]) if "context" not in row.text(0))
    assert inside.arguments_of(look).endswith(": a")
    assert bar_of(first, "purple")[0] < bar_of(look, "green")[0] < bar_of(last, "purple")[0]


def bar_of(row, tint):
    """The places that have the colour, along the foot of a row."""
    tree = row.treeWidget()
    picture, foot = tree.viewport().grab().toImage(), tree.visualItemRect(row).bottom() - 2
    return [x for x in range(picture.width()) if picture.pixelColor(x, foot) == QColor(inside.colours()[tint])]


# Run Again from Here


def test_a_run_goes_on_from_a_request_with_the_prompt_of_now(app, model, work):
    model.script = [look_up("a"), Says("Old."), Says("New."), Says("Newer.")]
    app.open_text(*AGENT)
    run_agent(app)
    app.edit("brief", "kind")
    second = requests_of(app.runs[0])[1]
    assert app.run(lambda: app.pick_from_menu(second, "Run Again from Here")).endswith("New.")
    assert ("kind" in model.system(), model.results(), (work / "looks").read_text()) == (True, ["found a"], "a\n")
    app.recall_runs(2)
    app.click("Inspector")
    assert app.run(lambda: app.click("Run Again from Here")).endswith("Newer.")
    assert model.results() == ["found a"]


@one_protocol
def test_a_nested_prompt_goes_on_by_itself(app, model):
    model.script = [calls(("inner", {"topic": "x"})), look_up("a"), Says("Old."), Says("Done."), Says("New.")]
    app.open_text("Name: outer\nTools: inner\nAsk.", "Name: inner\nParam: topic: x\nTools: look\nSeek.", AGENT[2])
    app.run()
    app.click("Inspector")
    app.choose("Request", "Request 3 · inner")
    assert app.run(lambda: app.click("Run Again from Here")).endswith("New.")
    assert (app.runs[0].text(0), model.system().endswith("Seek."), model.results()) == ("inner", True, ["found a"])


# Breakpoints


@one_protocol
def test_a_click_in_the_gutter_pauses_a_call_whose_arguments_can_be_changed(app, model, work):
    model.script = [look_up("a"), Says("Done.")]
    app.open_text(*AGENT)
    click_gutter(app, LOOK_LINE + 1)
    run = app.start()
    pane = paused_before(app, "look")
    assert app.is_saying("The model of “main” calls it.", pane)
    app.expect(lambda: (state_of(run), state_of(rows_of(run)[-1])), ("paused", "paused"))
    app.click("Variables", pane)
    assert ("WORD", "a") in [(row.text(0), row.text(1)) for row in app.rows("Variables")]
    app.click("Arguments", pane)
    app.fill("Arguments", '{"word": "b",}')
    app.click("Continue")
    app.says("line 1", pane)
    assert not (work / "looks").exists()
    app.fill("Arguments", '{"word": "b"}')
    app.press("F8")
    assert (app.finish().endswith("Done."), model.results()) == (True, ["found b"])
    assert "Paused" not in app.tab_titles("Panes about the tool")
    click_gutter(app, LOOK_LINE)
    model.script = [look_up("c"), Says("Done.")]
    assert app.run().endswith("Done.")


@one_protocol
def test_the_switch_pauses_each_call_of_a_model_and_results_can_be_made_up(app, model, work):
    model.script = [look_up("a", "b"), Says("Done.")]
    app.open_text(*AGENT)
    app.menu("Debug", "Pause Before Every Call That a Model Makes")
    app.start()
    pane = paused_before(app, "look")
    app.says("1 more call waits", pane)
    app.click("Made-up Result")
    app.fill("The made-up result", "invented")
    app.says("It will be skipped", pane)
    app.click("Continue")
    assert json.loads(app.value("Arguments")) == {"word": "b"}
    app.click("Made-up Result")
    app.choose("What happens to the call", "Skip it, and fail with this output")
    app.fill("The made-up result", "broken")
    app.click("Continue")
    app.finish()
    first, second = model.results()
    assert (first, second.endswith("broken"), "failed" in second) == ("invented", True, True)
    assert not (work / "looks").exists()


@one_protocol
def test_a_step_pauses_at_the_next_call_and_stop_ends_a_pause(app, model):
    model.script = [look_up("a")]
    app.open_text(*AGENT)
    app.press("F9")
    app.start()
    assert not named(paused_before(app, "main"), "Made-up Result")
    app.press("F10")
    app.says("“main” calls it as its context.", paused_before(app, "day"))
    app.click("Step")
    paused_before(app, "look")
    app.click("Stop this run")
    app.expect(lambda: state_of(app.runs[0]), "stopped")
    assert "Paused" not in app.tab_titles("Panes about the tool")
    app.menu("Debug", "Remove All Breakpoints")
    model.script = [Says("Done.")]
    assert app.run() == "Done."


def test_a_breakpoint_follows_its_tool_and_holds_for_a_program_that_calls_it(app):
    outer = """Name: outer
#!python3
import os, urllib.request
opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
opener.open(os.environ["GPTSCRIPT_URL"] + "/run", b'{"file": "renamed from tool.gpt"}').read()"""
    app.open_text(outer, "Name: inner\n#!sys.echo\nhi")
    click_gutter(app, 7)
    app.edit("inner", "renamed")
    app.go_to(1)
    app.start()
    app.says("“outer” calls it.", paused_before(app, "renamed"))
    app.press("F10")
    app.expect(lambda: state_of(app.runs[0]), "exit 0")
    assert "Paused" not in app.tab_titles("Panes about the tool")


@one_protocol
def test_a_breakpoint_holds_for_a_built_in_an_operation_and_the_tools_of_a_server(app, model, write, api):
    model.script = [calls(("timeNow", {})), calls(("countStock", {})), calls(("addUp", {"n": 2})), Says("Done.")]
    app.open(write("pets.yaml", api.pets))
    for route in (("pets.yaml", "Shop", "countStock"), ("Built-in", "sys.time.now")):
        app.pick(*route)
        app.press("F9")
    app.open_text("Tools: sys.time.now, countStock from pets.yaml, counter\nGo.", block())
    click_gutter(app, 4)
    app.start()
    for title in ("sys.time.now", "countStock", "add_up"):
        paused_before(app, title)
        app.press("F8")
    app.finish()
    assert (model.results()[-1], len(api.sent)) == ("total 2", 1)


@one_protocol
def test_a_prompt_with_an_output_filter_pauses_once_and_runs_again_with_that_filter(app, model):
    model.script = [look_up("a"), Says("Old."), Says("New.")]
    app.open_text(
        "Name: main\nTools: look\nOutput Filter: wrap\nGo.", AGENT[2], 'Name: wrap\n#!/bin/sh\necho "[$OUTPUT]"'
    )
    app.press("F9")
    run = app.start()
    paused_before(app, "main")
    app.press("F8")
    app.expect(lambda: state_of(run), "done")
    app.press("F9")
    again = app.run(lambda: app.pick_from_menu(requests_of(run)[1], "Run Again from Here"))
    assert (again.endswith("[New.]\n"), model.results()) == (True, ["found a"])


@one_protocol
def test_continue_ends_stepping_while_a_chat_waits(app, model):
    model.script = [Says("Hello."), look_up("a"), Says("Done.")]
    app.open_text("Name: main\nChat: true\nTools: look\nGo.", AGENT[2])
    app.press("F9")
    run = app.start()
    paused_before(app, "main")
    app.press("F10")
    app.expect(lambda: state_of(run), "waiting for you")
    app.click("Continue")
    assert "Paused" not in app.tab_titles("Panes about the tool")
    app.fill("Message", "Find a.")
    app.click("Send")
    app.until(lambda: "Done." in app.output)


@one_protocol
def test_an_input_changed_at_a_pause_is_compared_and_run_again_but_not_saved_as_a_test(app, model):
    model.script = [Says("One."), Says("Two."), Says("Three.")]
    app.open_text("Name: main\nGo.")
    run_agent(app, "Ada")
    app.press("F9")
    run = app.start()
    paused_before(app, "main")
    app.fill("Arguments", "Bob")
    app.press("F8")
    app.finish()
    app.menu("Debug", "Remove All Breakpoints")
    app.press("Ctrl+Shift+T")
    app.says("was changed at a pause")
    app.press("Ctrl+8")
    assert comparison(app)[1][:2] == ["Ada", "Bob"]
    app.pane("Runs")
    app.run(lambda: app.pick_from_menu(requests_of(run)[0], "Run Again from Here"))
    assert model.requests[2] == model.requests[1]


def test_a_number_that_is_changed_at_a_pause_stays_a_number(app):
    app.open_text(*typed({"properties": {"amount": {"type": "integer"}, "rate": {"type": "number"}}}))
    app.fill("amount", "500")
    app.fill("rate", "0.12345678901234567890")
    app.go_to(1)
    app.press("F9")
    app.start()
    pane = paused_before(app, "pick")
    app.paste_over("Arguments", app.value("Arguments", pane).replace("500", "42"))
    app.press("F8")
    assert app.finish().endswith('{"amount": 42, "rate": 0.12345678901234567890}')


def test_closing_the_window_during_a_pause_stops_the_run(app, launch):
    app.open_text("Name: a\n#!sys.echo\nhi")
    app.press("F9")
    app.start()
    paused_before(app, "a")
    app.quit()
    app = launch()
    app.pane("Runs")
    app.until(lambda: app.status.startswith("stopped"))


# Comparing


def test_two_runs_are_compared_from_the_console_and_from_history(app):
    app.open_text('Name: greet\nParam: who: x\n#!/bin/sh\necho "Hello, $WHO <i>!"')
    for who in ("Ada", "Bob", "Cy"):
        app.fill("who", who)
        app.run()
    app.press("Ctrl+8")
    text, marks = comparison(app)
    assert marks == ["Bob", "Cy", "Bob", "Cy"]
    assert is_in_order(text, "Input ≠", "Result ≠", "Hello, Bob <i>!", "Hello, Cy <i>!", "Outcome\n", "Time")
    app.says("What differs: input, result.")
    app.pane("Runs")
    add_to_selection(app.runs[2])
    app.pick_from_menu(app.runs[2], "Compare the Selected Runs")
    app.activate(app.window)
    app.expect(lambda: comparison(app)[1], ["Ada", "Cy", "Ada", "Cy"])
    app.recall_runs(3)
    app.click_row(app.past_runs[2])
    app.press("Ctrl+8")
    app.until(lambda: "no earlier run" in app.window.statusBar().currentMessage())
    add_to_selection(app.past_runs[1])
    app.press("Ctrl+8")
    app.expect(lambda: comparison(app)[1], ["Ada", "Bob", "Ada", "Bob"])
    app.click("Close the comparison")
    assert "Compare" not in app.tab_titles("Panes about runs and problems")


@one_protocol
def test_one_action_runs_an_input_on_several_models(app, model):
    model.script = [Says("It is red."), Says("It is blue."), Refuses(400, "out of order")]
    app.open_text("Name: ask\nChat: true\nModel: other\nAnswer.")
    app.fill("Input", "Which colour?")
    app.menu("Debug", "Run on Several Models…")
    app.click("Run and Compare", app.dialog())
    app.says("at least two")
    app.fill("Model 2", "small")
    app.fill("Model 3", "claude-big")
    app.answer("Run and Compare")
    text, marks = comparison(app)
    assert sorted(request["model"] for request in model.requests) == ["claude-big", "small", "tiny"]
    assert is_in_order(text, "ask · tiny", "ask · small", "ask · claude-big", "Which colour?", "Tokens", "10 in, 3 out")
    assert all(word in " ".join(marks) for word in ("red", "blue", "out of order"))


# All together


@one_protocol
def test_a_poor_description_is_found_mended_compared_and_kept_as_a_test(app, model):
    asked = {"city": "Oslo"}
    model.script = [calls(("getTime", asked)), Says("It is 12:00."), calls(("lookup", asked)), Says("It is raining.")]
    path = app.open_text(
        "Name: helper\nTools: get_time, lookup\n\nAnswer the question with your tools.",
        "Name: get_time\nDescription: Tells how things are in a city\nParam: city: The city\n\n#!sys.echo\n12:00",
        "Name: lookup\nDescription: Does stuff\nParam: city: The city\n\n#!sys.echo\nRain",
    )
    assert run_agent(app, "What is the weather in Oslo?").endswith("It is 12:00.")

    app.click("Inspector")
    assert is_in_order(inspected(app, "Tools"), "getTime", "(get_time)", "called in the reply", "lookup", "Does stuff")
    follow_link(app, "lookup")
    app.expect(lambda: app.title, "lookup")
    app.edit("Does stuff", "Gives the weather in a city")
    app.save()
    app.run(lambda: app.click("Run Again from Here"))
    assert model.requests[-1]["tools"][1]["function"]["description"] == "Gives the weather in a city"

    app.press("Ctrl+8")
    _, marks = comparison(app)
    app.says("What differs: tools offered, calls, result.")
    assert {"Does stuff", "Gives the weather in a city", "get_time", "lookup", "raining"} <= set(marks)

    app.press("Ctrl+Shift+T")
    app.fill(app.field("Name", app.dialog()), "asks for the weather")
    app.answer("Save")
    assert "tool: lookup" in path.with_name("tool.gpt.tests.yaml").read_text()
    app.press("Ctrl+T")
    app.says("1 passed")
    assert len(model.requests) == 4
