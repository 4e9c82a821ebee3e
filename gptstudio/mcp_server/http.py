"""The protocol over HTTP, for many clients at once."""

import asyncio
import hmac
import logging
import re
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus

from mcp import types
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from gptstudio.formats.problems import cause_of
from gptstudio.mcp_server.capacity import raise_file_limit, requests_at_once
from gptstudio.mcp_server.endpoint import LOOPBACK, PATH, Endpoint, EndpointError
from gptstudio.mcp_server.server import ToolServer
from gptstudio.runtime.asgi import AsgiHost

LARGEST_REQUEST = 4 * 2**20
_MOST_SESSIONS = 2000
_IDLE_SECONDS = 30 * 60


async def serve_http(tools: ToolServer, endpoint: Endpoint, announce: Callable[[Endpoint], None]) -> None:
    """Serve until cancelled. `announce` gets the endpoint with its real port. Raises `EndpointError`."""
    tls = _tls_of(endpoint)
    raise_file_limit()
    logging.getLogger("mcp").setLevel(logging.ERROR)  # It warns of each request that it refuses.
    sessions = StreamableHTTPSessionManager(
        tools.protocol,
        security_settings=_security_of(endpoint),
        session_idle_timeout=_IDLE_SECONDS,
        max_request_body_size=LARGEST_REQUEST,
        max_sessions=_MOST_SESSIONS,
    )
    host = AsgiHost(Gate(sessions.handle_request, endpoint.token, requests_at_once()))
    await tools.catalogue.tools()  # The SDK validates a call's headers by a schema, and cannot wait for one.
    listener = await _listening(endpoint, host, tls)
    try:
        async with tools.running(), sessions.run():
            await listener.start_serving()
            announce(endpoint._replace(port=listener.sockets[0].getsockname()[1]))
            with suppress(asyncio.CancelledError):  # The sessions must live on, to send the last replies.
                await asyncio.Future()
            await tools.stop_calls()
    finally:
        listener.close()
        await host.close()


class Gate:
    """Refuses a request, before its body is read, if it lacks the token or is one too many."""

    def __init__(self, app: ASGIApp, token: str, most: int) -> None:
        self._app = app
        self._token = token.encode()
        self._most = most
        self._under_way = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if refusal := self._refusal(scope):
            await refusal(scope, receive, send)
            return
        self._under_way += 1
        try:
            await self._app(scope, receive, send)
        finally:
            self._under_way -= 1

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        if scope["path"].rstrip("/") != PATH:
            return _error(HTTPStatus.NOT_FOUND, f"the server is at {PATH}", {})
        scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(token.strip().encode(), self._token):
            message = "send the server's token in the header 'Authorization: Bearer TOKEN'"
            return _error(HTTPStatus.UNAUTHORIZED, message, {"WWW-Authenticate": "Bearer"})
        if self._under_way >= self._most:
            message = f"the server is at its limit of {self._most:,} requests at once; try again shortly"
            return _error(HTTPStatus.TOO_MANY_REQUESTS, message, {"Retry-After": "1"})
        return None


def _error(status: HTTPStatus, message: str, headers: dict[str, str]) -> JSONResponse:
    error = {"code": types.INVALID_REQUEST, "message": message}
    return JSONResponse({"jsonrpc": "2.0", "id": None, "error": error}, status, headers)


async def _listening(endpoint: Endpoint, host: AsgiHost, tls: ssl.SSLContext | None) -> asyncio.Server:
    """A name may have several addresses, and with port 0 each would get another port. So only the first is taken."""
    loop = asyncio.get_running_loop()
    try:
        found = await loop.getaddrinfo(endpoint.host, endpoint.port, type=socket.SOCK_STREAM)
        address = str(found[0][4][0])
        return await loop.create_server(
            host.protocol, address, endpoint.port, ssl=tls, backlog=requests_at_once(), start_serving=False
        )
    except (OSError, UnicodeError) as error:
        cause = cause_of(error) if isinstance(error, OSError) else "that is no host name"
        cause = re.sub(r".*[:\]] ", "", cause)  # asyncio puts the address, and perhaps a number, in front.
        place = f"{endpoint.bracketed_host}:{endpoint.port}"
        raise EndpointError(f"cannot listen on {place}: {cause}. Choose another address or port") from None


def _tls_of(endpoint: Endpoint) -> ssl.SSLContext | None:
    if not endpoint.certificate:
        return None
    files = " and ".join(str(path) for path in (endpoint.certificate, endpoint.key) if path)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(endpoint.certificate, endpoint.key, password="")  # Or else OpenSSL would ask for one.
    except ssl.SSLError:
        raise EndpointError(f"{files} must hold a certificate and its key, as PEM with no passphrase") from None
    except OSError as error:
        raise EndpointError(f"{files}: {cause_of(error)}") from None
    return context


def _security_of(endpoint: Endpoint) -> TransportSecuritySettings:
    """Beyond loopback, a machine has names that we cannot know. There it is TLS that ties a name to the server."""
    names = {endpoint.bracketed_host, *([LOOPBACK, "localhost", "[::1]"] if endpoint.is_loopback else [])}
    scheme = "https" if endpoint.certificate else "http"
    origins = [f"{scheme}://{name}{port}" for name in names for port in ("", ":*")]
    origins += filter(None, [endpoint.proxy])
    hosts = [origin.partition("://")[2] for origin in origins]
    return TransportSecuritySettings(
        allowed_hosts=hosts, allowed_origins=origins, validate_host=endpoint.is_loopback and not endpoint.certificate
    )
