"""Sending a request, following its redirects, and taking the last reply for the call's result."""

import asyncio
import codecs
import os
import re
import shutil
import time
from collections.abc import AsyncGenerator, AsyncIterator, Iterable
from contextlib import ExitStack, aclosing, asynccontextmanager
from email.message import Message
from functools import partial
from pathlib import Path
from typing import IO, Any

import httpx2

from gptstudio.config.credential import credential_title
from gptstudio.kinds.openapi.bodies import CONTENT_TYPE, Format, essence
from gptstudio.kinds.openapi.operation import Operation
from gptstudio.kinds.openapi.request import Pairs, Request
from gptstudio.library.files import opened
from gptstudio.library.remotes import origin_of
from gptstudio.runtime import web
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.events import CONFORMANCE
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.saving import new_file
from gptstudio.runtime.spool import Stream
from gptstudio.runtime.threads import import_on_thread
from gptstudio.runtime.variables import sendable, to_bytes
from gptstudio.secrets.masking import MASK
from gptstudio.secrets.policy import is_all_secret

DETAILS = "http"
"""The details of such a call are `exchanges`, one for each redirect and one more, the first request as `curl`, and the
`variables` that this command takes its secrets from."""
SHOWN_LIMIT = 2**17
_CHECKED_LIMIT = 2**23
_REDIRECT_LIMIT = 20
_CHUNK = 2**18
_PROGRESS_STEP = 2**20
_TEXT_TYPES = r"text/.*|.*[/+-](json|ndjson|jsonl|xml|yaml|javascript|urlencoded)"
_BINARY_TYPES = r"(image|audio|video|font)/.*|application/(pdf|zip|gzip)"


async def send(context: CallContext, operation: Operation, request: Request) -> None:
    record = _Record(context, request)
    for _ in range(_REDIRECT_LIMIT):
        whole = request.whole()
        record.begin(request)
        try:
            async with (
                _content_of(context, whole) as (content, headers),
                web.request(
                    whole.method, whole.url, content, _encoded(headers), follow=False, on_send=record.start_clock
                ) as response,
            ):
                record.answered(response)
                if not response.next_request:
                    return await _take(context, operation, request, response, record)
                request = _redirected(request, response.next_request)
        except web.RedirectError as error:
            record.answered(error.response)
            raise
        except web.UnreachableError as error:
            raise web.UnreachableError(request.url, error.cause) from None  # Its query may have held a secret.
    raise CallError(f"there were more than the limit of {_REDIRECT_LIMIT} redirects")


@asynccontextmanager
async def _content_of(context: CallContext, request: Request) -> AsyncIterator[tuple[web.Content, Pairs]]:
    """A request's body, and the headers that go with it. Files are read as they are sent."""
    body, headers = request.body, request.headers
    if not body or isinstance(body, str):
        yield to_bytes(body) if isinstance(body, str) else None, headers
        return

    async def counted(chunks: Iterable[bytes], size: int) -> AsyncGenerator[bytes]:
        progress, sent = _Progress(context, "Sent", size), 0
        for chunk in chunks:
            if (sent := sent + len(chunk)) > size:
                break
            yield chunk
            progress.reach(sent)
        if sent != size:
            raise CallError("a file has changed while it was sent")

    with ExitStack() as files:

        def field(content: str | Path, media_type: str) -> tuple[str | None, IO[bytes] | bytes, str | None]:
            if isinstance(content, Path):
                return sendable(content.name), files.enter_context(opened(content)), media_type
            return None, to_bytes(content), media_type or None

        if isinstance(body, Path):
            file = files.enter_context(opened(body))
            chunks: Iterable[bytes] = iter(partial(file.read, _CHUNK), b"")
            size = os.fstat(file.fileno()).st_size
        else:
            media_type = f"{dict(headers)[CONTENT_TYPE]}; boundary={os.urandom(16).hex()}"
            headers = (*(each for each in headers if each[0] != CONTENT_TYPE), (CONTENT_TYPE, media_type))
            fields = [(sendable(name), field(content, kind)) for name, content, kind in body]
            boundary = {CONTENT_TYPE: f"{Format.MULTIPART.usual};{media_type.rpartition(';')[2]}"}
            encoded = httpx2.Request("POST", "/", files=fields, headers=boundary)
            assert isinstance(encoded.stream, httpx2.SyncByteStream)
            chunks, size = encoded.stream, int(encoded.headers["Content-Length"])
        async with aclosing(counted(chunks, size)) as content:
            yield content, (*headers, ("Content-Length", str(size)))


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
        headers = tuple(each for each in request.headers if each[0] != CONTENT_TYPE)
        request = request._replace(method=following.method, headers=headers, body=None)
    if origin_of(str(url)) != origin_of(request.url):
        headers = tuple(each for each in request.headers if not is_all_secret(*each))
        request = request._replace(headers=headers, cookies=(), secrets=())
    return request._replace(url=str(url.copy_with(fragment=None)))


