"""Handing a file or a folder to the desktop, and hearing when it has nothing to open it with."""

import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, QUrl
from PySide6.QtGui import QDesktopServices

from gptstudio.library.files import is_folder
from gptstudio.ui.widgets.basic import home_relative

_FIRST_PAUSE, _LONGEST_PAUSE = 20, 2000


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
    from gptstudio.runtime.variables import inherited_variables

    if not (opener := shutil.which("xdg-open")):
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(path)):
            fail()
        return
    quiet = subprocess.DEVNULL
    try:
        process = subprocess.Popen(
            [opener, path], stdin=quiet, stdout=quiet, stderr=quiet, env=inherited_variables(), start_new_session=True
        )
    except OSError:
        fail()
        return

    def look(pause: int) -> None:
        """On some desktops it lasts as long as the program that it starts."""
        if process.poll() is None:
            QTimer.singleShot(pause, owner, lambda: look(min(2 * pause, _LONGEST_PAUSE)))
        elif process.returncode:
            fail()

    look(_FIRST_PAUSE)
