"""OAuth 2's authorization code flow with PKCE, and client credentials, on Authlib. It knows no tools or runs."""

import asyncio
import re
import secrets
from collections.abc import Awaitable, Callable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, NamedTuple
from urllib.parse import parse_qsl, urlsplit

import httpx2
from authlib.integrations.base_client import OAuthError
from authlib.integrations.httpx_client import AsyncOAuth2Client
from authlib.oauth2.rfc6749.parameters import prepare_grant_uri
from authlib.oauth2.rfc7636 import create_s256_code_challenge

from gptstudio.runtime.credentials.oauth_clients import OAuthClient
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.web import client_options

_REQUEST_SECONDS = 60
_MARGIN_SECONDS = 60
"""A token counts as expired this much earlier, so that it does not expire under the tool that has just got it."""

_Method = Literal["none", "client_secret_basic", "client_secret_post"]


class Token(NamedTuple):
    access: str
    refresh: str
    expires_at: datetime | None


class Authorization:
    """One attempt to sign in. The user's browser goes to `address`, and is sent on to the client's redirect address."""

    def __init__(self, client: OAuthClient, parameters: Mapping[str, Any], defaults: Mapping[str, str]) -> None:
        """The defaults give way to those in the query of the client's authorization address."""
        written = dict(parse_qsl(urlsplit(client.authorization_url).query))
        parameters = {name: value for name, value in defaults.items() if name not in written} | dict(parameters)
        self._client = client
        self._state, self._verifier = secrets.token_urlsafe(24), secrets.token_urlsafe(48)
        self._is_for_user = "user_scope" in parameters
        self.address = prepare_grant_uri(
            client.authorization_url,
            client.client_id,
            "code",
            client.redirect_url,
            state=self._state,
            code_challenge=create_s256_code_challenge(self._verifier),
            code_challenge_method="S256",
            **parameters,
        )

    def code_in(self, redirect: str) -> str:
        """The code in the address that the browser was sent to. Raises `CallError`."""
        answer = dict(parse_qsl(redirect.partition("#")[0].partition("?")[2]))
        if not secrets.compare_digest(answer.get("state", "").encode(), self._state.encode()):
            raise CallError("the browser's answer has the wrong state, so it does not belong to this sign-in")
        if "error" in answer or "code" not in answer:
            raise CallError(f"the sign-in was denied: {_cause(answer.get('error'), answer.get('error_description'))}")
        return answer["code"]

    async def exchange(self, code: str) -> Token:
        client = self._client
        proof: dict[str, Any] = {"code": code, "code_verifier": self._verifier, "redirect_uri": client.redirect_url}
        reply = await _token_reply(client, lambda session: session.fetch_token(client.token_url, **proof))
        # Slack puts a user's token beside its bot's.
        user = reply.get("authed_user") if self._is_for_user else None
        return _token(user if isinstance(user, dict) else reply)


async def refreshed(client: OAuthClient, refresh_token: str) -> Token:
    return _token(await _token_reply(client, lambda session: session.refresh_token(client.token_url, refresh_token)))


async def client_token(client: OAuthClient, scope: str) -> Token:
    """A token for the client itself, with no user."""
    grant: dict[str, Any] = {"grant_type": "client_credentials"} | ({"scope": scope} if scope else {})
    return _token(await _token_reply(client, lambda session: session.fetch_token(client.token_url, **grant)))


async def _token_reply(
    client: OAuthClient, request: Callable[[AsyncOAuth2Client], Awaitable[Mapping[str, Any]]]
) -> Mapping[str, Any]:
    """Services take a client's secret in a header or in the body, and few say which.

    A code works only once, so the second way is tried only if it is the client that was refused.
    """
    methods: list[_Method] = ["client_secret_basic", "client_secret_post"] if client.client_secret else ["none"]
    host, causes = urlsplit(client.token_url).hostname, list[str]()
    for method in methods:
        options = {"timeout": _REQUEST_SECONDS, **client_options(client.token_url)}
        try:
            # The first client imports its transport, which takes a while.
            session = await asyncio.to_thread(
                AsyncOAuth2Client, client.client_id, client.client_secret or None, method, **options
            )
            async with session:
                return await request(session)
        except OAuthError as error:
            causes.append(_cause(error.error, error.description))
            if not _refuses_the_client(str(error.error), str(error.description)):
                break
        except httpx2.HTTPStatusError as error:
            causes.append(f"{error.response.status_code} {error.response.reason_phrase}")
            if error.response.status_code != 401:
                break
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise CallError(f"{host} cannot be reached: {str(error) or type(error).__name__}") from None
        except (ValueError, TypeError):
            raise CallError(f"{host} did not answer with a token") from None
    raise CallError(f"{host} refused: {'; with the secret in the body: '.join(dict.fromkeys(causes))}")


def _refuses_the_client(code: str, description: str) -> bool:
    """Beside `invalid_client`, there are `bad_client_secret` and the like, and requests that "lack" a client ID."""
    names_it = code != "invalid_grant" and re.search(r"(?i)client.?(id|secret)", description)
    return "client" in code.lower() or bool(names_it)


def _token(reply: Mapping[str, Any]) -> Token:
    if not isinstance(access := reply.get("access_token"), str) or not access:
        raise CallError("the service's answer holds no access token")
    try:
        seconds = float(reply.get("expires_in") or 0)
        lifetime = timedelta(seconds=seconds - min(_MARGIN_SECONDS, seconds / 2))
        expiry = datetime.now(UTC) + lifetime if seconds else None
    except (ValueError, TypeError, OverflowError):
        expiry = None
    return Token(access, str(reply.get("refresh_token") or ""), expiry)


def _cause(error: object, description: object) -> str:
    return f"{description} ({error})" if description else str(error or "no reason was given")
