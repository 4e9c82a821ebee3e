"""Threads that nothing waits for at the end, so that a slow disk cannot hold up Stop or quitting."""

import asyncio
import gc
import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib import import_module
from queue import Empty, SimpleQueue
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_IDLE_SECONDS = 10
_imported: set[str] = set()
"""A module is in `sys.modules` before its import has ended, and to use it then would block the event loop."""


class DaemonThreads(ThreadPoolExecutor):
    """Work never waits for a thread: it takes an idle one, or starts another.

    This is a `ThreadPoolExecutor` only because `loop.set_default_executor` takes no other kind.
    """

    def __init__(self) -> None:
        super().__init__()
        self._jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._idle = threading.Semaphore(0)

    def submit(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        future: Future[T] = Future()

        def job() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(function(*args, **kwargs))
                except BaseException as error:
                    future.set_exception(error)

        if not self._idle.acquire(blocking=False):
            threading.Thread(target=self._work, daemon=True).start()
        self._jobs.put(job)
        return future

    def _work(self) -> None:
        while True:
            try:
                self._jobs.get(timeout=_IDLE_SECONDS)()
            except Empty:
                if self._idle.acquire(blocking=False):  # Otherwise a job is on its way to this thread.
                    return
            else:
                self._idle.release()


def watch_children_without_threads() -> None:
    """Python 3.11 starts a thread to wait for each process. This is what later versions do by themselves."""
    if sys.platform == "linux" and sys.version_info < (3, 12):
        with suppress(AttributeError, OSError):  # An old build or kernel has no such call, and a container may bar it.
            os.close(os.pidfd_open(os.getpid()))
            watcher = asyncio.PidfdChildWatcher()
            watcher.attach_loop(asyncio.get_running_loop())
            asyncio.set_child_watcher(watcher)


@contextmanager
def without_collector() -> Iterator[None]:
    """For a heavy import. What it makes stays to the end, so looking for garbage in it only wastes time."""
    if not gc.isenabled():  # Whoever turned it off may turn it on at any moment, from another thread.
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


async def import_on_thread(name: str) -> None:
    if name not in _imported:
        await asyncio.to_thread(without_collector()(import_module), name)
        _imported.add(name)
