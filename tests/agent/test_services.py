"""Which service a prompt goes to, and how it is reached."""

import json
import shutil
import socket
import socketserver
import threading
from pathlib import Path

import pytest

from gptstudio.agent.backend import check_service, model_names
from gptstudio.config.models import DEFAULT_MODEL, Api, ModelProtocol, Service
from gptstudio.guidance.completion import complete
from gptstudio.kinds import SOURCES
from gptstudio.language.parser import parse
from gptstudio.library.examples import EXAMPLES
from gptstudio.library.resolver import Resolver
from gptstudio.library.tool_ref import ToolRef
from gptstudio.providers.trials import list_models
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.routing import choose_model, missing_service
from tests.support.certificates import secured
from tests.support.models import Refuses, Says, calls
from tests.support.servers import DAEMON_SCRIPT

FIRST_SETTINGS = Path(__file__).with_name("settings-with-two-services.json")
PARROT_KEY = {"PARROT_MODEL_PROVIDER_API_KEY": "long enough"}


@pytest.fixture
def models(bench):
    return bench.engine.config.models


def test_the_settings_and_keys_of_two_fixed_services_carry_over(bench, models, secrets_store, model_server):
    models.settings.path.parent.mkdir(parents=True)
    models.settings.path.write_text(FIRST_SETTINGS.read_text().replace("localhost:11434", model_server.url))
    for name in ("OpenAI", "Anthropic"):
        secrets_store.entries["gptstudio", f"models/{name}"] = json.dumps({"version": 1, "value": f"key-of-{name}"})
    model_server.script = [Says("a")]
    bench.result("Go.")
    assert (model_server.requests[0]["model"], model_server.headers[0]["Authorization"]) == (
        "llama3",
        "Bearer key-of-OpenAI",
    )
    assert bench.wait(models.find("Anthropic", {})) == Service(Api.ANTHROPIC, key="key-of-Anthropic")
    assert models.names() == ["OpenAI", "Anthropic"]


def test_the_three_maps_of_services_become_one_record_each(bench, models, secrets_store):
    models.settings.path.parent.mkdir(parents=True)
    models.settings.path.write_text(Path(__file__).with_name("settings-with-named-services.json").read_text())
    secrets_store.entries["gptstudio", "models/My Box"] = json.dumps({"version": 1, "value": "key-of-the-box"})
    assert [bench.wait(models.stored(name)) for name in models.added({})] == [
        Service(Api.OPENAI),
        Service(Api.ANTHROPIC, "box:9", "key-of-the-box", ModelProtocol.MESSAGES, "My Box"),
        Service(Api.OPENAI, "http://localhost:11434/v1", label="Ollama"),
    ]
    assert {key for key in json.loads(models.settings.path.read_text()) if "model" in key} == {"modelServices"}


@pytest.mark.parametrize(("protocol", "path"), [(None, "chat/completions"), (ModelProtocol.MESSAGES, "messages")])
def test_a_named_service_has_its_own_address_key_and_protocol(bench, models, model_server, protocol, path):
    models.store_address("My Box", f"{model_server.url}/v1/{path}?api-version=7")
    models.store_protocol("My Box", protocol)
    bench.wait(models.store_key("My Box", "box-key"))
    model_server.script = [Says("a")]
    assert bench.result("Model: tiny from My Box\nGo.", variables={"OPENAI_API_KEY": "not-for-it"}) == "a"
    assert bench.wait(model_names(bench.wait(models.find("My Box", {})))) == ["tiny"]
    assert model_server.paths == [f"/v1/{path}?api-version=7", "/v1/models?api-version=7"]
    assert {headers["Authorization"] for headers in model_server.headers} == {"Bearer box-key"}


