"""The icons that tools name: from a file in their registry, or from the web if the user allows it."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QBuffer, QByteArray, QObject, QSize, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QImage, QImageReader, QPainter, QPixmap

from gptstudio.config.general import REMOTE_ICONS
from gptstudio.config.settings import Settings
from gptstudio.formats.problems import FileError
from gptstudio.library.files import is_file, read_bytes, registry_of
from gptstudio.library.outline import Icons
from gptstudio.ui.app.registries import OpenRegistries
from gptstudio.ui.background import Tasks
from gptstudio.ui.style.theme import DARK, LIGHT, colours

_SIZE_LIMIT = 2**20
_SIDE = 72
_DOWNLOADS_AT_ONCE = 4
_PATIENCE_SECONDS = 20


class LogoSource(NamedTuple):
    file: Path
    number: int
    """Which of the file's tools names the icons."""
    icons: Icons

    @property
    def address(self) -> str:
        return (colours() is DARK and self.icons.dark) or self.icons.light

    @property
    def is_remote(self) -> bool:
        return self.address.lower().startswith(("http://", "https://"))


class _Logo(NamedTuple):
    address: str
    needs_tile: bool
    """An icon that was drawn for a light page may be black, so on a dark one it gets a light tile."""
    icon: QIcon | None = None


class Logos(QObject):
    """An icon loads when it is first asked for, which is when it comes into view."""

    changed = Signal()

    def __init__(self, settings: Settings, registries: OpenRegistries) -> None:
        super().__init__(registries)
        self._settings = settings
        self._tasks = Tasks(self)
        self._logos: dict[tuple[Path, int], _Logo] = {}
        self._fresh: set[tuple[Path, int]] = set()
        self._downloaded: dict[str, QImage] = {}
        self._turn = asyncio.Semaphore(_DOWNLOADS_AT_ONCE)
        settings.watch(REMOTE_ICONS, self._look_again)
        registries.scanned.connect(lambda: self._look_again())

    def is_withheld(self, source: LogoSource) -> bool:
        return source.is_remote and not self._settings.get(REMOTE_ICONS)

    def icon(self, source: LogoSource) -> QIcon | None:
        """The icon as far as it is known. `changed` tells when it has loaded."""
        tool, wanted = (source.file, source.number), _Logo(source.address, colours() is DARK and not source.icons.dark)
        if not wanted.address or self.is_withheld(source):
            return None
        if tool not in self._logos or self._logos[tool][:2] != wanted[:2]:
            self._logos[tool] = wanted
            self._fresh.discard(tool)
        if tool not in self._fresh:
            self._fresh.add(tool)
            self._tasks.start(self._load(source, wanted), replacing=tool)
        return self._logos[tool].icon

    def _look_again(self) -> None:
        if not self._settings.get(REMOTE_ICONS):
            self._tasks.cancel_all()
        self._fresh.clear()
        self.changed.emit()

    async def _load(self, source: LogoSource, logo: _Logo) -> None:
        if source.is_remote:
            image = self._downloaded.get(logo.address) or await self._download(logo.address)
        else:
            image = await asyncio.to_thread(_local_image, source.file, logo.address)
        self._logos[source.file, source.number] = logo._replace(icon=_drawn(image, logo.needs_tile) if image else None)
        self.changed.emit()

    async def _download(self, address: str) -> QImage | None:
        from gptstudio.runtime import web
        from gptstudio.runtime.outcome import CallError

        await asyncio.sleep(0.3)  # The address may be half typed.
        data = bytearray()
        with suppress(CallError, TimeoutError):
            async with self._turn, asyncio.timeout(_PATIENCE_SECONDS), web.request("GET", address) as response:
                await web.check_status(response)
                async for chunk in response.aiter_bytes():
                    data += chunk
                    if len(data) > _SIZE_LIMIT:
                        return None
            if image := await asyncio.to_thread(_decoded, bytes(data)):
                self._downloaded[address] = image
        return self._downloaded.get(address)


def _local_image(file: Path, address: str) -> QImage | None:
    """The address starts from the file's folder, or from the registry's, and may not lead out of the registry."""
    registry = registry_of(file)
    for folder in (file.parent, registry) if address.isprintable() else ():
        path = Path(os.path.realpath(folder / address.lstrip("/")))
        if path.is_relative_to(os.path.realpath(registry)) and is_file(path):
            with suppress(FileError):
                return _decoded(read_bytes(path, _SIZE_LIMIT))
    return None


def _decoded(data: bytes) -> QImage | None:
    buffer = QBuffer()
    buffer.setData(QByteArray(data))
    reader = QImageReader(buffer)
    if not reader.canRead():
        return None
    reader.setScaledSize(reader.size().scaled(QSize(_SIDE, _SIDE), Qt.AspectRatioMode.KeepAspectRatio))
    return None if (image := reader.read()).isNull() else image


def _drawn(image: QImage, on_a_tile: bool) -> QIcon:
    pixmap = QPixmap(_SIDE, _SIDE)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        if on_a_tile:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(LIGHT.surface))
            painter.drawRoundedRect(pixmap.rect(), _SIDE / 5, _SIDE / 5)
        area = image.rect().toRectF()
        area.setSize(area.size() * (0.82 if on_a_tile else 1))
        area.moveCenter(pixmap.rect().toRectF().center())
        painter.drawImage(area, image)
    drawn = QIcon(pixmap)
    drawn.addPixmap(pixmap, QIcon.Mode.Selected)  # Or Qt would tint it.
    return drawn
