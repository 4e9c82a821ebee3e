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

    @classmethod
    def of(cls, run: Run, origin: str, room: int) -> "PastRun":
        """`room` is for the request, which may take half, and for the inputs, outputs and messages of all calls.

        They are masked once more, since a run may learn of a secret after it has shown it.
        """
        calls = list(run.calls)[:CALL_LIMIT]
        places = {call: place for place, call in enumerate(calls)}
        endings = {call: run.calls[call] or CallFinished(call, time.time(), STOPPED, 0) for call in calls}
        started = endings[run.call].started
        sizes = [call.spool.end - call.spool.start for call in calls]
        sizes += [len(_bytes(text)) for call in calls for text in (call.input, endings[call].outcome.message)]
        secrets = run.unfit_to_store(_largest_share(sizes, room))
        request = PastRequest.of(run.request, secrets, room // 2)
        share = _largest_share(sizes, max(room - len(request.to_json()), 0))
        mask = secrets.mask
        conversations: defaultdict[Call | None, SeriesMasker] = defaultdict(lambda: SeriesMasker(secrets))
        kept = []
        for call in calls:
            _, _, outcome, seconds, tokens = endings[call]
            input_ = _beginning_of(mask(call.input), share)
            kept_from = max(call.spool.end - share, call.spool.start)
            output = _output_from(kept_from, call.spool, secrets)
            if call is run.call and (lost := len(run.calls) - len(calls)):
                output += (note(f"History has not kept the last {lost:,} calls."),)
            parent = places[call.parent] if call.parent else None
            outcome = outcome._replace(message=_beginning_of(mask(outcome.message), share))
            name = mask(call.name if call.parent else run.title)
            start = max(endings[call].started - started, 0)
            if call.role is Role.MODEL:
                details = {kind: conversations[call.parent].mask(kind, each) for kind, each in call.details.items()}
            else:
                details = secrets.mask_json(call.details)
            past = PastCall(parent, name, call.role, input_, output, outcome, seconds, tokens, start, details)
            kept.append(past._replace(is_cut=kept_from > 0))
        return cls(started, origin, request, tuple(kept))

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


def _output_from(start: int, spool: Spool, secrets: Secrets) -> Output:
    maskers = {stream: Masker(secrets) for stream in Stream}
    pieces = [(stream, maskers[stream].feed(data)) for stream, data in spool.read(start, spool.end)]
    pieces += [(stream, rest) for stream, masker in maskers.items() if (rest := masker.feed(b"", final=True))]
    turns = [(stream, b"".join(data for _, data in turn)) for stream, turn in groupby(pieces, itemgetter(0))]
    if start:
        stream, data = turns[0] if turns else (Stream.STDOUT, b"")
        half_line = data.find(b"\n", 0, -1) + 1
        turns[:1] = [note(f"History has not kept the first {start + half_line:,} bytes."), (stream, data[half_line:])]
    return tuple(turns)


def note(text: str) -> tuple[Stream, bytes]:
    return Stream.NOTE, f"{text}\n".encode()
