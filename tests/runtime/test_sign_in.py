import asyncio
import socket
from datetime import UTC, datetime
from urllib.parse import urlsplit

import pytest

from gptstudio.library.environments import FILE_NAME
from gptstudio.runtime.credentials.oauth_clients import OAuthClient, client_for, known_services
from gptstudio.runtime.questions.user import ALTERNATIVE, Nobody
from tests.support.keyrings import files_holding
from tests.support.oauth import CLIENT_SECRET, AuthorizationServer, browse
from tests.support.tools import declares

BLOCKS = (
    'Credential: acme-cred as acme\n#!/bin/sh\necho "$ACME_TOKEN"',
    declares(oauthInfo={"integration": "acme", "token": "ACME_TOKEN", "scope": ["read", "write"]}),
)


@pytest.fixture
def service():
    with AuthorizationServer() as service:
        yield service


@pytest.fixture
def pages(bench, service):
    """The user will sign in with a browser. These are the pages that it ends on."""
    pages = []

    async def use_browser(question):
        pages.append(asyncio.ensure_future(asyncio.to_thread(browse, question.link)))
        await asyncio.Future()

    bench.user.answers = [ALTERNATIVE, service.client_form, use_browser]
    yield pages
    for page in pages:
        bench.wait(page)


def stored(bench):
    return bench.wait(bench.engine.services.credentials.get("acme"))


def expire(bench):
    bench.wait(bench.engine.services.credentials.put("acme", stored(bench)._replace(expires_at=datetime.now(UTC))))


def test_a_token_can_be_pasted_into_a_form_that_names_the_scopes(bench):
    bench.user.answers = [{"Access token": "pasted-token"}]
    assert bench.result(*BLOCKS) == "pasted-token"
    [question] = bench.user.questions
    [field] = question.fields
    assert (question.alternative, field.sensitive, field.description.endswith("read, write")) == ("Sign In", True, True)


@pytest.mark.parametrize("takes_secret_in", ["header", "body"])
def test_a_sign_in_is_kept_and_refreshed_when_it_expires(bench, service, pages, takes_secret_in, tmp_path):
    service.takes_secret_in = takes_secret_in
    run = bench.run(*BLOCKS)
    assert (run.result, "access-1" in run.shown) == ("access-1\n", False)
    assert (service.asked["scope"], service.asked["audience"]) == ("read write", "acme")
    assert "You can close this page" in bench.wait(pages[0])
    bench.user = Nobody("")
    assert bench.result() == "access-1"
    expire(bench)
    runs = [bench.start() for _ in range(2)]
    bench.wait(asyncio.gather(*(each.run.finished for each in runs)))
    assert ([each.result for each in runs], stored(bench).refresh_token) == (["access-2\n"] * 2, "refresh-2")
    assert files_holding(CLIENT_SECRET, tmp_path) + files_holding("refresh-", tmp_path) == []


@pytest.mark.parametrize(
    ("redirect", "cause"),
    [
        ({"code": "", "error": "access_denied", "error_description": "<No>"}, "denied: <No> (access_denied)"),
        ({"state": "another"}, "has the wrong state"),
        ({"state": ""}, "has the wrong state"),
    ],
)
def test_a_sign_in_that_fails_says_why_and_keeps_no_token(bench, service, pages, redirect, cause):
    service.redirect = redirect
    assert cause in bench.error(*BLOCKS)
    assert cause in bench.user.questions[-1].problem
    page = bench.wait(pages[0])
    assert ("You are not signed in" in page, "<No>" in page, service.issued, stored(bench)) == (True, False, 0, None)


def test_a_failed_refresh_says_why_and_asks_again_with_the_client_remembered(bench, service, pages):
    bench.result(*BLOCKS)
    expire(bench)
    service.refresh_token = None
    user, bench.user = bench.user, Nobody("")
    assert "could not be renewed: 127.0.0.1 refused: It was revoked (invalid_grant)" in bench.error()
    bench.user, user.answers = user, [ALTERNATIVE]
    bench.error()
    form, client_form = user.questions[3:5]
    assert "It was revoked" in form.problem
    assert {field.name: field.value for field in client_form.fields} == service.client_form
    assert stored(bench).refresh_token == "refresh-1"


