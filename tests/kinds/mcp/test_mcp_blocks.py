"""A `#!mcp` block as a bundle: its settings, the names of its tools, and what starts its server."""

import json

import pytest

from gptstudio.kinds.mcp.server import Server
from gptstudio.runtime.questions.user import Consent
from tests.support.mcp_blocks import STUB, block, shell_block
from tests.support.models import Says, calls
from tests.support.processes import gptstudio
from tests.support.runs import gpt

TELLTALE = shell_block("echo >> starts; stub")
TWO = block(allowedTools=["add_up", "clear"])


def test_a_model_gets_the_tools_and_the_instructions_and_must_ask_before_destroying(bench, model):
    model.script += [calls(("addUp", {"n": 2})), calls(("addUp", {"n": 3})), calls(("startAgain", {})), Says("Done")]
    bench.user.consents = [Consent.DENIED]
    assert bench.result("Tools: counter\n\nAdd.", TWO) == "Done"
    assert (model.offered(), "Count with care." in model.system()) == (["addUp", "startAgain"], True)
    assert model.results()[:2] == ["total 2", "total 5"]
    assert "denied" in model.results()[2]
    assert [each.tool for each in bench.user.approvals] == ["clear of counter"]


@pytest.mark.parametrize(
    ("tools", "offered"),
    [
        ("add_up", ["addUp"]),
        ("clear, counter", ["clear", "addUp"]),
        ("add* from tool.gpt", ["addUp"]),
        ("co*|cl* from tool.gpt", ["clear", "addUp"]),
        ("counter/clear as wipe", ["wipe"]),
    ],
)
def test_a_servers_tools_join_the_file_and_none_is_offered_twice(bench, model, tools, offered):
    model.script += [Says("Seen")]
    bench.result(f"Tools: {tools}\n\nLook.", TWO)
    assert model.offered() == offered


def test_the_files_own_tool_wins_a_clash_and_the_other_has_a_longer_name(bench):
    assert bench.result(block("clear"), "Name: add_up\n#!sys.echo mine", tool="add_up") == "mine"
    assert bench.result(tool="clear/add_up", input='{"n": 4}') == "total 4"
    assert bench.result(tool="clear/clear") == "total 0"


def test_a_server_starts_only_for_a_run_that_reaches_it(bench, work):
    assert bench.result("Name: plain\n#!sys.echo hello", TELLTALE) == "hello"
    assert "no tool or file named 'gone.gpt'" in bench.error("Tools: counter, gone.gpt\n#!sys.echo", TELLTALE)
    assert not (work / "starts").exists()
    assert "did you mean 'add_up'" in bench.error("Tools: add_upp\n#!sys.echo", TELLTALE).lower()
    assert "which has: counter, add_up, clear" in bench.error(TELLTALE, tool="nothing")
    assert "It shares these tools: add_up, Start Again" in bench.run(TELLTALE).shown
    assert (work / "starts").read_text() == "\n"


def test_only_connect_starts_a_server_for_the_commands_that_look(write, work):
    write("tool.gpt", gpt("Name: a\nDescription: A\nTools: anything, x* from tool.gpt\n#!sys.echo", TELLTALE))
    assert [gptstudio(command, "tool.gpt").returncode for command in ("check", "list", "needs")] == [0, 0, 0]
    assert "'counter' is an MCP server, and is left out" in gptstudio("schema", "tool.gpt").stderr
    assert not (work / "starts").exists()
    assert "add_up(n)  [mcp tool]" in gptstudio("list", "--connect", "tool.gpt").stdout
    offers = json.loads(gptstudio("schema", "--connect", "tool.gpt").stdout)
    assert (offers[1]["name"], offers[1]["input_schema"]["required"]) == ("addUp", ["n"])


def test_a_server_gets_only_its_own_variables_and_its_credential_runs_once(bench, monkeypatch, work):
    monkeypatch.setenv("PRIVATE", "ours")
    credential = """Name: key\n#!/bin/sh\necho >> asked; echo '{"env": {"KEY": "hunter2-hunter2"}}'"""
    settings = {"args": [STUB, "${GPTSCRIPT_TOOL_DIR}", "$HOME; ls"], "env": ["INK=${KEY}", "API_KEY=written-key"]}
    run = bench.run(block(header="Credential: key\n", **settings), credential, tool="about")
    about = json.loads(run.result)
    assert (about["argv"], about["env"]["INK"]) == ([str(work), "$HOME; ls"], "hunter2-hunter2")
    assert {"PRIVATE", "KEY", "GPTSCRIPT_INPUT"}.isdisjoint(about["env"])
    assert (work / "asked").read_text() == "\n"
    [server] = bench.engine.services.supervisor.all(Server)
    seen = run.shown + "".join(message.text for message in server.messages.latest)
    assert ("hunter2" in seen, "written-key" in seen) == (False, False)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("", "tool.gpt:2: the #!mcp block is faulty: it needs JSON"),
        ('{"command": "a",\n"args": [1]}', 'tool.gpt:4: the #!mcp block is faulty: each item of "args" must be text'),
        ('{"command": "a",}', "tool.gpt:3: the #!mcp block is faulty:"),
        ("{}", 'it needs a "command" to start, or a "url"'),
        ("[]", "a server must be a JSON object"),
        ('{"mcpServers": {"a": {}, "b": {}}}', "exactly one server"),
        ('{"url": "ftp://a"}', "must start with http:// or https://"),
        ('{"command": "a", "env": ["A"]}', "needs a plain name and a value"),
        ('{"command": "a", "args": "b"}', '"args" must be a list'),
        ('{"command": "${NOT_SET}"}', "tool.gpt:2: 'a' needs the variable NOT_SET, which is not set"),
        ('{"command": "no-such-program"}', "tool.gpt:2: the program 'no-such-program' is not installed"),
    ],
)
def test_faulty_settings_are_refused_with_their_line(bench, body, cause):
    outcome = bench.run(f"Name: a\n#!mcp\n{body}").outcome
    assert (outcome.exit_code, cause in outcome.message) == (2, True), outcome.message
