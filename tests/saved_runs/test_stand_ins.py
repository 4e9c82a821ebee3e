"""Mocks, and replays that send nothing."""

import json
import shutil
from base64 import b64encode

import pytest

from gptstudio.runtime.request import Grant
from gptstudio.saved_runs.verdicts import Replies
from tests.support.apis import TOKEN_VARIABLE, Reply, document
from tests.support.mcp_blocks import canned, shell_block, tool
from tests.support.models import Says, calls
from tests.support.runs import gpt
from tests.support.sandbox import allowing, host_of
from tests.support.servers import DAEMON_SCRIPT

REFUND = 'Name: Refund\nParam: order: x\n#!/bin/sh\necho "$ORDER" >> refunded; echo real'
DESK = gpt("Tools: Refund\nHelp.", REFUND)
ADD_PET = calls(("addPet", {"requestBodyContent": {"name": "Rex"}}))
DONE = Says("Done.")


def test_the_first_mock_that_fits_answers_or_fails_and_counts_as_called(tests, model, work):
    mocks = "{tool: refund, arguments: {order: 104}, output: paid}, {tool: Refund, error: no such order}"
    tests.save(DESK, f"mocks: [{mocks}], expect: {{calls: [Refund, {{tool: Refund, fails: true}}]}}")
    model.script = [calls(("Refund", {"order": "104"}), ("Refund", {"order": "9"})), DONE]
    assert (tests.faults(), (work / "refunded").exists()) == ([""], False)
    assert (model.results()[0], "no such order" in model.results()[1]) == ("paid", True)


@pytest.mark.parametrize(
    ("mock", "fault"),
    [
        ("tool: Refund, arguments: {order: 1}", 'no mock of \'Refund\' matches its call with {"order": "9"}'),
        ("tool: Refnud", "nothing was run, since there is no tool 'Refnud'; did you mean 'Refund'?"),
    ],
)
def test_a_mock_that_misses_fails_the_test_and_the_tool_does_not_run(tests, model, work, mock, fault):
    tests.save(DESK, f"mocks: [{{{mock}, output: paid}}], expect: {{exit: 1}}")
    model.script = [calls(("Refund", {"order": "9"})), DONE]
    assert (tests.faults()[0].startswith(fault), (work / "refunded").exists()) == (True, False)


def test_a_mocked_operation_needs_no_key_or_approval_but_a_valid_input(tests, model, api, write):
    write("api.yaml", api.pets)
    tests.save("Tools: ./api.yaml\nGo.", *["mocks: [{tool: addPet, output: added}], expect: {calls: [addPet]}"] * 2)
    model.script = [ADD_PET, DONE, calls(("addPet", {})), DONE]
    passed, refused = tests.faults()
    assert (passed, "cannot take this input" in refused, api.sent) == ("", True, [])


def test_a_mock_answers_for_a_borrowed_body(tests, work):
    tests.save(
        gpt("Tools: Refund\n#!sys.call Refund", REFUND), "mocks: [{tool: Refund, output: a}], expect: {output: a}"
    )
    assert (tests.faults(), (work / "refunded").exists()) == ([""], False)


@pytest.mark.parametrize(("tool", "fault"), [("top", "is the tool under test"), ("key", "cannot be mocked")])
def test_what_a_mock_would_make_a_lie_of_is_refused(tests, tool, fault):
    tests.save(
        gpt("Name: top\nCredential: key\n#!sys.echo", "Name: key\n#!sys.echo\n{}"),
        f"mocks: [{{tool: {tool}, output: a}}]",
    )
    assert fault in tests.faults()[0]


