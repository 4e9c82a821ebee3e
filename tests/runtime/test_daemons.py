import json

import pytest

from gptstudio.config.registries import Variable
from gptstudio.runtime import daemons
from gptstudio.runtime.daemons import Daemon
from gptstudio.runtime.engine import restart_daemon
from gptstudio.runtime.supervisor import ProcessState
from tests.support.processes import is_alive
from tests.support.runs import spooled
from tests.support.servers import DAEMON_SCRIPT
from tests.support.tools import CALLS_DAEMON, DAEMON


def test_a_daemon_is_called_with_its_token_and_its_variables_and_ends_with_the_engine(bench, work):
    variables = {"WANTED": "é", "LISTED": "1", "PRE_X": "2", "OTHER": "3"}
    variables |= {"GPTSCRIPT_HTTP_ENV": "LISTED", "GPTSCRIPT_HTTP_ENV_PREFIX": "PRE_"}
    reply = json.loads(bench.result(CALLS_DAEMON, DAEMON, input='{"a": 1}', variables=variables))
    assert (reply["path"], reply["body"], reply["token"]) == ("/do", '{"a": 1}', True)
    sent = [item.partition("=")[0] for item in reply["env"]]
    assert sent == ["GPTSCRIPT_WORKSPACE_DIR", "GPTSCRIPT_WORKSPACE_ID", "LISTED", "PRE_X", "WANTED"]
    assert is_alive(reply["pid"])
    bench.wait(bench.engine.close())
    assert not is_alive(reply["pid"])


def test_a_daemon_is_reused_until_its_text_program_or_settings_change(bench, write, work):
    write("server.py", DAEMON_SCRIPT)
    daemon = "Name: service\n#!sys.daemon (path=/ready) python3 ${GPTSCRIPT_TOOL_DIR}/server.py"

    def pid(text=daemon):
        return json.loads(bench.result(CALLS_DAEMON, text))["pid"]

    pids = [pid()]
    write("data.db", "the daemon's own")
    assert pid() == pids[0]
    write("server.py", DAEMON_SCRIPT + "# edited")
    pids.append(pid())
    write("lib/imported.py")
    pids.append(pid())
    bench.wait(bench.engine.config.registry(work).set_variables([Variable("SETTING", "new")]))
    pids.append(pid())
    pids.append(pid(daemon + " --flag"))
    assert [is_alive(each) for each in pids] == [False] * 4 + [True]


def test_runs_at_once_share_one_daemon_whose_log_is_masked(bench):
    options = {"variables": {"SETTING": "s3cret-value"}, "secret_variables": frozenset(["SETTING"])}
    runs = [bench.start(CALLS_DAEMON, DAEMON, **options) for _ in range(3)]
    for run in runs:
        bench.wait(run.run.finished)
    assert len({json.loads(run.result)["pid"] for run in runs}) == 1
    assert "serving /do ••••••" in spooled(bench.engine.services.supervisor.all(Daemon)[0].log)


def test_a_daemon_that_exits_gives_its_last_words(bench):
    message = bench.error("Name: service\n#!sys.daemon /bin/sh\necho port in use >&2; exit 1")
    assert message == "the daemon 'service' exited with code 1\nport in use"
    assert bench.engine.services.supervisor.all(Daemon)[0].state is ProcessState.FAILED


def test_a_daemon_that_never_answers_is_given_up(bench, monkeypatch):
    monkeypatch.setattr(daemons, "READY_SECONDS", 0.3)
    assert "GET / did not answer 200" in bench.error("#!sys.daemon /bin/cat")


def test_a_daemon_must_be_among_the_references(bench):
    assert "tool.gpt:2: no daemon named 'service'" in bench.error(CALLS_DAEMON.replace("Tools: service\n", ""), DAEMON)


def test_an_address_escapes_its_variables_and_gets_the_body_argument(bench, server):
    server.pages["/a%2Fb%20c"] = (200, "application/json", '"one\\nstring"')
    input_ = json.dumps({"name": "a/b c", "q": "x&y=z", "body": "plain"})
    assert bench.result(f"Name: poster\n#!{server.url}/${{NAME}}?q=$Q", input=input_) == "one\nstring"
    ((path, headers, body),) = server.received
    assert (path, body) == ("/a%2Fb%20c?q=x%26y%3Dz", b"plain")
    assert (headers["Content-Type"], headers["X-GPTScript-Tool-Name"]) == ("text/plain", "poster")


@pytest.mark.parametrize("status", [302, 500])
def test_a_status_above_299_is_a_failure(bench, server, status):
    server.pages["/"] = (status, "text/plain", "the cause")
    message = bench.error(f"#!{server.url}/")
    assert f"answered {status}" in message
    assert message.endswith(": the cause")


def test_a_dead_server_is_one_sentence(bench, server):
    server.server_close()
    assert bench.error(f"#!{server.url}/").startswith(f"{server.url}/ cannot be reached: ")


def test_callers_share_a_daemon_and_their_credentials_outlast_a_restart(bench, write, work):
    write("d/tool.gpt", DAEMON)
    plain = "Tools: ../d as service\n#!http://service.daemon.gptscript.local/"
    lending = (f"Credential: key\n{plain}", 'Name: key\n#!sys.echo\n{"env": {"SETTING": "lent"}}')
    first = json.loads(bench.result(*lending, source="a/tool.gpt"))
    assert json.loads(bench.result(plain, source="b/tool.gpt", workspace=work / "other"))["pid"] == first["pid"]
    bench.result(source="d/tool.gpt", action=restart_daemon)
    again = json.loads(bench.result(source="b/tool.gpt"))
    assert (again["pid"] != first["pid"], again["setting"]) == (True, "lent")


def test_an_argument_is_masked_for_its_own_run_and_a_credential_for_all(bench):
    key = 'Name: key\n#!sys.echo\n{"env": {"SETTING": "s3cret-value"}}'
    first = bench.run(f"Credential: key\n{CALLS_DAEMON}", DAEMON, key, input='{"accessToken": "page-two"}')
    second = bench.run(CALLS_DAEMON, DAEMON, input='{"next": "page-two"}')
    assert ["page-two" in run.shown for run in (first, second)] == [False, True]
    assert ("s3cret-value" in second.result, "s3cret-value" in second.shown) == (True, False)


def test_calls_whose_credentials_differ_take_turns_and_none_is_cut_off(bench):
    key = """Name: key\n#!/bin/sh\necho '{"env": {"SETTING": "ticket-'$$'"}, "ephemeral": true}'"""
    runs = [bench.start(f"Credential: key\n{CALLS_DAEMON}", DAEMON, key) for _ in range(3)]
    assert [bench.wait(run.run.finished).message for run in runs] == [""] * 3
    assert len({json.loads(run.result)["setting"] for run in runs}) == 3
