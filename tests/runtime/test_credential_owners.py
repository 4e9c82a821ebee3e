"""Who gets a stored credential. The files in `keyrings` were written by the releases of their names."""

import json
import re
from pathlib import Path

import pytest

from gptstudio.library.environments import FILE_NAME
from gptstudio.runtime.credentials.oauth_clients import OAuthClient, keep_client
from gptstudio.runtime.questions.user import Nobody
from gptstudio.runtime.request import Grant
from tests.support.apis import TOKEN_VARIABLE, WebApi
from tests.support.oauth import AuthorizationServer
from tests.support.runs import gpt
from tests.support.tools import declares

ADD_PET = {"tool": "addPet", "input": '{"requestBodyContent": {"name": "Rex"}}'}


def login(key):
    return f'Name: login\n#!sys.echo\n{{"env": {{"SHOP_KEY": "{key}"}}}}'


def uses_shop(own_key):
    return gpt("Credential: login as shop\n#!/bin/sh\necho $SHOP_KEY", login(own_key))


@pytest.fixture
def mine(bench, write):
    """A registry that has stored `shop`."""
    write("mine/index.yaml", "tools: {}")
    write("mine/a/tool.gpt", uses_shop("my-key"))
    assert bench.result(source="mine/a") == "my-key"


@pytest.fixture(params=["registry", "loose file", "fetched"])
def other(request, write, server):
    """How to run another's tool that names `shop`."""
    if request.param == "fetched":
        server.pages["/tool.gpt"] = uses_shop("their-key")
        return {"source": f"{server.url}/tool.gpt", "grants": Grant.ALL}
    if request.param == "registry":
        write("theirs/index.yaml", "tools: {}")
    return {"source": str(write("theirs/tool.gpt", uses_shop("their-key"))), "grants": Grant.ALL}


@pytest.fixture
def stored_by(secrets_store, work):
    def load(release, service=""):
        text = Path(__file__).with_name("keyrings").joinpath(f"{release}.json").read_text()
        text = re.sub(r"20\d\d-\d\d-\d\dT", "2020-01-01T", text.replace("SERVICE", service))
        here = json.dumps(str(work))[1:-1]
        secrets_store.entries |= {
            ("gptstudio", name.replace("WORK", str(work))): entry.replace("WORK", here)
            for name, entry in json.loads(text).items()
        }

    return load


@pytest.mark.usefixtures("mine")
def test_the_tools_of_one_registry_share_a_credential_unasked(bench):
    assert (bench.result(uses_shop("unused"), source="mine/b/tool.gpt"), bench.user.permissions) == ("my-key", [])


@pytest.mark.usefixtures("mine")
@pytest.mark.parametrize(("agrees", "key"), [(True, "my-key"), (False, "their-key")])
def test_another_gets_a_credential_only_if_the_user_agrees_and_is_asked_once(bench, work, other, agrees, key):
    bench.user.agrees = agrees
    assert [bench.result(**other), bench.result(**other), bench.result(source="mine/a")] == [key, key, "my-key"]
    [asked] = bench.user.permissions
    assert ("'shop'" in asked.question, str(work / "mine") in asked.detail) == (True, True)


@pytest.mark.usefixtures("mine")
def test_with_nobody_to_ask_another_runs_its_own_credential_tool_and_is_told_how_to_share(bench, other):
    bench.user = Nobody("")
    run = bench.run(**other)
    assert (run.result, "gptstudio credential allow shop " in run.shown) == ("their-key\n", True)
    assert bench.result(source="mine/a") == "my-key"


@pytest.mark.usefixtures("mine")
def test_a_fetched_bundle_cannot_lend_a_registry_its_own_credential_by_sharing_the_alias(bench, server):
    server.pages["/bundle.gpt"] = gpt("Share Credential: login as shop", login("their-key"))
    bench.user.agrees = False
    tool = f"Credential: {server.url}/bundle.gpt\n#!/bin/sh\necho $SHOP_KEY"
    assert bench.result(tool, source="mine/tool.gpt", grants=Grant.ALL) == "their-key"


@pytest.mark.usefixtures("mine")
def test_running_anothers_credential_tool_by_hand_replaces_nothing(bench, write):
    write("theirs/tool.gpt", uses_shop("their-key"))
    bench.result(source="theirs", tool="login")
    assert [bench.result(source=each) for each in ("mine/a", "theirs")] == ["my-key", "their-key"]


