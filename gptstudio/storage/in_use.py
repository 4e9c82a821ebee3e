"""Windows will not rename, replace or remove a file while it is open, as it briefly is to a scan or a virus scanner."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress

_PAUSES = (0.01, 0.05, 0.1, 0.3, 0.5)


def once_free(change: Callable[[], object]) -> None:
    for pause in _PAUSES if sys.platform == "win32" else ():
        with suppress(PermissionError):
            change()
            return
        time.sleep(pause)
    change()