def test_a_named_service_with_no_address_is_not_set_up_and_removing_it_leaves_nothing(bench, models, secrets_store):
    models.store_address("Box", "")
    models.store_list("Box", ["tiny"])
    models.settings.set(DEFAULT_MODEL, "tiny from Box")
    bench.wait(models.store_key("Box", "box-key"))
    assert not bench.wait(models.find("Box", {})).is_set_up
    assert "Box is not set up: give it an address" in bench.error("Go.")
    bench.wait(models.remove("Box"))
    assert ("Box" in models.settings.path.read_text(), models.lists(), secrets_store.entries) == (False, {}, {})


def test_a_files_own_provider_comes_before_a_service_of_its_name(bench, models, work):
    shutil.copytree(EXAMPLES / "parrot-model-provider", work / "parrot")
    shutil.copytree(EXAMPLES, work, dirs_exist_ok=True)
    models.store_address("parrot", "")
    assert bench.result("Model: small from parrot\nGo.", input="hi", variables=PARROT_KEY) == "You said: hi"


def test_whether_a_service_is_set_up_is_known_without_the_keyring(bench, models, write, work):
    write("tool.gpt", "Model: claude-x\nGo.")
    choice = choose_model(Resolver(SOURCES).find(ToolRef("tool.gpt"), work), models)
    assert "ANTHROPIC_API_KEY" in missing_service(choice, models, {"OPENAI_API_KEY": "other"})
    assert missing_service(choice, models, {"ANTHROPIC_AUTH_TOKEN": "token"}) == ""
    for key in ("stored", ""):
        bench.wait(models.store_key("Anthropic", key))
        assert bool(missing_service(choice, models, {})) is not bool(key)


def test_anthropics_token_stands_for_its_key(bench, model_server):
    model_server.script = [Says("a")]
    variables = {"ANTHROPIC_BASE_URL": model_server.url, "ANTHROPIC_AUTH_TOKEN": "the-token"}
    bench.result("Model: claude-x\nGo.", variables=variables)
    assert model_server.headers[0]["Authorization"] == "Bearer the-token"


def test_a_runs_model_replaces_that_of_its_own_tool_and_the_default(bench, model_server):
    model_server.script = [calls(("own", {})), Says("a"), calls(("plain", {})), Says("b"), Says("c")]
    blocks = ("Model: written\nTools: own, plain\nGo.", "Name: own\nModel: kept\nGo.", "Name: plain\nGo.")
    bench.result(*blocks, model="picked", variables={"OPENAI_BASE_URL": model_server.url})
    assert [request["model"] for request in model_server.requests] == ["picked", "kept", "picked", "picked", "picked"]


def test_only_a_provider_or_its_address_gets_the_provider_variables(bench, model_server):
    model_server.script = [Says("a")] * 2
    variables = {f"GPTSCRIPT_MODEL_PROVIDER_{name}": "1" for name in "AB"} | {"OPENAI_BASE_URL": model_server.url}
    for header in (f"Model: tiny from {model_server.url}\n", ""):
        bench.result(f"{header}Go.", variables=variables)
    assert [headers["X-GPTScript-Env"] for headers in model_server.headers] == [
        "GPTSCRIPT_MODEL_PROVIDER_A=1,GPTSCRIPT_MODEL_PROVIDER_B=1",
        None,
    ]


def test_the_model_credential_leads_to_a_default_provider_below_its_path(bench, write):
    write("provider.gpt", f"Model Provider: true\n#!sys.daemon (path=/ready) /usr/bin/env python3\n{DAEMON_SCRIPT}")
    tool = 'Credential: sys.model.provider.credential as m\n#!/bin/sh\necho "$OPENAI_BASE_URL"'
    address = bench.result(tool, default_model="small from provider.gpt")
    assert (address.startswith("http://127.0.0.1:"), address.endswith("/ready/v1")) == (True, True)


def test_a_providers_list_is_kept_under_a_name_that_works_anywhere(bench, models, work):
    provider = shutil.copytree(EXAMPLES, work / "kit") / "parrot-model-provider" / "tool.gpt"
    listed = bench.result(source=str(provider), action=list_models, variables=PARROT_KEY).split()
    assert models.lists() == {str(provider): listed}
    assert bench.result("Go.", input="hi", model=f"{listed[0]} from {provider}", variables=PARROT_KEY) == "You said: hi"


