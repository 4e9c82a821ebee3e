"""Draws the app's icon as a Windows or a macOS icon file. Usage: icons.py FILE.ico|FILE.icns"""

import sys
from pathlib import Path

from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from gptstudio.storage.folders import resource

SIDE = 1024


def write_icon(path: Path) -> None:
    drawing = QImage(SIDE, SIDE, QImage.Format.Format_RGBA8888)
    drawing.fill(Qt.GlobalColor.transparent)
    with QPainter(drawing) as painter:
        QSvgRenderer(str(resource("icons", "gptstudio.svg"))).render(painter)
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.frombytes("RGBA", (SIDE, SIDE), bytes(drawing.constBits())).save(path)


if __name__ == "__main__":
    write_icon(Path(sys.argv[1]))
