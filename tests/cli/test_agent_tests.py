"""`gptstudio test` on prompts: their calls, their chats, and their recordings."""

import shutil
from xml.etree import ElementTree

import pytest

from gptstudio.config.models import DEFAULT_MODEL
from gptstudio.config.settings import Settings
from tests.support.keyrings import files_holding
from tests.support.models import Refuses, Says, calls
from tests.support.processes import gptstudio
from tests.support.runs import gpt

WEATHER = """Name: Get Weather
Description: Gives the weather
Param: city: Which city
Param: days: How many
#!/bin/sh
test "$CITY" != Atlantis || { echo "no such city" >&2; exit 3; }
echo "$CITY" >> asked; echo rain"""
AGENT = gpt(
    "Name: Guide\nTools: Get Weather, Erase as wipe\nSay what the weather is.", WEATHER, "Name: Erase\n#!sys.echo"
)
RECORDINGS = "tool.gpt.recordings.yaml"


def weather(*cities):
    return calls(*(("getWeather", {"city": city, "days": 2}) for city in cities))


@pytest.fixture
def model(model_server, monkeypatch):
    """One protocol will do, since a recording knows of none."""
    monkeypatch.setenv("OPENAI_BASE_URL", model_server.url)
    Settings(pytest.fail).set(DEFAULT_MODEL, "tiny")
    return model_server


@pytest.fixture
def save(write):
    """Write a tool, and a test for each of those members, named by its number."""

    def save(tool, *members, folder="."):
        write(f"{folder}/tool.gpt", tool)
        tests = "".join(f"- {{name: t{number}, {each}}}\n" for number, each in enumerate(members))
        write(f"{folder}/tool.gpt.tests.yaml", f"version: 1\ntests:\n{tests}")

    return save


@pytest.fixture
def offline(monkeypatch):
    """Run the tests with no model service set up."""

    def offline(*arguments):
        with monkeypatch.context() as patch:
            patch.delenv("OPENAI_BASE_URL")
            return gptstudio("test", *(arguments or ["."]))

    return offline


def reports(done):
    return f"\n{done.stdout}".split("\n[")[1:]


def test_calls_are_held_to_their_order_arguments_and_outcomes(save, model):
    oslo, atlantis = (f"{{tool: get weather, arguments: {{city: {city}}}}}" for city in ("Oslo", "Atlantis"))
    cases = {
        f"calls: [{oslo}, {atlantis}, Erase], never: [Guide, sys.exec], failed_calls: 2": "passed",
        "calls: [{tool: Get Weather, arguments: {days: 2}}, wipe]": "passed",
        f"calls: [{atlantis}, {oslo}], failed_calls: 2": "'get weather' was not called in the expected order",
        f"calls: [{oslo}, {oslo}]": "or not as often",
        "calls: [{tool: Get Weather, arguments: {city: Rome}}]": '"Rome"}\n    +Get Weather {"city": "Oslo"',
        "calls: [{tool: Get Weather, arguments: {days: '2'}}]": "was called with other arguments",
        "calls: [Guide]": "'Guide' was not called",
        "never: wipe": "'wipe' was called, and must never be",
        "never: Erose": "there is no tool 'Erose'; did you mean 'Erase'?",
        "never: sys.exce": "did you mean 'sys.exec'?",
        "calls: [wipe, Erase]": "-Erase\n    +Erase (no such tool)",
        "never: getWeather": "did you mean 'Get Weather'?",
        "failed_calls: 0": '"Atlantis", "days": 2} exited with code 3:\n      no such city',
    }
    model.script = [weather("Oslo", "Atlantis"), calls(("wipe", {}), ("Erase", {})), Says("Rain.")] * len(cases)
    save(AGENT, *(f"expect: {{{members}}}" for members in cases))
    for report, said in zip(reports(gptstudio("test", ".")), cases.values(), strict=True):
        assert (said in report, "FAILED" in report) == (True, said != "passed"), report


