"""Sending a request, following its redirects, and taking the last reply for the call's result."""

import codecs
import re
import time
from collections.abc import AsyncIterator, Iterable
from functools import partial
from tempfile import TemporaryFile
from typing import Any

import httpx2

from gptstudio.kinds.openapi.request import Request
from gptstudio.library.remotes import origin_of
from gptstudio.runtime import web
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.saving import saved
from gptstudio.runtime.spool import Stream
from gptstudio.runtime.variables import sendable, to_bytes
from gptstudio.secrets.masking import MASK
from gptstudio.secrets.policy import is_all_secret

DETAILS = "http"
"""The details of such a call are `exchanges`, one for each redirect and one more, the first request as `curl`, and the
`variables` that this command takes its secrets from."""
SHOWN_LIMIT = 2**17
_REDIRECT_LIMIT = 20
_SAVED_LIMIT = 2**30
_TEXT_TYPES = r"text/.*|.*[/+-](json|ndjson|jsonl|xml|yaml|javascript|urlencoded)"
_BINARY_TYPES = r"(image|audio|video|font)/.*|application/(pdf|zip|gzip)"


async def send(context: CallContext, request: Request) -> None:
    record = _Record(context, request)
    for _ in range(_REDIRECT_LIMIT):
        whole = request.whole()
        content = None if whole.body is None else to_bytes(whole.body)
        headers = _encoded(whole.headers)
        record.begin(request)
        try:
            async with web.request(
                whole.method, whole.url, content, headers, follow=False, on_send=record.start_clock
            ) as response:
                record.answered(response)
                if not response.next_request:
                    return await _take(context, request, response, record)
                request = _redirected(request, response.next_request)
        except web.RedirectError as error:
            record.answered(error.response)
            raise
        except web.UnreachableError as error:
            raise web.UnreachableError(request.url, error.cause) from None  # Its query may have held a secret.
    raise CallError(f"there were more than the limit of {_REDIRECT_LIMIT} redirects")


def _encoded(headers: Iterable[tuple[str, str]]) -> list[tuple[bytes, bytes]]:
    for name, value in headers:
        if any(character in value for character in "\r\n\0"):
            raise CallError(f"{name} holds a line break, which an HTTP header cannot")
    return [(to_bytes(name), to_bytes(value.strip())) for name, value in headers]


def _redirected(request: Request, following: httpx2.Request) -> Request:
    """No secret goes to another origin, even if the server has copied it into the new address."""
    url = following.url
    for secret in request.secrets:
        if secret.place == "query" and url.params.get(secret.name) == secret.text:
            url = url.copy_remove_param(secret.name)
    if following.method != request.method:
        headers = tuple(each for each in request.headers if each[0] != "Content-Type")
        request = request._replace(method=following.method, headers=headers, body=None, parts=())
    if origin_of(str(url)) != origin_of(request.url):
        headers = tuple(each for each in request.headers if not is_all_secret(*each))
        request = request._replace(headers=headers, cookies=(), secrets=())
    return request._replace(url=str(url.copy_with(fragment=None)))


async def _take(context: CallContext, request: Request, response: httpx2.Response, record: "_Record") -> None:
    media_type = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    chunks = record.counted(response.aiter_bytes())
    first = await anext(chunks, b"")
    if _is_text(media_type, first):
        async for chunk in web.text_chunks(response, chunks, first):
            context.output.write(Stream.STDOUT, chunk)
    else:
        context.output.give(await _saved(context, media_type or "application/octet-stream", first, chunks))
    record.finish()
    status = f"{response.status_code} {response.reason_phrase}".strip()
    if response.status_code > 299:
        stored = ", ".join(f"'{alias}'" for secret in request.secrets for alias in secret.aliases)
        hint = f"; to be asked for another key, forget the stored credential {stored}"
        is_refused = stored and response.status_code in (401, 403)
        raise CallError(f"{request.method} {request.url} answered {status}{hint if is_refused else ''}")
    if not first:
        context.output.note(f"The answer was {status}, with no body.")


def _is_text(media_type: str, start: bytes) -> bool:
    if not start or re.fullmatch(_TEXT_TYPES, media_type):
        return True
    try:
        codecs.getincrementaldecoder("utf-8")().decode(start)
    except UnicodeDecodeError:
        return False
    return b"\0" not in start and not re.fullmatch(_BINARY_TYPES, media_type)


async def _saved(context: CallContext, media_type: str, first: bytes, others: AsyncIterator[bytes]) -> str:
    with TemporaryFile() as received:
        received.write(first)
        async for chunk in others:
            received.write(chunk)
            if received.tell() > _SAVED_LIMIT:
                raise CallError(f"the answer is larger than the limit of {_SAVED_LIMIT >> 30} GiB")
        received.seek(0)
        return await saved(context, media_type, context.tool.title, iter(partial(received.read, 2**20), b""))


class _Record:
    """What the HTTP view shows. It is told at each step, so that a request that hangs or fails can be seen too."""

    def __init__(self, context: CallContext, request: Request) -> None:
        self._context = context
        self._curl = self._shown(request.as_curl()) if len(request.body or "") <= SHOWN_LIMIT else ""
        self._variables = [name for secret in request.secrets for name in secret.values]
        self._exchanges: list[dict[str, Any]] = []
        self._start = 0.0
        self._size = 0

    def begin(self, request: Request) -> None:
        shown = request.whole(masked=True)
        own = [(name, MASK if is_all_secret(name, value) else value) for name, value in request.headers]
        headers = [[name, sendable(value)] for name, value in (*own, *shown.headers[len(own) :])]
        self._exchanges.append({"method": shown.method, "url": shown.url, "requestHeaders": headers})
        self._tell(requestBody=self._shown(shown.body or ""))

    def start_clock(self) -> None:
        """Making a client takes longer than many a request, and is none of the server's time."""
        self._start = time.monotonic()

    def answered(self, response: httpx2.Response) -> None:
        ours = self._exchanges[-1]["requestHeaders"]
        names = {name.lower() for name, _ in ours}
        added = [each for each in _listed(response.request.headers) if each[0].lower() not in names]
        status = {"version": response.http_version, "status": response.status_code, "reason": response.reason_phrase}
        self._tell(**status, requestHeaders=ours + added, replyHeaders=_listed(response.headers), seconds=self._age())

    async def counted(self, chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        async for chunk in chunks:
            self._size += len(chunk)
            yield chunk

    def finish(self) -> None:
        self._tell(seconds=self._age(), size=self._size)

    def _age(self) -> float:
        return time.monotonic() - self._start

    def _shown(self, text: str) -> str:
        """The text is masked before it is cut, since half a secret would not be known for one."""
        masked = self._context.secrets.with_suspects().mask(sendable(text))
        return masked if len(masked) <= 2 * SHOWN_LIMIT else masked[:SHOWN_LIMIT] + "…"

    def _tell(self, **more: Any) -> None:
        self._exchanges[-1] |= more
        self._context.output.attach(
            DETAILS, {"exchanges": self._exchanges, "curl": self._curl, "variables": self._variables}
        )


def _listed(headers: httpx2.Headers) -> list[list[str]]:
    pairs = ((name.decode("latin-1"), value.decode(errors="replace")) for name, value in headers.raw)
    return [[name, MASK if is_all_secret(name, value) else value] for name, value in pairs]
