"""One call by a client: a run, and the text and the images that come of it."""

import asyncio
from pathlib import Path
from typing import NamedTuple

from gptstudio.agent import LiveModels
from gptstudio.history.store import History
from gptstudio.mcp_server.progress import Progress, Report
from gptstudio.results.images import Image, image_of_bytes, image_of_text, images_in, saved_images
from gptstudio.results.json_reading import containers_in
from gptstudio.results.reading import text_in
from gptstudio.runtime.engine import Engine
from gptstudio.runtime.events import Event
from gptstudio.runtime.output.collector import Collector
from gptstudio.runtime.questions.user import Nobody
from gptstudio.runtime.request import RunRequest

REPLY_LIMIT = 2**20
IMAGES_LIMIT = 16 * 2**20
# Models take no others. SVG stays the text that it is.
_IMAGE_FORMATS = ("png", "jpeg", "gif", "webp")
_LAST_WORDS = 8 * 2**10
_USER = Nobody("start gptstudio mcp with --yes to agree")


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