def test_an_expected_call_must_succeed_unless_the_test_says_otherwise(save, model):
    oslo, atlantis = (f"tool: Get Weather, arguments: {{city: {city}}}" for city in ("Oslo", "Atlantis"))
    cases = {
        f"calls: [{{{atlantis}}}]": "exited with code 3 (if it should, give it 'fails: true')",
        f"calls: [{{{atlantis}, fails: true}}, {{{oslo}}}]": "passed",
        f"calls: [{{{oslo}, fails: true}}]": "the call of 'Get Weather' succeeded, and should fail",
        "calls: [Get Weather]": "passed",
        "calls: [Get Weather, Get Weather]": '+Get Weather {"city": "Atlantis"} (fails)',
        f"calls: [{{{atlantis}}}], failed_calls: 2": "passed",
        "calls: [sys.write]": "the call of 'sys.write' ",
        f"calls: [{{{atlantis}, fails: true}}, sys.write], failed_calls: 1": "the call of 'sys.write' ",
    }
    cities = calls(*(("getWeather", {"city": city}) for city in ("Atlantis", "Oslo")))
    model.script = [cities, calls(("write", {"filename": "a", "content": "b"})), Says("Rain.")] * len(cases)
    save(AGENT.replace("Tools:", "Tools: sys.write,"), *(f"expect: {{{members}}}" for members in cases))
    for report, said in zip(reports(gptstudio("test", ".")), cases.values(), strict=True):
        assert (said in report, "FAILED" in report) == (True, said != "passed"), report


def test_a_replayed_test_fails_once_the_tool_that_it_expects_is_broken(save, model, offline):
    save(AGENT, members := "expect: {calls: [Get Weather], contains: Rain}")
    model.script = [weather("Oslo"), Says("Rain.")]
    assert gptstudio("test", "--record", ".").returncode == 0
    save(AGENT.replace("echo rain", "exit 1"), members)
    assert "the call of 'Get Weather' exited with code 1" in offline().stdout


def test_the_call_that_ends_a_chat_has_not_failed(save, model):
    save("Chat: true\nTools: sys.chat.finish\nServe.", "messages: [Hi], expect: {calls: [sys.chat.finish]}")
    model.script = [Says("Yes?"), calls(("chatFinish", {"return": "Done"}))]
    assert gptstudio("test", ".").stdout.endswith("\n1 passed\n")


@pytest.mark.parametrize("messages", ["", "messages: [Hi], "])
def test_an_agent_that_holds_the_chat_at_its_end_has_not_failed(save, model, messages):
    desk, clerk = "Name: Desk\nChat: true\nAgents: Clerk\nGreet.", "Name: Clerk\nChat: true\nServe."
    save(gpt(desk, clerk), f"{messages}expect: {{calls: [Clerk]}}")
    model.script = [calls(("Clerk", {})), Says("Yes?"), Says("Well?"), Says("Bye.")]
    done = gptstudio("test", ".")
    assert done.returncode == 0, done.stdout


def test_a_json_result_is_searched_by_path(save):
    cases = {
        "'$.rows[0]': {name: Saturn, rings: true, moons: 3}, $.zip: 007, $.none: null": "passed",
        "'$.rows[*].moons': [3.0, 1], '$.rows[?@.rings == true].name': Saturn, $..nothing: []": "passed",
        "'$.rows[1].moons': true": "-$.rows[1].moons: true\n    +$.rows[1].moons: 1",
        "'$.rows[0].rings': 'true'": '-$.rows[0].rings: "true"\n    +$.rows[0].rings: true',
        "'$.rows[*].name': Saturn": '+$.rows[*].name: ["Saturn", "Earth"]',
        "'$.rows[0]': {name: Saturn}": "the output differs at '$.rows[0]'",
        "$.gone: null": "the output has nothing at '$.gone'",
    }
    rows = '[{"name": "Saturn", "rings": true, "moons": 3}, {"name": "Earth", "rings": false, "moons": 1}]'
    tool = gpt(f'#!sys.echo\n{{"rows": {rows}, "zip": "007", "none": null}}', "Name: prose\n#!sys.echo\nNo.")
    save(tool, *(f"expect: {{json: {{{members}}}}}" for members in cases), "tool: prose, expect: {json: {$: 1}}")
    expected = [*cases.values(), "the output is not JSON: expecting value at line 1, column 1"]
    for report, said in zip(reports(gptstudio("test", ".")), expected, strict=True):
        assert (said in report, "FAILED" in report) == (True, said != "passed"), report


