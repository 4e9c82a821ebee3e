"""A server at an address, over streamable HTTP."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import httpx2
from mcp.client._transport import TransportStreams
from mcp.client.oauth import Challenge
from mcp.client.streamable_http import streamable_http_client

from gptstudio.kinds.mcp.server import Server
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.output.collector import RESULT_LIMIT
from gptstudio.runtime.web import client_options

_CONNECT_SECONDS = 30


class SignInError(CallError):
    def __init__(self, challenge: Challenge) -> None:
        super().__init__("wants you to sign in")
        self.challenge = challenge


@asynccontextmanager
async def transport(server: Server) -> AsyncIterator[TransportStreams]:
    url, headers = server.recipe.settings.url, server.recipe.settings.headers
    has_own_key = any(name.lower() == "authorization" for name, _ in headers)

    async def authorize(request: httpx2.Request) -> None:
        if server.token:
            request.headers["Authorization"] = f"Bearer {server.token}"

    async def check(response: httpx2.Response) -> None:
        """The SDK would say only that there was an error."""
        if response.request.method != "POST" or not response.is_error:
            return
        if not has_own_key and (challenge := Challenge.from_response(response, url)):
            raise SignInError(challenge)
        answer = f"answered {response.status_code} {response.reason_phrase}".strip()
        if response.status_code in (401, 403):
            raise CallError(f'{answer}; see to the "headers" of its block')
        if "json" not in response.headers.get("Content-Type", ""):
            server.note(f"The server {answer}.")

    options = client_options(url)
    options["event_hooks"]["request"].append(authorize)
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
