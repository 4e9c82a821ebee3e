"""An open file as an image."""

import asyncio
from pathlib import Path

from PySide6.QtCore import QBuffer, QByteArray, QRect, QSize, Qt, Signal
from PySide6.QtGui import QBrush, QFocusEvent, QImage, QImageReader, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from gptstudio.formats.problems import FileError
from gptstudio.library.files import read_bytes
from gptstudio.ui.app.buffer import Buffer
from gptstudio.ui.background import Tasks
from gptstudio.ui.style.theme import colour
from gptstudio.ui.widgets.basic import STRETCH, column, label

_PIXEL_LIMIT = 50_000_000
_DRAWING_SIZE = QSize(512, 512)
_MARGIN = 12


class PictureView(QWidget):
    focused = Signal()

    def __init__(self, buffer: Buffer) -> None:
        super().__init__()
        self._buffer = buffer
        self._tasks = Tasks(self)
        self._image = QImage()
        self._caption = label(role="muted", wraps=True)
        self._caption.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(column(STRETCH, self._caption, margins=_MARGIN))
        self.setAccessibleName("Image")
        if buffer.is_image:
            self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
            buffer.touched_on_disk.connect(self._load)
        else:
            self.setFixedHeight(150)
            buffer.parsed.connect(self._load)
        self._load()

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.focused.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        """The image shrinks to fit, and never grows. A pattern shows through where it is transparent."""
        room = self.rect().adjusted(_MARGIN, _MARGIN, -_MARGIN, -2 * _MARGIN - self._caption.height())
        size = self._image.size()
        area = QRect(room.topLeft(), size.scaled(room.size().boundedTo(size), Qt.AspectRatioMode.KeepAspectRatio))
        area.moveCenter(room.center())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.fillRect(area, QBrush(colour("border"), Qt.BrushStyle.Dense4Pattern))
            painter.drawImage(area, self._image)

    def _load(self) -> None:
        async def load() -> None:
            buffer = self._buffer
            source = buffer.path if buffer.is_image else buffer.document.text
            self._image, caption = await asyncio.to_thread(_decoded, source)
            self._caption.setText(caption)
            self.update()

        self._tasks.start(load(), replacing="load")


def _decoded(source: Path | str) -> tuple[QImage, str]:
    """The image in a file or in a drawing's text, and what to say of it."""
    try:
        data = read_bytes(source) if isinstance(source, Path) else source.encode(errors="replace")
    except FileError as error:
        return QImage(), f"This image cannot be shown: {error.problem.cause}."
    device = QBuffer()
    device.setData(QByteArray(data))
    reader = QImageReader(device)
    reader.setAutoTransform(True)
    size, kind = reader.size(), bytes(reader.format().data()).decode().upper()
    if isinstance(source, str):
        reader.setScaledSize(size.scaled(_DRAWING_SIZE, Qt.AspectRatioMode.KeepAspectRatio))
    elif size.width() * size.height() > _PIXEL_LIMIT:
        return QImage(), f"This image cannot be shown: it has more than the limit of {_PIXEL_LIMIT:,} pixels."
    if (image := reader.read()).isNull():
        return image, "This image cannot be shown: it is damaged, or of a kind that is not known."
    return image, f"{kind}, {size.width():,} by {size.height():,} pixels, {len(data):,} bytes"