def test_a_replay_needs_no_service_and_its_tools_really_run(save, model, offline, work):
    save(AGENT, "input: Oslo, expect: {output: Rain., failed_calls: 0}")
    model.script = [weather("Oslo"), Says("Rain."), Says("Sun.")]
    assert " s, 26 tokens, recorded)" in gptstudio("test", "--record", ".").stdout
    recorded = (work / RECORDINGS).read_text("utf-8")
    assert " s, replayed)\n\n1 passed" in offline().stdout
    assert (work / "asked").read_text() == "Oslo\nOslo\n"
    assert "+Sun." in gptstudio("test", "--live", ".").stdout
    assert (work / RECORDINGS).read_text("utf-8") == recorded
    (work / "tool.gpt").write_text(AGENT.replace("echo rain", "exit 1"))
    assert "1 call failed, and none may" in offline().stdout


def test_each_change_that_makes_a_recording_stale_is_shown(save, model, offline, work):
    agent = gpt(AGENT.replace("Tools:", "Context: clock\nTools:"), "Name: clock\n#!/bin/sh\necho $$")
    save(agent, "input: Oslo")
    model.script = [weather("Oslo"), Says("Rain.")]
    gptstudio("test", "--record", ".")
    cases = [
        (agent.replace("echo rain", "echo sun"), "input: Oslo", ["passed"]),
        (agent.replace("Say", "Sing"), "input: Oslo, expect: {exit: 1}", ["the text of 'Guide' has", "+Sing what"]),
        (agent.replace("Gives the", "Makes"), "input: Oslo", ["the tools of", '+    "description": "Makes weather"']),
        (agent.replace("Which city", "A town"), "input: Oslo", ["(getWeather)", '+          "description": "A town"']),
        (agent, "input: Rome", ["the input of 'Guide' has changed", "-Oslo\n    +Rome"]),
        (agent.replace("#!/bin/sh\necho $$", "Tell the time."), "input: Oslo", ["the recording is stale", "clock"]),
    ]
    for number, (tool, members, _) in enumerate(cases):
        save(tool, members, folder=f"copies/{number}")
        shutil.copy(work / RECORDINGS, work / f"copies/{number}")
    for report, (_, _, said) in zip(reports(offline("copies")), cases, strict=True):
        assert (all(each in report for each in said), "--record" in report) == (True, said != ["passed"]), report


def test_a_changed_added_or_removed_fixed_context_makes_a_recording_stale(save, model, offline, work):
    others = "Name: kit\nShare Context: rules", "Name: clock\n#!/bin/sh\necho $$", "Name: rules\n#!sys.echo\nIn French."
    with_rules, without = (gpt(f"Context: {names}\nGreet.", *others) for names in ("clock, kit", "clock"))
    cases = [
        (with_rules, with_rules, "passed"),
        (with_rules, with_rules.replace("In French", "Refuse"), "-In French.\n    +Refuse."),
        (with_rules, without, "the context of '2' has changed"),
        (without, with_rules, "+In French."),
    ]
    for number, (before, _, _) in enumerate(cases):
        save(before, "input: Hi", folder=number)
    model.script = [Says("Bonjour.")] * len(cases)
    gptstudio("test", "--record", ".")
    for number, (_, after, _) in enumerate(cases):
        save(after, "input: Hi", folder=number)
    for report, (_, _, said) in zip(reports(offline()), cases, strict=True):
        assert (said in report, "is stale" in report) == (True, said != "passed"), report


def test_agents_that_run_side_by_side_get_their_own_replies_whichever_asks_first(save, model, offline, work):
    # An agent's context waits for the file that the agent named in `first` makes with its call.
    wait = (
        'Name: turn\nParam: city: x\n#!/bin/sh\n[ "$CITY" = "$(cat first)" ] || until [ -s asked ]; do sleep 0.01; done'
    )
    scout = "Name: scout\nParam: city: x\nContext: turn with ${city} as city\nTools: Get Weather\nLook."
    expected = ", ".join(f"{{tool: Get Weather, arguments: {{city: {city}}}}}" for city in ("Oslo", "Rome"))
    save(gpt("Tools: scout\nCompare.", scout, WEATHER, wait), f"expect: {{calls: [{expected}], output: Both.}}")
    seen = []

    def reply(request):
        city = next((each for each in ("Oslo", "Rome") if each in str(request["messages"][1:2])), None)
        has_results = request["messages"][-1]["role"] == "tool"
        seen.append(city)
        if "Compare." in request["messages"][0]["content"]:
            return Says("Both.") if has_results else calls(("scout", {"city": "Oslo"}), ("scout", {"city": "Rome"}))
        return Says(f"Wet in {city}.") if has_results else weather(city)

    model.script = [reply] * 6
    (work / "first").write_text("Oslo")
    assert gptstudio("test", "--record", ".").stdout.endswith("\n1 passed\n")
    (work / "asked").unlink()
    (work / "first").write_text("Rome")
    assert offline().stdout.endswith("\n1 passed\n")
    assert (len(seen), (work / "asked").read_text()) == (6, "Rome\nOslo\n")


