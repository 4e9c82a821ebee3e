"""Starting the window, and ending it with nothing left running."""

import asyncio
import signal
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from PySide6.QtWidgets import QApplication

from gptstudio import __version__
from gptstudio.ui.background import install_loop
from gptstudio.ui.theme import follow_system
from gptstudio.ui.welcome import app_icon
from gptstudio.ui.window import MainWindow


@contextmanager
def application() -> Iterator[asyncio.AbstractEventLoop]:
    app = QApplication(["gptstudio"])
    app.setApplicationName("GPT Studio")
    app.setApplicationVersion(__version__)
    app.setWindowIcon(app_icon())
    follow_system(app)
    # Each time that Qt calls Python, it waits this long for a thread that is scanning or parsing.
    sys.setswitchinterval(0.0005)
    with closing(install_loop(app)) as loop:
        yield loop


def run_app(paths: list[Path]) -> int:
    with application() as loop:
        window = MainWindow()
        window.show()
        window.navigation.open(paths)
        if sys.platform != "win32":
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                loop.add_signal_handler(number, window.close if number == signal.SIGINT else loop.stop)
        loop.run_forever()
        # Nothing may end the loop again before the tools have been ended.
        QApplication.setQuitOnLastWindowClosed(False)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        loop.run_until_complete(window.shut_down())
    return 0
