"""What a sandboxed run can reach. Every server here is the test's own, on loopback."""

import json
from pathlib import Path

import pytest

from gptstudio.config.models import DEFAULT_MODEL
from gptstudio.config.sandbox import HOST, Allowance, Policy
from gptstudio.runtime.request import Grant
from gptstudio.runtime.sandbox.record import reached_in
from tests.support.apis import Reply
from tests.support.mcp_blocks import block
from tests.support.models import Says, calls
from tests.support.sandbox import allowing, host_of, only_outside, refusals

GET = "#!/usr/bin/env python3\nimport urllib.request\nprint(urllib.request.urlopen({!r}).read().decode())"
TUNNEL = """#!/usr/bin/env python3
import http.client, os
connection = http.client.HTTPConnection(os.environ["HTTPS_PROXY"].removeprefix("http://"))
connection.set_tunnel({!r})
connection.request("GET", "/page")
print(connection.getresponse().read().decode())"""
DIRECT = """#!/usr/bin/env python3
import http.client
(connection := http.client.HTTPConnection({!r})).request("GET", "/page")
print(connection.getresponse().read().decode())"""


@pytest.fixture(autouse=True)
def page(server):
    server.pages["/page"] = "the page"


@pytest.mark.parametrize("tool", [GET.format("URL/page"), "#!URL/page", "Tools: sys.http.get\n#!sys.call sys.http.get"])
def test_a_host_is_refused_until_it_is_allowed(bench, server, tool):
    request = {"input": json.dumps({"url": f"{server.url}/page"})}
    inside = only_outside(bench, "the page", tool.replace("URL", server.url), **request)
    assert len(server.received) == 1
    assert refusals(inside) == [f"reach {host_of(server)}"]
    assert f"--allow-host {host_of(server)}" in inside.shown
    allowed = bench.run(sandbox=allowing(host="127.0.0.1"), **request)
    assert allowed.result.strip() == "the page"
    assert reached_in(allowed.run.call.details) == [(HOST, host_of(server))]


def test_a_client_that_passes_the_proxy_by_reaches_only_an_allowed_port_of_this_machine(bench, server):
    only_outside(bench, "the page", DIRECT.format(host_of(server)))
    allowed = bench.run(sandbox=allowing(host=host_of(server)))
    assert allowed.result == "the page\n"
    assert reached_in(allowed.run.call.details) == [(HOST, host_of(server))]


def test_a_tunnel_leads_only_to_an_allowed_host(bench, server):
    assert "403" in bench.run(TUNNEL.format(host_of(server)), sandbox=Policy()).shown
    assert bench.result(sandbox=allowing(host="127.0.0.1")) == "the page"


@pytest.mark.parametrize("tool", [GET.format("URL/away"), "Tools: sys.http.get\n#!sys.call sys.http.get"])
def test_a_redirect_to_another_host_is_refused(bench, api, server, tool):
    api.replies["/away"] = Reply(status=302, headers={"Location": f"{server.url}/page"})
    request = {"input": json.dumps({"url": f"{api.url}/away"}), "sandbox": allowing(host=host_of(api))}
    inside = only_outside(bench, "the page", tool.replace("URL", api.url), **request)
    assert (len(api.sent), len(server.received)) == (2, 1)
    assert refusals(inside) == [f"reach {host_of(server)}"]


def test_an_operation_obeys_the_policy(bench, api, write):
    write("pets.yaml", api.pets)
    only_outside(bench, "fine", source="pets.yaml", tool="listPets")
    assert bench.result(source="pets.yaml", tool="listPets", sandbox=allowing(host=host_of(api))) == "fine"


def test_a_server_at_an_address_obeys_the_policy(bench, server):
    bench.run(block(url=f"{server.url}/mcp"))
    asked = len(server.received)
    assert "the sandbox refused to reach" in bench.error(sandbox=Policy())
    assert len(server.received) == asked > 0


def test_the_users_own_proxy_carries_what_is_allowed(bench, server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url.replace("//", "//me:word@"))
    server.pages["http://shop.example.test/page"] = "by proxy"
    assert (
        bench.result(GET.format("http://shop.example.test/page"), sandbox=allowing(host="*.example.test")) == "by proxy"
    )
    assert server.received[0].headers["Proxy-Authorization"] == "Basic bWU6d29yZA=="


@pytest.mark.parametrize(
    ("allowed", "host", "port", "is_allowed"),
    [
        ("example.test", "example.test", 8, True),
        ("Example.test:443", "example.test", 443, True),
        ("example.test:443", "example.test", 80, False),
        ("example.test", "www.example.test", 80, False),
        ("*.example.test", "a.b.example.test", 80, True),
        ("*.example.test", "badexample.test", 80, False),
        ("[::1]:80", "::1", 80, True),
    ],
)
def test_what_an_allowed_host_takes(allowed, host, port, is_allowed):
    assert Policy(frozenset([Allowance.of(HOST, allowed, Path())])).allows_host(host, port) is is_allowed


@pytest.mark.parametrize("text", ["", "*", "https://example.test", "example.test:0", "a b", "example.test:99999"])
def test_what_is_no_host_is_refused(text):
    with pytest.raises(ValueError, match="is not HOST or HOST:PORT"):
        Allowance.of(HOST, text, Path())


def test_the_users_model_is_asked_as_always_and_its_commands_run_inside(bench, model, private):
    model.script = [calls(("exec", {"command": f"cat {private}; env"})), Says("Done.")]
    assert bench.result("Tools: sys.exec\nGo.", sandbox=Policy(), grants=Grant.ALL) == "Done."
    assert "No such file" in model.results()[0]
    assert "test-key" not in model.results()[0]


def test_a_model_at_an_address_that_the_file_has_chosen_must_be_allowed(bench, model_server):
    model_server.script = [Says("Heard."), Says("Heard.")]
    only_outside(bench, "Heard.", f"Model: tiny from {model_server.url}/v1\nGo.")
    assert bench.result(sandbox=allowing(host=host_of(model_server))) == "Heard."


def test_an_address_that_a_credential_gives_the_users_service_must_be_allowed(bench, model, server):
    given = json.dumps({"env": {f"{each}_BASE_URL": server.url for each in ("OPENAI", "ANTHROPIC")}})
    assert "the sandbox refused" in bench.error("Credential: c\nGo.", f"Name: c\n#!sys.echo\n{given}", sandbox=Policy())
    assert server.received == []


def test_the_users_own_provider_runs_outside(bench):
    provider = Path(__file__).parents[2] / "resources/examples/parrot-model-provider"
    bench.engine.config.settings.set(DEFAULT_MODEL, f"small from {provider}")
    request = {"input": "hello", "variables": {"PARROT_MODEL_PROVIDER_API_KEY": "long enough"}}
    assert bench.result("Repeat.", sandbox=Policy(), **request) == bench.result(**request)
    assert "refused to read" in bench.error(f"Model: small from {provider}\nRepeat.", sandbox=Policy(), **request)


def test_the_models_key_is_handed_to_a_sandboxed_tool_only_if_the_user_agrees(bench, model):
    bench.user.agrees = False
    tool = 'Credential: sys.model.provider.credential as m\n#!/bin/sh\necho "got $OPENAI_API_KEY"'
    assert "may not use your model service's key" in only_outside(bench, "got openai", tool).shown
