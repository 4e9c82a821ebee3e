"""What is kept of a finished run."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from gptstudio.history.requests import PastRequest
from gptstudio.runtime.events import SERVER, Call, CallFinished, Role, Tokens
from gptstudio.runtime.outcome import STOPPED, Outcome
from gptstudio.runtime.run import Run
from gptstudio.runtime.spool import Spool, Stream
from gptstudio.secrets.masking import Masker, Secrets, SeriesMasker

CALL_LIMIT = 2000

Output = tuple[tuple[Stream, bytes], ...]


class PastCall(NamedTuple):
    parent: int | None
    """The caller's place among the run's calls."""
    name: str
    role: Role
    input: str
    output: Output
    outcome: Outcome
    seconds: float
    tokens: Tokens | None
    start: float | None = None
    """The seconds from the run's start to the call's. Version 1 did not keep them."""
    details: Mapping[str, Any] = {}
    is_cut: bool = False
    """Whether the start of its output is lost."""


class PastRun(NamedTuple):
    started: float
    """The time of the start, in seconds since 1970."""
    origin: str
    """What started the run, in the user's words."""
    request: PastRequest
    calls: tuple[PastCall, ...]
    """The run's calls, its own first."""

    @property
    def host(self) -> str:
        """The hosts of the APIs that the run has called."""
        return ", ".join(dict.fromkeys(call.details[SERVER]["host"] for call in self.calls if SERVER in call.details))

    def replayed(self) -> Iterator[CallFinished]:
        """The calls as a run tells of them, each after its caller. Their spools are the reader's to close."""
        calls: list[Call] = []
        for past in self.calls:
            parent = None if past.parent is None else calls[past.parent]
            calls.append(call := Call(past.name, past.role, past.input, Spool(), parent))
            for piece in past.output:
                call.spool.append(*piece)
            call.details.update(past.details)
            yield CallFinished(
                call, self.started + (past.start or 0) + past.seconds, past.outcome, past.seconds, past.tokens
            )


class Snapshot:
    """A copy of all that may be kept of a finished run. The run may then be discarded.

    `room` is for the request, which may take half, and for the inputs, outputs and messages of all calls.
    """

    def __init__(self, run: Run, origin: str, room: int) -> None:
        calls = list(run.calls)[:CALL_LIMIT]
        places = {call: place for place, call in enumerate(calls)}
        endings = {call: run.calls[call] or CallFinished(call, time.time(), STOPPED, 0) for call in calls}
        self._origin, self._room, self._request = origin, room, run.request
        self._started = endings[run.call].started
        self._lost = len(run.calls) - len(calls)
        self._ends = [call.spool.end for call in calls]
        self._sizes = [call.spool.end - call.spool.start for call in calls]
        self._sizes += [len(_bytes(text)) for call in calls for text in (call.input, endings[call].outcome.message)]
        share = _largest_share(self._sizes, room)
        self._texts = run.texts_to_search(share)
        self._known, self._suspected = set(run.secrets.values), set(run.secrets.suspected)
        self._calls = []
        for call in calls:
            _, _, outcome, seconds, tokens = endings[call]
            parent, name = (places[call.parent], call.name) if call.parent else (None, run.title)
            output = tuple(call.spool.read(call.spool.end - share, call.spool.end))
            start, details = max(endings[call].started - self._started, 0), dict(call.details)
            self._calls.append(
                PastCall(parent, name, call.role, call.input, output, outcome, seconds, tokens, start, details)
            )

    def record(self) -> PastRun:
        """Search for secrets and mask them, which is slow and may be done on any thread.

        All is masked once more, since a run may learn of a secret after it has shown it.
        """
        found = Secrets(self._known)
        found.suspected = self._suspected
        found.suspect(*self._texts)
        secrets = found.with_suspects()
        request = PastRequest.of(self._request, secrets, self._room // 2)
        share = _largest_share(self._sizes, max(self._room - len(request.to_json()), 0))
        mask = secrets.mask
        conversations: defaultdict[int | None, SeriesMasker] = defaultdict(lambda: SeriesMasker(secrets))
        kept = []
        for call, end in zip(self._calls, self._ends, strict=True):
            pieces = _last_bytes(call.output, share)
            kept_from = end - sum(len(data) for _, data in pieces)
            output = _masked_output(kept_from, pieces, secrets)
            if call.parent is None and self._lost:
                output += (note(f"History has not kept the last {self._lost:,} calls."),)
            if call.role is Role.MODEL:
                details = {kind: conversations[call.parent].mask(kind, each) for kind, each in call.details.items()}
            else:
                details = secrets.mask_json(call.details)
            outcome = call.outcome._replace(message=_beginning_of(mask(call.outcome.message), share))
            call_masked = call._replace(name=mask(call.name), input=_beginning_of(mask(call.input), share))
            kept.append(call_masked._replace(output=output, outcome=outcome, details=details, is_cut=kept_from > 0))
        return PastRun(self._started, self._origin, request, tuple(kept))


def _largest_share(sizes: Sequence[int], room: int) -> int:
    """The length to cut the long parts to, so that all fit and the short ones stay whole."""
    for count, size in enumerate(sorted(sizes)):
        if size > (share := room // (len(sizes) - count)):
            return share
        room -= size
    return max(*sizes, room)


def _beginning_of(text: str, size: int) -> str:
    return text if len(data := _bytes(text)) <= size else f"{data[:size].decode(errors='ignore')}…"


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")


def _last_bytes(output: Output, size: int) -> Output:
    kept = []
    for stream, data in reversed(output):
        if size > 0:
            kept.append((stream, data[-size:]))
        size -= len(data)
    return tuple(reversed(kept))


def _masked_output(start: int, output: Output, secrets: Secrets) -> Output:
    maskers = {stream: Masker(secrets) for stream in Stream}
    pieces = [(stream, maskers[stream].feed(data)) for stream, data in output]
    pieces += [(stream, rest) for stream, masker in maskers.items() if (rest := masker.feed(b"", final=True))]
    turns = [(stream, b"".join(data for _, data in turn)) for stream, turn in groupby(pieces, itemgetter(0))]
    if start:
        stream, data = turns[0] if turns else (Stream.STDOUT, b"")
        half_line = data.find(b"\n", 0, -1) + 1
        turns[:1] = [note(f"History has not kept the first {start + half_line:,} bytes."), (stream, data[half_line:])]
    return tuple(turns)


def note(text: str) -> tuple[Stream, bytes]:
    return Stream.NOTE, f"{text}\n".encode()