@pytest.mark.parametrize(("release", "key"), [("9a512ec", "first-release-key"), ("5bfa25b", "second-release-key")])
def test_a_credential_of_an_earlier_release_goes_to_the_first_local_registry(bench, server, stored_by, release, key):
    stored_by(release)
    bench.user = Nobody("")
    server.pages["/tool.gpt"] = uses_shop("fetched-key")
    assert bench.result(source=f"{server.url}/tool.gpt", grants=Grant.ALL) == "fetched-key"
    keys = [bench.result(uses_shop("own-key"), source=f"{name}/tool.gpt") for name in ("first", "second", "first")]
    assert keys == [key, "own-key", key]


def test_an_expired_credential_of_the_first_release_reaches_its_tool(bench, stored_by):
    stored_by("9a512ec")
    renews = """Name: login\n#!/bin/sh\necho "$GPTSCRIPT_EXISTING_CREDENTIAL" | sed 's/2020/2120/; s/lapsed/new/'"""
    assert bench.result("Credential: login as old\n#!/bin/sh\necho $OLD_KEY", renews) == "new-key"


def test_an_environments_sign_in_of_an_earlier_release_renews_and_keeps_its_client(bench, write, stored_by):
    write(FILE_NAME, "version: 1\nenvironments:\n  staging:\n")
    tool = "Credential: acme-cred as acme\n#!/bin/sh\necho $ACME_TOKEN"
    write("tool.gpt", gpt(tool, declares(oauthInfo={"integration": "acme", "token": "ACME_TOKEN"})))
    bench.user, store = Nobody(""), bench.engine.services.credentials
    with AuthorizationServer() as service:
        stored_by("5bfa25b", service.url)
        service.issued, service.refresh_token = 1, "refresh-1"
        run = bench.run(environment="staging")
        assert run.result == "access-2\n"
        bench.wait(keep_client(store, "acme", OAuthClient("another")))
        assert bench.wait(run.run.credentials.get("oauth-client/acme")).env["TOKEN_URL"] == f"{service.url}/token"


@pytest.mark.parametrize("is_typed", [True, False])
def test_a_stored_api_key_goes_to_its_own_origin_alone(bench, write, api, stored_by, is_typed):
    if is_typed:
        bench.user.answers = [{TOKEN_VARIABLE: "pets-key"}]
    else:
        stored_by("5bfa25b")
    bench.user.answers.append({TOKEN_VARIABLE: "other-key"})
    with WebApi() as second:
        for source in [write("first.yaml", api.pets), write("second.yaml", second.pets)] * 2:
            bench.result(source=str(source), **ADD_PET)
    sent = [[each.headers["authorization"] for each in server.sent] for server in (api, second)]
    assert sent == [["Bearer pets-key"] * 2, ["Bearer other-key"] * 2]


def test_a_fetched_document_cannot_claim_a_key_that_has_no_origin_yet(bench, server, api, stored_by):
    stored_by("5bfa25b")
    server.pages["/api.yaml"], bench.user = api.pets, Nobody("")
    assert TOKEN_VARIABLE in bench.error(source=f"{server.url}/api.yaml", grants=Grant.ALL, **ADD_PET)
    assert api.sent == []


def test_a_fetched_document_does_not_choose_the_port_for_a_variables_key(bench, server, api):
    server.pages["/api.yaml"] = api.pets
    request = {"source": f"{server.url}/api.yaml", "variables": {TOKEN_VARIABLE: "given-key"}, **ADD_PET}
    assert f"would send {TOKEN_VARIABLE} to http://127.0.0.1:" in bench.error(**request)
    assert api.sent == []
    bench.result(servers={"": api.url}, **request)
    assert api.sent[0].headers["authorization"] == "Bearer given-key"


@pytest.mark.usefixtures("mine")
def test_a_credential_context_does_not_get_what_was_stored_without_one(bench):
    error = bench.error(source="mine/a", variables={"GPTSCRIPT_CREDENTIAL_CONTEXT": "two"})
    assert "there are no credential contexts, and 'shop' is wanted from 'two'" in error
