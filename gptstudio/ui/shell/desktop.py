"""Handing a file or a folder to the desktop, and hearing when it has nothing to open it with."""

import shutil
import subprocess
from collections.abc import Callable, Mapping
from pathlib import Path
from threading import Thread

from PySide6.QtCore import QObject, QTimer, QUrl
from PySide6.QtGui import QDesktopServices

from gptstudio.library.files import is_folder
from gptstudio.ui.widgets.basic import home_relative

_FIRST_PAUSE, _LONGEST_PAUSE = 20, 2000
_NEW_CONSOLE = getattr(subprocess, "CREATE_NEW_CONSOLE", 0)


def reveal(path: Path, owner: QObject, warn: Callable[[str], object]) -> None:
    """Show a folder, or the folder of a file, in the file manager."""
    folder = path if is_folder(path) else path.parent
    if is_folder(folder):
        _open(folder, owner, lambda: warn(f"No file manager could be opened. The folder is {home_relative(folder)}"))
    else:
        warn(f"The folder {home_relative(folder)} is gone.")


def open_document(path: Path, owner: QObject, warn: Callable[[str], object]) -> None:
    _open(path, owner, lambda: warn(f"This desktop has no program for {home_relative(path)}"))


def _open(path: Path, owner: QObject, fail: Callable[[], object]) -> None:
    """Qt calls it a success once xdg-open has started, whatever comes of that. So we start it ourselves."""
    if opener := shutil.which("xdg-open"):
        start_program([opener, str(path)], owner, fail)
    elif not QDesktopServices.openUrl(QUrl.fromLocalFile(path)):
        fail()


def start_program(
    command: list[str],
    owner: QObject,
    fail: Callable[[], object],
    folder: Path | None = None,
    variables: Mapping[str, str] = {},
) -> None:
    """Start a program that may outlast this one. On Windows, one that needs a console gets its own."""
    from gptstudio.runtime.variables import inherited_variables

    quiet = None if _NEW_CONSOLE else subprocess.DEVNULL
    try:
        process = subprocess.Popen(
            command,
            stdin=quiet,
            stdout=quiet,
            stderr=quiet,
            cwd=folder,
            env={**inherited_variables(), **variables},
            start_new_session=True,
            creationflags=_NEW_CONSOLE,
        )
    except OSError:
        fail()
        return

    def look(pause: int) -> None:
        """On some desktops it lasts as long as the program that it starts."""
        if process.returncode is None:
            QTimer.singleShot(pause, owner, lambda: look(min(2 * pause, _LONGEST_PAUSE)))
        elif process.returncode:
            fail()

    Thread(target=process.wait, daemon=True).start()  # It is reaped even if its owner has gone by then.
    look(_FIRST_PAUSE)
