"""A connection to one service, whatever the protocol."""

import asyncio
import json
import os
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager, suppress
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx2

from gptstudio.agent.errors import RefusalError, ServiceError, masked, unreachable
from gptstudio.agent.protocols import Reader
from gptstudio.config.models import Api, Service
from gptstudio.runtime.models import Json, Reply
from gptstudio.runtime.web import client_options
from gptstudio.version import __version__

_ANTHROPIC_VERSION = "2026-10-21"
_OPENAI_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
_TIMEOUT = httpx2.Timeout(600, connect=15)
_SHORT_TIMEOUT = httpx2.Timeout(20)
_IDLE_SECONDS = 60
_DRAIN_SECONDS = 1
_LARGEST_EVENT = 64 * 2**20


class Connection:
    """A connection raises `RefusalError` for what the service says, and `ServiceError` for any other failure."""

    def __init__(self, service: Service) -> None:
        """The first client imports its transport, which takes a while: make this in a thread."""
        _check_address(service)
        self.service = service
        self._query = dict(parse_qsl(service.query))
        headers = _headers(service, self._query)
        try:
            limits = httpx2.Limits(keepalive_expiry=_IDLE_SECONDS)
            options = client_options(service.base, is_confined=service.is_confined)
            self._client = httpx2.AsyncClient(headers=headers, follow_redirects=True, limits=limits, **options)
        except (ValueError, httpx2.InvalidURL) as error:
            message = f"the environment's proxy cannot be used: {error}"
            raise ServiceError(message, service) from None

    async def close(self) -> None:
        await self._client.aclose()

    async def model_names(self) -> list[str]:
        path = "/v1/models" if self.service.api is Api.ANTHROPIC else "/models"
        names: set[str] = set()
        query: dict[str, str] = {}
        with self._explaining("list of models"):
            while True:
                async with aclosing(await self._send("GET", path, query=query)) as response:
                    page = json.loads(await response.aread())
                new = {str(model["id"]) for model in page.get("data") or ()} - names
                names |= new
                if not (new and page.get("has_more") and page.get("last_id")):
                    return sorted(names)
                query = {"after_id": page["last_id"]}

    async def probe(self, path: str, body: Json | None = None) -> None:
        """Make a request for its status alone."""
        with self._explaining("answer"):
            await (await self._send("GET" if body is None else "POST", path, body)).aclose()

    async def stream(self, path: str, body: Json, reader: Reader) -> Reply | None:
        """Post a request, and give what the reader makes of its events."""
        with self._explaining("reply"):
            response = await self._send("POST", path, body, timeout=_TIMEOUT)
            async with aclosing(response), aclosing(_events(response)) as events:
                async for data in events:
                    if data == "[DONE]":
                        reader.is_closed = True
                    else:
                        reader.feed(_checked(json.loads(data)))
                    if reader.is_closed:
                        await _drain(events)
                        break
            return reader.reply()

    async def _send(
        self,
        method: str,
        path: str,
        body: Json | None = None,
        *,
        query: dict[str, str] | None = None,
        timeout: httpx2.Timeout = _SHORT_TIMEOUT,  # noqa: ASYNC109
    ) -> httpx2.Response:
        """A successful response, whose body has yet to be read."""
        request = self._client.build_request(
            method,
            self.service.base + path,
            params=self._query | (query or {}),
            headers={} if body is None else {"Content-Type": "application/json"},
            content=None if body is None else json.dumps(body, ensure_ascii=False).encode(errors="replace"),
            timeout=timeout,
        )
        try:
            response = await self._client.send(request, stream=True)
        except httpx2.TransportError as error:
            raise unreachable(error, self.service) from None
        if response.is_success:
            return response
        address = str(request.url.copy_with(userinfo=b"", query=None))
        raise RefusalError(await _error_in(response), response.status_code, address, response.headers)

    @contextmanager
    def _explaining(self, expected: str) -> Iterator[None]:
        service = self.service
        try:
            yield
        except httpx2.TransportError as error:
            why = masked(str(error) or type(error).__name__, service)
            raise ServiceError(f"the {expected} from {service.name} broke off before its end: {why}", service) from None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError, httpx2.HTTPError) as error:
            why = masked(str(error), service)
            raise ServiceError(f"the {expected} from {service.name} could not be read: {why}", service) from None


async def _error_in(response: httpx2.Response) -> object:
    """What an error's body says. Its status counts even if that breaks off."""
    text = ""
    async with aclosing(response):
        with suppress(httpx2.HTTPError):
            await response.aread()
            text = response.text.strip()
    with suppress(ValueError, RecursionError):
        return json.loads(text) or response.reason_phrase
    return text or response.reason_phrase


async def _events(response: httpx2.Response) -> AsyncGenerator[str]:
    kind = response.headers.get("content-type", "")
    # Some providers stream under another type, so only a body without events is known to be something else.
    response.headers["content-type"] = "text/event-stream"
    if kind.startswith(("application/json", "text/html")) and not (await response.aread()).lstrip().startswith(b"data"):
        with suppress(ValueError):
            _checked(response.json())
        raise ValueError(f"it is not a stream, but {response.text}")
    events: Any = aiter(httpx2.EventSource(response, _LARGEST_EVENT))
    async with aclosing(events):
        async for event in events:
            if event.data:
                yield event.data.strip()


async def _drain(events: AsyncGenerator[str]) -> None:
    """Only a connection whose answer has been read to its end is used again."""
    with suppress(TimeoutError, httpx2.HTTPError):
        async with asyncio.timeout(_DRAIN_SECONDS):
            async for _ in events:
                pass


def _checked(event: Json) -> Json:
    if event.get("type") == "response.failed":
        raise RefusalError(event["response"].get("error"))
    if event.get("error") or event.get("type") == "error":
        raise RefusalError(event)
    return event


def _check_address(service: Service) -> None:
    with suppress(ValueError, httpx2.InvalidURL):
        urlsplit(service.base).port  # noqa: B018
        if (address := httpx2.URL(service.base)).host and address.scheme in ("http", "https"):
            return
    raise ServiceError(f"the address of {service.name} is not valid", service, is_about_settings=True)


def _headers(service: Service, query: dict[str, str]) -> dict[str, str]:
    own = {
        "Accept": "application/json",
        "User-Agent": f"gptstudio/{__version__}",
        "Authorization": f"Bearer {service.key or 'none'}",  # Some servers take any key, but want one.
    }
    if service.api is Api.ANTHROPIC:
        own["anthropic-version"] = _ANTHROPIC_VERSION
    if service.key and "api-version" in query:  # Azure's older addresses take the key only there.
        own["api-key"] = service.key
    # Of two names that differ only in their letter case, the later one wins.
    pairs = {name.lower(): (name, value) for name, value in (*own.items(), *_inherited(service), *service.headers)}
    if not all(text.isascii() and text.isprintable() for pair in pairs.values() for text in pair):
        message = f"the key or a header for {service.name} holds a character that HTTP cannot carry"
        raise ServiceError(message, service, is_about_settings=True)
    return dict(pairs.values())


def _inherited(service: Service) -> Iterator[tuple[str, str]]:
    """The headers that the makers' own clients take from the environment. They are meant for its address alone."""
    api = service.api
    if service.base != Service(api, os.environ.get(api.address_variable, "")).base:
        return
    if api is Api.OPENAI:
        yield from ((name, value) for name, variable in _OPENAI_HEADERS.items() if (value := os.environ.get(variable)))
    for line in os.environ.get(f"{api.name}_CUSTOM_HEADERS", "").splitlines():
        name, colon, value = line.partition(":")
        if colon:
            yield name.strip(), value.strip()