def test_a_certificate_that_is_not_trusted_is_named(wait, model_server, work):
    address = secured(model_server, work / "server.pem")
    with pytest.raises(CallError, match=r"its certificate is not trusted: (self.signed|.*chain)"):
        wait(model_names(Service(Api.OPENAI, address)))


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_proxy_is_used(wait, model_server, monkeypatch, scheme):
    class Socks(socketserver.StreamRequestHandler):
        """Whatever host is asked for, the model server answers."""

        def handle(self):
            self.rfile.read(3)
            self.wfile.write(b"\5\0")
            self.rfile.read(self.rfile.read(5)[-1] + 2)
            self.wfile.write(b"\5\0\0\1" + socket.inet_aton("127.0.0.1") + b"\0\0")
            model_server.finish_request(self.request, self.client_address)

    with socketserver.TCPServer(("127.0.0.1", 0), Socks) as socks:
        threading.Thread(target=socks.serve_forever, args=[0.01]).start()
        port = socks.server_address[1] if scheme == "socks5" else model_server.server_port
        for name in ("http_proxy", "HTTP_PROXY"):
            monkeypatch.setenv(name, f"{scheme}://127.0.0.1:{port}")
        try:
            assert wait(model_names(Service(Api.OPENAI, "models.invalid"))) == ["tiny"]
        finally:
            socks.shutdown()
    assert model_server.headers[0]["Host"] == "models.invalid"


@pytest.mark.parametrize("address", ["localhost:port", "ftp://localhost", "http://[", "http:///v1"])
def test_an_address_that_is_not_valid_is_refused(wait, address):
    with pytest.raises(CallError, match="is not valid"):
        wait(model_names(Service(Api.OPENAI, address)))


@pytest.mark.parametrize(
    ("address", "base"),
    [
        ("localhost:11434", "http://localhost:11434/v1"),
        ("https://acme.openai.azure.com/", "https://acme.openai.azure.com/openai/v1"),
        ("https://host.invalid/api/chat/completions?x=1", "https://host.invalid/api"),
        ("http://responses", "http://responses/v1"),
    ],
)
def test_an_address_is_taken_as_people_paste_it(address, base):
    assert Service(Api.OPENAI, address).base == base


def test_a_listed_providers_model_completes_with_a_relative_path(models, write, work):
    models.store_list(str(write("kit/provider.gpt")), ["small"])
    models.store_list(str(work / "gone.gpt"), ["smaller"])
    models.store_list("Anthropic", ["claude-x"])
    choices = complete(work / "tools/a.gpt", parse(text := "Model: "), len(text), models.listed).choices
    assert choices == ("small from ../kit/provider.gpt", "claude-x")


@pytest.mark.parametrize("checker", ["key", "completions"])
def test_a_public_list_of_models_does_not_pass_a_wrong_key(wait, model_server, checker):
    service = Service(Api.OPENAI, model_server.url, "the-key")
    assert wait(check_service(service)) == ["tiny"]
    model_server.pages[checker] = Refuses(401, "No such user.")
    with pytest.raises(CallError, match=r"refused the key \(401\): No such user"):
        wait(check_service(service))
    assert model_server.requests == []


def test_a_service_with_no_list_of_models_is_checked_by_its_endpoint(wait, model_server):
    service = Service(Api.OPENAI, f"{model_server.url}/openai/deployments/mine?api-version=7", "the-key")
    model_server.pages["models"] = Refuses(404, "Resource not found")
    assert wait(check_service(service)) == ["mine"]
    assert model_server.headers[-1]["api-key"] == "the-key"
    model_server.pages["completions"] = Refuses(404, "No such deployment")
    with pytest.raises(CallError, match="mine/chat/completions answered 404: No such deployment"):
        wait(check_service(service))
