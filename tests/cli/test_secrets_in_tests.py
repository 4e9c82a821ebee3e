"""`gptstudio test` where secrets are about: what is compared, what is recorded, and what a replay gives back."""

import json
import re

import pytest

from gptstudio.config.models import DEFAULT_MODEL
from gptstudio.config.settings import Settings
from tests.support.models import Says, calls
from tests.support.processes import gptstudio
from tests.support.runs import gpt

RECORDINGS = "tool.gpt.recordings.yaml"
USE = """Name: use
Param: Authorization: x
Param: next_token: x
Param: token: x
#!/bin/sh
test "${AUTHORIZATION#Bearer }$NEXT_TOKEN$TOKEN" = "$(cat issued)\""""
# Every later release must go on replaying these.
OLD_RECORDINGS = {
    "••••••": """version: 1
recordings:
  - test: t
    conversations:
      - text: Go.
        tools: [{name: use, parameters: 'SCHEMA'}]
        replies:
          - {message: '{"password":"••••••"}', calls: [{name: use, arguments: '{"token":"••••••"}'}]}
          - text: Done.
""",
    "Stand-in-secret-1": """version: 2
recordings:
  - test: t
    conversations:
      - text: Go.
        tools: [{name: use, parameters: 'SCHEMA'}]
        replies:
          - message: '{"password":"••••••"}'
            calls: [{name: use, arguments: '{"token":"••••••[1]"}'}]
            secrets: [{secret: 1, part: 1, after: 'token":"', until: '"', skip: 1}]
          - text: Done.
""",
}


