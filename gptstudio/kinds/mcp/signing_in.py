"""OAuth for a server that asks for it. The SDK takes each step, and the Sign In of credentials meets the user."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from urllib.parse import urljoin, urlsplit

import httpx2
from mcp.client import oauth

from gptstudio.config.credential import Credential
from gptstudio.kinds.mcp.server import Server
from gptstudio.kinds.mcp.streamable import SignInError, recorded_options
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.credentials.gathering import keep
from gptstudio.runtime.credentials.oauth_clients import OAuthClient, client_for, pin_client
from gptstudio.runtime.credentials.sign_in import browser_answer, settled_client
from gptstudio.runtime.outcome import AbortError
from gptstudio.runtime.questions.user import Question, UnansweredError

_TOKEN, _SCOPE, _ISSUER, _METHOD = "ACCESS_TOKEN", "SCOPE", "ISSUER", "AUTH_METHOD"
_MOST_SIGN_INS = 3
_MARGIN_SECONDS = 60
"""A token counts as expired this much earlier, so that it does not expire during a call."""
_STEPS = oauth.OAuthSteps()


class Tokens:
    """The tokens of one server, for one connection or call. They are a credential named after its address."""

    def __init__(self, context: CallContext, server: Server) -> None:
        self._context = context
        self._server = server
        self._store = context.run.credentials
        self._url = server.recipe.settings.url
        self._has_refreshed = False
        self._refused: set[str] = set()
        self._asked_for: list[tuple[str, set[str]]] = []
        """The issuer and the scopes of each sign-in so far. The same again would only be refused again."""
        self._step = oauth.StepContext(
            server_url=self._url,
            client_name="GPT Studio",
            http_client_factory=partial(httpx2.AsyncClient, **recorded_options(server)),
        )

    @property
    def _address(self) -> str:
        """The server's address without a password or a query, which may be secret."""
        parts = urlsplit(self._url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"

    async def keep_fresh(self) -> None:
        """Renew a token before it is refused. A forgotten one is no longer sent."""
        if self._server.token is not None:
            async with self._store.turn(self._address):
                kept = await self._store.get(self._address)
                self._use(await self._refreshed(kept) if kept and kept.has_expired else kept)

    async def replace(self, refusal: SignInError) -> bool:
        """Find a token in place of one that was refused: stored, refreshed or new. False if all have been tried."""
        is_repeated = refusal.refused_token in self._refused
        self._refused |= {refusal.refused_token, ""}
        async with self._store.turn(self._address):
            found = kept = await self._store.get(self._address)
            if kept and (kept.has_expired or kept.env.get(_TOKEN, "") in self._refused):
                is_hopeless = refusal.challenge.insufficient_scope or self._asked_for or is_repeated
                found = None if is_hopeless else await self._refreshed(kept)
            self._use(found := found or await self._signed_in(refusal.challenge, kept))
        return found is not None

    def _use(self, credential: Credential | None) -> None:
        self._server.token = credential.env.get(_TOKEN, "") if credential else ""
        self._hide(self._server.token)

    def _hide(self, *values: str | None) -> None:
        for secrets in (self._context.secrets, self._server.secrets):
            secrets.add(filter(None, values))

    def _record(self, step: str, *, is_error: bool = False, **details: object) -> None:
        self._server.requests.add_step(f"Sign-in: {step}", details, is_error=is_error)
        self._server.notify()

    async def _refreshed(self, kept: Credential) -> Credential | None:
        if self._has_refreshed or not kept.refresh_token:
            return None
        self._has_refreshed = True
        async with self._store.updating(self._address):
            if (latest := await self._store.get(self._address)) and latest.env != kept.env and not latest.has_expired:
                return latest  # Another process has refreshed it meanwhile.
            if (client := await client_for(self._store, self._address)).fault:
                return None
            await pin_client(self._store, self._address, client)
            self._hide(client.client_secret, (latest or kept).refresh_token)
            self._record("renewing the token", at=client.token_url)
            try:
                return await self._kept(await _STEPS.refresh(self._step, _as_tokens(latest or kept, client)))
            except oauth.OAuthError as error:
                self._record("the token was not renewed", is_error=True, cause=_cause(error))
                self._context.output.note(f"The sign-in could not be renewed: {_cause(error)}")
                return None

    async def _signed_in(self, challenge: oauth.Challenge, kept: Credential | None) -> Credential | None:
        title = self._server.recipe.tool.title
        try:
            return await self._sign_in(challenge, kept)
        except UnansweredError:
            self._record("cancelled", is_error=True)
            raise AbortError(f"the MCP server '{title}' wants you to sign in, and that was cancelled") from None
        except (oauth.OAuthError, ValueError) as error:
            self._record("failed", is_error=True, cause=_cause(error))
            advice = 'If it takes a key, give that in the "headers" of its block.'
            raise AbortError(f"signing in to the MCP server '{title}' has failed: {_cause(error)}. {advice}") from None

    async def _sign_in(self, challenge: oauth.Challenge, kept: Credential | None) -> Credential | None:
        context, title, known = (
            self._context,
            self._server.recipe.tool.title,
            await client_for(self._store, self._address),
        )
        self._record("finding the service", challenge=challenge.params)
        step = replace(self._step, challenge=challenge, tokens=kept and _as_tokens(kept, known))
        found = await _STEPS.discover(step)
        service, scopes = found.authorization_server, await _STEPS.select_scopes(step, found)
        is_tried = any(issuer == service.issuer and asked >= {*scopes} for issuer, asked in self._asked_for)
        if is_tried or len(self._asked_for) == _MOST_SIGN_INS:
            return None
        self._asked_for.append((service.issuer, {*scopes}))
        self._record("found the service", resource=found.resource, scopes=scopes, service=service.model_dump())
        if "S256" not in service.code_challenge_methods_supported:
            raise oauth.OAuthError(f"{service.issuer} does not say that it supports PKCE, which keeps a sign-in safe")
        more = f" It asks for: {', '.join(scopes)}." if scopes else ""
        message = f"The MCP server at {self._address} wants you to sign in, which you do in your browser.{more}"
        await context.user.answer(Question(title, message, (), f"Sign in to “{title}”"))

        # A client goes to no other service than the one that it is from.
        is_same_issuer = not kept or kept.env.get(_ISSUER, service.issuer) == service.issuer
        own = known if is_same_issuer and known.token_url == service.token_endpoint else None
        client, method = await self._client(step, found, scopes, own, known.redirect_url)
        client = await settled_client(context, self._address, client)
        self._hide(client.client_secret)
        addresses = {"authorization_endpoint": client.authorization_url, "token_endpoint": client.token_url}
        found = found.model_copy(update={"authorization_server": service.model_copy(update=addresses)})
        step = _with_redirect(step, client.redirect_url)
        pending = await _STEPS.start_authorization(step, found, _registered(client, service.issuer, method), scopes)
        self._record("waiting for the browser", at=client.authorization_url, redirect=client.redirect_url)
        answer = await browser_answer(context, self._address, client, pending.url, str)
        self._record("trading the code for a token", at=client.token_url)
        return await self._kept(await _STEPS.finish_authorization(step, pending, answer))

    async def _client(
        self, step: oauth.StepContext, found: oauth.Discovery, scopes: list[str], own: OAuthClient | None, near: str
    ) -> tuple[OAuthClient, str | None]:
        """The client to sign in with, and how it shows its secret. It has no ID if the user must register one."""
        service = found.authorization_server
        # With a path for each service, a code from one cannot be taken for another's.
        client = own or OAuthClient(redirect_url=urljoin(near, f"/{oauth.issuer_hash(service.issuer)}/callback"))
        client = client._replace(
            authorization_url=service.authorization_endpoint or "", token_url=service.token_endpoint
        )
        if client.client_id:
            return client, step.tokens.client.token_endpoint_auth_method if step.tokens and step.tokens.client else None
        self._record("registering a client", at=service.registration_endpoint)
        with suppress(oauth.PreRegistrationRequiredError):
            new = await _STEPS.get_client(_with_redirect(step, client.redirect_url), found, scopes)
            client = client._replace(client_id=new.client_id, client_secret=new.client_secret or "")
            return client, new.token_endpoint_auth_method
        return client, None

    async def _kept(self, tokens: oauth.Tokens) -> Credential:
        self._hide(tokens.access_token, tokens.refresh_token)
        expiry = None
        if tokens.expires_at:
            margin = min(_MARGIN_SECONDS, (tokens.expires_at - tokens.issued_at) / 2)
            with suppress(OverflowError, ValueError, OSError):
                expiry = datetime.fromtimestamp(tokens.expires_at - margin, UTC)
        values = {
            _TOKEN: tokens.access_token,
            _SCOPE: " ".join(tokens.requested_scopes or tokens.scopes),
            _ISSUER: tokens.authorization_server.issuer,
            _METHOD: tokens.client and tokens.client.token_endpoint_auth_method,
        }
        env = {name: str(value) for name, value in values.items() if value}
        credential = Credential(env, expiry, tokens.refresh_token or "", tokens.resource or "")
        await keep(self._context, self._address, credential, says_so=False)
        self._record("signed in", scopes=tokens.scopes, expires=expiry and expiry.isoformat(timespec="seconds"))
        return credential


def _with_redirect(step: oauth.StepContext, address: str) -> oauth.StepContext:
    return replace(step, settings=oauth.ServerSettings(redirect_uri=address, allow_fixed_redirect_uri=True))


def _registered(client: OAuthClient, issuer: str, method: str | None) -> oauth.RegisteredClient:
    secret = client.client_secret or None
    method = method if secret else "none"
    return oauth.RegisteredClient(
        issuer=issuer, client_id=client.client_id, client_secret=secret, token_endpoint_auth_method=method
    )


def _as_tokens(kept: Credential, client: OAuthClient) -> oauth.Tokens:
    """A stored credential as the SDK has it, less its access token. One that names no issuer has no scopes either."""
    issuer, scopes = kept.env.get(_ISSUER, client.token_url), tuple(kept.env.get(_SCOPE, "").split())
    return oauth.Tokens(
        access_token="unused",
        refresh_token=kept.refresh_token or None,
        scopes=scopes,
        requested_scopes=scopes,
        authorization_server=oauth.AuthorizationServerMetadata(issuer=issuer, token_endpoint=client.token_url),
        resource=kept.check_param or None,
        client=_registered(client, issuer, kept.env.get(_METHOD)),
    )


def _cause(error: Exception) -> str:
    """The SDK's later sentences are advice for those who program with it."""
    cause, description = str(error).partition(". ")[0], isinstance(error, oauth.OAuthError) and error.description
    return f"{cause} ({description})" if description else cause
