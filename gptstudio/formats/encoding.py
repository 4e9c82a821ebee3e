"""Files as people save them: read alike, and written back as they came."""

import codecs
from enum import Enum
from functools import cache
from typing import NamedTuple

from gptstudio.formats.edits import common_ends

NUL_CAUSE = "there is a NUL character: the file is binary, or UTF-16 without a byte-order mark"
_MATCHING_LIMIT = 10_000**2


class EncodingError(ValueError):
    """Bytes that are not text, or text that its file's encoding cannot hold."""

    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line


class Encoding(Enum):
    UTF_8_BOM = "UTF-8 with BOM", "utf-8", codecs.BOM_UTF8
    UTF_16_LE = "UTF-16 LE", "utf-16-le", codecs.BOM_UTF16_LE
    UTF_16_BE = "UTF-16 BE", "utf-16-be", codecs.BOM_UTF16_BE
    UTF_8 = "UTF-8", "utf-8", b""
    WINDOWS_1252 = "Windows-1252", "cp1252", b""

    def __init__(self, label: str, codec: str, mark: bytes) -> None:
        self.label = label
        self.codec = codec
        self.mark = mark

    def encode(self, text: str) -> bytes:
        try:
            if self is Encoding.WINDOWS_1252:
                table = {ord(character): byte for byte, character in enumerate(_windows_1252())}
                return codecs.charmap_encode(text, "strict", table)[0]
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
    """A file's text, with its line endings as they are, and its encoding."""
    encoding = next(encoding for encoding in Encoding if data.startswith(encoding.mark))
    data = data.removeprefix(encoding.mark)
    try:
        return data.decode(encoding.codec), encoding
    except UnicodeDecodeError as error:
        if encoding.mark:
            line = data[: error.start].decode(encoding.codec).count("\n") + 1
            raise EncodingError(f"the file is marked as {encoding.label}, but is damaged here", line) from None
    if (nul := data.find(b"\0")) >= 0:
        raise EncodingError("this is a binary file, not text", data.count(b"\n", 0, nul) + 1)
    return data.decode("latin-1").translate(_windows_1252()), Encoding.WINDOWS_1252


@cache
def _windows_1252() -> str:
    """The character for each byte. Windows reads the five that cp1252 lacks as the controls of the same number."""
    return "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256))