@pytest.fixture
def model(model_server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", model_server.url)
    Settings(pytest.fail).set(DEFAULT_MODEL, "tiny")
    return model_server


@pytest.fixture
def run_test(write):
    def run_test(tool, members, *options):
        write("tool.gpt", tool)
        write("tool.gpt.tests.yaml", f"version: 1\ntests:\n- {{name: t, {members}}}\n")
        return gptstudio("test", *options, ".")

    return run_test


def test_the_real_output_is_compared_and_only_the_report_is_masked(run_test, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "sunshine")
    tool = "#!sys.echo\nToday has sunshine"
    assert run_test(tool, "expect: {contains: has sunshine, matches: 'sun.+e'}").returncode == 0
    done = run_test(tool, "expect: {matches: '^(?!.*sun)'}")
    assert (done.returncode, "+Today has ••••••" in done.stdout, "sunshine" in done.stdout) == (1, True, False)


@pytest.mark.parametrize(
    ("printed", "name", "prefix"),
    [
        ('{"expires": 5, "access_token": "%s"}', "Authorization", "Bearer "),
        ("Signed in. Use %s from now on", "Authorization", "Bearer "),
        ("%s", "token", ""),
    ],
)
def test_a_replay_passes_on_the_secret_that_is_issued_then(run_test, model, work, printed, name, prefix):
    login = f"Name: login\n#!/bin/sh\necho Zq$$x$$ > issued; printf '{printed}' $(cat issued)"
    tool, members = gpt("Tools: login, use\nGo.", login, USE), "expect: {calls: [use], failed_calls: 0}"

    def use(request):
        return calls(("use", {name: prefix + re.search(r"Zq\w+", request["messages"][-1]["content"])[0]}))

    model.script = [calls(("login", {})), use, Says("Done.")]
    assert run_test(tool, members, "--record").returncode == 0
    assert (work / "issued").read_text().strip() not in (work / RECORDINGS).read_text()
    done = run_test(tool, members)
    assert (done.returncode, len(model.requests)) == (0, 3), done.stdout


def test_a_key_under_no_telling_name_is_not_recorded_and_still_replays(run_test, model, work):
    login = "Name: login\n#!/bin/sh\necho Zq81Xw47Lm20Ab$$ | tee issued"
    tool = gpt("Tools: login, use\nGo.", login, 'Name: use\nParam: code: x\n#!/bin/sh\ntest "$CODE" = $(cat issued)')
    model.script = [
        calls(("login", {})),
        lambda _: calls(("use", {"code": (work / "issued").read_text().strip()})),
        Says("Done."),
    ]
    runs = [run_test(tool, "expect: {failed_calls: 0}", *each) for each in (["--record"], [])]
    assert ([(each.returncode, each.stderr) for each in runs], "Zq81" in (work / RECORDINGS).read_text()) == (
        [(0, "")] * 2,
        False,
    )


def test_what_may_be_a_key_in_a_result_is_not_recorded_until_agreed_to_once(run_test, model, server, work):
    server.pages["/me"] = '{"code": "Zq81Xw47Lm20Ab99", "user_id": "Ab12Cd34Ef56Gh78"}'
    model.script = [calls(("httpGet", {"url": f"{server.url}/me"})), Says("Done.")] * 3
    recording = "Tools: sys.http.get\nGo.", "expect: {failed_calls: 0}", "--record"
    refused = run_test(*recording)
    assert "may be secrets, under 'code'; to record it all the same, add --force" in refused.stdout
    assert (refused.returncode, (work / RECORDINGS).exists()) == (1, False)
    later = [run_test(*recording, "--force"), run_test(*recording)]
    assert [(each.returncode, each.stderr) for each in later] == [(0, "")] * 2
    assert "Zq81Xw47Lm20Ab99" in (work / RECORDINGS).read_text()


@pytest.mark.parametrize(
    ("page", "place"),
    [
        ("Welcome! Keep Zq81Xw47Lm20Ab99 safe.", "in a result's text"),
        ("<reply><code>Zq81Xw47Lm20Ab99</code></reply>", "in a result's text"),
        ("ok=1&code=Zq81Xw47Lm20Ab99", "in a result's text"),
        ('{"note": "Keep Zq81Xw47Lm20Ab99 safe."}', "under 'note'"),
        ("See commit 3f2a9c41d07be586a1c2, <id>Ab12Cd34Ef56Gh78</id> and http://a.test/Ab12Cd34Ef56Gh78", None),
    ],
)
def test_what_may_be_a_key_is_found_among_words_too(run_test, model, server, work, page, place):
    server.pages["/me"] = page
    model.script = [calls(("httpGet", {"url": f"{server.url}/me"})), Says("Done.")]
    said = run_test("Tools: sys.http.get\nGo.", "expect: {failed_calls: 0}", "--record").stdout
    assert (f"may be secrets, {place};" in said, (work / RECORDINGS).exists()) == (bool(place), not place)


def test_a_replay_passes_a_secret_with_escapes_on_through_another_prompt(run_test, model, work):
    issues = r"""printf 'p"w\\d %s' $$ > issued; printf '{"password": "p\\"w\\\\d %s"}' $$"""
    helper = "Name: helper\nParam: word: x\nTools: use\nUse it."
    tool = gpt("Tools: login, helper\nGo.", f"Name: login\n#!/bin/sh\n{issues}", helper, USE)

    def passes(tool, name):
        return lambda _: calls((tool, {name: (work / "issued").read_text()}))

    model.script = [calls(("login", {})), passes("helper", "word"), passes("use", "next_token"), Says("A."), Says("B.")]
    assert [run_test(tool, "expect: {failed_calls: 0}", *each).returncode for each in (["--record"], [])] == [0, 0]


@pytest.mark.parametrize(("name", "value"), [("next_token", "c2Vjb25k"), ("token", "ETH")])
def test_a_replay_gives_a_cursor_or_a_coin_as_it_was(run_test, model, write, name, value):
    write("issued", value)
    tool = gpt("Tools: use\nGo.", USE)
    members = f"expect: {{calls: [{{tool: use, arguments: {{{name}: {value}}}}}], failed_calls: 0}}"
    model.script = [calls(("use", {name: value})), Says("Done.")]
    assert [run_test(tool, members, *options).returncode for options in (["--record"], [])] == [0, 0]


@pytest.mark.parametrize("password", ["Zq81-Xw47", 40417788])
def test_a_password_that_the_model_made_up_is_replayed_as_one_stand_in(run_test, model, work, password):
    tool = gpt("Tools: note\nGo.", 'Name: note\nParam: password: x\n#!/bin/sh\necho "$PASSWORD" >> seen')
    model.script = [calls(("note", {"password": password}))] * 2 + [Says("Done.")]
    assert [run_test(tool, "expect: {failed_calls: 0}", *each).returncode for each in (["--record"], [])] == [0, 0]
    *live, first, second = (work / "seen").read_text().split()
    assert (live, first) == ([str(password)] * 2, second)
    assert str(password) not in (work / RECORDINGS).read_text() + first


@pytest.mark.parametrize(("old", "new"), [("ETH", "BTC"), ("ethereum", "bitcoin")])
def test_a_changed_written_argument_named_token_makes_a_recording_stale(run_test, model, old, new):
    tool = "Param: token: x\nDescribe it."
    model.script = [Says("A coin.")]
    assert [run_test(tool, f"arguments: {{token: {old}}}", *each).returncode for each in (["--record"], [])] == [0, 0]
    assert "the recording is stale" in run_test(tool, f"arguments: {{token: {new}}}").stdout


@pytest.mark.parametrize("given", OLD_RECORDINGS)
def test_a_recording_of_each_version_replays(run_test, write, given):
    properties = {name: {"type": "string", "description": "x"} for name in ("Authorization", "next_token", "token")}
    schema = json.dumps({"type": "object", "properties": properties})
    write(RECORDINGS, OLD_RECORDINGS[given].replace("SCHEMA", schema))
    write("issued", given)
    tool = gpt("Param: password: x\nTools: use\nGo.", USE)
    done = run_test(tool, "arguments: {password: s3cret-value}, expect: {calls: [use], failed_calls: 0}")
    assert done.returncode == 0, done.stdout
