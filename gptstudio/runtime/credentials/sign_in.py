"""Signing a run's user in to a service, and renewing that. Whatever needs an OAuth token can use this."""

import asyncio
from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING

from gptstudio.runtime.call import CallContext
from gptstudio.runtime.credentials.oauth_clients import OAuthClient, Service, client_for, keep_client, service_of
from gptstudio.runtime.credentials.redirects import redirect_to
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.questions.user import Field, Question, UnansweredError

if TYPE_CHECKING:
    from gptstudio.runtime.credentials.oauth import Authorization, Token

_CLIENT_FIELDS = (
    Field("Client ID", is_required=True),
    Field("Client secret", "Leave it empty if your app has none.", sensitive=True),
    Field("Authorization address", is_required=True),
    Field("Token address", is_required=True),
    Field("Redirect address", "Your app must allow exactly this address.", is_required=True),
)
_PASTED = Field(
    "Address", "Only if the browser cannot load the page that it ends on: paste that page's address.", is_required=True
)


async def sign_in(
    context: CallContext, integration: str, parameters: Mapping[str, str], client: OAuthClient | None = None
) -> "Token | None":
    """Sign in with parameters such as `scope`. The token is None if the user turns back, and a failure raises.

    The user confirms the stored client, unless a whole one is given.
    """
    service, store = service_of(integration), context.run.services.credentials
    try:
        if not client or client.fault:
            client = await _confirmed(context, service, client or await client_for(store, integration))
        context.secrets.add([client.client_secret])
        await keep_client(store, integration, client)
        await _load_authlib()
        from gptstudio.runtime.credentials.oauth import Authorization

        authorization = Authorization(client, parameters)
        code = await _code(context, service, client, authorization)
    except UnansweredError:
        return None
    return _masked(context, await authorization.exchange(code))


async def refresh(context: CallContext, integration: str, refresh_token: str, resource: str = "") -> "Token":
    """Trade a refresh token for a new token. A refusal raises `CallError`."""
    client = await client_for(context.run.services.credentials, integration)
    if client.fault:
        raise CallError(f"no OAuth client is stored for {service_of(integration).name}")
    context.secrets.add([client.client_secret, refresh_token])
    await _load_authlib()
    from gptstudio.runtime.credentials.oauth import refreshed

    return _masked(context, await refreshed(client, refresh_token, resource))


async def _confirmed(context: CallContext, service: Service, client: OAuthClient) -> OAuthClient:
    message = f"Register an OAuth app of your own with {service.name}, and enter its details. They are remembered."
    message += f" See {service.docs}" if service.docs else ""
    problem: str | None = ""
    while problem is not None:
        fields = tuple(field._replace(value=value) for field, value in zip(_CLIENT_FIELDS, client, strict=True))
        question = Question(context.tool.title, message, fields, f"Sign in to {service.name}", problem)
        answer = await context.user.answer(question)
        client = OAuthClient(*(answer.get(field.name, "").strip() for field in fields))
        problem = client.fault
    return client


async def _code(context: CallContext, service: Service, client: OAuthClient, authorization: "Authorization") -> str:
    """The code comes by the redirect, or else, as over SSH, in an address that the user pastes."""

    async def pasted() -> str:
        title, message = f"Sign in to {service.name}", "Finish in your browser, and the run goes on by itself."
        question = Question(context.tool.title, message, (_PASTED,), title, link=authorization.address)
        return authorization.code_in((await context.user.answer(question))[_PASTED.name].strip())

    async with redirect_to(client.redirect_url, authorization.code_in) as redirected:
        asking = asyncio.create_task(pasted())
        try:
            await asyncio.wait([redirected, asking], return_when=asyncio.FIRST_COMPLETED)
        finally:
            asking.cancel()
            await asyncio.gather(asking, return_exceptions=True)
        return (redirected if redirected.done() else asking).result()


async def _load_authlib() -> None:
    await asyncio.to_thread(import_module, "gptstudio.runtime.credentials.oauth")


def _masked(context: CallContext, token: "Token") -> "Token":
    context.secrets.add([token.access, token.refresh])
    return token
