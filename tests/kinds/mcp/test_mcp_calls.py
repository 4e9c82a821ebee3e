"""Calls to a server on standard input and output: results, questions, its lifetime and its faults."""

import base64
import json
import re
import sys
from pathlib import Path

import pytest

from gptstudio.kinds.mcp import server as server_module
from gptstudio.kinds.mcp.server import Server
from gptstudio.runtime.events import Progressed
from gptstudio.runtime.questions.user import Nobody
from tests.support.mcp_blocks import STUB, block, canned, shell_block, tool
from tests.support.mcp_stub import PIXEL
from tests.support.platforms import PYTHON
from tests.support.processes import gptstudio, is_alive, on_terminal
from tests.support.runs import gpt


def replying(bench, **reply):
    return bench.run(block(), tool="reply", input=json.dumps(reply))


def pid(bench, *blocks, **request):
    return json.loads(bench.result(*blocks, tool="about", **request))["pid"]


def server_of(bench):
    return bench.engine.services.supervisor.all(Server)[-1]


def test_each_kind_of_content_becomes_a_line(bench):
    content = [
        {"type": "text", "text": "naïve"},
        {"type": "resource", "resource": {"uri": "a://b", "text": "inside"}},
        {"type": "resource_link", "uri": "a://c", "name": "Elsewhere"},
        {"type": "image", "mimeType": "image/png\n../x", "data": PIXEL},
    ]
    *texts, image = replying(bench, result={"content": content}).result.split("\n")
    assert texts == ["naïve", "inside", "Elsewhere: a://c"]
    assert Path(image.removeprefix("image/png: ")).read_bytes() == base64.b64decode(PIXEL)
    assert replying(bench, result={"content": [], "structuredContent": {"a": 1}}).result == '{"a": 1}'


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ({"result": {"content": [{"type": "text", "text": "No such city"}], "isError": True}}, "No such city"),
        ({"error": {"code": -32602, "message": "Bad n"}}, "its server answered with the error -32602: Bad n"),
        ({"result": {"content": "words"}}, "has sent a reply that is not valid MCP: content"),
        ({"result": {"content": [{"type": "image", "mimeType": "image/png", "data": "a"}]}}, "not valid base64"),
        ({"result": "words"}, "has sent a reply that is not valid JSON-RPC"),
    ],
)
def test_a_faulty_reply_fails_the_call_in_words(bench, reply, cause):
    assert cause in replying(bench, **reply).outcome.message


def test_equal_settings_share_a_process_which_an_edit_replaces(bench, write):
    script = write("server.py", Path(STUB).read_text())
    first = pid(bench, block(args=["server.py"]))
    assert pid(bench, block("other", args=["server.py"], allowedTools=["about"]), source="other.gpt") == first
    script.write_text(f"{script.read_text()}\n# Edited")
    assert (pid(bench) == first, is_alive(first)) == (False, False)
    first = pid(bench, block("third", env={"A": "1"}), source="third.gpt")
    assert (pid(bench, block("third", env={"A": "2"}), source="third.gpt") == first, is_alive(first)) == (False, False)


@pytest.mark.parametrize("source", ["tool.gpt", "elsewhere/tool.gpt"])
def test_a_server_restarts_when_a_module_that_it_imports_changes(bench, write, source):
    write("kit/server.py", "import logic\n" + Path(STUB).read_text())
    write("kit/logic.py", "RATE = 1")
    first = pid(bench, block(args=["kit/server.py"]), source=source)
    assert pid(bench, source=source) == first
    write("kit/logic.py", "RATE = 2")
    assert (pid(bench, source=source) == first, is_alive(first)) == (False, False)


def test_a_file_that_a_server_names_restarts_it_unless_the_server_has_written_it(bench, write):
    write("calls.log")
    script = f'while read -r line; do echo >> "$1"; echo "$line"; done | {PYTHON} "$0"'
    first = pid(bench, block(command="sh", args=["-c", script, STUB, "calls.log"]))
    assert pid(bench) == first
    write("calls.log", "edited")
    assert pid(bench) != first


def test_the_connection_that_has_waited_longest_makes_room(bench, monkeypatch):
    monkeypatch.setattr(server_module, "MOST_CONNECTIONS", 2)
    pids = [pid(bench, block(env={"A": "${A}"}), variables={"A": value}) for value in "1213"]
    assert list(map(is_alive, pids)) == [True, False, True, True]


def test_a_server_that_has_died_says_why_and_is_opened_again(bench):
    first = pid(bench, block())
    crashed = bench.run(tool="crash")
    assert crashed.outcome.message == "tool.gpt:3: the MCP server 'counter' exited with code 1"
    assert crashed.shown.count("out of cheese") == 1
    assert pid(bench) != first


