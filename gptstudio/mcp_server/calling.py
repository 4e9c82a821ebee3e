"""One call by a client: a run, its progress, and the text and the images that come of it."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import NamedTuple

from gptstudio.agent import LiveModels
from gptstudio.formats.images import Image, image_of_bytes
from gptstudio.history.store import History
from gptstudio.results.images import image_of_text, images_in, saved_images
from gptstudio.results.json_reading import containers_in
from gptstudio.results.reading import text_in
from gptstudio.runtime.engine import Engine
from gptstudio.runtime.events import Call, CallFinished, Event, OutputGrew
from gptstudio.runtime.outcome import Outcome
from gptstudio.runtime.output.collector import Collector
from gptstudio.runtime.questions.user import Nobody
from gptstudio.runtime.request import RunRequest
from gptstudio.runtime.spool import Stream
from gptstudio.secrets.masking import Secrets

Report = Callable[[int, str], Awaitable[None]]
"""A report has the number of lines so far, and those that are new."""

_PAUSE_SECONDS = 0.1
_LONGEST_REPORT = 4096
_HELD = 4 * _LONGEST_REPORT
_LINE_END = re.compile(rb"[\r\n]+")
REPLY_LIMIT = 2**20
IMAGES_LIMIT = 16 * 2**20
# Models take no others. SVG stays the text that it is.
_IMAGE_FORMATS = ("png", "jpeg", "gif", "webp")
_LAST_WORDS = 8 * 2**10
_USER = Nobody("start gptstudio mcp with --yes to agree, or just --allow-{grant}")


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


async def reply_to(request: RunRequest, engine: Engine, history: History, report: Report | None) -> Reply:
    """Cancelling the wait for a reply stops the run."""
    collector = Collector(keeps=REPLY_LIMIT, log_size=_LAST_WORDS)
    whole = Collector(keeps=IMAGES_LIMIT)
    progress = Progress(report) if report else None

    def add(data: bytes) -> None:
        collector.add(data)
        whole.add(data)

    def hear(event: Event) -> None:
        collector.hear(event)
        if progress:
            progress.hear(event)

    run = engine.start(request, _USER, LiveModels(), listener=hear, sink=add)
    history.follow(run, "MCP")
    run.finished.add_done_callback(lambda _: run.discard())
    try:
        if progress:
            await progress.follow(run.finished, run.secrets)
        outcome = await asyncio.shield(run.finished)
    finally:
        run.stop()
    result = collector.masked(run.secrets)
    if not collector.is_whole:
        result += f"\n-- truncated: the first {REPLY_LIMIT:,} of {collector.size:,} bytes --"
    if not outcome.is_success:
        parts = [f"'{run.title}' {outcome.predicate}", collector.log(run.secrets), result]
        return Reply("\n".join(filter(None, map(str.strip, parts))), is_error=True)
    if not whole.is_whole:
        return Reply(result)
    return await _with_images(result, whole.masked_bytes(run.secrets), run.scope.variables.workspace)


async def _with_images(result: str, data: bytes, workspace: Path) -> Reply:
    """A result that is an image and no more has no text. Any other keeps its text."""
    text = text_in(data)
    if (image := image_of_bytes(data) or image_of_text(text.lstrip())) and image.format in _IMAGE_FORMATS:
        return Reply("", (image,))
    found = await images_in(text, await containers_in(text) or None) if text else []
    if "image/" in text:
        found += await asyncio.to_thread(saved_images, text, workspace, IMAGES_LIMIT)
    return Reply(result, tuple(image for image in found if image.format in _IMAGE_FORMATS))
