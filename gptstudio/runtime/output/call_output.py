"""The one path of a call's output: pipe → masking → spool → event."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import groupby
from operator import itemgetter
from typing import Any

from gptstudio.config.credential import secrets_in, split_failure
from gptstudio.formats.problems import cause_of
from gptstudio.runtime.events import (
    WARNINGS,
    Call,
    CallFinished,
    CallStarted,
    DetailsAttached,
    Listener,
    OutputGrew,
    Progressed,
    Tokens,
)
from gptstudio.runtime.outcome import CallError, Ending, Outcome
from gptstudio.runtime.output.collector import Collector
from gptstudio.runtime.spool import Stream
from gptstudio.secrets.masking import Masker, Secrets, SeriesMasker

_WITHHELD_SECONDS = 1
_SECRET_LIMIT = 2**20
"""The most that a credential tool may print, since all of it is held in memory and searched for."""

Sink = Callable[[bytes], None]


class CallOutput:
    """A call's standard output is its result. That goes, unmasked, to the sink, or else is kept for the caller."""

    def __init__(self, call: Call, secrets: Secrets, listener: Listener, sink: Sink | None = None) -> None:
        self.call = call
        self.tokens: Tokens | None = None
        self.is_secret = False
        self.keeps_result = not sink
        """Whether `result` has the result, which a sink otherwise takes alone."""
        self._secrets = secrets
        self._listener = listener
        self._sink = sink
        self._result = Collector()
        self._maskers = {stream: Masker(secrets) for stream in Stream}
        self._withheld: list[tuple[Stream, bytes]] = []
        self._withheld_size = 0
        self._release_timer: asyncio.TimerHandle | None = None
        self._started = time.monotonic()
        listener(CallStarted(call, time.time()))

    @property
    def result(self) -> str:
        """Bytes that are not UTF-8 are escaped, so that a filter or a script gets them as they came."""
        return self._result.data.decode(errors="surrogateescape")

    def make_secret(self) -> None:
        """Never show the result, and mask its values from the end of the call on. Call this before any output."""
        self.is_secret = True
        self._result = Collector(limit=_SECRET_LIMIT)

    def write(self, stream: Stream, data: bytes) -> None:
        if stream is Stream.STDOUT:
            self.deliver(data)
        self.show(stream, data)

    def deliver(self, data: bytes) -> None:
        """Add to the result without showing it."""
        if self._sink:
            self._sink(data)
        if self.is_secret or self.keeps_result:
            self._result.add(data)

    def show(self, stream: Stream, data: bytes) -> None:
        """Show without adding to the result."""
        if not self.is_secret:
            self._spool(stream, self._maskers[stream].feed(data))
        elif stream is not Stream.STDOUT:
            self._withhold(stream, data)

    def give(self, text: str) -> None:
        """Add text to the result, and show it."""
        self.write(Stream.STDOUT, text.encode(errors="surrogateescape"))

    def note(self, text: str) -> None:
        """Show a line of GPT Studio's own."""
        self._spool(Stream.NOTE, (self._secrets.mask(text) + "\n").encode(errors="replace"))

    def warn(self, text: str) -> None:
        """Note that something was cut or left out. The views of this result and of its callers' repeat it."""
        self.note(shown := self._secrets.mask(text))
        for call in self._lineage():
            if shown not in (lines := call.details.get(WARNINGS, {}).get("lines", [])):
                call.details[WARNINGS] = {"lines": [*lines, shown]}

    def attach(self, kind: str, details: dict[str, Any], series: SeriesMasker | None = None) -> None:
        """Tell of the call's work as JSON, in place of earlier details of that kind. Do not change them afterwards.

        A call that makes a secret tells nothing, since the secret is not yet known and so cannot be masked.
        """
        if not self.is_secret:
            self.call.details[kind] = series.mask(kind, details) if series else self._secrets.mask_json(details)
            self._listener(DetailsAttached(self.call, time.time(), kind))

    def report_progress(self, done: float, total: float | None = None, message: str = "") -> None:
        shown = "" if self.is_secret else self._secrets.mask(message)
        event = Progressed(self.call, time.time(), done, total, shown)
        for call in self._lineage():
            call.progress = event
        self._listener(event)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Count this call as paused, and each call above it."""
        for call in self._lineage():
            call.pauses += 1
        try:
            yield
        finally:
            for call in self._lineage():
                call.pauses -= 1

    def finish(self, outcome: Outcome) -> Outcome:
        """Announce the call's end, and give its outcome as announced: masked."""
        if self.is_secret:
            outcome = self._learn_secret(outcome)
        self._release()
        for call in self._lineage() if self.call.progress else ():
            if call.progress and call.progress.call is self.call:
                call.progress = None
        with suppress(CallError):  # A full disk must not hide the outcome.
            for stream, masker in self._maskers.items():
                self._spool(stream, masker.feed(b"", final=True))
        outcome = outcome._replace(message=self._secrets.mask(outcome.message))
        self._listener(CallFinished(self.call, time.time(), outcome, time.monotonic() - self._started, self.tokens))
        return outcome

    def _lineage(self) -> Iterator[Call]:
        call: Call | None = self.call
        while call:
            yield call
            call = call.parent

    def _learn_secret(self, outcome: Outcome) -> Outcome:
        """Mask the result from now on. But a tool that exits with a failure may have printed its reason instead."""
        has_failed = outcome.ending is Ending.EXITED and outcome.code and not outcome.message
        reason, secret = split_failure(self.result) if has_failed else ("", self.result)
        self._secrets.add(secrets_in(secret))
        return outcome._replace(message=f"{reason} (exit code {outcome.code})") if reason else outcome

    def _withhold(self, stream: Stream, data: bytes) -> None:
        """The secret may be in here before it is in the result. But a tool that waits may be asking for something."""
        if not self._withheld:
            self._release_timer = asyncio.get_running_loop().call_later(_WITHHELD_SECONDS, self._release)
        self._withheld.append((stream, data))
        self._withheld_size += len(data)
        if self._withheld_size > _SECRET_LIMIT:
            self._release()

    def _release(self) -> None:
        if self._release_timer:
            self._release_timer.cancel()
        if self.is_secret:  # What has come so far may yet turn out to be a reason for failing.
            self._secrets.add(secrets_in(split_failure(self.result)[1]))
        withheld, self._withheld, self._withheld_size = self._withheld, [], 0
        with suppress(CallError):
            for stream, pieces in groupby(withheld, itemgetter(0)):
                self._spool(stream, self._maskers[stream].feed(b"".join(data for _, data in pieces)))

    def _spool(self, stream: Stream, data: bytes) -> None:
        if not data:
            return
        spool = self.call.spool
        start = spool.end
        try:
            spool.append(stream, data)
        except OSError as error:
            raise CallError(f"the output cannot be kept: {cause_of(error)}") from None
        self._listener(OutputGrew(self.call, time.time(), start, spool.end))