def test_progress_shows_at_a_terminal(write):
    path = write("tool.gpt", block())
    with on_terminal("--sub-tool", "wait", path) as (process, type_after):
        type_after("50% · Halfway", "\x03")
        process.communicate()
    assert process.returncode == 130


def test_progress_and_logs_arrive_and_stop_cancels_only_the_call(bench, qtbot):
    first = pid(bench, block())
    run = bench.start(tool="wait")
    qtbot.waitUntil(lambda: (1, 2, "Halfway") in [event[2:] for event in run.events if isinstance(event, Progressed)])
    qtbot.waitUntil(lambda: "child" in run.shown)
    run.run.stop()
    bench.wait(run.run.finished)
    assert server_of(bench).messages.latest[-1].summary == "notifications/cancelled"
    assert pid(bench) == first
    bench.wait(server_of(bench).stop())
    assert not is_alive(int(re.search(r"info: child (\d+)", run.shown)[1]))


def test_stop_ends_a_server_that_hangs_as_it_starts(bench, qtbot, work):
    run = bench.start(shell_block("echo $$ > new; mv new pid; exec sleep 600"))
    qtbot.waitUntil((work / "pid").exists)
    run.run.stop()
    qtbot.waitUntil(lambda: not is_alive(int((work / "pid").read_text())))
    assert bench.result(block(), tool="clear") == "total 0"


def test_silence_fails_the_run(bench, monkeypatch):
    pid(bench, block())
    monkeypatch.setattr(server_module, "SILENCE_SECONDS", 0.2)
    assert "'counter' has said nothing for 0.2 s" in bench.error(tool="wait")
    assert "'counter' has said nothing for 0.2 s" in bench.error(shell_block("exec sleep 600"))


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo no key >&2; exit 3", "tool.gpt:3: the MCP server 'counter' exited with code 3\nno key"),
        ("printf 'Usage: serve'", "not standard output: Usage: serve"),
        ("yes", "has printed over 1,000 lines on standard output that are no MCP messages"),
        ("cat /dev/zero", "larger than the limit of 64 MiB"),
    ],
)
def test_a_server_that_cannot_start_is_named_with_its_last_words(write, script, cause):
    write("tool.gpt", gpt(shell_block(script)))
    ran = gptstudio("run", "--sub-tool", "clear", "tool.gpt")
    assert (ran.returncode, cause in ran.stderr, "Traceback" in ran.stderr) == (1, True, False), ran.stderr


def test_noise_is_pointed_out_and_passed_over(bench):
    run = bench.run(shell_block("echo Welcome; printf 'loading...'; stub"), tool="clear")
    assert (run.result, re.findall("not standard output: (.*)", run.shown)) == ("total 0", ["Welcome", "loading..."])


def test_a_changed_list_of_tools_is_read_again(bench, qtbot):
    bench.result(block(), tool="grow")
    qtbot.waitUntil(lambda: server_of(bench).listing.tools[-1].name == "sprout")


def test_a_request_for_input_is_asked_until_its_answer_fits(bench):
    bench.user.answers = [{"Seats": "0", "window": "no", "meal": ""}, {"Seats": "2", "window": "no", "meal": "Fish"}]
    content = {"seats": 2, "window": False, "meal": "f"}
    assert json.loads(bench.result(block(), tool="ask")) == {"action": "accept", "content": content}
    first, second = bench.user.questions
    assert [(each.options, each.value) for each in first.fields[1:]] == [
        (("yes", "no"), "yes"),
        (("", "Vegan", "Fish"), ""),
    ]
    assert ("seats" in second.problem, second.fields[0].value) == (True, "0")
    assert json.loads(bench.result(tool="ask")) == {"action": "decline"}
    bench.user = Nobody("")
    run = bench.run(tool="ask")
    assert (json.loads(run.result), "nobody to ask" in run.shown) == ({"action": "cancel"}, True)


@pytest.mark.parametrize(
    ("changed", "restarts"),
    [("rates.json", True), ("pages/a.md", True), ("package.json", True), ("report.json", False), ("app.log", False)],
)
def test_a_server_restarts_for_the_data_that_its_code_names_and_not_for_other_files(bench, write, changed, restarts):
    write("kit/server.py", "FILES = './rates.json', 'pages', 'app.log'\n" + Path(STUB).read_text())
    write(f"kit/{changed}", "{}")
    first = pid(bench, block(command=sys.executable, args=["server.py"], cwd="kit"))
    write(f"kit/{changed}", "{ }")
    assert (pid(bench) != first) == restarts


def test_tools_that_differ_in_case_have_a_key_each_and_a_tools_spellings_share_one(bench):
    text = canned(tools={"tools": [tool("getUser"), tool("getuser"), tool("other")]})
    runs = [bench.run(text, tool=name, input='{"result": {"content": []}}') for name in ("getUser", "getuser", "OTHER")]
    assert [each.run.request.tool.key[1] for each in runs] == ["getUser", "getuser", "other"]
