"""One call by a client: a run, its progress, its questions, and the reply that comes of it."""

import asyncio
import json
import re
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from gptstudio.agent import LiveModels
from gptstudio.formats.encoding import text_and_loss
from gptstudio.formats.images import Image, image_of_bytes
from gptstudio.formats.json_values import dumps
from gptstudio.formats.problems import limit_in_words
from gptstudio.formats.shapes import Schema
from gptstudio.history.store import History
from gptstudio.library.program import LoadedTool
from gptstudio.results.images import IMAGE_LIMIT, image_of_text, images_in, saved_images
from gptstudio.results.json_reading import containers_in
from gptstudio.results.reading import text_in
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.engine import Engine, call_tool
from gptstudio.runtime.events import Call, CallFinished, CallStarted, Event, OutputGrew, Role
from gptstudio.runtime.outcome import CallError, NotStartedError, Outcome
from gptstudio.runtime.output.collector import Collector
from gptstudio.runtime.questions.user import Nobody, NobodyToAskError, Question
from gptstudio.runtime.request import RunRequest
from gptstudio.runtime.result_shape import served_schema, validate_result
from gptstudio.runtime.spool import Stream
from gptstudio.runtime.variables import sendable
from gptstudio.secrets.masking import MASK, Secrets
from gptstudio.secrets.policy import names_a_secret

Report = Callable[[int, str], Awaitable[None]]
"""A report has the number of lines so far, and those that are new."""
Ask = Callable[[Question], Awaitable[Mapping[str, str]]]

_PAUSE_SECONDS = 0.1
_LONGEST_REPORT = 4096
_HELD = 4 * _LONGEST_REPORT
_LINE_END = re.compile(rb"[\r\n]+")
REPLY_LIMIT = 2**20
IMAGES_LIMIT = 16 * 2**20
# Models take no others. SVG stays the text that it is.
_IMAGE_FORMATS = ("png", "jpeg", "gif", "webp")
_LAST_WORDS = 8 * 2**10


class ClientUser(Nobody):
    """A client may answer a tool's question. To approve and to permit is for the one who started the server."""

    def __init__(self, ask: Ask | None) -> None:
        super().__init__("start gptstudio mcp with --yes to agree, or just --allow-{grant}")
        self._ask = ask
        self._preparations = 0

    def hear(self, event: Event) -> None:
        if event.call.role in (Role.CREDENTIAL, Role.SET_UP):
            self._preparations += isinstance(event, CallStarted) - isinstance(event, CallFinished)

    async def answer(self, question: Question) -> Mapping[str, str]:
        if not self._ask:
            return await super().answer(question)
        # The protocol forbids asking for a secret. And credentials and set-up are kept, for every client.
        is_secret = any(field.sensitive or names_a_secret(field.name) for field in question.fields)
        if is_secret or self._preparations or question.title:
            remedy = (
                "A client is never asked for a secret or a credential, nor for set-up: give it where the server runs"
            )
            raise NobodyToAskError(f"'{question.asker}' has a question: {question.message}\n{remedy}")
        return await self._ask(question)


