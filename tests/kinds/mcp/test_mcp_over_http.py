"""A server at an address: headers, faults, and signing in."""

import asyncio
import json
import shutil
from datetime import UTC, datetime

import pytest

from gptstudio.config.credential import Credential
from gptstudio.kinds.mcp.server import Server
from gptstudio.runtime.credentials.oauth_clients import OAuthClient, keep_client
from gptstudio.runtime.questions.user import Nobody
from tests.support.keyrings import files_holding
from tests.support.mcp_blocks import block
from tests.support.mcp_web import WebServer
from tests.support.oauth import CLIENT_ID, CLIENT_SECRET, browse
from tests.support.sandbox import allowing, host_of, refusals


@pytest.fixture
def web(bench):
    with WebServer() as web:
        yield web
        bench.wait(asyncio.gather(*(each.stop() for each in bench.engine.services.supervisor.all(Server))))


@pytest.fixture
def use_browser(bench, web):
    """The answer of a user who signs in. The redirect comes to a free port, since tests run side by side."""
    pages = []

    async def use_browser(question):
        pages.append(asyncio.ensure_future(asyncio.to_thread(browse, question.link)))
        await asyncio.Future()

    web.wants_token = True
    bench.wait(keep_client(bench.engine.services.credentials, web.address, OAuthClient(redirect_url=web.redirect_url)))
    yield use_browser
    for page in pages:
        bench.wait(page)


def headers(bench, *blocks):
    return json.loads(bench.result(*blocks, tool="headers"))


def test_headers_are_sent_and_a_forgotten_session_is_replaced(bench, web):
    run = bench.run(block(url=web.address, headers={"Authorization": "Bearer my-own-key"}), tool="headers")
    assert ("Bearer my-own-key" in run.result, "my-own-key" in run.shown) == (True, False)
    web.session = "two"
    assert headers(bench)["mcp-session-id"] == "two"


def test_what_is_no_server_is_refused_in_words(bench, web, server):
    server.pages["/page"] = (200, "text/html", "<p>Hello")
    server.pages["/api"] = (200, "application/json", "[]")
    assert bench.error(block(url=f"{server.url}/mcp")).count("answered 404 Not Found") == 1
    assert bench.error(block(url=f"{server.url}/api")).endswith("has sent a reply that is not valid JSON-RPC")
    assert "text/html" in bench.error(block(url=f"{server.url}/page"))
    web.wants_token = True
    assert 'answered 401 Unauthorized; see to the "headers"' in bench.error(
        block(url=web.address, headers=["Authorization=Bearer wrong"])
    )
    with WebServer() as gone:
        pass
    assert "'counter' cannot be reached" in bench.error(block(url=gone.address))


def test_a_sign_in_is_kept_and_renews_itself(bench, web, use_browser, tmp_path):
    store = bench.engine.services.credentials
    bench.user.answers = [{}, use_browser]
    run = bench.run(block(url=web.address), tool="headers")
    assert ("Bearer access-1" in run.result, "access-1" in run.shown) == (True, False), run.shown
    assert (web.asked["scope"], web.asked["resource"]) == ("read", web.address)
    bench.user = Nobody("")
    bench.wait(store.put(web.address, bench.wait(store.get(web.address))._replace(expires_at=datetime.now(UTC))))
    assert headers(bench)["Authorization"] == "Bearer access-2"
    web.revoked.add("access-2")
    assert headers(bench)["Authorization"] == "Bearer access-3"
    assert (web.resources, files_holding("access-", tmp_path)) == ([web.address] * 3, [])
    bench.wait(store.put(web.address, None))
    assert "wants you to sign in" in bench.error(tool="headers")


def test_a_service_that_registers_no_clients_gets_the_form_for_ones_own(bench, web, use_browser):
    async def fill_in(question):
        return {field.name: field.value for field in question.fields} | own

    web.registers, own = False, {"Client ID": CLIENT_ID, "Client secret": CLIENT_SECRET}
    assert "that was cancelled" in bench.error(block(url=web.address))
    bench.user.answers = [{}, fill_in, use_browser]
    assert headers(bench)["Authorization"] == "Bearer access-1"


