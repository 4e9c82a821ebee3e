"""OAuth for a server that asks for it. The SDK finds the service, and the rest is the Sign In of credentials."""

from contextlib import suppress
from functools import partial
from urllib.parse import urljoin, urlsplit

import httpx2
from mcp.client import oauth

from gptstudio.config.credential import Credential
from gptstudio.kinds.mcp.server import Server
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.credentials.gathering import keep
from gptstudio.runtime.credentials.oauth import Token
from gptstudio.runtime.credentials.oauth_clients import OAuthClient, client_for
from gptstudio.runtime.credentials.sign_in import refresh, sign_in
from gptstudio.runtime.outcome import AbortError, CallError
from gptstudio.runtime.questions.user import Question, UnansweredError
from gptstudio.runtime.web import client_options

_VARIABLE = "ACCESS_TOKEN"


class Tokens:
    """The tokens of one server, for one attempt to connect. They are a credential named after its address."""

    def __init__(self, context: CallContext, server: Server) -> None:
        self._context = context
        self._server = server
        self._store = context.run.credentials
        self._url = server.recipe.settings.url
        self._has_refreshed = False
        self._has_signed_in = False

    @property
    def _address(self) -> str:
        """The server's address without a password or a query, which may be secret."""
        parts = urlsplit(self._url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"

    async def keep_fresh(self) -> None:
        """Renew a token before it is refused, which would end the session. A forgotten one is no longer sent."""
        if self._server.token is not None:
            async with self._store.turn(self._address):
                kept = await self._store.get(self._address)
                self._use(await self._refreshed(kept) if kept and kept.has_expired else kept)

    async def replace(self, challenge: oauth.Challenge) -> bool:
        """Find a token in place of one that was refused: stored, refreshed or new. False if all have been tried."""
        if self._has_signed_in:
            return False
        refused = self._server.token
        async with self._store.turn(self._address):
            kept = await self._store.get(self._address)
            if kept and (kept.has_expired or kept.env.get(_VARIABLE) == refused):
                kept = None if challenge.insufficient_scope else await self._refreshed(kept)
            self._use(kept if kept and kept.env.get(_VARIABLE) else await self._signed_in(challenge))
        return True

    def _use(self, credential: Credential | None) -> None:
        self._server.token = credential.env.get(_VARIABLE, "") if credential else ""
        self._context.secrets.add([self._server.token])

    async def _refreshed(self, kept: Credential) -> Credential | None:
        if self._has_refreshed or not kept.refresh_token:
            return None
        self._has_refreshed = True
        async with self._store.updating(self._address):
            if (latest := await self._store.get(self._address)) and latest.env != kept.env and not latest.has_expired:
                return latest  # Another process has refreshed it meanwhile.
            kept = latest or kept
            try:
                token = await refresh(self._context, self._address, kept.refresh_token, kept.check_param)
            except CallError as error:
                self._context.output.note(f"The sign-in could not be renewed: {error}")
                return None
            return await self._kept(token._replace(refresh=token.refresh or kept.refresh_token), kept.check_param)

    async def _signed_in(self, challenge: oauth.Challenge) -> Credential:
        self._has_signed_in = True
        context, title = self._context, self._server.recipe.tool.title
        message = f"The MCP server at {self._address} wants you to sign in, which you do in your browser."
        try:
            await context.user.answer(Question(title, message, (), f"Sign in to “{title}”"))
            client, parameters = await self._discover(challenge)
            if not (token := await sign_in(context, self._address, parameters, client)):
                raise UnansweredError
        except UnansweredError:
            raise AbortError(f"the MCP server '{title}' wants you to sign in, and that was cancelled") from None
        except (oauth.OAuthError, ValueError) as error:
            advice = 'If it takes a key, give that in the "headers" of its block.'
            raise AbortError(f"the MCP server '{title}' does not say how to sign in: {error}. {advice}") from None
        return await self._kept(token, parameters["resource"])

    async def _discover(self, challenge: oauth.Challenge) -> tuple[OAuthClient, dict[str, str]]:
        """The client to sign in with, and the parameters. The client has no ID if the user must register one."""
        known = await client_for(self._store, self._address)
        # With a path for each service, a code from one cannot be taken for another's.
        redirect = urljoin(known.redirect_url, "/{issuer_hash}/callback")
        steps = oauth.OAuthSteps()
        step = oauth.StepContext(
            server_url=self._url,
            challenge=challenge,
            client_name="GPT Studio",
            settings=oauth.ServerSettings(redirect_uri=redirect),
            http_client_factory=partial(httpx2.AsyncClient, **client_options(self._url)),
        )
        found = await steps.discover(step)
        service, scopes = found.authorization_server, await steps.select_scopes(step, found)
        parameters = {"resource": found.resource} | ({"scope": " ".join(scopes)} if scopes else {})
        # A client's secret goes to no other service than the one that it is from.
        fresh = OAuthClient(redirect_url=redirect.format(issuer_hash=oauth.issuer_hash(service.issuer)))
        client = known if known.token_url == service.token_endpoint else fresh
        client = client._replace(
            authorization_url=service.authorization_endpoint or "", token_url=service.token_endpoint
        )
        if not client.client_id:
            with suppress(oauth.PreRegistrationRequiredError):
                registered = await steps.get_client(step, found, scopes)
                client = client._replace(client_id=registered.client_id, client_secret=registered.client_secret or "")
        return client, parameters

    async def _kept(self, token: Token, resource: str) -> Credential:
        credential = Credential({_VARIABLE: token.access}, token.expires_at, token.refresh, check_param=resource)
        await keep(self._context, self._address, credential, says_so=False)
        return credential