class Progress:
    """Lines that come faster than they are reported share a report, which keeps the last of them."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._count = 0
        self._lines = b""
        self._begun: defaultdict[Call, bytes] = defaultdict(bytes)
        """The line that each call has not yet ended."""

    def hear(self, event: Event) -> None:
        if isinstance(event, OutputGrew):
            for _, data in event.call.spool.read(event.start, event.end, (Stream.STDERR,)):
                *lines, begun = _LINE_END.split(self._begun[event.call] + data)
                self._begun[event.call] = begun[-_HELD:]
                self._add(lines)
        elif isinstance(event, CallFinished):
            self._add([self._begun.pop(event.call, b"")])

    async def follow(self, finished: asyncio.Future[Outcome], secrets: Secrets) -> None:
        """Report until the run has finished, and its last line is out."""
        while self._lines or not finished.done():
            if lines := self._lines:
                self._lines = b""
                # The run may have learnt of a secret since it showed these.
                await self._report(self._count, secrets.mask(lines.decode(errors="replace"))[-_LONGEST_REPORT:])
            await asyncio.wait([finished], timeout=_PAUSE_SECONDS)

    def _add(self, lines: list[bytes]) -> None:
        lines = [line for line in lines if line.strip()]
        self._count += len(lines)
        self._lines = b"\n".join(filter(None, [self._lines, *lines]))[-_HELD:]


class Reply(NamedTuple):
    text: str
    images: tuple[Image, ...] = ()
    is_error: bool = False
    structured: tuple[Any] | None = None
    """The value of a result that has a schema, in a tuple since it may be null."""


async def reply_to(
    request: RunRequest,
    engine: Engine,
    history: History,
    report: Report | None,
    *,
    ask: Ask | None = None,
    refusal: str = "",
) -> Reply:
    """Cancelling the wait for a reply stops the run. One with a refusal calls nothing, and is kept like any other."""
    user, schema = ClientUser(ask), None
    collector = Collector(keeps=REPLY_LIMIT, log_size=_LAST_WORDS)
    whole = Collector(keeps=IMAGES_LIMIT)
    progress = Progress(report) if report else None

    def add(data: bytes) -> None:
        collector.add(data)
        whole.add(data)

    def hear(event: Event) -> None:
        collector.hear(event)
        user.hear(event)
        if progress:
            progress.hear(event)

    async def call(context: CallContext, tool: LoadedTool) -> None:
        nonlocal schema
        if refusal:
            raise NotStartedError(refusal)
        schema = served_schema(tool.tool)
        await call_tool(context, tool)

    run = engine.start(request, user, LiveModels(), listener=hear, sink=add, action=call)
    history.follow(run, "MCP")
    run.finished.add_done_callback(lambda _: run.discard())
    try:
        if progress:
            await progress.follow(run.finished, run.secrets)
        outcome = await asyncio.shield(run.finished)
    finally:
        run.stop()
    if refusal:
        return Reply(run.secrets.mask(refusal), is_error=True)
    result, loss = text_and_loss(collector.masked_bytes(run.secrets))
    result = run.secrets.mask(result)  # In UTF-16, a secret shows only now.
    if loss:
        result += f"\n-- the result {loss} --"
    if not collector.is_whole:
        result += f"\n-- truncated: the first {REPLY_LIMIT:,} of {collector.size:,} bytes --"
    if not outcome.is_success:
        parts = [f"'{run.title}' {outcome.predicate}", collector.log(run.secrets), result]
        return Reply("\n".join(filter(None, map(str.strip, parts))), is_error=True)
    reply = Reply(result)
    if whole.is_whole:
        reply = await _with_images(result, whole.masked_bytes(run.secrets), run.scope.variables.workspace)
    return reply if schema is None else await _with_structure(reply, run.title, schema, collector, run.secrets)


async def _with_structure(reply: Reply, title: str, schema: Schema, result: Collector, secrets: Secrets) -> Reply:
    """The run has validated the result. But a client validates what it gets, and that is masked and limited."""
    if not result.is_whole:
        cause = f"its result is larger than the limit of {limit_in_words(REPLY_LIMIT)} for structured content"
        return Reply(f"'{title}' ran, but {cause}\n{reply.text}", is_error=True)
    value = json.loads(sendable(dumps(secrets.mask_json(json.loads(result.text)))))
    if MASK in (text := dumps(value)):
        try:
            await asyncio.to_thread(validate_result, text, schema)
        except CallError as error:
            return Reply(f"'{title}' ran, but with its secrets masked, {error}\n{reply.text}", is_error=True)
    return reply._replace(structured=(value,))


async def _with_images(result: str, data: bytes, workspace: Path) -> Reply:
    """A result that is an image and no more has no text. Any other keeps its text."""
    text = text_in(data)
    if (image := image_of_bytes(data) or image_of_text(text.lstrip())) and image.format in _IMAGE_FORMATS:
        return Reply("", (image,))
    found = await images_in(text, await containers_in(text) or None) if text else []
    if "image/" in text:
        found += await asyncio.to_thread(saved_images, text, workspace, IMAGES_LIMIT)
    if len(found) >= IMAGE_LIMIT:
        result += f"\n-- only the first {len(found)} images are attached --"
    return Reply(result, tuple(image for image in found if image.format in _IMAGE_FORMATS))
