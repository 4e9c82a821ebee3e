"""Files as people save them: read alike, and written back as they came."""

import codecs
from enum import Enum
from typing import NamedTuple

from gptstudio.formats.edits import common_ends

NUL_CAUSE = "there is a NUL character: the file is binary, or UTF-16 without a byte-order mark"
_MATCHING_LIMIT = 10_000**2


class EncodingError(ValueError):
    """Bytes that are not text in their encoding, or text that no encoding can hold."""

    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line


class BinaryError(EncodingError):
    """Bytes that no choice of encoding would make text."""


class Encoding(Enum):
    UTF_8_BOM = "UTF-8 with BOM", "utf-8", codecs.BOM_UTF8
    UTF_16_LE = "UTF-16 LE", "utf-16-le", codecs.BOM_UTF16_LE
    UTF_16_BE = "UTF-16 BE", "utf-16-be", codecs.BOM_UTF16_BE
    UTF_8 = "UTF-8", "utf-8", b""

    def __init__(self, label: str, codec: str, mark: bytes) -> None:
        self.label = label
        self.codec = codec
        self.mark = mark

    @classmethod
    def of(cls, data: bytes) -> "Encoding":
        """Without a byte-order mark it is UTF-8, since no guess is safe."""
        return next(encoding for encoding in cls if data.startswith(encoding.mark))

    def encode(self, text: str) -> bytes:
        try:
            return self.mark + text.encode(self.codec)
        except UnicodeEncodeError as error:
            line = text.count("\n", 0, error.start) + 1
            raise EncodingError(f"{self.label} has no character {text[error.start]!r}", line) from None


class SavedText(NamedTuple):
    """A file's text with LF line endings, and what it takes to write the same bytes again."""

    text: str = ""
    encoding: Encoding = Encoding.UTF_8
    newline: str = "\n"
    """The file's most common line ending."""
    endings: tuple[str, ...] = ()
    """The ending of each line, if they are not all alike."""

    def encode(self, text: str) -> bytes:
        """The bytes of `text`, an edited form of this one. Lines that were here before keep their endings."""
        if not self.endings:
            return self.encoding.encode(text.replace("\n", self.newline))
        *lines, last = text.split("\n")
        ended = map(str.__add__, lines, self._endings_for(lines))
        return self.encoding.encode("".join(ended) + last)

    def _endings_for(self, lines: list[str]) -> list[str]:
        from difflib import SequenceMatcher

        old = self.text.split("\n")[:-1]
        head, tail = common_ends(old, lines)
        before, after = old[head : len(old) - tail], lines[head : len(lines) - tail]
        # Matching lines can take quadratic time, so past a point they keep the endings of their places.
        if len(before) * len(after) > _MATCHING_LIMIT:
            changes = [(0, len(before), 0, len(after))]
        else:
            changes = [change[1:] for change in SequenceMatcher(None, before, after).get_opcodes()]
        endings = [self.newline] * len(after)
        for old_start, old_end, new_start, new_end in changes:
            kept = min(old_end - old_start, new_end - new_start)
            endings[new_start : new_start + kept] = self.endings[head + old_start : head + old_start + kept]
        return [*self.endings[:head], *endings, *self.endings[len(old) - tail :]]


def decode(data: bytes) -> SavedText:
    raw, encoding = decode_characters(data)
    crlf = raw.count("\r\n")
    if not crlf:
        return SavedText(raw, encoding)
    lf = raw.count("\n") - crlf
    endings = tuple("\r\n" if line.endswith("\r") else "\n" for line in raw.split("\n")[:-1]) if lf else ()
    return SavedText(raw.replace("\r\n", "\n"), encoding, "\r\n" if crlf > lf else "\n", endings)


def decode_characters(data: bytes) -> tuple[str, Encoding]:
    """The text, with its line endings as they are, and its encoding."""
    encoding = Encoding.of(data)
    try:
        return data.removeprefix(encoding.mark).decode(encoding.codec), encoding
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(encoding.codec).count("\n") + 1
        if not encoding.mark and b"\0" in data:
            raise BinaryError("this is a binary file, not text", line) from None
        cause = f"the byte 0x{error.object[error.start]:02X} is not valid in {encoding.label}; save the text as UTF-8"
        raise EncodingError(cause, line) from None


def text_and_loss(data: bytes) -> tuple[str, str]:
    """Output as text for JSON, which holds no bytes, and what to say of it after its name if it is not all text."""
    try:
        return decode_characters(data)[0], ""
    except EncodingError as error:
        loss = f"is not UTF-8 from line {error.line} on, so each byte that is no text is written as \\xNN"
        return data.decode(errors="backslashreplace"), loss
