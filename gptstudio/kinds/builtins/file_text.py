"""A file's text, as a model reads it and as the user is shown a change of it."""

from pathlib import Path

from gptstudio.formats.edits import text_diff
from gptstudio.formats.encoding import BinaryError, EncodingError, decode_characters
from gptstudio.library.files import read_bytes
from gptstudio.runtime.outcome import CallError


def text_in(path: Path) -> str:
    """A file's text with every byte kept, which is empty if the file does not exist."""
    return read_bytes(path).decode(errors="surrogateescape") if path.exists() else ""


def readable_text(data: bytes, name: str) -> str:
    """A file's text for a model. A binary file is refused, since it would only fill the context window."""
    try:
        if "\0" not in (text := decode_characters(data)[0]):
            return text
    except EncodingError as error:
        if not isinstance(error, BinaryError):
            raise CallError(f"{name}:{error.line}: {error}") from None
    raise CallError(f"{name} is a binary file of {len(data):,} bytes, which cannot be read as text")


def diff(path: Path, new: str) -> str:
    return text_diff(text_in(path), new, str(path) if path.exists() else "(a new file)", str(path))
