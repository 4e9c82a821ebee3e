"""Which server an operation is sent to, and what becomes of a request that is redirected."""

import pytest

from gptstudio.kinds.openapi.servers import move_remembered
from gptstudio.runtime.questions.user import Consent
from tests.support.apis import Reply, document
from tests.support.models import Says, calls
from tests.support.processes import gptstudio

ENVIRONMENTS = "gptstudio.environments.yaml"


@pytest.fixture
def two(write, api):
    """A document that lists production first."""
    paths = {"/a": {"post": {"operationId": "it"}}, "/b": {"get": {"servers": [{"url": f"{api.url}/own"}]}}}
    return write("api.json", document(paths, servers=[{"url": f"{api.url}/live"}, {"url": f"{api.url}/trial"}]))


def staging(write, members):
    return write(ENVIRONMENTS, f"version: 1\nenvironments:\n  staging: {{{members}}}\n")


def paths(api):
    return [each.path for each in api.sent]


@pytest.mark.parametrize(("method", "status"), [("post", 301), ("post", 302), ("delete", 302), ("put", 301)])
def test_a_redirect_never_makes_a_get_of_an_operation(bench, write, api, method, status):
    write("api.json", document({"/a": {method: {"operationId": "it"}}}, servers=[{"url": api.url}]))
    api.replies["/a"] = Reply(b"", status, {"Location": "/b"})
    watched = bench.run(source="api.json", tool="it")
    assert (f"leads to {api.url}/b" in watched.outcome.message, paths(api)) == (True, ["/a"])
    assert watched.calls[0].details["http"]["exchanges"][0]["status"] == status


@pytest.mark.parametrize(("status", "methods"), [(302, ["POST"]), (303, ["POST", "GET"]), (307, ["POST", "POST"])])
def test_only_a_303_makes_a_get_of_a_post(bench, api, status, methods):
    api.replies["/a"] = Reply(b"", status, {"Location": "/b"})
    watched = bench.run(source="sys.http.post", arguments={"url": f"{api.url}/a"})
    assert ([each.method for each in api.sent], "/b" in watched.outcome.message) == (methods, status == 302)


def test_a_redirect_never_makes_a_get_of_a_request_to_a_model(bench, api):
    api.replies["/v1/chat/completions"] = Reply(b"", 301, {"Location": "/new"})
    variables = {"GPTSCRIPT_PROVIDER_127_0_0_1_API_KEY": "test-own-key"}
    message = bench.error(f"Model: small from {api.url}/v1\n\nGo.", variables=variables)
    assert (f"leads to {api.url}/new" in message, len(api.sent)) == (True, 1), message


def test_an_environment_that_names_none_of_several_servers_sends_nothing(bench, write, two, api):
    staging(write, "")
    message = bench.error(source="api.json", tool="it", environment="staging")
    assert (f"{api.url}/live, {api.url}/trial" in message, api.sent, bench.user.questions) == (True, [], [])


def test_a_chosen_server_replaces_an_operations_own(bench, write, two, api):
    staging(write, f"servers: {{./api.json: '{api.url}/trial'}}")
    bench.result(source="api.json", tool="get_b", environment="staging")
    assert paths(api) == ["/trial/b"]


def test_the_runs_server_beats_the_environments_and_the_registrys_counts_only_with_none(bench, write, two, api, work):
    staging(write, f"servers: {{api.json: '{api.url}/trial'}}")
    bench.engine.config.registry(work).set_server("api.json", f"{api.url}/kept")
    bench.result(source="api.json", tool="it", environment="staging", servers={str(two): f"{api.url}/mine"})
    bench.result(source="api.json", tool="it", environment="staging")
    bench.result(source="api.json", tool="it")
    assert paths(api) == ["/mine/a", "/trial/a", "/kept/a"]


def test_a_remembered_server_keeps_an_environment_from_using_the_documents_only_one(bench, write, api, work):
    write("api.yaml", api.pets)
    staging(write, "")
    bench.engine.config.registry(work).set_server("api.yaml", f"{api.url}/kept")
    assert f"{api.url}/kept" in bench.error(source="api.yaml", tool="listPets", environment="staging")


def test_a_remembered_server_follows_its_document(bench, write, two, api, work):
    bench.engine.config.registry(work).set_server("api.json", f"{api.url}/kept")
    write("other/new.json", two.read_text())
    move_remembered(bench.engine.config, two, work / "other/new.json")
    bench.result(source="other/new.json", tool="it")
    assert paths(api) == ["/kept/a"]


def test_a_server_for_a_misspelt_document_sends_nothing(bench, write, api):
    write("api.yaml", api.pets)
    staging(write, f"servers: {{api.yml: '{api.url}/trial'}}")
    assert "api.yml, and there is no such" in bench.error(source="api.yaml", tool="listPets", environment="staging")


def test_a_servers_variable_comes_from_the_run_and_never_from_the_shell(bench, write, api, monkeypatch):
    server = {"url": api.url + "/{stage}", "variables": {"stage": {"default": "live", "enum": ["live", "trial"]}}}
    write("api.json", document({"/a": {"get": {}}}, servers=[server]))
    monkeypatch.setenv("stage", "trial")
    bench.result(source="api.json", tool="get_a")
    bench.result(source="api.json", tool="get_a", variables={"stage": "trial"})
    assert "one of live, trial" in bench.error(source="api.json", tool="get_a", variables={"stage": "tiral"})
    assert paths(api) == ["/live/a", "/trial/a"]


def test_an_approval_names_the_host_and_the_environment(bench, model, write, two, api):
    staging(write, f"servers: {{api.json: '{api.url}/trial'}}")
    model.script, bench.user.consents = [calls(("it", {})), Says("Done.")], [Consent.DENIED]
    bench.result("Tools: ./api.json\n\nGo.", environment="staging")
    assert bench.user.approvals[0].detail.startswith(f"In the environment 'staging':\nPOST {api.url}/trial/a")


def test_test_and_needs_take_a_server(write, api):
    write("api.json", document({"/a": {"get": {}}}))
    write("api.json.tests.yaml", "version: 1\ntests:\n  - {name: a, tool: get_a}\n")
    write("a.gpt", "Tools: api.json\n\n#!sys.call get_a")
    assert "it has no server" in gptstudio("needs", "a.gpt").stdout.lower()
    assert gptstudio("needs", "--server", api.url, "a.gpt").returncode == 0
    done = gptstudio("test", "--server", f"api.json={api.url}/mine", "api.json.tests.yaml")
    assert paths(api) == ["/mine/a"], done.stderr