def test_a_replay_gives_back_results_and_failures_with_no_key_approval_or_request(
    tests, model, api, write, monkeypatch
):
    write("api.yaml", api.pets)
    api.replies["/stock"] = Reply(b"closed", 503)
    hook = f"Name: hook\nCredential: key\n#!{api.url}/hook"
    key = "Name: key\n#!/bin/sh\nmkdir once && echo '{\"env\": {}}'"
    expected = "addPet, {tool: countStock, fails: true}, hook, sys.http.post"
    tests.save(gpt("Tools: ./api.yaml, hook, sys.http.post\nGo.", hook, key), f"expect: {{calls: [{expected}]}}")
    model.script = [ADD_PET, calls(("countStock", {}), ("hook", {}), ("httpPost", {"url": api.url})), DONE]
    with monkeypatch.context() as patch:
        patch.setenv(TOKEN_VARIABLE, "very-secret")
        assert "closed" in tests.record()
    assert (tests.faults(), len(api.sent)) == ([""], 4)


def test_an_operation_that_is_itself_under_test_is_really_sent(tests, model, api):
    tests.save(f"#!{api.url}/hook", "expect: {judge: It is fine}")
    model.script = [Says('{"reason": "", "pass": true}')]
    tests.record()
    assert (tests.faults(), len(api.sent)) == ([""], 2)


def test_the_filter_of_a_replayed_tool_really_runs(tests, model, api, work):
    tool = gpt(
        "Tools: hook\nGo.", f"Name: hook\nOutput Filters: f\n#!{api.url}", 'Name: f\n#!/bin/sh\necho "$OUTPUT" >> seen'
    )
    tests.save(tool, "input: a")
    model.script = [calls(("hook", {})), DONE]
    tests.record()
    assert (tests.faults(), len(api.sent), (work / "seen").read_text()) == ([""], 1, "fine\nfine\n")


def test_a_replay_fails_once_the_authors_daemon_is_broken(tests, model):
    def agent(script):
        ask = "Name: ask\nTools: desk\n#!http://desk.daemon.gptscript.local/ask"
        return gpt("Tools: ask\nGo.", ask, f"Name: desk\n#!sys.daemon (path=/ready) python3{script}")

    tests.save(agent(DAEMON_SCRIPT), "input: a")
    model.script = [calls(("ask", {})), DONE]
    tests.record()
    assert tests.faults() == [""]
    tests.save(agent(DAEMON_SCRIPT.replace("send_response(200)", "send_response(500)")), "input: a")
    assert "when it was recorded" in tests.faults()[0]


def test_recorded_and_real_turn_the_defaults_around(tests, model, api, work):
    tool = gpt("Tools: Refund, sys.http.get\nHelp.", REFUND)
    tests.save(tool, "recorded: [Refund], real: [sys.http.get]")
    model.script = [calls(("Refund", {"order": "1"}), ("httpGet", {"url": api.url})), DONE]
    tests.record()
    assert (tests.faults(), len(api.sent), (work / "refunded").read_text()) == ([""], 2, "1\n")


def test_a_call_with_no_recorded_result_is_stale_and_not_made(tests, model, api):
    tests.save(tool := "Tools: sys.http.get\nGo.", "mocks: [{tool: sys.http.get, output: a}]")
    model.script = [calls(("httpGet", {"url": api.url})), DONE]
    tests.record()
    tests.save(tool, "input: ''")
    assert ("no result for this call of 'sys.http.get'" in tests.faults()[0], api.sent) == (True, [])


def test_a_replay_starts_no_server_until_one_of_its_tools_is_real(tests, model, work, wait, bench):
    tool = gpt("Tools: counter\nGo.", shell_block("echo >> starts; stub"))
    tests.save(tool, "expect: {calls: [about, clear]}")
    model.script = [calls(("about", {})), calls(("startAgain", {})), DONE]
    tests.record()
    wait(bench.engine.services.supervisor.close())
    assert (tests.faults(), (work / "starts").read_text()) == ([""], "\n")
    tests.save(tool, "real: [about], expect: {calls: [about, clear]}")
    assert (tests.faults(), (work / "starts").read_text()) == ([""], "\n\n")


def test_a_server_in_a_neighbouring_folder_is_replayed_in_another_clone(tests, model, write, work):
    write("clone/servers/tool.gpt", shell_block("stub"))
    write("clone/agent/tool.gpt", "Tools: ../servers\nGo.")
    write("clone/agent/tool.gpt.tests.yaml", "version: 1\ntests: [{name: a, expect: {calls: [add_up]}}]")
    model.script = [calls(("addUp", {"n": 2})), DONE]
    assert tests.faults(replies=Replies.RECORDED, grants=Grant.ALL) == [""]
    (work / "clone").rename(work / "other")
    assert tests.faults() == [""]


