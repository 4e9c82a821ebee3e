"""From an image's bytes to its pixels, within limits."""

from typing import NamedTuple

from PySide6.QtCore import QBuffer, QSize, Qt
from PySide6.QtGui import QImage, QImageReader

from gptstudio.results.images import Image

PIXEL_LIMIT = 30_000_000


class Decoded(NamedTuple):
    picture: QImage | None
    remark: str
    """The image's format and size, or why it cannot be shown."""


def decoded(image: Image, longest_side: int) -> Decoded:
    source = QBuffer()
    source.setData(image.data)
    reader = QImageReader(source, image.format.encode())
    reader.setAutoDetectImageFormat(False)
    reader.setAutoTransform(True)
    size, kind = reader.size(), image.format.upper()
    remark = f"{kind}, {size.width():,} \u00d7 {size.height():,}"
    if size.width() * size.height() > PIXEL_LIMIT:
        return Decoded(None, f"{remark}: over {PIXEL_LIMIT // 10**6} million pixels, too large to show")
    if max(size.width(), size.height()) > longest_side:
        fitted = size.scaled(longest_side, longest_side, Qt.AspectRatioMode.KeepAspectRatio)
        reader.setScaledSize(fitted.expandedTo(QSize(1, 1)))
    if size.isEmpty() or (picture := reader.read()).isNull():
        return Decoded(None, f"This {kind} image is damaged or cut short")
    return Decoded(picture, remark)
