"""A lock between processes, which the system frees when its holder dies.

The filelock package does the same, but importing it costs a twentieth of a launch.
"""

import errno
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from pathlib import Path

from gptstudio.storage.folders import cache_folder, fingerprint


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold the lock at `path`. One that is held already, by this process or another, raises `BlockingIOError`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        if sys.platform == "win32":
            import msvcrt

            try:
                msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
            except PermissionError:
                raise BlockingIOError(errno.EAGAIN, "It is locked", str(path)) from None
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


@asynccontextmanager
async def exclusive(resource: Path) -> AsyncIterator[None]:
    """Wait until no other task or process holds a file or folder. The lock lies in the cache, not beside that."""
    import asyncio  # A second launch takes `locked`, and hands over its paths without a loop.

    with ExitStack() as held:
        while True:
            try:
                held.enter_context(locked(cache_folder() / "locks" / fingerprint(str(resource))))
                break
            except BlockingIOError:
                await asyncio.sleep(0.1)
        yield
