"""Finding images in a result: as its very bytes, in base64, as data addresses, or as files of the workspace."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import unquote, unquote_to_bytes

from gptstudio.formats.images import BASE64_STARTS, Image, image_of_bytes
from gptstudio.formats.problems import FileError
from gptstudio.library.files import absolute, read_bytes, reading_only_in
from gptstudio.results.json_values import walk
from gptstudio.results.slicing import in_slices

IMAGE_LIMIT = 50
_PIECE = 2**18
_MARKS = ("data:image", "9j", *(start for start in BASE64_STARTS if "/" not in start))  # JSON may escape a slash.
_ADDRESS = re.compile(r"data:image/[\w.+-]{1,20}(?:;[\w=-]{1,30}){0,3},[^\s\"')]+")
_SAVED = re.compile(r"image/[\w.+-]{1,20}: ([^\0\r\n]{1,1000})")


def image_of_text(text: str) -> Image | None:
    """The image that a whole text stands for, as SVG, as base64 or as a data address."""
    with suppress(ValueError):
        return image_of_bytes(b"".join(_bytes_of(text)))
    return None


async def paced_image_of_text(text: str) -> Image | None:
    with suppress(ValueError):
        return image_of_bytes(b"".join([piece async for piece in in_slices(_bytes_of(text))]))
    return None


def _bytes_of(text: str) -> Iterator[bytes]:
    if text.startswith("<"):
        yield text.encode()
    elif text.startswith(BASE64_STARTS):
        yield from _from_base64(text, 0)
    elif text.startswith("data:image/") and (start := text.find(",") + 1):
        if text.endswith(";base64,", 0, start):
            yield from _from_base64(unquote(text), start)
        else:
            yield unquote_to_bytes(text[start:])


def _from_base64(text: str, start: int) -> Iterator[bytes]:
    """The text may be wrapped, or lack its padding."""
    rest = ""
    for at in range(start, len(text), _PIECE):
        piece = rest + "".join(text[at : at + _PIECE].split())
        whole = len(piece) - len(piece) % 4
        yield base64.b64decode(piece[:whole])
        rest = piece[whole:]
    yield base64.b64decode(rest + "==")


async def images_in(text: str, value: Any) -> list[Image]:
    """The images among the texts of a result's JSON value, or if it has none, in its text."""
    found: list[Image] = []
    if any([mark in text async for mark in in_slices(_MARKS)]):
        async for name, candidate in in_slices(_candidates(text, value)):
            if isinstance(candidate, str) and (image := await paced_image_of_text(candidate)):
                found.append(image._replace(name=name))
                if len(found) == IMAGE_LIMIT:
                    break
    return found


def saved_images(text: str, workspace: Path, room: int) -> list[Image]:
    """Those that lines such as `image/png: PATH` name, up to so many bytes. Nothing outside the workspace is read."""
    found = []
    for line in islice(_SAVED.finditer(text), IMAGE_LIMIT):
        path = absolute(line[1].rstrip())
        if path.is_relative_to(absolute(workspace)):
            with suppress(FileError), reading_only_in(workspace):
                if image := image_of_bytes(read_bytes(path, room)):
                    found.append(image._replace(name=path.name))
                    room -= len(image.data)
    return found


def _candidates(text: str, value: Any) -> Iterator[tuple[str, Any]]:
    if value is not None:
        return ((key if isinstance(key, str) else "", member) for _, key, member in walk(value))
    return (("", address[0]) for address in _ADDRESS.finditer(text))