def test_a_recording_holds_no_secret_and_no_path_and_plays_elsewhere(save, model, offline, work, tmp_path, monkeypatch):
    where = 'Name: where\n#!/bin/sh\ntouch "$GPTSCRIPT_WORKSPACE_DIR/note"; printf %s "$GPTSCRIPT_WORKSPACE_DIR/note"'
    look = 'Name: look\nParam: a: x\nParam: b: x\nParam: password: x\n#!/bin/sh\nls "$A" "$B"'
    tool = gpt("Param: apiKey: x\nTools: where, look\nLog in with hunter22.", where, look)
    save(tool, "arguments: {apiKey: {env: MY_KEY}}, expect: {failed_calls: 0, calls: [look]}", folder="here")
    monkeypatch.setenv("MY_KEY", "very-secret")

    def look_there(request):
        return calls(
            ("look", {"a": request["messages"][-1]["content"], "b": str(work / "here"), "password": "hunter22"})
        )

    model.script = [calls(("where", {})), look_there, Says("It is very-secret, in {{tool}}.")]
    assert gptstudio("test", "--record", "here").returncode == 0
    text = (work / "here" / RECORDINGS).read_text("utf-8")
    assert '{"a":"{{workspace}}/note","b":"{{tool}}","password":"••••••[1]"}' in text
    assert (files_holding("very-secret", tmp_path), "hunter22" in text, "/tmp" in text) == ([], False, False)
    monkeypatch.setenv("MY_KEY", "another-secret")
    assert offline((work / "here").rename(work / "there")).stdout.endswith("\n1 passed\n")
    (work / "there/tool.gpt").write_text(tool.replace('ls "$A" "$B"', 'test "$PASSWORD" = hunter22'))
    assert offline("there").stdout.endswith("\n1 passed\n")


def test_what_a_schema_calls_secret_in_a_models_call_is_not_stored_or_logged(save, model, home, work):
    schema = '!metadata:open:inputSchema\n{"properties": {"pin": {"format": "password"}}}'
    save(gpt("Tools: open\nGo.", 'Name: open\nParam: pin: x\n#!/bin/sh\necho "got $PIN"', schema), "input: a")
    model.script = [calls(("open", {"pin": "hunter22"})), Says("Done.")] * 2
    assert gptstudio("test", "--record", ".").returncode == 0
    said = gptstudio("run", "--debug", ".").stderr
    assert '→ open {"pin":"••••••"}' in said
    logged = [line for line in said.splitlines() if " 'open' {" in line]
    assert (logged[0].endswith('{"pin":"••••••"}'), model.results()) == (True, ["got hunter22\n"])
    assert files_holding("hunter22", home) + files_holding("hunter22", work) == []


def test_recording_again_loses_nothing_to_a_failure_and_drops_what_has_no_test(save, model, offline, work):
    save("Go.", "input: a", "input: b")
    model.script = [Says("A."), Says("B."), Refuses(401, "bad key"), Says("New.")]
    gptstudio("test", "--record", ".")
    save("Go.", "input: a, expect: {exit: 1}", "input: b, expect: {output: B.}")
    failed, changed = reports(gptstudio("test", "--record", "--force", "."))
    assert ("nothing was recorded" in failed, "+New." in changed) == (True, True)
    assert [text in (work / RECORDINGS).read_text("utf-8") for text in ("A.", "B.", "New.")] == [True, False, True]
    save(gpt("Context: broken\nGo.", "Name: broken\n#!/bin/sh\nexit 1"), "input: a")
    assert (gptstudio("test", "--record", ".").returncode, "A." in (work / RECORDINGS).read_text("utf-8")) == (1, True)
    save("Go.", "input: a")
    model.script = [Says("A.")]
    gptstudio("test", "--record", ".")
    assert "New." not in (work / RECORDINGS).read_text("utf-8")
    (work / RECORDINGS).write_text(damaged := "version: 1\n<<<<<<< HEAD\nrecordings:\n")
    for done in (offline(), gptstudio("test", "--record", ".")):
        assert (done.returncode, f"{RECORDINGS}:" in done.stdout, "or delete it" in done.stdout) == (1, True, True)
    assert ((work / RECORDINGS).read_text("utf-8"), len(model.requests)) == (damaged, 5)


