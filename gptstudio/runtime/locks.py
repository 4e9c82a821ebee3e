"""Taking turns at a cached folder, with other runs and other processes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from gptstudio.storage.folders import cache_folder, fingerprint


@asynccontextmanager
async def turn_at(folder: Path) -> AsyncIterator[None]:
    from filelock import FileLock, Timeout

    lock = FileLock(cache_folder() / "locks" / fingerprint(str(folder)))
    while True:
        try:
            lock.acquire(blocking=False)
            break
        except Timeout:
            await asyncio.sleep(0.1)
    try:
        yield
    finally:
        lock.release()
