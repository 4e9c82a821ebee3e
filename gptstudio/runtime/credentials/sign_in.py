"""Signing a run's user in to a service, and renewing that. Whatever needs an OAuth token can use this."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from html import escape
from http import HTTPStatus
from importlib import import_module
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from gptstudio.runtime.call import CallContext
from gptstudio.runtime.credentials.oauth_clients import (
    LOOPBACK_HOSTS,
    OAuthClient,
    OAuthService,
    client_for,
    keep_client,
    pin_client,
    service_of,
)
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.questions.user import Field, Question, UnansweredError
from gptstudio.runtime.web import check_allowed

if TYPE_CHECKING:
    from gptstudio.runtime.credentials.oauth import Token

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
_PAGE = """<!doctype html><meta charset="utf-8"><meta name="color-scheme" content="light dark"><title>GPT Studio</title>
<body style="font: 1.1rem system-ui; text-align: center; margin: 20vh 2rem"><h1>GPT Studio</h1><p>{}</p>"""


async def sign_in(
    context: CallContext, integration: str, parameters: Mapping[str, str], client: OAuthClient | None = None
) -> "Token | None":
    """Sign in with parameters such as `scope`. The token is None if the user turns back, and a failure raises.

    The user confirms the stored client, unless a whole one is given.
    """
    try:
        client = await settled_client(context, integration, client)
        await _load_authlib()
        from gptstudio.runtime.credentials.oauth import Authorization

        authorization = Authorization(client, parameters, service_of(integration).parameters)
        code = await browser_answer(context, integration, client, authorization.address, authorization.code_in)
    except UnansweredError:
        return None
    return _masked(context, await authorization.exchange(code))


async def settled_client(context: CallContext, integration: str, client: OAuthClient | None) -> OAuthClient:
    """The client to sign in with, which is stored. Raises `UnansweredError`."""
    store = context.run.credentials
    if not client or client.fault:
        client = await _confirmed(context, service_of(integration), client or await client_for(store, integration))
    context.secrets.add([client.client_secret])
    await keep_client(store, integration, client)
    return client


async def refresh(context: CallContext, integration: str, refresh_token: str) -> "Token":
    """Trade a refresh token for a new token. A refusal raises `CallError`."""
    client = await client_for(context.run.credentials, integration)
    if client.fault:
        raise CallError(f"no OAuth client is stored for {service_of(integration).name}")
    context.secrets.add([client.client_secret, refresh_token])
    await pin_client(context.run.credentials, integration, client)
    await _load_authlib()
    from gptstudio.runtime.credentials.oauth import refreshed

    return _masked(context, await refreshed(client, refresh_token))


async def _confirmed(context: CallContext, service: OAuthService, client: OAuthClient) -> OAuthClient:
    message = f"Register an OAuth app of your own with {service.name}, and enter its details. They are remembered."
    message += f" {service.advice}" if service.advice else ""
    message += f" See {service.docs}" if service.docs else ""
    problem: str | None = ""
    while problem is not None:
        fields = tuple(field._replace(value=value) for field, value in zip(_CLIENT_FIELDS, client, strict=True))
        question = Question(context.tool.title, message, fields, f"Sign in to {service.name}", problem)
        answer = await context.user.answer(question)
        client = OAuthClient(*(answer.get(field.name, "").strip() for field in fields))
        problem = client.fault
    return client


async def browser_answer(
    context: CallContext, integration: str, client: OAuthClient, address: str, read: Callable[[str], str]
) -> str:
    """What `read` makes of the address that the browser is sent on to. Over SSH, the user pastes that."""

    async def pasted() -> str:
        title = f"Sign in to {service_of(integration).name}"
        message = "Finish in your browser, and the run goes on by itself."
        question = Question(context.tool.title, message, (_PASTED,), title, link=address)
        return read((await context.user.answer(question))[_PASTED.name].strip())

    if context.sandbox:  # Or the user would sign in for a code that cannot be traded.
        import httpx2

        check_allowed(httpx2.URL(client.token_url))
    async with redirect_to(client.redirect_url, read) as redirected:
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


@asynccontextmanager
async def redirect_to(address: str, read_code: Callable[[str], str]) -> AsyncIterator[asyncio.Future[str]]:
    """Listen at that address. The future gets what `read_code` makes of the browser's request: a code or an error.

    Nothing listens for an address that is not plain HTTP on this computer. The user then has to paste the answer.
    """
    parts = urlsplit(address)
    code: asyncio.Future[str] = asyncio.get_running_loop().create_future()
    if parts.scheme != "http" or parts.hostname not in LOOPBACK_HOSTS:
        yield code
        return
    connections: set[asyncio.StreamWriter] = set()

    def reply_to(target: str) -> tuple[HTTPStatus, str]:
        path, _, query = target.partition("?")
        if path != (parts.path or "/") or not query or code.done():
            return HTTPStatus.NOT_FOUND, "There is nothing here."
        try:
            code.set_result(read_code(target))
        except CallError as error:
            code.set_exception(error)
            return HTTPStatus.BAD_REQUEST, f"You are not signed in: {error}."
        return HTTPStatus.OK, "You can close this page, and go back to GPT Studio."

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connections.add(writer)
        with suppress(ConnectionError, EOFError, asyncio.LimitOverrunError, IndexError):
            status, text = reply_to((await reader.readuntil(b"\r\n\r\n")).split()[1].decode(errors="replace"))
            head = f"HTTP/1.0 {status.value} {status.phrase}\r\nContent-Type: text/html; charset=utf-8\r\n\r\n"
            writer.write((head + _PAGE.format(escape(text))).encode())
        connections.discard(writer)
        writer.close()

    host, port = "::1" if parts.hostname == "::1" else "127.0.0.1", parts.port or 80
    try:
        # A server that starts at once gives Stop a moment in which it listens and nobody can close it.
        server = await asyncio.start_server(serve, host, port, start_serving=False)
    except OSError:
        raise CallError(f"the port of the redirect address, {port}, is in use or not open to you") from None
    try:
        await server.start_serving()
        yield code
    finally:
        server.close()
        for spare in connections:  # Browsers open more connections than they use.
            spare.close()
