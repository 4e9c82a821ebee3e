"""Tests of prompts in the window: saving their calls and replies, and running them in every way."""

import pytest
from PySide6.QtWidgets import QCheckBox, QTableView

from tests.support.models import Refuses, Says, calls
from tests.support.runs import gpt
from tests.support.steps import begin_saving, results, run_tests, say
from tests.support.widgets import shown

pytestmark = pytest.mark.parametrize("model", ["tiny"], indirect=True)

AGENT = gpt(
    "Name: Guide\nTools: Weather\nSay what the weather is.",
    'Name: Weather\nDescription: Gives the weather\nParam: city: x\n#!/bin/sh\ntest "$CITY" != Atlantis && echo rain',
)
RECORD = "Record the model's replies"


def weather(*cities):
    return calls(*(("Weather", {"city": city}) for city in cities))


def ticks(dialog):
    return {each.text(): each.isChecked() for each in shown(dialog, QCheckBox)}


@pytest.fixture
def recorded(app, model):
    model.script = [weather("Oslo"), Says("Rain.")]
    app.open_text(AGENT)
    begin_saving(app)
    app.answer("Save")


def test_saving_offers_the_calls_and_the_test_then_needs_no_model(app, model, work):
    model.script = [weather("Oslo", "Rome"), Says("Rain.")]
    app.open_text(AGENT)
    dialog = begin_saving(app)
    oslo, rome = (f'Weather {{"city": "{city}"}}' for city in ("Oslo", "Rome"))
    assert ticks(dialog) == dict.fromkeys([oslo, rome, "No call may fail", RECORD], True)
    app.click(oslo, dialog)
    app.answer("Save")
    expected = "      calls:\n        - {tool: Weather, arguments: {city: Rome}}\n      failed_calls: 0\n"
    assert (work / "tool.gpt.tests.yaml").read_text().endswith(expected)
    assert app.says("passed", run_tests(app)) == "1 passed"
    assert (app.value("Details").startswith("Answer, replayed\nRain."), len(model.requests)) == (True, 2)


def test_a_failed_call_is_pointed_out_and_fails_the_test(app, model, work):
    model.script = [weather("Atlantis"), Says("Sun.")] * 2
    app.open_text(AGENT)
    app.says("1 call of this run failed", dialog := begin_saving(app))
    app.click(RECORD, dialog)
    app.answer("Save")
    assert not (work / "tool.gpt.recordings.yaml").exists()
    app.says("1 call failed, and none may", pane := run_tests(app))
    assert 'The call Weather {"city": "Atlantis"} exited with code 1' in app.value("Details", pane)


def test_a_run_that_lacks_a_reply_cannot_be_recorded(app, model):
    model.script = [Says("Hi."), Refuses(400, "no")]
    app.open_text("Chat: true\nTalk.")
    app.start()
    say(app, "Oslo")
    app.until(lambda: len(model.requests) == 2)
    app.click("End Chat")
    app.finish()
    app.press("Ctrl+Shift+T")
    assert not app.button(RECORD, app.dialog()).isEnabled()
    assert "cannot be replayed" in app.answer("Cancel")


def test_a_stale_test_shows_the_change_and_is_recorded_again(app, model, recorded, work):
    app.edit("Gives the weather", "Gives the sky")
    app.says("The recording is stale: the tools of 'Guide' have changed", pane := run_tests(app))
    assert '+    "description": "Gives the sky"' in app.value("Details", pane)
    model.script = [weather("Oslo"), Says("Wet.")]
    app.click("Record Again", pane)
    app.says("1 passed", pane)
    assert "Wet." in (work / "tool.gpt.recordings.yaml").read_text()


def test_a_failing_reply_is_recorded_only_when_the_user_insists(app, model, recorded, work):
    app.says("1 passed", pane := run_tests(app))
    model.script = [Says("No idea.")] * 2
    app.click("Record", pane)
    assert app.says("the old recording stays", pane).endswith("stays")
    assert "Rain." in (work / "tool.gpt.recordings.yaml").read_text()
    app.click("Record Anyway", pane)
    app.until(lambda: "No idea." in (work / "tool.gpt.recordings.yaml").read_text())


def test_a_saved_call_that_failed_is_expected_to_fail(app, model, work):
    model.script = [weather("Atlantis"), Says("Sun.")]
    app.open_text(AGENT)
    dialog = begin_saving(app)
    assert ticks(dialog)['Weather {"city": "Atlantis"} (fails)']
    app.click("No call may fail", dialog)
    app.answer("Save")
    assert "{tool: Weather, arguments: {city: Atlantis}, fails: true}" in (work / "tool.gpt.tests.yaml").read_text()
    assert app.says("passed", run_tests(app)) == "1 passed"


def test_a_recording_follows_its_tool_through_a_rename(app, model, recorded):
    app.go_to(1)
    app.press("F2")
    app.dialog()
    app.type("Scout")
    app.answer("OK")
    app.answer("Rename")
    assert (app.says("passed", run_tests(app)), len(model.requests)) == ("1 passed", 2)


def test_models_are_compared_over_repeats_and_only_when_asked_for(app, model, recorded):
    def reply(request):
        return Says("Rain.") if request["model"] == "small" or len(request["messages"]) > 2 else weather("Oslo")

    model.script = [reply] * 6
    app.menu("Run", "Run Tests With…")
    dialog = app.dialog()
    for name, text in {"Model 1": "big", "Model 2": "small", "Runs of each test": "0", "Tests at a time": "2"}.items():
        app.fill(name, text)
    app.click("Run", dialog)
    app.says("a whole number from 1 to 1,000", dialog)
    app.fill("Runs of each test", "2")
    app.answer("Run")
    app.says("1 failed, 1 passed", pane := app.front_pane("Tests"))
    assert results(app, "Test", "big", "small", "Tokens · big", "Tokens · small") == [
        ["Guide: first run", "2/2", "0/2", "26", "13"]
    ]
    assert "\nsmall: 0/2 passed (0%) · 26 tokens · " in app.says("big: 2/2 passed (100%) · 52 tokens · ", pane)
    assert [each.column() for each in app.find("Tests", QTableView).selectedIndexes()] == [2]
    app.says("'Weather' was not called", pane)
    app.click("Run All", pane)
    app.expect(lambda: app.says("passed", pane), "1 passed")
    assert len(model.requests) == 8


def test_a_chat_is_saved_with_its_messages_and_replayed(app, model, work):
    model.script = [Says("Where?"), weather("Oslo"), Says("Rain."), Says("Bye.")]
    app.open_text(AGENT.replace("Tools:", "Chat: true\nTools:"))
    app.start()
    say(app, "Oslo")
    say(app, "Thanks")
    app.until(lambda: app.output.endswith("Bye.\n"))
    app.click("End Chat")
    app.finish()
    app.press("Ctrl+Shift+T")
    assert "your 2 messages" in app.answer("Save")
    assert "    messages:\n      - Oslo\n      - Thanks\n" in (work / "tool.gpt.tests.yaml").read_text()
    assert (app.says("passed", run_tests(app)), len(model.requests)) == ("1 passed", 4)
