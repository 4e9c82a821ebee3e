"""A lock between processes, which the system frees when its holder dies.

The filelock package does the same, but importing it costs a twentieth of a launch.
"""

import errno
import os
import sys
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractContextManager, asynccontextmanager, contextmanager
from pathlib import Path
from typing import BinaryIO

from gptstudio.storage.folders import cache_folder, fingerprint


@contextmanager
def locked(path: Path, *, waits: bool = False) -> Iterator[None]:
    """Hold the lock at `path`. If a thread or process has it, wait for that, or else raise `BlockingIOError`."""
    with _opened(path) as file:
        while not _acquire(file):
            if not waits:
                raise BlockingIOError(errno.EAGAIN, "It is locked", str(path))
            time.sleep(0.002)
        yield


def updating(resource: Path) -> AbstractContextManager[None]:
    """Take turns at reading, changing and writing a file. The turn must be short, and take no other within it."""
    # Temporary files would each leave a lock behind, so all share a few.
    return locked(cache_folder() / "locks" / fingerprint(os.path.realpath(resource))[:2], waits=True)


@asynccontextmanager
async def exclusive(resource: Path) -> AsyncIterator[None]:
    """Wait until no other task or process holds a file or folder. The lock lies in the cache, not beside that."""
    import asyncio  # A second launch takes `locked`, and hands over its paths without a loop.

    with _opened(cache_folder() / "locks" / fingerprint(str(resource))) as file:
        while not _acquire(file):  # noqa: ASYNC110  # Another process cannot set an event.
            await asyncio.sleep(0.1)
        yield


def _opened(path: Path) -> BinaryIO:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.open("ab")


def _acquire(file: BinaryIO) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
