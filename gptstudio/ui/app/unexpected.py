"""An exception that nothing caught is logged and shown, and the app goes on."""

import asyncio
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from gptstudio.desktop.error_log import describe, log
from gptstudio.formats.problems import cause_of

# A fault in painting comes again with each notice of it.
_QUIET_SECONDS = 5


class UnexpectedErrors:
    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.warn: Callable[[str], object] | None = None
        """The window's way to warn, called on the loop's thread. Until there is a window, an error is only logged."""
        self._loop = loop
        self._reported: dict[str, float] = {}
        sys.excepthook = lambda _kind, error, _traceback: self._from_code(error)
        threading.excepthook = lambda ending: self._from_code(ending.exc_value)
        loop.set_exception_handler(self._from_loop)

    def _from_code(self, error: BaseException | None) -> None:
        if error is not None and not isinstance(error, SystemExit | KeyboardInterrupt):
            self._report(type(error).__name__, describe(error))

    def _from_loop(self, _loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        if "exception" in context:
            self._from_code(context["exception"])  # The message beside it may quote a callback's arguments.
        else:
            self._report("asyncio", f"{context['message']}\n")

    def _report(self, name: str, description: str) -> None:
        now = time.monotonic()
        if now - self._reported.get(description, -_QUIET_SECONDS) < _QUIET_SECONDS:
            return
        self._reported[description] = now
        try:
            where = f"The details are in {log(description)}"
        except OSError as error:
            where = f"It could not be logged: {cause_of(error)}"
        if self.warn and not self._loop.is_closed():
            notice = f"GPT Studio met an unexpected error ({name}). Your files are still open. {where}"
            self._loop.call_soon_threadsafe(self.warn, notice)
        print(description, end="", file=sys.stderr)
