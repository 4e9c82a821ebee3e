"""Other clients' files of servers open as they are."""

import json

import pytest

from gptstudio.checks.runner import check_files
from gptstudio.kinds import SOURCES
from tests.support.mcp_blocks import STUB, block
from tests.support.processes import gptstudio

VS_CODE = """{
  // The team's servers
  "inputs": [{"type": "promptString", "id": "api-key", "description": "Your key", "password": true},],
  "servers": {
    "old": {"type": "sse", "url": "http://127.0.0.1:9/sse"}, /* not used */
    "kb": {
      "command": "python3",
      "args": [STUB, "${workspaceFolder}", "${env:WHO}", "http://a//b"],
      "env": {"INK": "${input:api-key}"},
    }
  }
}""".replace("STUB", json.dumps(STUB))


@pytest.mark.parametrize("name", [".mcp.json", "mcp.json", "claude_desktop_config.json", "settings.json"])
def test_a_tool_is_named_by_its_server(bench, write, name):
    servers = {"gone": {"command": "no-such-program"}, "kb": {"command": "python3", "args": [STUB]}}
    write(name, json.dumps({"mcpServers": servers}))
    assert bench.result(source=name, tool="kb/clear") == "total 0"


def test_a_file_of_vs_code_has_its_variables_and_asks_for_an_input_once(bench, write, work):
    write("app/.vscode/mcp.json", VS_CODE)
    bench.user.answers = [{"api_key": "open sesame"}]
    for _ in range(2):
        run = bench.run(source="app/.vscode/mcp.json", tool="kb/about", variables={"WHO": "me"})
        about = json.loads(run.result)
        assert (about["argv"], about["cwd"]) == ([str(work / "app"), "me", "http://a//b"], str(work / "app"))
        assert (about["env"]["INK"], "open sesame" in run.shown) == ("open sesame", False)
    [question] = bench.user.questions
    assert question.fields[0][:3] == ("api_key", "Your key", True)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [(VS_CODE, 5, "speaks only HTTP+SSE"), ('{\n"servers": {"a" 1}}', 2, ":"), ("{}", 1, "it has no server")],
)
def test_a_fault_is_found_with_its_line(write, text, line, cause):
    [finding] = check_files([write("mcp.json", text)], for_gptscript=False)
    assert (finding.line, cause in finding.message) == (line, True), finding.message


def test_json_that_only_mentions_servers_is_not_claimed(write):
    assert not SOURCES.holds_tools(write("schema.json", '{"properties": {"mcpServers": {}}}'))


def test_a_variable_that_is_unset_or_empty_takes_its_default(bench):
    text = block(args=[STUB, "${PORT:-80}", "${HOST:-here}", "${EMPTY:-x}", "${NONE:-}"])
    about = json.loads(bench.result(text, tool="about", variables={"HOST": "there", "EMPTY": ""}))
    assert about["argv"] == ["80", "there", "x", ""]


def test_a_list_of_servers_is_not_fetched_as_an_api(bench, server):
    server.pages["/mcp.json"] = (200, "application/json", json.dumps({"mcpServers": {"a": {"command": "true"}}}))
    assert "is no OpenAPI document" in bench.error(source=f"{server.url}/mcp.json", wants_api=True)


def test_a_faulty_server_is_not_ready(write):
    write("mcp.json", VS_CODE)
    assert "not ready: old" in gptstudio("needs", "mcp.json").stdout


def test_parse_prints_a_block_for_each_server(write):
    write(".mcp.json", '{"mcpServers": {"kb": {"command": "x"}}}')
    (node,) = json.loads(gptstudio("parse", ".mcp.json").stdout)["nodes"]
    assert [node["toolNode"]["tool"][key] for key in ("name", "instructions")] == ["kb", '#!mcp\n{"command": "x"}']


def test_a_tool_that_another_server_has_too_is_listed_by_its_own_server_and_not_dropped_in_silence(write):
    servers = {name: {"command": "python3", "args": [STUB, name]} for name in ("one", "two")}
    write("mcp.json", json.dumps({"mcpServers": servers}))
    listed = gptstudio("list", "--connect", "mcp.json").stdout
    assert ("  clear  " in listed, "  two/clear  " in listed) == (True, True)
    assert "'two/clear' is left out" in gptstudio("schema", "--connect", "mcp.json").stderr


def test_a_variable_may_be_a_number_as_in_vs_code(bench, write):
    write("mcp.json", json.dumps({"servers": {"kb": {"command": "python3", "args": [STUB], "env": {"PORT": 3000}}}}))
    assert json.loads(bench.result(source="mcp.json", tool="kb/about"))["env"]["PORT"] == "3000"
