"""A tool's result as a model gets it: images apart from the text, and the text of a length that leaves room."""

import base64
import re
from collections.abc import Callable
from contextlib import suppress

from gptstudio.formats.encoding import text_and_loss
from gptstudio.formats.images import BASE64_STARTS, Image, image_of_bytes
from gptstudio.runtime.models import ResultImage, ToolResult
from gptstudio.runtime.variables import to_bytes
from gptstudio.secrets.masking import Secrets

LONGEST_RESULT = 40_000
_MOST_IMAGES = 10
LARGEST_IMAGE = 3_750_000
"""In base64 that is 5 MB, the most that every service takes."""
SENDABLE_FORMATS = ("png", "jpeg", "gif", "webp")
_SHORTEST_EMBEDDED = 4_000
"""A shorter image within other text is left there, since the model may have to write that text back."""
_DIGIT = "[A-Za-z0-9+/]"
_SIGNATURES = "|".join(start.replace("/", r"\\?/") for start in BASE64_STARTS)
_START = re.compile(rf"data:image\\?/[\w.+-]{{1,20}};base64,|(?<!{_DIGIT})(?={_SIGNATURES})")
# Base64 may be wrapped, and within JSON its slashes and line ends may be escaped.
_WRAPPED_LINE = rf'{_DIGIT}{{60,76}}(?:\r?\n|\\n)(?={_DIGIT}{{60}}|{_DIGIT}*=|(?:{_DIGIT}{{4}})+(?:\s*\Z|\\n|"))'
_IMAGE = re.compile(rf"(?:{_START.pattern})(?P<data>(?>(?:{_WRAPPED_LINE})*)(?>(?:{_DIGIT}++|\\/)+)=*)")


def as_text(output: str, what: str, warn: Callable[[str], None]) -> str:
    """A tool's output as text for a model. If it is not all text, the model and the user are told."""
    text, loss = text_and_loss(to_bytes(output))
    if not loss:
        return text
    warn(f"{what} {loss}.")
    return f"[This {loss}.]\n{text}"


def printed_image(output: str, secrets: Secrets) -> str:
    """A data address, if a tool's output is an image's own bytes. In base64, a secret could not be masked."""
    image = image_of_bytes(data := to_bytes(output))
    if image and image.format != "svg" and not secrets.spans_in(data):
        return f"data:image/{image.format};base64,{base64.b64encode(data).decode()}"
    return ""


def fitted(result: ToolResult, tell: Callable[[str], None]) -> ToolResult:
    """`tell` hears of whatever the model will not get. Services refuse an empty result."""
    whole, kept, at = result.text, "", 0
    images: list[ResultImage] = []
    shortest = min(_SHORTEST_EMBEDDED, len(whole.strip()))
    # A result may have many megabytes, so only what comes before the cut is searched.
    while start := _START.search(whole, at, at + LONGEST_RESULT - len(kept)):
        found = _IMAGE.match(whole, start.start())
        end = found.end() if found else start.start() + 1
        image = _image_in(found["data"]) if found and len(found[0]) >= shortest else None
        kept += whole[at : start.start()] + _taken(image, images, tell) if image else whole[at:end]
        at = end
    text = kept + whole[at:]
    if (extra := len(text) - LONGEST_RESULT) > 0:
        tell(f"has {len(text):,} characters, and the model gets only the first {LONGEST_RESULT:,}")
        text = f"{text[:LONGEST_RESULT]}\n[Cut here: {extra:,} more characters were left out.]"
    return ToolResult(text if text.strip() else "(no output)", result.is_error, tuple(images))


def _image_in(encoded: str) -> Image | None:
    with suppress(ValueError):
        image = image_of_bytes(base64.b64decode(encoded.replace("\\n", "") + "=="))
        return image if image and image.format != "svg" else None
    return None


def _taken(image: Image, images: list[ResultImage], tell: Callable[[str], None]) -> str:
    """Add an image to those that are sent, if it can be, and give the words that stand in its place."""
    what = f"a {image.format.upper()} image of {len(image.data):,} bytes"
    if image.format in SENDABLE_FORMATS and len(image.data) <= LARGEST_IMAGE and len(images) < _MOST_IMAGES:
        images.append(ResultImage(f"image/{image.format}", base64.b64encode(image.data).decode()))
        return f"[Image {len(images)}: {what}]"
    tell(f"has {what} that cannot be sent, so the model is only told of it")
    return f"[Left out: {what}]"
