"""A result's images, one at a time, each as large as there is room for."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QBuffer, QMargins, QRect, QSize, Qt
from PySide6.QtGui import QGuiApplication, QImage, QImageReader, QKeyEvent, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from gptstudio.formats.images import Image
from gptstudio.results.images import IMAGE_LIMIT
from gptstudio.results.reading import Reading
from gptstudio.ui.results.page import Page
from gptstudio.ui.widgets.basic import ElidedLabel, column, framed, icon_button, row, size_text

PIXEL_LIMIT = 30_000_000
_LONGEST_SIDE = 4096
_MARGINS = QMargins(8, 8, 8, 8)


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


class _Canvas(QWidget):
    picture: QImage | None = None

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.picture:
            room, size = self.rect().marginsRemoved(_MARGINS), self.picture.size()
            place = QRect(room.topLeft(), size.scaled(size.boundedTo(room.size()), Qt.AspectRatioMode.KeepAspectRatio))
            place.moveCenter(room.center())
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.fillRect(place, Qt.GlobalColor.white)  # Most transparent images are drawn for a light page.
                painter.drawImage(place, self.picture)


class ImageView(Page):
    def __init__(self) -> None:
        super().__init__()
        self._images: Sequence[Image] = ()
        self._number = 0
        self._canvas = _Canvas()
        self._canvas.setAccessibleName("The image")
        self._canvas.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._remark = ElidedLabel()
        self._steps = (
            icon_button("up", "Previous image", lambda: self._show(self._number - 1)),
            icon_button("down", "Next image", lambda: self._show(self._number + 1)),
        )
        self.tools = [
            icon_button("copy", "Copy the image", self.copy),
            icon_button("save", "Save the image", self._save),
        ]
        footer = framed(row(self._remark, *self._steps, margins=(12, 3, 6, 3), spacing=2), "footer")
        rows = column(self.banner, self._canvas, footer, spacing=0)
        rows.setStretchFactor(self._canvas, 1)
        self.setLayout(rows)
        self.setFocusProxy(self._canvas)

    def show_reading(self, reading: Reading) -> None:
        if (images := reading.images) is not self._images:
            self._images = images
            for step in self._steps:
                step.setVisible(len(images) > 1)
            self._show(0)

    def copy(self) -> None:
        if self._canvas.picture:
            QGuiApplication.clipboard().setImage(self._canvas.picture)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self._show(self._number + (1 if event.key() == Qt.Key.Key_Down else -1))
        else:
            super().keyPressEvent(event)

    def _show(self, number: int) -> None:
        self.tasks.cancel("decode")
        self._canvas.picture = None
        self._canvas.update()
        self._remark.clear()
        if self._images:
            self._number = number % len(self._images)
            self.tasks.start(self._decode(self._images[self._number]), replacing="decode")

    async def _decode(self, image: Image) -> None:
        self._canvas.picture, remark = await asyncio.to_thread(decoded, image, _LONGEST_SIDE)
        count = len(self._images)
        place = f"{self._number + 1} of {'the first ' * (count >= IMAGE_LIMIT)}{count}" if count > 1 else ""
        self._remark.setText(" · ".join(filter(None, [place, image.name[:100], remark, size_text(len(image.data))])))
        self._canvas.update()

    def _save(self) -> None:
        image = self._images[self._number]
        self.save_as("Save the Image", f"image.{image.format}", [image.data])