def test_a_browser_on_another_machine_has_its_address_pasted(bench, service):
    async def paste(question):
        return {"Address": service.answer_to(question.link)}

    bench.user.answers = [ALTERNATIVE, service.client_form, paste]
    assert bench.result(*BLOCKS) == "access-1"


def test_a_secret_is_not_sent_in_the_clear_and_a_busy_port_is_named(bench, service):
    unsafe = service.client_form | {"Token address": "http://acme.example/token"}
    bench.user.answers = [ALTERNATIVE, unsafe, service.client_form]
    with socket.create_server(("127.0.0.1", port := urlsplit(service.redirect_url).port)):
        assert f"{port}, is in use" in bench.error(*BLOCKS)
    assert "must be an address that starts with https://" in bench.user.questions[2].problem


def test_stop_ends_the_wait_for_the_browser_and_frees_its_port(bench, service, qtbot):
    bench.user.answers = [ALTERNATIVE, service.client_form, lambda _: asyncio.Future()]
    watched = bench.start(*BLOCKS)
    qtbot.waitUntil(lambda: len(bench.user.questions) == 3)
    watched.run.stop()
    assert bench.wait(watched.run.finished).exit_code == 130
    socket.create_server(("127.0.0.1", urlsplit(service.redirect_url).port)).close()


def test_a_well_known_service_needs_only_a_client_id(bench):
    for integration, service in known_services().items():
        client = bench.wait(client_for(bench.engine.services.credentials, integration))
        assert (client._replace(client_id="id").fault, service.docs.startswith("https://")) == (None, True)
    assert bench.wait(client_for(bench.engine.services.credentials, "unheard-of")) == OAuthClient()


def signs_in(service):
    async def paste(question):
        return {"Address": service.answer_to(question.link)}

    return [ALTERNATIVE, service.client_form, paste]


def test_an_environment_refreshes_with_its_own_client(bench, write, service):
    write(FILE_NAME, "version: 1\nenvironments:\n  staging:\n")
    with AuthorizationServer() as other:
        bench.user.answers = [*signs_in(service), *signs_in(other)]
        staging = bench.run(*BLOCKS, environment="staging").run.credentials
        bench.result()
        bench.wait(staging.put("acme", bench.wait(staging.get("acme"))._replace(expires_at=datetime.now(UTC))))
        assert (bench.result(environment="staging"), service.issued, other.issued) == ("access-2", 2, 1)


def test_a_refused_code_is_sent_once_and_its_reason_is_told(bench, service):
    forms = []
    service.token_reply = lambda form, _: forms.append(form) or (400, {"error": "redirect_uri_mismatch"})
    bench.user.answers = signs_in(service)
    bench.error(*BLOCKS)
    assert (len(forms), bench.user.questions[-1].problem) == (1, "127.0.0.1 refused: redirect_uri_mismatch")


def test_both_reasons_are_told_when_a_client_is_refused_both_ways(bench, service):
    service.token_reply = lambda _, header: (401, {"error": "invalid_client" if header else "bad_client_secret"})
    bench.user.answers = signs_in(service)
    bench.error(*BLOCKS)
    assert bench.user.questions[-1].problem.endswith("invalid_client; with the secret in the body: bad_client_secret")


def test_google_is_asked_for_a_refresh_token(bench, service):
    bench.user.answers = signs_in(service)
    bench.result(BLOCKS[0], declares(oauthInfo={"integration": "google", "token": "ACME_TOKEN"}))
    assert service.asked["access_type"] == "offline"


@pytest.mark.parametrize(("integration", "advice"), [("microsoft365", "manifest"), ("slack", "PKCE")])
def test_the_form_for_a_client_has_the_services_advice(bench, integration, advice):
    bench.user.answers = [ALTERNATIVE]
    bench.error(BLOCKS[0], declares(oauthInfo={"integration": integration, "token": "ACME_TOKEN"}))
    assert advice in bench.user.questions[1].message
