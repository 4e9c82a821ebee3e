"""Qt's application object, and what to say when it cannot be made."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

import PySide6
from PySide6.QtCore import QEvent, QMessageLogContext, QtMsgType, Signal, qInstallMessageHandler
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from gptstudio import __version__
from gptstudio.desktop.display import missing_library, unusable_display
from gptstudio.desktop.launcher import BUNDLE

GiveUp = Callable[[str], NoReturn]

_PLUGINS = Path(PySide6.__file__).parent / ("plugins" if sys.platform == "win32" else "Qt/plugins")


class QtApplication(QApplication):
    open_requested = Signal(list)
    """macOS asks for paths to be opened by an event, where other systems start the program."""

    def __init__(self) -> None:
        super().__init__(["gptstudio", "-style", "Fusion"])
        self.setApplicationName("GPT Studio")
        self.setApplicationVersion(__version__)
        self.setDesktopFileName("gptstudio")  # How Wayland finds the icon.

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            self.open_requested.emit([Path(event.file())])
            return True
        return super().event(event)


def start_qt(give_up: GiveUp) -> QtApplication:
    """Qt aborts if it cannot reach a display. Its last message is the only chance to say why instead."""
    held_back = []

    def hear(kind: QtMsgType, _context: QMessageLogContext, text: str) -> None:
        if kind is QtMsgType.QtFatalMsg:
            give_up(_why_not_started())
        held_back.append(text)

    if BUNDLE:
        QApplication.setLibraryPaths([str(_PLUGINS)])  # The user's QT_PLUGIN_PATH is meant for another Qt.
    # Whoever asks Qt about its plug-ins wants to see all that it says.
    qInstallMessageHandler(None if os.environ.get("QT_DEBUG_PLUGINS") else hear)
    try:
        app = QtApplication()
    finally:
        qInstallMessageHandler(None)
    for text in held_back:
        print(text, file=sys.stderr)
    return app


def _why_not_started() -> str:
    """Qt blames libxcb-cursor for every failure, so the linker is asked which library is really missing."""
    import ctypes

    usual = "wayland" if os.environ.get("WAYLAND_DISPLAY") and not os.environ.get("DISPLAY") else "xcb"
    plugin = _PLUGINS / "platforms" / f"libq{os.environ.get('QT_QPA_PLATFORM') or usual}.so"
    try:
        if plugin.exists():
            ctypes.CDLL(str(plugin))
    except OSError as error:
        return missing_library(error)
    return unusable_display()
