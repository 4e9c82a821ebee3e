"""The log of unexpected errors. It says where each one happened, and holds no values.

An exception's message is left out, like its local variables: it may quote a secret, and no masking knows them all.
"""

import faulthandler
import os
import platform
import shutil
import traceback
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from gptstudio import __version__
from gptstudio.storage.folders import state_folder

VERSION = 1
SIZE_LIMIT = 2**20


def describe(error: BaseException) -> str:
    """An error's traceback, without its messages."""
    return "".join(_lines(error, set()))


def log_path() -> Path:
    return state_folder() / "errors.log"


def log(description: str) -> Path:
    """Add an entry to the error log, and give its path. A full log is set aside in place of the one before it."""
    if (path := _made_log()).stat().st_size > SIZE_LIMIT:
        shutil.copy(path, path.with_suffix(".old.log"))
        os.truncate(path, 0)  # It stays the same file, which is held open for a crash.
    heading = (
        f"version={VERSION} time={datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ} gptstudio={__version__} "
        f"python={platform.python_version()} system={platform.system()}"
    )
    with path.open("a", encoding="utf-8", errors="backslashreplace") as file:
        file.write(f"{heading}\n{description}\n")
    return path


def log_crashes() -> None:
    """From now on, a crash in native code writes where each thread was to the log."""
    with suppress(OSError):
        faulthandler.enable(os.open(_made_log(), os.O_WRONLY | os.O_APPEND))


def _made_log() -> Path:
    path = log_path()
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    path.touch(0o600)
    return path


def _lines(error: BaseException, seen: set[int]) -> Iterator[str]:
    if id(error) in seen:
        return
    seen.add(id(error))
    if cause := error.__cause__ or (None if error.__suppress_context__ else error.__context__):
        yield from _lines(cause, seen)
    for member in error.exceptions if isinstance(error, BaseExceptionGroup) else ():
        yield from _lines(member, seen)
    yield "Traceback (most recent call last):\n"
    yield from traceback.format_tb(error.__traceback__)
    number = f" {error.errno}" if isinstance(error, OSError) and isinstance(error.errno, int) else ""
    yield f"{type(error).__qualname__}{number}\n"
