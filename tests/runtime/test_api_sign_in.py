"""The ways to sign in to an API: choosing among them, and OAuth."""

import asyncio
import json
import shutil
from datetime import UTC, datetime

import pytest

from gptstudio.config.sandbox import Policy
from gptstudio.runtime.questions.user import ALTERNATIVE
from tests.support.apis import Reply, document
from tests.support.oauth import CLIENT_ID, CLIENT_SECRET, AuthorizationServer
from tests.support.processes import gptstudio
from tests.support.sandbox import allowing, host_of, refusals

HOST = "GPTSCRIPT_127_0_0_1"
CLIENT = {f"{HOST}_OAUTH_CLIENT_ID": CLIENT_ID, f"{HOST}_OAUTH_CLIENT_SECRET": CLIENT_SECRET}


@pytest.fixture
def service():
    with AuthorizationServer() as server:
        yield server


@pytest.fixture
def text(write, api, service):
    addresses = {"authorizationUrl": f"{service.url}/authorize", "tokenUrl": f"{service.url}/token"}
    api.replies["/openid"] = Reply(json.dumps({"token_endpoint": addresses["tokenUrl"]}).encode())
    schemes = {
        "login": {"type": "http", "scheme": "basic"},
        "badge": {"type": "apiKey", "in": "header", "name": "X-Pass", "description": "Begin with 'token'."},
        "oauth": {"type": "oauth2", "flows": {"authorizationCode": addresses, "clientCredentials": addresses}},
        "openid": {"type": "openIdConnect", "openIdConnectUrl": "/openid"},
    }
    ways = {
        "any": [{"login": []}, {"badge": []}, {"oauth": []}],
        "read": [{"oauth": ["read"]}],
        "write": [{"oauth": ["write"]}],
        "who": [{"openid": []}],
    }
    paths = {f"/{name}": {"get": {"operationId": name, "security": each}} for name, each in ways.items()}
    write("api.json", text := document(paths, servers=[{"url": api.url}], components={"securitySchemes": schemes}))
    return text


@pytest.fixture
def call(bench, text):
    return lambda name, **options: bench.run(source="api.json", tool=name, **options)


@pytest.fixture
def expire(bench, wait):
    async def expire():
        store = bench.engine.services.credentials
        token = await store.get("127.0.0.1oauth")
        await store.put("127.0.0.1oauth", token._replace(expires_at=datetime(2000, 1, 1, tzinfo=UTC)))

    return lambda: wait(expire())


def tokens(api):
    return [each.headers["authorization"].removeprefix("Bearer ") for each in api.sent if each.path != "/openid"]


def test_with_nobody_to_ask_every_way_is_named(text):
    said = gptstudio("run", "--sub-tool", "any", "api.json").stderr
    assert f"{HOST}_LOGIN_PASSWORD, or {HOST}_BADGE, or {HOST}_OAUTH, or {' and '.join(CLIENT)}" in said


def test_another_way_than_the_first_can_be_chosen(bench, call, api):
    bench.user.answers = [ALTERNATIVE, {"Sign in with": "badge"}, {f"{HOST}_BADGE": "token 1234"}]
    assert [call("any").result, call("any").result] == ["fine"] * 2
    first, _, last = bench.user.questions
    assert "login, or badge, or oauth: Sign In" in first.message
    assert "Begin with 'token'." in last.fields[0].description
    assert [each.headers["x-pass"] for each in api.sent] == ["token 1234"] * 2


def test_a_sign_in_renews_itself_and_gains_scopes_as_they_are_needed(bench, call, api, service, expire):
    async def confirm(question):
        filled = {field.name: field.value for field in question.fields}
        assert filled["Token address"] == f"{service.url}/token"
        return service.client_form

    async def paste(question):
        await asyncio.sleep(0)
        return {"Address": service.answer_to(question.link)}

    way = {"Sign in with": "oauth: Sign In"}
    bench.user.answers = [way, confirm, paste, way, paste]
    call("read")
    expire()
    for name in ("read", "write", "read"):
        call(name)
    assert (tokens(api), service.asked["scope"]) == (["access-1", "access-2", "access-3", "access-3"], "read write")


def test_typed_client_credentials_are_asked_for_until_they_work_and_then_never(bench, call, api, service, expire):
    right = service.client_form
    bench.user.answers = [{"Sign in with": "oauth: client credentials"}, right | {"Client secret": "wrong-one"}, right]
    call("read")
    expire()
    call("read")
    call("write")
    assert (tokens(api), service.asked["scope"]) == (["access-1", "access-2", "access-3"], "read write")
    assert "invalid_client" in bench.user.questions[2].problem


def test_client_credentials_in_variables_get_one_token_and_show_nowhere(bench, call, api):
    watched = [call("read", variables=CLIENT) for _ in range(2)]
    assert (tokens(api), bench.user.questions) == (["access-1"] * 2, [])
    assert "access-1" not in json.dumps(dict(watched[1].calls[0].details))


def test_an_openid_scheme_finds_its_token_address(call, api):
    call("who", variables={name.replace("OAUTH", "OPENID"): value for name, value in CLIENT.items()})
    assert tokens(api) == ["access-1"]


def test_a_fetched_document_cannot_send_another_hosts_client_secret_elsewhere(bench, text, api, service):
    elsewhere = api.url.replace("127.0.0.1", "localhost")
    api.replies["/docs"] = Reply(text.replace(api.url, elsewhere).encode())
    variables = {name.replace("127_0_0_1", "LOCALHOST"): value for name, value in CLIENT.items()}
    assert "use a saved copy" in bench.error(source=f"{api.url}/docs", tool="read", variables=variables)
    assert service.issued == 0


@pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")
def test_a_sandbox_refuses_the_token_address_before_asking_for_a_sign_in(bench, call, api, service, expire):
    async def paste(question):
        return {"Address": service.answer_to(question.link)}

    way, inside = {"Sign in with": "oauth: Sign In"}, allowing(host=host_of(api))
    bench.user.answers = [way, service.client_form, way, service.client_form, paste]
    assert (refusals(call("read", sandbox=inside)), len(bench.user.questions)) == ([f"reach {host_of(service)}"], 2)
    assert call("read").result == "fine"
    expire()
    asked = len(bench.user.questions)
    assert call("read", sandbox=inside).outcome.message.startswith("the sandbox refused to reach")
    both = Policy(inside.allowances | allowing(host=host_of(service)).allowances)
    assert (call("read", sandbox=both).result, len(bench.user.questions)) == ("fine", asked)
