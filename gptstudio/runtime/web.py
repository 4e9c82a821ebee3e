"""HTTP requests, with their failures in plain words."""

import asyncio
import codecs
import os
import re
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from copy import copy
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin, urlsplit
from weakref import WeakKeyDictionary

from gptstudio.formats.encoding import Encoding
from gptstudio.formats.problems import limit_in_words
from gptstudio.runtime.logs import masking_logger
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.sandbox import current_sandbox
from gptstudio.runtime.threads import import_on_thread

if TYPE_CHECKING:
    import httpx2

Content = bytes | AsyncIterator[bytes] | None

_CONNECT_SECONDS = 30
# The start of a body that may yet become a byte-order mark or an XML declaration.
_UNDECIDED = re.compile(rb"|\xff|\xfe|\xef\xbb?|<\??|<\?xm?|<\?xml[^>]{0,200}")
# A declaration that can be read in ASCII is not in UTF-16, whatever it says.
_XML_CHARSET = re.compile(rb"""(?i)<\?xml[^>]{0,200}\sencoding\s*=\s*["'](?!utf-?(?:16|32))([\w.-]+)["']""")

_log = masking_logger(__name__)
_clients: "WeakKeyDictionary[asyncio.AbstractEventLoop, dict[object, httpx2.AsyncClient]]" = WeakKeyDictionary()
"""By the variables that each was made with, which name its proxies and certificates."""


class StatusError(CallError):
    """A server has answered, but not with success."""


class RedirectError(StatusError):
    """To follow a redirect would make a GET of a request that is meant to change something."""

    def __init__(self, response: "httpx2.Response") -> None:
        request, status = response.request, f"{response.status_code} {response.reason_phrase}".strip()
        target = urljoin(str(request.url.copy_with(userinfo=b"", query=None)), response.headers["Location"])
        remedy = "if the request belongs there, send it to that address"
        super().__init__(f"{_described(request)} answered {status}, which leads to {target}; {remedy}")
        self.response = response


class UnreachableError(CallError):
    def __init__(self, address: str, cause: str) -> None:
        super().__init__(f"{address} cannot be reached: {cause}")
        self.cause = cause


@asynccontextmanager
async def request(
    method: str,
    address: str,
    content: Content = None,
    headers: Sequence[tuple[bytes, bytes]] = (),
    *,
    follow: bool = True,
    on_send: Callable[[], None] = lambda: None,
) -> AsyncIterator["httpx2.Response"]:
    """A response whose body has yet to be read. Only connecting has a time limit of its own."""
    await import_on_thread("httpx2")
    import httpx2

    try:
        client = await _client_for(address)
        on_send()
        async with client.stream(
            method, address, content=content, headers=headers, follow_redirects=follow
        ) as response:
            yield response
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        raise UnreachableError(address, str(error) or type(error).__name__) from None


async def _client_for(address: str) -> "httpx2.AsyncClient":
    """The event loop's one client, with cookies that last only through this request's redirects.

    It keeps no connection. So nothing is left to close, and no request is lost on one that its server has just closed.
    """
    import httpx2

    options, clients = client_options(address), _clients.setdefault(asyncio.get_running_loop(), {})
    names = (name for name in os.environ if name.upper().endswith("_PROXY") or name.startswith("SSL_CERT_"))
    key = tuple((name, os.environ[name]) for name in names) if options["trust_env"] else None
    if key not in clients:
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=0)
        timeout = httpx2.Timeout(None, connect=_CONNECT_SECONDS)
        clients[key] = await asyncio.to_thread(httpx2.AsyncClient, timeout=timeout, limits=limits, **options)
    client = copy(clients[key])
    client.cookies = httpx2.Cookies()
    return client


def client_options(address: str, *, is_confined: bool = True) -> dict[str, Any]:
    """The options of every HTTP client of ours. Only that of the user's own model is not confined by a sandbox."""
    from gptstudio.runtime.tls import tls_context

    # A proxy could not reach this machine's loopback.
    trust_env = urlsplit(address).hostname not in ("127.0.0.1", "localhost", "::1")
    hooks = {"request": [*[_check_host] * is_confined, _log_request], "response": [_log_response, _keep_method]}
    return {"trust_env": trust_env, "verify": tls_context(trust_env=trust_env), "event_hooks": hooks}


async def _check_host(request: "httpx2.Request") -> None:
    """A client calls this for each redirect too."""
    check_allowed(request.url)


