"""Starting the window, and ending it with nothing left running."""

import asyncio
import gc
import signal
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from gptstudio.desktop.error_log import log_crashes
from gptstudio.desktop.instance import SingleInstance
from gptstudio.ui.app.app import App
from gptstudio.ui.app.qt_application import GiveUp, QtApplication, start_qt
from gptstudio.ui.app.unexpected import UnexpectedErrors
from gptstudio.ui.background import collect_garbage_on_this_thread, install_loop
from gptstudio.ui.style.icons import app_icon


@contextmanager
def application(qt: QtApplication | None = None) -> Iterator[asyncio.AbstractEventLoop]:
    qt = qt or QtApplication()
    qt.setWindowIcon(app_icon())
    # Each time that Qt calls Python, it waits this long for a thread that is scanning or parsing.
    sys.setswitchinterval(0.0005)
    # A full collection stalls the window for as long as it takes to visit every open tool, so they are made rare.
    gc.set_threshold(2000, 10, 200)
    with closing(install_loop(qt)) as loop:
        yield loop


def run_app(paths: list[Path], instance: SingleInstance, give_up: GiveUp, *, is_from_desktop: bool) -> int:
    log_crashes()
    qt = start_qt(give_up)
    with application(qt) as loop:
        errors = UnexpectedErrors(loop)
        app = App()
        errors.warn = app.window.warn
        app.window.show()
        try:
            app.restore()
            app.navigation.open(paths)
        except Exception as error:
            loop.call_exception_handler({"message": "Opening failed", "exception": error})
        qt.open_requested.connect(partial(_bring_to_front, app))
        instance.receive(lambda paths: loop.call_soon_threadsafe(_bring_to_front, app, paths))
        if is_from_desktop:
            app.started.connect(partial(_find_programs, app))
        if sys.platform != "win32":
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                loop.add_signal_handler(number, app.window.close if number == signal.SIGINT else loop.stop)
        app.window.ready.connect(collect_from_here)
        loop.run_forever()
        instance.close()  # Ending the tools may take seconds, and a launch meanwhile needs a window of its own.
        # Nothing may end the loop again before the tools have been ended.
        QApplication.setQuitOnLastWindowClosed(False)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        loop.run_until_complete(app.shut_down())
    return 0


def collect_from_here() -> None:
    """What a launch has made stays to the end, and going through it would stall the window."""
    gc.freeze()
    collect_garbage_on_this_thread()
    gc.enable()


def _bring_to_front(app: App, paths: list[Path]) -> None:
    window = app.window
    window.setWindowState(window.windowState() & ~Qt.WindowState.WindowMinimized)
    window.raise_()
    window.activateWindow()
    app.navigation.open(paths)


def _find_programs(app: App) -> None:
    from gptstudio.desktop.login_path import adopt_login_path

    async def find() -> None:
        if trouble := await adopt_login_path():
            app.window.warn(trouble)

    app.backend.engine.preparation = asyncio.get_event_loop().create_task(find())
