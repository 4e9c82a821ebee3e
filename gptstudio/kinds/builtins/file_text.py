"""A file's text, as a model reads it and as the user is shown a change of it."""

from pathlib import Path

from gptstudio.formats.edits import text_diff
from gptstudio.formats.encoding import BinaryError, Encoding, EncodingError, decode_characters
from gptstudio.library.files import is_file, opened, read_bytes
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.variables import to_bytes


def text_in(path: Path) -> str:
    """A file's text with every byte kept, which is empty if the file does not exist."""
    return read_bytes(path).decode(*_codec_of(path)) if path.exists() else ""


def bytes_for(path: Path, text: str) -> bytes:
    """Text to put into a file beside what it has. UTF-8 would spoil a file in UTF-16."""
    codec, errors = _codec_of(path)
    return to_bytes(text) if codec == "utf-8" else text.encode(codec, errors)


def _codec_of(path: Path) -> tuple[str, str]:
    codec = "utf-8"
    if is_file(path):
        with opened(path) as file:
            codec = Encoding.of(file.read(3)).codec
    return codec, "surrogateescape" if codec == "utf-8" else "surrogatepass"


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
