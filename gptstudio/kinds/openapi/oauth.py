"""Tokens for an OAuth or OpenID scheme, from the document's own addresses: by signing in, or by client credentials."""

import asyncio
import json
from collections.abc import Collection, Iterable
from importlib import import_module
from typing import TYPE_CHECKING
from urllib.parse import urljoin

from gptstudio.config.credential import Credential
from gptstudio.kinds.openapi.keys import Keys
from gptstudio.kinds.openapi.operation import Flows, Scheme
from gptstudio.runtime import web
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.credentials.oauth_clients import OAuthClient, client_for, keep_client
from gptstudio.runtime.credentials.sign_in import refresh, sign_in
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.questions.user import UnansweredError

if TYPE_CHECKING:
    from gptstudio.runtime.credentials.oauth import Token

_BY_USER, _BY_CLIENT = "(sign-in)", "(client)"
"""A stored token's `check_param` is one of these, and then its scopes. That of a pasted token is blank."""
_DISCOVERY_LIMIT = 2**20

_unstored: dict[tuple[OAuthClient, str], Credential] = {}
"""The tokens of clients that variables have given, which stay out of the keyring."""


def covers(token: Credential, scheme: Scheme) -> bool:
    return not token.check_param or set(scheme.scopes) <= set(token.check_param.split())


def renews_itself(token: Credential, scheme: Scheme) -> bool:
    return token.check_param.startswith(_BY_CLIENT) or bool(token.refresh_token and covers(token, scheme))


class Tokens:
    """Those of one scheme at one origin. A new one has the scopes of the `old` too, so that each is agreed to once."""

    def __init__(self, context: CallContext, keys: Keys, scheme: Scheme, old: Credential | None = None) -> None:
        self._context = context
        self._keys = keys
        self._scheme = scheme
        self._old = old or Credential()
        self._scopes = list(dict.fromkeys([*self._old.check_param.split()[1:], *scheme.scopes]))
        self._integration = f"{scheme.key} of {keys.origin}"

    async def renewed(self) -> Credential:
        """A refusal raises `CallError`."""
        if self._old.check_param.startswith(_BY_CLIENT):
            return await self._of_client(await client_for(self._context.run.credentials, self._client_name))
        token = await refresh(self._context, self._integration, self._old.refresh_token)
        return self._holding(token._replace(refresh=token.refresh or self._old.refresh_token), _BY_USER, self._scopes)

    async def signed_in(self) -> Credential:
        flows, stored = await self._flows(), await client_for(self._context.run.credentials, self._integration)
        client = stored._replace(
            authorization_url=stored.authorization_url or flows.authorization_url,
            token_url=stored.token_url or flows.token_url,
        )
        parameters = {"scope": " ".join(self._scopes)} if self._scopes else {}
        # A client that has worked needs no second look.
        whole = client if self._old.check_param.startswith(_BY_USER) or client.fault else None
        if not (token := await sign_in(self._context, self._integration, parameters, whole)):
            raise UnansweredError()
        return self._holding(token, _BY_USER, self._scopes)

    async def of_typed_client(self, client_id: str, secret: str, token_url: str) -> Credential:
        credential = await self._of_client(client := OAuthClient(client_id, secret, token_url, token_url))
        await keep_client(self._context.run.credentials, self._client_name, client)
        return credential

    async def of_given_client(self, client_id: str, secret: str) -> Credential:
        token_url = await self.token_url()
        key = OAuthClient(client_id, secret, token_url, token_url), " ".join(self._scopes)
        if key not in _unstored or _unstored[key].has_expired or not _unstored[key].expires_at:
            _unstored[key] = await self._of_client(key[0])
        return _unstored[key]._replace(env={self._variable: next(iter(_unstored[key].env.values()))})

    async def token_url(self) -> str:
        """That for client credentials."""
        return (await self._flows()).client_token_url

    @property
    def _client_name(self) -> str:
        return f"{self._integration} {_BY_CLIENT}"

    @property
    def _variable(self) -> str:
        return self._keys.slots([self._scheme])[0].variable

    async def _of_client(self, client: OAuthClient) -> Credential:
        if fault := client.fault:
            raise CallError(fault)
        self._context.secrets.add([client.client_secret])
        await asyncio.to_thread(import_module, "gptstudio.runtime.credentials.oauth")
        from gptstudio.runtime.credentials.oauth import client_token

        token = await client_token(client, " ".join(self._scopes))
        return self._holding(token._replace(refresh=""), _BY_CLIENT, self._scopes)

    async def _flows(self) -> Flows:
        flows = self._scheme.flows or Flows()
        if flows.discovery_url:
            return await _discovered(self._absolute([flows.discovery_url])[0])
        return Flows(*self._absolute(flows))

    def _absolute(self, addresses: Iterable[str]) -> list[str]:
        return [each and urljoin(f"{self._keys.server}/", each) for each in addresses]

    def _holding(self, token: "Token", way: str, scopes: Collection[str]) -> Credential:
        self._context.secrets.add([token.access, token.refresh])
        check, users = " ".join([way, *scopes]), (self._keys.origin,)
        return Credential({self._variable: token.access}, token.expires_at, token.refresh, check, users=users)


async def _discovered(address: str) -> Flows:
    async with web.request("GET", address) as response:
        await web.check_status(response)
        text = await web.read_whole(response, _DISCOVERY_LIMIT)
    try:
        found = json.loads(text)
        return Flows(str(found.get("authorization_endpoint", "")), token := str(found["token_endpoint"]), token)
    except (ValueError, LookupError, AttributeError, RecursionError):
        raise CallError(f"{address} is no OpenID configuration, since it names no token_endpoint") from None
