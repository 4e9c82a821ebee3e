"""A server at an address, over streamable HTTP."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import httpx2
from mcp.client._transport import TransportStreams
from mcp.client.oauth import Challenge
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._per_request_error import PerRequestError

from gptstudio.kinds.mcp.block import NO_SSE
from gptstudio.kinds.mcp.server import Server
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.output.collector import RESULT_LIMIT
from gptstudio.runtime.web import client_options

_CONNECT_SECONDS = 30
_PROBE_SECONDS = 3


class SignInError(CallError, PerRequestError):
    """This fails one request, and leaves the connection to the others."""

    def __init__(self, challenge: Challenge, authorization: str) -> None:
        scopes = f" with the scopes {' '.join(challenge.scopes)}" * challenge.insufficient_scope
        super().__init__(f"wants you to sign in{scopes}{', and refuses the token that you have' * bool(authorization)}")
        self.challenge = challenge
        self.refused_token = authorization.removeprefix("Bearer ")


def recorded_options(server: Server) -> dict[str, Any]:
    """The options of an HTTP client whose requests the server's record shows."""

    async def record_request(request: httpx2.Request) -> None:
        server.requests.add_request(request)
        server.notify()

    async def record_response(response: httpx2.Response) -> None:
        server.requests.add_response(response)
        server.notify()

    options = client_options(server.recipe.settings.url)
    options["event_hooks"]["request"].append(record_request)
    options["event_hooks"]["response"].append(record_response)
    return options


@asynccontextmanager
async def transport(server: Server) -> AsyncIterator[TransportStreams]:
    url, headers = server.recipe.settings.url, server.recipe.settings.headers
    has_own_key = any(name.lower() == "authorization" for name, _ in headers)

    async def authorize(request: httpx2.Request) -> None:
        if server.token:
            request.headers["Authorization"] = f"Bearer {server.token}"

    async def check(response: httpx2.Response) -> None:
        """The SDK would say only that there was an error."""
        request = response.request
        if request.method != "POST" or not response.is_error:
            return
        if not has_own_key and (challenge := Challenge.from_response(response, url)):
            raise SignInError(challenge, request.headers.get("Authorization", ""))
        if request.headers.get("Mcp-Method") == "server/discover":  # An older server refuses that as it likes.
            return
        answer = f"answered {response.status_code} {response.reason_phrase}".strip()
        if response.status_code in (401, 403):
            raise CallError(f'{answer}; see to the "headers" of its block')
        if response.status_code in (400, 404, 405) and not server.client and await _speaks_sse(client, url):
            raise CallError(NO_SSE)
        if "json" not in response.headers.get("Content-Type", ""):
            server.note(f"The server {answer}.")

    options = recorded_options(server)
    options["event_hooks"]["request"].insert(0, authorize)
    options["event_hooks"]["response"].append(check)
    # Making a client loads certificates, which takes a while.
    client = await asyncio.to_thread(
        httpx2.AsyncClient,
        headers=[(name.encode(), value.strip().encode(errors="replace")) for name, value in headers],
        timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
        **options,
    )
    async with client, streamable_http_client(url, http_client=client, max_sse_event_size=RESULT_LIMIT) as streams:
        yield streams


async def _speaks_sse(client: httpx2.AsyncClient, url: str) -> bool:
    """Such a server answers a GET with an event that says where to post."""
    with suppress(httpx2.HTTPError, TimeoutError):
        async with (
            asyncio.timeout(_PROBE_SECONDS),
            client.stream("GET", url, headers={"Accept": "text/event-stream"}) as reply,
        ):
            if reply.headers.get("Content-Type", "").startswith("text/event-stream"):
                async for line in reply.aiter_lines():
                    if line.startswith("event:"):
                        return line.removeprefix("event:").strip() == "endpoint"
    return False
