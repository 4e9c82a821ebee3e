"""The one way to do background work: a coroutine on Qt's event loop, which hands slow parts to a thread."""

import asyncio
import gc
import sys
from collections.abc import AsyncGenerator, Callable, Coroutine, Hashable
from contextvars import Context
from typing import Any, cast

import qasync
from PySide6.QtCore import QCoreApplication, QObject, QTimer

from gptstudio.runtime.threads import DaemonThreads

_COLLECTING_MILLISECONDS = 100


class _Loop(qasync.QEventLoop):  # type: ignore[misc]
    """From Python 3.15, a transport names the context of its callbacks, and qasync does not take one."""

    def _add_reader(self, fd: int, *call: Any, context: Context | None = None) -> None:
        super()._add_reader(fd, *(call if context is None else (context.run, *call)))

    def _add_writer(self, fd: int, *call: Any, context: Context | None = None) -> None:
        super()._add_writer(fd, *(call if context is None else (context.run, *call)))


def install_loop(app: QCoreApplication, *, already_running: bool = False) -> asyncio.AbstractEventLoop:
    loop: asyncio.AbstractEventLoop = _Loop(app, already_running=already_running)
    asyncio.set_event_loop(loop)
    loop.set_default_executor(DaemonThreads())
    closing = Tasks(app)

    def close_generator(generator: AsyncGenerator[Any]) -> None:
        if not loop.is_closed():
            loop.call_soon_threadsafe(lambda: closing.start(generator.aclose()))

    # asyncio's own loops do this, and qasync does not: without it a half-read HTTP response cannot clean up.
    sys.set_asyncgen_hooks(finalizer=close_generator)
    return loop


def collect_garbage_on_this_thread() -> None:
    """Python collects on whichever thread allocates, and a Qt object that is destroyed on another can crash Qt."""

    def collect() -> None:
        is_due = [count > threshold for count, threshold in zip(gc.get_count(), thresholds, strict=True)]
        if is_due[0] and gc.isenabled():
            gc.collect(max(generation for generation, due in enumerate(is_due) if due))

    thresholds = gc.get_threshold()
    gc.set_threshold(0)  # Unlike `gc.disable`, this outlasts any library's `gc.enable`.
    timer(cast(QObject, QCoreApplication.instance()), collect, _COLLECTING_MILLISECONDS, repeats=True).start()


def timer(owner: QObject, action: Callable[[], object], milliseconds: int = 0, *, repeats: bool = False) -> QTimer:
    """It waits to be started."""
    made = QTimer(owner, singleShot=not repeats, interval=milliseconds)
    made.timeout.connect(action)
    return made


class Tasks:
    """The coroutines of one Qt object. They are cancelled when it is destroyed."""

    def __init__(self, owner: QObject) -> None:
        self._running: dict[Hashable, asyncio.Task[Any]] = {}
        owner.destroyed.connect(lambda: self.cancel_all())

    def start(self, work: Coroutine[Any, Any, object], *, replacing: Hashable = None) -> None:
        """Start a task. With `replacing`, earlier work under that name is cancelled, so its stale result is dropped."""
        task = asyncio.get_event_loop().create_task(work)
        name = task if replacing is None else replacing
        self.cancel(name)
        self._running[name] = task
        task.add_done_callback(lambda _: self._finished(name, task))

    def is_running(self, name: Hashable) -> bool:
        return name in self._running and not self._running[name].done()

    def cancel(self, name: Hashable) -> None:
        task = self._running.pop(name, None)
        if task and not task.get_loop().is_closed():
            task.cancel()

    def cancel_all(self) -> None:
        for name in list(self._running):
            self.cancel(name)

    def _finished(self, name: Hashable, task: asyncio.Task[Any]) -> None:
        if self._running.get(name) is task:
            del self._running[name]
        if not task.cancelled() and (error := task.exception()):
            task.get_loop().call_exception_handler({"message": "Background work failed", "exception": error})