async def _take(
    context: CallContext,
    operation: Operation,
    request: Request,
    response: httpx2.Response,
    record: "_Record",
) -> None:
    media_type = essence(response.headers.get(CONTENT_TYPE, ""))
    chunks = record.counted(response)
    first = await anext(chunks, b"")
    if _is_text(media_type, first):
        async for chunk in web.text_chunks(response, chunks, first):
            context.output.write(Stream.STDOUT, chunk)
    else:
        context.output.give(await _saved(context, response, first, chunks))
    record.finish()
    if context.request.checks_replies:
        await import_on_thread("gptstudio.kinds.openapi.replies")
        from gptstudio.kinds.openapi.replies import compared

        details = await asyncio.to_thread(compared, operation, response.status_code, media_type, record.body)
        context.output.attach(CONFORMANCE, details)
    status = f"{response.status_code} {response.reason_phrase}".strip()
    if response.status_code > 299:
        aliases = (alias for secret in request.secrets for alias in secret.aliases)
        stored = ", ".join(f"'{alias}' ({credential_title(alias, [request.url])})" for alias in aliases)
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


async def _saved(context: CallContext, response: httpx2.Response, first: bytes, others: AsyncIterator[bytes]) -> str:
    media_type = essence(response.headers.get(CONTENT_TYPE, "")) or Format.BYTES.usual
    disposition = Message()
    disposition["Content-Disposition"] = response.headers.get("Content-Disposition", "")
    with new_file(context, media_type, context.tool.title, disposition.get_filename("")) as (path, file):
        room = shutil.disk_usage(path.parent).free // 2  # A reply with no end must not fill the disk.
        file.write(first)
        async for chunk in others:
            file.write(chunk)
            if file.tell() > room:
                raise CallError(f"the answer would take more than half of the room that is left in {path.parent}")
    return f"{media_type}: {path}"


class _Progress:
    """That of a transfer, if it is long."""

    def __init__(self, context: CallContext, verb: str, total: int | None) -> None:
        self._output = context.output
        self._verb = verb
        self._total = total
        self._told = 0

    def reach(self, done: int) -> None:
        if done - self._told >= max(_PROGRESS_STEP, (self._total or 0) // 200):
            self._told = done
            self._output.report_progress(done if self._total else 0, self._total, f"{self._verb} {done / 1e6:,.0f} MB")


class _Record:
    """What the HTTP view shows. It is told at each step, so that a request that hangs or fails can be seen too."""

    def __init__(self, context: CallContext, request: Request) -> None:
        self._context = context
        self._curl = self._shown(request.as_curl()) if len(request.shown_body) <= SHOWN_LIMIT else ""
        self._variables = [name for secret in request.secrets for name in secret.values]
        self._exchanges: list[dict[str, Any]] = []
        self._start = 0.0
        self._size = 0
        self._kept: list[bytes] = []

    def begin(self, request: Request) -> None:
        shown = request.whole(masked=True)
        own = [(name, MASK if is_all_secret(name, value) else value) for name, value in request.headers]
        headers = [[name, sendable(value)] for name, value in (*own, *shown.headers[len(own) :])]
        self._exchanges.append({"method": shown.method, "url": shown.url, "requestHeaders": headers})
        self._tell(requestBody=self._shown(shown.shown_body))

    def start_clock(self) -> None:
        """Making a client takes longer than many a request, and is none of the server's time."""
        self._start = time.monotonic()

    def answered(self, response: httpx2.Response) -> None:
        sent = response.request.headers  # That of a multipart body has gained its boundary.
        begun = self._exchanges[-1]["requestHeaders"]
        ours = [[name, sent[name] if name == CONTENT_TYPE else value] for name, value in begun]
        names = {name.lower() for name, _ in ours}
        added = [each for each in _listed(sent) if each[0].lower() not in names]
        status = {"version": response.http_version, "status": response.status_code, "reason": response.reason_phrase}
        self._tell(**status, requestHeaders=ours + added, replyHeaders=_listed(response.headers), seconds=self._age())

    async def counted(self, response: httpx2.Response) -> AsyncIterator[bytes]:
        length = response.headers.get("Content-Length", "")
        progress = _Progress(self._context, "Received", int(length) if length.isdecimal() else None)
        async for chunk in response.aiter_bytes():
            self._size += len(chunk)
            if self._context.request.checks_replies and self._size <= _CHECKED_LIMIT:
                self._kept.append(chunk)
            progress.reach(response.num_bytes_downloaded)
            yield chunk

    @property
    def body(self) -> bytes | None:
        """That of the last reply, if it is to be checked and not too long for that."""
        return b"".join(self._kept) if self._size <= _CHECKED_LIMIT else None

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
