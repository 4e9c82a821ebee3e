import json

import pytest

from gptstudio.config.registries import Variable
from gptstudio.library.environments import FILE_NAME
from gptstudio.runtime.command_line import command_line
from tests.support.keyrings import files_holding
from tests.support.models import Says
from tests.support.processes import gptstudio, is_alive
from tests.support.tools import CALLS_DAEMON, DAEMON

ENVIRONMENTS = """
version: 1
environments:
  staging:
    model: staging-model
    variables: {SITE: staging.example, LOGIN: {env: STAGING_PASS}}
  live:
    variables: {SITE: live.example, LOGIN: {keyring: true}}
  bare:
"""
SHOWS = '#!/bin/sh\necho "$SITE $LOGIN $OTHER"'


@pytest.fixture(autouse=True)
def _environments(write, monkeypatch):
    write(FILE_NAME, ENVIRONMENTS)
    monkeypatch.setenv("STAGING_PASS", "staging-pass")


def test_it_lies_over_saved_variables_and_under_those_of_the_run(bench, work):
    saved = [Variable("SITE", "saved.example"), Variable("OTHER", "kept")]
    bench.wait(bench.engine.config.registry(work).set_variables(saved))
    assert bench.result(SHOWS) == "saved.example  kept"
    run = bench.run(environment="staging")
    assert (run.result, "staging-pass" in run.shown) == ("staging.example staging-pass kept\n", False)
    assert "--environment staging" in command_line(run.run.request)
    assert bench.result(environment="live", variables={"SITE": "mine", "LOGIN": "me"}) == "mine me kept"


def test_a_missing_secret_runs_nothing_though_another_value_is_at_hand(bench, monkeypatch):
    monkeypatch.delenv("STAGING_PASS")
    monkeypatch.setenv("LOGIN", "live-pass")
    run = bench.run(SHOWS, environment="staging")
    assert (run.result, run.outcome.exit_code) == ("", 2)
    assert "'staging' lacks its secret LOGIN: set STAGING_PASS" in run.outcome.message


def test_a_secret_of_the_keyring_is_asked_for_once_and_is_in_no_file(bench, tmp_path):
    bench.user.answers = [{"LOGIN": "live-pass"}]
    runs = [bench.run(SHOWS, environment="live") for _ in range(2)]
    assert [(run.result, "live-pass" in run.shown) for run in runs] == [("live.example live-pass \n", False)] * 2
    assert not files_holding("live-pass", tmp_path)


def test_each_has_its_own_credentials_even_beside_one_of_the_same_name(bench, write):
    blocks = (
        'Credential: sign as token\n#!/bin/sh\necho "$TOKEN"',
        'Name: sign\n#!/bin/sh\necho "{\\"env\\": {\\"TOKEN\\": \\"$NEXT\\"}}"',
    )
    write(f"other/{FILE_NAME}", ENVIRONMENTS)
    places = [("tool.gpt", ""), ("tool.gpt", "staging"), ("tool.gpt", "bare"), ("other/tool.gpt", "staging")]
    tokens = [
        bench.result(*blocks, source=source, environment=name, variables={"NEXT": f"token-{number}"})
        for number, (source, name) in enumerate(places * 2)
    ]
    assert tokens == ["token-0", "token-1", "token-2", "token-3"] * 2


def test_each_has_its_own_daemons(bench):
    pids = [json.loads(bench.result(CALLS_DAEMON, DAEMON, environment=name))["pid"] for name in ["", "bare"] * 2]
    assert (len(set(pids)), pids[:2], all(map(is_alive, pids))) == (2, pids[2:], True)


def test_its_model_is_the_default_unless_the_run_has_one(bench, model_server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", model_server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    model_server.script = [Says("a"), Says("b")]
    for default in ("", "given"):
        bench.result("Hello.", environment="staging", default_model=default)
    assert [request["model"] for request in model_server.requests] == ["staging-model", "given"]


@pytest.mark.parametrize("command", ["run", "test", "needs", "mcp"])
def test_each_command_refuses_an_unknown_name_and_lists_the_known(write, command):
    write("tool.gpt", SHOWS)
    write("tool.gpt.tests.yaml", "version: 1\ntests:\n  - name: runs\n")
    done = gptstudio(command, "--environment", "stage", "tool.gpt")
    assert (done.returncode, done.stdout) == (2, "")
    assert f"{FILE_NAME}: there is no environment 'stage'; the known ones are: staging, live, bare" in done.stderr


def test_tests_and_needs_go_by_it(write):
    write("tool.gpt", SHOWS)
    test = "name: t, variables: {OTHER: {env: LOGIN}}, expect: {contains: staging.example}"
    write("tool.gpt.tests.yaml", f"version: 1\ntests:\n  - {{{test}}}\n")
    assert gptstudio("test", "--environment", "staging", ".").returncode == 0
    ready, lacking = (gptstudio("needs", "--environment", name, ".") for name in ("staging", "live"))
    assert (ready.returncode, lacking.returncode) == (0, 1)
    assert "variable LOGIN: It is a secret of 'live'" in lacking.stdout


@pytest.mark.parametrize("alias", ["", " as site"])
def test_what_the_user_gave_wins_over_a_credentials_variable(bench, alias):
    login = 'Name: login\n#!sys.echo\n{"env": {"SITE": "stored.example", "OTHER": "other"}}'
    assert bench.result(f"Credential: login{alias}\n{SHOWS}", login) == "stored.example  other"
    assert bench.result(environment="staging") == "staging.example staging-pass other"
    run = bench.run(variables={"SITE": "mine"})
    assert (run.result, "SITE: your value is used" in run.shown) == ("mine  other\n", True)
    assert bench.result() == "stored.example  other"


def test_a_variable_that_only_another_environment_defines_is_unset(bench, monkeypatch):
    monkeypatch.setenv("SITE", "live.example")
    monkeypatch.setenv("OTHER", "kept")
    assert (bench.result(SHOWS, environment="bare"), bench.result()) == ("kept", "live.example  kept")