def test_a_failing_reply_replaces_a_recording_only_by_force(save, model, offline):
    save("Go.", "expect: {contains: Good}")
    model.script = [Says("Good."), Says("Bad."), Says("Worse.")]
    gptstudio("test", "--record", ".")
    failed = gptstudio("test", "--record", ".")
    assert (failed.returncode, "the old recording stays; to record it all the same, add --force" in failed.stdout) == (
        1,
        True,
    )
    assert offline().returncode == 0
    gptstudio("test", "--record", "--force", ".")
    assert "+Worse." in offline().stdout


def test_a_chat_is_held_recorded_and_replayed(save, model, offline):
    chat = AGENT.replace("Tools:", "Chat: true\nTools:")
    expect = 'expect: {output: "Hello.\\nRain.\\nBye.\\n", calls: [Get Weather]}'
    save(chat, f"messages: [Oslo, Thanks], {expect}")
    model.script = [Says("Hello."), weather("Oslo"), Says("Rain."), Says("Bye.")]
    assert gptstudio("test", "--record", ".").stdout.endswith("\n1 passed\n")
    assert offline().stdout.endswith("\n1 passed\n")
    save(chat, f"messages: [Oslo, Go away], {expect}")
    assert "-Thanks\n    +Go away" in offline().stdout
    save(chat, "messages: [Oslo, Thanks, More]")
    assert "asks its model more often than it did" in offline().stdout
    save(chat, "messages: [Oslo, Thanks]", "tool: Erase, messages: Hi")
    model.script = [Says("Hello."), Refuses(401, "bad key")]
    broken, no_chat = reports(gptstudio("test", "--live", "."))
    assert ("the reply to 'Oslo' failed" in broken, "the message 'Hi' was not sent" in no_chat) == (True, True)


def test_repeats_give_a_pass_rate_and_models_a_table(save, model, work):
    save("Model: own\nGo.", "expect: {output: Good.}")
    model.script = [Says("Good.")]
    gptstudio("test", "--record", ".")
    model.script = [Says(text) for text in ("Good.", "Good.", "Good.", "Good.", "Bad.", "Good.")]
    done = gptstudio("test", ".", "--model", "big", "--model", "small", "--repeat", "3", "--junit", "junit.xml")
    assert [request["model"] for request in model.requests] == ["own", *["big"] * 3, *["small"] * 3]
    *_, heading, row, total, _, last = done.stdout.splitlines()
    assert (done.returncode, last) == (1, "1 failed, 1 passed; of all runs, 5/6 passed (83%)")
    assert heading.split() == ["Test", "big", "small"]
    for line in (row, total):
        assert (line.index("2/3 passed (66%), "), line.count(" s, 13 tokens")) == (heading.index("small"), 2)
    (failed,) = ElementTree.parse(work / "junit.xml").findall(".//testcase[failure]")
    assert (failed.get("name"), failed[0].get("message")) == ("t0 [small]", "2/3 passed (66%); the output differs")


def test_jobs_run_side_by_side_and_are_reported_in_order(save):
    tool = 'Param: own: x\nParam: other: x\n#!/bin/sh\ntouch "$OWN"; until [ -e "$OTHER" ]; do sleep 0.01; done'
    save(tool, "arguments: {own: a, other: c}", "arguments: {own: b, other: a}", "arguments: {own: c, other: b}")
    done = gptstudio("test", ".", "--jobs", "2")
    assert [report[:16] for report in reports(done)] == [f"{n + 1}/3] t{n} … passed" for n in range(3)]


@pytest.mark.parametrize(
    ("options", "said"),
    [("--record --repeat 2", "a test has one recording"), ("--jobs 0", "a whole number from 1 to 64, not '0'")],
)
def test_options_that_cannot_be_are_refused(options, said):
    done = gptstudio("test", ".", *options.split())
    assert (done.returncode, said in done.stderr) == (2, True)
