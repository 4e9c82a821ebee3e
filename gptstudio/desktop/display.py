"""Why no window can open, in a sentence."""

import os
import re
import sys

_COMMANDS_WORK = "Commands such as 'gptstudio run' work without one."
_NOT_FOUND = re.compile(r"(lib[\w.+-]+): cannot open shared object file")


def missing_display() -> str | None:
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        return f"there is no display to open the window on. {_COMMANDS_WORK}"
    return None


def unusable_display() -> str:
    if chosen := os.environ.get("QT_QPA_PLATFORM"):
        return f"the window cannot open on the platform '{chosen}', which QT_QPA_PLATFORM names."
    if display := os.environ.get("WAYLAND_DISPLAY") or os.environ.get("DISPLAY"):
        return f"the display '{display}' cannot be reached, so there is no window. {_COMMANDS_WORK}"
    return f"the window cannot open, because Qt found no display. {_COMMANDS_WORK}"


def missing_library(error: ImportError | OSError) -> str:
    # The standalone build wraps the linker's error in one of its own.
    if found := _NOT_FOUND.search(f"{error} {error.__cause__}"):
        return f"the window needs the system library {found[1]}. Install it with your package manager."
    return f"the window cannot open, because a part of it did not load: {error}"
