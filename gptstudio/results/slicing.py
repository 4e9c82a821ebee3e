"""Long work that shares the window's thread. Another thread would hold Python's lock, and stall it no less."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable
from typing import TypeVar

T = TypeVar("T")

_SLICE_SECONDS = 0.008


class TimeSlice:
    def __init__(self) -> None:
        self._deadline = time.monotonic() + _SLICE_SECONDS

    async def yield_if_over(self) -> None:
        """Let the event loop turn, if this work has had its share of time."""
        if time.monotonic() > self._deadline:
            await asyncio.sleep(0)
            self._deadline = time.monotonic() + _SLICE_SECONDS


async def in_slices(items: Iterable[T]) -> AsyncIterator[T]:
    time_slice = TimeSlice()
    for item in items:
        yield item
        await time_slice.yield_if_over()
