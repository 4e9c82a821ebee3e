"""Writing a run's output, at the pace of whoever reads it."""

import math
import os
import select
import stat
import sys
import time
from collections.abc import Container
from concurrent.futures import wait
from contextlib import suppress

from gptstudio.formats.problems import is_broken_pipe, printable
from gptstudio.runtime.events import Event, OutputGrew, Progressed
from gptstudio.runtime.outcome import CallError, Ending, Outcome
from gptstudio.runtime.spool import Stream
from gptstudio.runtime.threads import DaemonThreads

_STDOUT, _STDERR = 1, 2
_SECONDS_BETWEEN_REPORTS = 0.2


class TerminalStreams:
    """A reader that has stalled is waited for, but not past Ctrl+C or the time limit."""

    def __init__(self, timeout: float | None, shown: Container[Stream]) -> None:
        self._waits_until = time.monotonic() + (timeout or math.inf)
        self._shown = shown
        self._is_mid_line = False
        self._threads = DaemonThreads()
        self._stalled: set[int] = set()
        self._reported: dict[int, float] = {}
        """When the progress of each call was last shown, by the call's id."""

    def stop_waiting(self) -> None:
        self._waits_until = 0

    def show_progress(self, event: Event) -> None:
        if isinstance(event, OutputGrew):
            for _, data in event.call.spool.read(event.start, event.end, self._shown):
                with suppress(OSError):
                    self._write(_STDERR, data)
        elif isinstance(event, Progressed) and os.isatty(_STDERR):
            self._report(event)

    def write_result(self, data: bytes) -> None:
        try:
            self._write(_STDOUT, data)
        except OSError as error:
            if is_broken_pipe(error):  # As with `| head`: end quietly, the way SIGPIPE would.
                raise CallError(Outcome(Ending.EXITED, 141)) from None
            raise
        self._is_mid_line = not data.endswith(b"\n") if data else self._is_mid_line

    def end_line(self) -> None:
        """Keep the shell's prompt off the result's last line. A pipe or file gets the result untouched."""
        if self._is_mid_line and os.isatty(_STDOUT):
            self.write_result(b"\n")

    def _report(self, progress: Progressed) -> None:
        is_due = time.monotonic() - self._reported.get(progress.call.id, -math.inf) >= _SECONDS_BETWEEN_REPORTS
        if is_due and progress.in_words:
            self._reported[progress.call.id] = time.monotonic()
            with suppress(OSError):
                self._write(_STDERR, f"{printable(progress.in_words)}\n".encode())

    def _write(self, descriptor: int, data: bytes) -> None:
        if sys.platform == "win32":
            self._write_on_thread(descriptor, data)
            return
        rest = memoryview(data)
        may_stall = not stat.S_ISREG(os.fstat(descriptor).st_mode)
        while rest:
            is_waiting = time.monotonic() < self._waits_until
            if not may_stall:
                rest = rest[os.write(descriptor, rest) :]
            elif select.select([], [descriptor], [], 0.1 if is_waiting else 0)[1]:
                rest = rest[os.write(descriptor, rest[:4096]) :]  # A pipe that is ready takes this much at once.
            elif not is_waiting:
                return

    def _write_on_thread(self, descriptor: int, data: bytes) -> None:
        """Windows cannot poll a pipe, so a thread writes, and is left behind if the reader has stalled."""
        if descriptor in self._stalled:
            return
        written = self._threads.submit(_write_all, descriptor, data)
        while not wait([written], 0.1).done:
            if time.monotonic() >= self._waits_until:
                self._stalled.add(descriptor)
                return
        written.result()


def _write_all(descriptor: int, data: bytes) -> None:
    """A console would read what `os.write` sends in its own code page. A file object gives it characters."""
    with open(descriptor, "wb", closefd=False) as stream:
        stream.write(data)