def test_a_refused_call_leads_to_a_sign_in_and_then_to_more_scopes(bench, web, use_browser):
    web.lists_openly, web.needed_scope = True, "write"
    bench.user.answers = [{}, use_browser, {}, use_browser]
    assert headers(bench, block(url=web.address))["Authorization"] == "Bearer access-2"
    assert (web.asked["scope"], web.methods.count("initialize")) == ("read write", 1)


def test_a_call_asks_once_for_a_scope_that_is_never_granted(bench, web, use_browser):
    web.lists_openly, web.needed_scope, web.grants_scopes = True, "read", False
    bench.user.answers = [{}, use_browser, {}, use_browser]
    assert "with the scopes read, and refuses the token" in bench.error(block(url=web.address), tool="headers")
    assert web.issued == 1


@pytest.mark.parametrize(
    ("metadata", "redirect", "cause"),
    [
        ({}, {"iss": "https://other.example"}, "iss is not"),
        ({"authorization_response_iss_parameter_supported": True}, {}, "has no iss"),
        ({"code_challenge_methods_supported": []}, {}, "does not say that it supports PKCE"),
    ],
)
def test_a_sign_in_that_is_not_safe_gets_no_token(bench, web, use_browser, metadata, redirect, cause):
    web.metadata, web.redirect, bench.user.answers = metadata, redirect, [{}, use_browser]
    assert cause in bench.error(block(url=web.address), tool="headers")
    assert web.resources == []


def test_a_secret_is_sent_only_as_the_service_takes_it(bench, web, use_browser):
    web.metadata, web.takes_secret_in = {"token_endpoint_auth_methods_supported": ["client_secret_post"]}, "body"
    bench.user.answers = [{}, use_browser]
    headers(bench, block(url=web.address))
    web.revoked.add("access-1")
    assert (headers(bench)["Authorization"], len(web.resources)) == ("Bearer access-2", 2)


def test_the_token_of_an_earlier_release_renews_itself(bench, web):
    store, web.wants_token, web.refresh_token = bench.engine.services.credentials, True, "old"
    client = OAuthClient(CLIENT_ID, CLIENT_SECRET, f"{web.url}/authorization", f"{web.url}/token")
    bench.wait(keep_client(store, web.address, client))
    bench.wait(store.put(web.address, Credential({"ACCESS_TOKEN": "stale"}, None, "old", web.address)))
    assert headers(bench, block(url=web.address))["Authorization"] == "Bearer access-1"


def test_requests_and_the_steps_of_a_sign_in_are_recorded_without_secrets(bench, web, use_browser):
    bench.user.answers = [{}, use_browser]
    bench.result(block(url=web.address, headers={"X-Api-Key": "my-own-key"}), tool="headers")
    [server] = bench.engine.services.supervisor.all(Server)
    summaries = [each.summary for each in server.requests.latest]
    assert summaries[:3] == [
        "POST /mcp server/discover",
        "401 Unauthorized for POST /mcp",
        "Sign-in: finding the service",
    ]
    assert {"Sign-in: registering a client", "POST /token", "Sign-in: signed in"} <= set(summaries)
    shown = "".join(each.text for each in server.requests.latest)
    assert [
        each for each in ("access-1", "refresh-1", CLIENT_SECRET, "the-code", "my-own-key", "Basic ") if each in shown
    ] == []


def test_a_server_of_the_deprecated_transport_is_recognised(bench, web):
    assert "speaks only HTTP+SSE" in bench.error(block(url=f"{web.url}/sse"))


@pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")
def test_a_sign_in_works_in_the_sandbox_and_opens_no_browser_for_a_refused_service(bench, web, use_browser, server):
    web.metadata, inside = {"token_endpoint": f"{server.url}/token"}, allowing(host=host_of(web))
    bench.user.answers = [{}, {}, use_browser]
    assert refusals(bench.run(block(url=web.address), tool="headers", sandbox=inside)) == [f"reach {host_of(server)}"]
    web.metadata = {}
    assert "Bearer access-1" in bench.result(tool="headers", sandbox=inside)
