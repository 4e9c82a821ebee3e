"""What a run writes on standard error, as progress for the client that waits for it."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Awaitable, Callable

from gptstudio.runtime.events import Call, CallFinished, Event, OutputGrew
from gptstudio.runtime.outcome import Outcome
from gptstudio.runtime.spool import Stream
from gptstudio.secrets.masking import Secrets

Report = Callable[[int, str], Awaitable[None]]
"""A report has the number of lines so far, and those that are new."""

_PAUSE_SECONDS = 0.1
_LONGEST_REPORT = 4096
_HELD = 4 * _LONGEST_REPORT
_LINE_END = re.compile(rb"[\r\n]+")


class Progress:
    """Lines that come faster than they are reported share a report, which keeps the last of them."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._count = 0
        self._lines = b""
        self._begun: defaultdict[Call, bytes] = defaultdict(bytes)
        """The line that each call has not yet ended."""

    def hear(self, event: Event) -> None:
        if isinstance(event, OutputGrew):
            for _, data in event.call.spool.read(event.start, event.end, (Stream.STDERR,)):
                *lines, begun = _LINE_END.split(self._begun[event.call] + data)
                self._begun[event.call] = begun[-_HELD:]
                self._add(lines)
        elif isinstance(event, CallFinished):
            self._add([self._begun.pop(event.call, b"")])

    async def follow(self, finished: asyncio.Future[Outcome], secrets: Secrets) -> None:
        """Report until the run has finished, and its last line is out."""
        while self._lines or not finished.done():
            if lines := self._lines:
                self._lines = b""
                # The run may have learnt of a secret since it showed these.
                await self._report(self._count, secrets.mask(lines.decode(errors="replace"))[-_LONGEST_REPORT:])
            await asyncio.wait([finished], timeout=_PAUSE_SECONDS)

    def _add(self, lines: list[bytes]) -> None:
        lines = [line for line in lines if line.strip()]
        self._count += len(lines)
        self._lines = b"\n".join(filter(None, [self._lines, *lines]))[-_HELD:]