def check_allowed(url: "httpx2.URL") -> None:
    """Raises `RefusedHostError` if the current sandbox would refuse a request."""
    if sandbox := current_sandbox.get():
        sandbox.check_host(url.raw_host.decode(), url.port or (443 if url.scheme == "https" else 80))


async def _log_request(request: "httpx2.Request") -> None:
    _log.debug("request %s", _described(request))


async def _log_response(response: "httpx2.Response") -> None:
    _log.debug("request %s is answered with %d", _described(response.request), response.status_code)


async def _keep_method(response: "httpx2.Response") -> None:
    """The request is not repeated either: many a server answers so after it has done what was asked."""
    is_moved = response.status_code in (301, 302) and response.has_redirect_location
    if is_moved and response.request.method not in ("GET", "HEAD"):
        raise RedirectError(response)


def _described(request: "httpx2.Request") -> str:
    """A password or a query may hold a secret that no run knows of, so both are left out."""
    return f"{request.method} {request.url.copy_with(userinfo=b'', query=None, fragment=None)}"


def file_name(address: str) -> str:
    """The last part of an address's path, made safe for any disk. It may be empty."""
    return re.sub(r"[^\w.-]", "_", PurePosixPath(urlsplit(address).path).name).strip(".")


async def check_status(response: "httpx2.Response") -> None:
    if response.status_code > 299:
        start = ""
        with suppress(CallError):  # The status says more than that its body cannot be read.
            async with aclosing(text_chunks(response, response.aiter_bytes())) as body:
                start = (await anext(body, b"")).decode(errors="replace")
        answer = f"{response.url} answered {response.status_code} {response.reason_phrase}".strip()
        raise StatusError(f"{answer}: {start.strip()[:4000]}" if start.strip() else answer)


def chunks(response: "httpx2.Response") -> AsyncIterator[bytes]:
    """A reply as it comes: in UTF-8 if a header declares another charset, else untouched, as it may be no text."""
    return _in_utf_8(response, response.aiter_bytes(), response.charset_encoding or "")


async def text_chunks(
    response: "httpx2.Response", body: AsyncIterator[bytes], start: bytes = b""
) -> AsyncGenerator[bytes]:
    """The same for a reply that is text, which may declare its charset itself: by a byte-order mark, or as XML does."""
    while _UNDECIDED.fullmatch(start) and (more := await anext(body, b"")):
        start += more
    charset, marked = response.charset_encoding or "", Encoding.of(start)
    if marked.mark and not charset.startswith("utf-32"):
        charset, start = marked.codec, start.removeprefix(marked.mark)
    elif not charset and (declared := _XML_CHARSET.match(start)) and _is_transcoded(declared[1].decode()):
        charset, start = declared[1].decode(), start[: declared.start(1)] + b"UTF-8" + start[declared.end(1) :]

    async def whole() -> AsyncIterator[bytes]:
        yield start
        async for chunk in body:
            yield chunk

    async for chunk in _in_utf_8(response, whole(), charset):
        yield chunk


async def read_whole(response: "httpx2.Response", limit: int, *, is_text: bool = False) -> bytes:
    data = bytearray()
    async for chunk in text_chunks(response, response.aiter_bytes()) if is_text else chunks(response):
        data += chunk
        if len(data) > limit:
            raise CallError(f"the answer is larger than the limit of {limit_in_words(limit)}")
    return bytes(data)


async def _in_utf_8(response: "httpx2.Response", body: AsyncIterator[bytes], charset: str) -> AsyncIterator[bytes]:
    """A byte that the charset lacks is passed on as it is, where a replacement character would lose it."""
    decoder = codecs.getincrementaldecoder(charset)("surrogateescape") if _is_transcoded(charset) else None
    try:
        async for chunk in body:
            yield decoder.decode(chunk).encode(errors="surrogateescape") if decoder else chunk
        if decoder:
            yield decoder.decode(b"", final=True).encode(errors="surrogateescape")
    except UnicodeError as error:
        cause = getattr(error, "reason", error)
        raise CallError(
            f"the answer ({response.status_code}) is not in its declared charset, {charset}: {cause}"
        ) from None


def _is_transcoded(charset: str) -> bool:
    """Not so UTF-8, a name that is unknown, or one such as `hex`, which Python has for what is no charset."""
    try:
        "a".encode(charset)
    except (LookupError, ValueError):
        return False
    return codecs.lookup(charset).name != "utf-8"
