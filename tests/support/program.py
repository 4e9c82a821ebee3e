"""For a test's script that runs the real program in a process of its own, and acts in its window."""

import sys

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QMainWindow

from gptstudio.cli import main


def run_program(on_show, entry=main):
    """`on_show` is called with the window, before the event loop has turned.

    Unlike `program`, `main` lets Python take everything apart at the end, which reports whatever was left open.
    """
    show = QMainWindow.show

    def show_and_tell(window):
        QMainWindow.show = show
        show(window)
        on_show(window)

    QMainWindow.show = show_and_tell
    sys.exit(entry())


def when(condition, action):
    """Call `action` once, from the event loop, with the first true value of `condition`."""

    def look():
        if value := condition():
            action(value)
        else:
            QTimer.singleShot(10, look)

    QTimer.singleShot(0, look)
