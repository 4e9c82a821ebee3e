"""Line icons from resources/icons, drawn at any size in the theme's colours."""

from functools import cache, lru_cache

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QIcon, QIconEngine, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from gptstudio.kinds import KINDS
from gptstudio.language.body import BodyKind
from gptstudio.library.outline import ToolKind
from gptstudio.storage.folders import resource
from gptstudio.ui.style.theme import colours

_KINDS: dict[str, tuple[str, str]] = {
    BodyKind.COMMAND: ("command", "green"),
    BodyKind.ECHO: ("text", "muted"),
    ToolKind.AGENT: ("agent", "purple"),
    BodyKind.BUNDLE: ("bundle", "blue"),
    ToolKind.CONTEXT: ("context", "teal"),
    ToolKind.FILTER: ("filter", "teal"),
    ToolKind.CREDENTIAL: ("credential", "amber"),
    BodyKind.DAEMON: ("daemon", "blue"),
    BodyKind.HTTP: ("http", "blue"),
    BodyKind.CALL: ("call", "green"),
    ToolKind.MODEL_PROVIDER: ("model-provider", "purple"),
    ToolKind.AUTH_PROVIDER: ("auth-provider", "amber"),
}


@cache
def icon(name: str, tint: str = "muted") -> QIcon:
    """`tint` names a colour of the theme, which is looked up at each drawing."""
    return QIcon(_TintedIcon(name, tint))


@cache
def blank_icon() -> QIcon:
    """This keeps a row in line with those that have an icon."""
    (pixmap := QPixmap(16, 16)).fill(Qt.GlobalColor.transparent)
    return QIcon(pixmap)


def app_icon() -> QIcon:
    return QIcon(str(resource("icons", "gptstudio.svg")))


def kind_icon(kind: str) -> QIcon:
    return icon(*_KINDS.get(kind) or next(each[1:] for owner in KINDS for each in owner.bodies if each.body == kind))


class _TintedIcon(QIconEngine):
    def __init__(self, name: str, tint: str) -> None:
        super().__init__()
        self._name = name
        self._tint = tint

    def clone(self) -> QIconEngine:
        return _TintedIcon(self._name, self._tint)

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        return self.scaledPixmap(size, mode, state, 1)

    def scaledPixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State, scale: float) -> QPixmap:
        tint = getattr(colours(), "faint" if mode is QIcon.Mode.Disabled else self._tint)
        return _drawn(self._name, tint, max(min(size.width(), size.height()), 1), scale)

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        painter.drawPixmap(rect, self.scaledPixmap(rect.size(), mode, state, painter.device().devicePixelRatioF()))


@lru_cache(512)
def _drawn(name: str, tint: str, size: int, scale: float) -> QPixmap:
    pixmap = QPixmap(QSize(size, size) * scale)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        source = resource("icons", f"{name}.svg").read_bytes().replace(b"currentColor", tint.encode())
        QSvgRenderer(source).render(painter)
    pixmap.setDevicePixelRatio(scale)
    return pixmap
