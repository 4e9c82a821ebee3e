"""Keeping the result of reading a folder from one launch to the next, for as long as all that was read is the same.

Whatever looks at the user's files says so first, through `looking_at`. That includes files which are not there.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from threading import Lock
from typing import TypeVar, cast

from gptstudio.storage.atomic import write_atomically
from gptstudio.storage.folders import cache_folder, fingerprint

T = TypeVar("T")
Stamp = tuple[int, int, int, int] | bool

SETTLING_SECONDS = 2.0
"""Some file systems keep times no finer than this, so a file that changed so lately could change again unseen."""

_stamps: ContextVar[dict[str, Stamp] | None] = ContextVar("stamps", default=None)
_first_use = Lock()


def looking_at(path: Path | str) -> None:
    if (stamps := _stamps.get()) is not None and (name := str(path)) not in stamps:
        stamps[name] = _stamp(name)


@contextmanager
def noting_looks() -> Iterator[dict[str, Stamp]]:
    """Gather each file that is looked at meanwhile, as it was just before. An edit during the work then shows."""
    stamps: dict[str, Stamp] = {}
    token = _stamps.set(stamps)
    try:
        yield stamps
    finally:
        _stamps.reset(token)


def are_current(stamps: Mapping[str, Stamp | None]) -> bool:
    return all(_look(path) == stamp for path, stamp in list(stamps.items()))


def settled_stamp(path: Path) -> Stamp | None:
    """A value that differs after any change of the file. One that has only just changed has none."""
    stamp = _look(str(path))
    return stamp if _is_settled(stamp, time.time()) else None


def cached(name: str, conditions: object, work: Callable[[], T]) -> T:
    """The result of `work`, which depends on the files that it looks at, the `conditions`, and nothing else."""
    import pickle  # A run looks at files too, and caches nothing.

    file = cache_folder() / "scans-1" / fingerprint(name)
    with _first_use:  # A launch scans all its roots at once, and each would work out the program's stamp.
        key = _program(), repr(conditions), str(Path.cwd())  # Messages name files from the working folder.
    with suppress(Exception), file.open("rb") as stream:  # A damaged pickle may raise any error.
        kept_key, kept_stamps = pickle.load(stream)
        if kept_key == key and are_current(kept_stamps):
            return cast(T, pickle.load(stream))

    start = time.time()
    with noting_looks() as stamps:
        result = work()
    if all(_is_settled(stamp, start) for stamp in stamps.values()):
        with suppress(OSError):
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(file, [pickle.dumps((key, stamps)), pickle.dumps(result)])
    return result


def _is_settled(stamp: Stamp, now: float) -> bool:
    return isinstance(stamp, bool) or max(stamp[:2]) < (now - SETTLING_SECONDS) * 1e9


def _look(path: str) -> Stamp:
    looking_at(path)
    return _stamp(path)


def _stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return os.path.lexists(path)
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


@cache
def _program() -> str:
    """What tells this GPT Studio from any other, which may find other things. A build has no source to look at."""
    files = [sys.executable]
    for folder, inner, names in os.walk(Path(__file__).parents[1]):
        inner[:] = set(inner) - {"__pycache__"}
        files += [f"{folder}/{name}" for name in names if name.endswith(".py")]
    return fingerprint(repr(list(map(_stamp, sorted(files)))))