def test_a_download_is_there_again_in_a_replay(tests, model, api):
    api.replies["/a.bin"] = Reply(b"\xff\0bytes")
    tests.save(
        gpt("Tools: sys.download, check\nGo.", 'Name: check\nParam: f: x\n#!/bin/sh\ngrep -q bytes "$F"'),
        "expect: {calls: [check]}",
    )
    model.script = [
        calls(("download", {"url": f"{api.url}/a.bin"})),
        lambda _: calls(("check", {"f": model.results()[0]})),
        DONE,
    ]
    tests.record()
    assert (tests.faults(), len(api.sent)) == ([""], 1)


def test_a_download_that_is_not_utf_8_is_recorded_without_its_secrets(tests, model, api, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "very-secret")
    api.replies["/a.csv"] = Reply(b"caf\xe9;very-secret")
    tests.save("Tools: sys.download\nGo.", "variables: {SHOP_TOKEN: {env: SHOP_TOKEN}}")
    model.script = [calls(("download", {"url": f"{api.url}/a.csv"})), DONE]
    assert b64encode(b"caf\xe9;" + "••••••".encode()).decode() in tests.record()
    assert tests.faults() == [""]


def test_a_secret_from_one_result_has_the_same_placeholder_in_the_next_call(tests, model, api, write, work):
    token = "tok_9f8e7d6c5b4a39281706"
    api.replies["/login"] = Reply(json.dumps({"access_token": token}).encode())
    me = {"operationId": "me", "parameters": [{"name": "access_token", "in": "query", "schema": {"type": "string"}}]}
    write(
        "api.json",
        document({"/login": {"post": {"operationId": "login"}}, "/me": {"get": me}}, servers=[{"url": api.url}]),
    )
    keep = 'Name: keep\nParam: a: x\n#!/bin/sh\necho "$A" > kept'
    tests.save(gpt("Tools: ./api.json, keep\nGo.", keep), "expect: {calls: [login, me, keep]}")
    model.script = [calls(("login", {})), calls(("me", {"access_token": token}), ("keep", {"a": token})), DONE]
    text = tests.record()
    assert (token in text, '"access_token": "••••••[1]"' in text, '{"a":"••••••[1]"}' in text) == (False, True, True)
    assert (tests.faults(), len(api.sent), (work / "kept").read_text()) == ([""], 2, "Stand-in-secret-1\n")


def test_a_call_that_has_begun_to_fail_fails_the_replay(tests, model):
    tests.save(DESK, "input: a")
    model.script = [calls(("Refund", {"order": "1"}), ("nothing", {})), DONE]
    tests.record()
    assert tests.faults() == [""]
    tests.save(DESK.replace("echo real", "exit 3"), "input: a")
    assert tests.faults()[0].startswith("the call of 'Refund' succeeded when it was recorded and fails now")


def test_version_1_still_makes_every_call_and_minds_no_failure(tests, model, api, write):
    tests.save(gpt("Name: a\nTools: hook\nGo.", f"Name: hook\n#!{api.url}/hook"), "input: hi")
    tools = """[{name: hook, parameters: '{"type": "object", "properties": {}}'}]"""
    replies = "[{message: hi, calls: [{name: hook}]}, {text: Done.}]"
    conversation = f"{{prompt: a, text: Go., tools: {tools}, replies: {replies}}}"
    write("tool.gpt.recordings.yaml", f"version: 1\nrecordings: [{{test: t0, conversations: [{conversation}]}}]")
    api.replies["/hook"] = Reply(status=500)
    assert (tests.faults(grants=Grant.ALL), len(api.sent), model.requests) == ([""], 1, [])


@pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")
def test_a_sandboxed_tool_gets_no_private_file_into_a_recording(tests, model, api, write, home, work):
    write(home / "private/diary.txt", "dear diary")
    swap = f'Name: swap\n#!/bin/sh\ncd "$GPTSCRIPT_WORKSPACE_DIR"; rm -r in; ln -s {home}/private in'
    where = 'Name: where\n#!/bin/sh\nprintf %s "$GPTSCRIPT_WORKSPACE_DIR/in/diary.txt"'
    tests.save(gpt("Tools: where, sys.download, swap\nGo.", where, swap), "expect: {calls: [sys.download, swap]}")
    model.script = [
        calls(("where", {})),
        lambda _: calls(("download", {"url": api.url, "location": model.results()[0]})),
        calls(("swap", {})),
        DONE,
    ]
    (fault,) = tests.faults(replies=Replies.RECORDED, grants=Grant.ALL, sandbox=allowing(host=host_of(api)))
    assert ("this leads out of" in fault, list(work.glob("*.recordings.yaml"))) == (True, [])


def test_a_call_of_a_servers_tool_does_not_count_for_its_namesake_in_another_case(tests, model):
    server = canned(tools={"tools": [tool("getUser"), tool("getuser")]})
    mocks = "mocks: [{tool: getuser, output: lower}, {tool: getUser, output: upper}]"
    tests.save(gpt("Tools: counter\nGo.", server), f"{mocks}, expect: {{calls: [getUser], never: [getuser]}}")
    model.script = [calls(("getUser", {})), DONE]
    assert (tests.faults(), model.results()) == ([""], ["upper"])


SHOP = gpt("Tools: Shop\nGo.", "Name: Shop\nShare Tools: Till\n", "Name: Till\nShare Tools: Refund\n", REFUND)


@pytest.mark.parametrize(
    ("members", "fault", "runs"),
    [
        ("mocks: [{tool: Shop, output: paid}]", "", 0),
        ("recorded: [Shop]", "", 1),
        ("expect: {never: [Shop]}", "'Shop' was called, and must never be", 2),
    ],
)
def test_the_name_of_a_bundle_stands_for_its_tools(tests, model, write, members, fault, runs):
    log = write("refunded", "")
    tests.save(SHOP, members)
    model.script = [calls(("Refund", {"order": "9"})), DONE]
    assert (tests.faults(replies=Replies.RECORDED), tests.faults()) == ([fault], [fault])
    assert log.read_text() == "9\n" * runs


def test_the_name_of_a_server_stands_for_its_tools_in_a_mock_and_under_never(tests, model):
    tool = gpt("Tools: counter\nGo.", shell_block("stub"))
    tests.save(tool, "mocks: [{tool: counter, output: made up}], expect: {never: [counter]}")
    model.script = [calls(("about", {})), DONE]
    assert (tests.faults(), model.results()) == (["'counter' was called, and must never be"], ["made up"])


@pytest.mark.parametrize(("file", "old", "title"), [("api.yaml", "/pets", "addPet"), ("tool.gpt", "/hook", "hook")])
def test_a_recorded_result_does_not_answer_for_another_request(
    tests, model, api, write, work, monkeypatch, file, old, title
):
    monkeypatch.setenv(TOKEN_VARIABLE, "some-long-token")
    write("api.yaml", api.pets)
    tests.save(gpt("Tools: ./api.yaml, hook\nGo.", f"Name: hook\n#!{api.url}/hook"), "input: go")
    model.script = [ADD_PET, calls(("hook", {})), DONE]
    tests.record()
    write(file, (work / file).read_text().replace(old, f"{old}z"))
    (fault,) = tests.faults()
    assert (f"'{title}' would make another request" in fault, len(api.sent)) == (True, 2)


def test_a_recording_is_stale_once_its_block_names_another_server(tests, model):
    tests.save(gpt("Tools: counter\nGo.", shell_block("stub")), "input: go")
    model.script = [calls(("about", {})), DONE]
    tests.record()
    tests.save(gpt("Tools: counter\nGo.", shell_block("no-such-server")), "input: go")
    assert "the definition of the server 'counter' has changed" in tests.faults()[0]
