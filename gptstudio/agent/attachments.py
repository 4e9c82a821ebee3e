"""Files that the user sends with a message."""

import base64
from pathlib import Path

from gptstudio.agent.results import LARGEST_IMAGE, SENDABLE_FORMATS
from gptstudio.formats.encoding import EncodingError, decode
from gptstudio.formats.images import image_of_bytes
from gptstudio.formats.problems import FileError, Problem
from gptstudio.library.files import read_bytes
from gptstudio.runtime.models import ResultImage
from gptstudio.runtime.questions.messages import Attachment, Message

_LONGEST_TEXT = 500_000
_KINDS = "attach UTF-8 text, or a PNG, JPEG, GIF or WebP picture"


def read_attachment(path: Path) -> Attachment:
    """Raises `FileError` for a file that a model could not be given whole."""
    data = read_bytes(path)
    if (image := image_of_bytes(data)) and image.format in SENDABLE_FORMATS:
        if len(data) > LARGEST_IMAGE:
            raise FileError(Problem(path, f"a picture may have {LARGEST_IMAGE:,} bytes; scale this one down"))
        return Attachment(path.name, image=ResultImage(f"image/{image.format}", base64.b64encode(data).decode()))
    try:
        text = decode(data).text
    except EncodingError:
        text = None
    if text is None or "\0" in text or text.startswith("%PDF-"):
        raise FileError(Problem(path, f"a model cannot be sent this kind of file; {_KINDS}"))
    if len(text) > _LONGEST_TEXT:
        raise FileError(Problem(path, f"a text may have {_LONGEST_TEXT:,} characters; attach a part of this one"))
    return Attachment(path.name, text)


def whole_text(message: Message) -> str:
    """A message as filters and models get it. Its pictures are only named here."""
    files = (
        f"[Attached picture: {each.name}]" if each.image else f'<file name="{each.name}">\n{each.text}\n</file>'
        for each in message.attachments
    )
    return "\n\n".join(filter(None, [message.text, *files]))


def shown_text(message: Message) -> str:
    return "\n".join(filter(None, [message.text, *(f"[Attached: {each.name}]" for each in message.attachments)]))
