"""Telling an image by its first bytes."""

import re
from typing import NamedTuple

_SIGNATURES = {
    "png": re.compile(rb"\x89PNG\r\n\x1a\n"),
    "jpeg": re.compile(rb"\xff\xd8\xff"),
    "gif": re.compile(rb"GIF8[79]a"),
    "webp": re.compile(rb"RIFF....WEBP", re.DOTALL),
    "bmp": re.compile(rb"BM....\0\0\0\0", re.DOTALL),
    "svg": re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?>(?:<(?:\?xml|!DOCTYPE svg|!--)[^>]*+>\s*+)*)<svg\s"),
}
# The same signatures, as base64 spells them.
BASE64_STARTS = ("iVBORw0KGg", "/9j/", "R0lGOD", "UklGR", "PHN2Zy", "PD94bW")
# Qt's SVG reader would open the files that these name.
_REACHES_OUT = re.compile(rb"""href\s*+=\s*+["'](?!#|data:image/(?:png|jpeg);)|<!ENTITY|<\?xml-stylesheet|\0""")


class Image(NamedTuple):
    data: bytes
    format: str
    name: str = ""
    """The key that it has in a JSON result, or its file's name."""


def image_of_bytes(data: bytes) -> Image | None:
    found = next((name for name, signature in _SIGNATURES.items() if signature.match(data, 0, 2000)), None)
    return Image(data, found) if found and not (found == "svg" and _REACHES_OUT.search(data)) else None
