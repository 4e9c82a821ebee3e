"""What a run tells whoever watches it. No event holds a secret, and each has its time in seconds since 1970."""

import math
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from itertools import count
from math import inf
from typing import Any, Final, NamedTuple

from gptstudio.runtime.outcome import Outcome
from gptstudio.runtime.spool import Spool

PAUSE = "pause"
"""The kind of a paused call's details: `seconds` once it has gone on, and `input` or `isMadeUp` if it was changed."""
LOADING = "loading"
"""The kind of a model request's details that has the `seconds` before its start in which its client was made ready."""
WAITS = "waits"
"""The kind of a run's details that has the `spans` in which it waited for the user, in seconds from its start."""
FIXING = "fixing"
"""The kind of the empty details of a run that only sets up what its tool needs."""
NO_SUCH_TOOL = "noSuchTool"
"""The kind of the empty details of a model's call by a name that it was not offered."""
SET_UP = "setUp"
"""The kind of a set-up step's details: the `folder` in which its programs run."""
PREVIEW = "preview"
"""The kind of the empty details of a run that has only worked out its request to a model."""
SERVER = "server"
"""The kind of the details of a call to an API: the `host` that it went to."""
SANDBOX = "sandbox"
"""The kind of a sandboxed run's details: the hosts that it has `reached`, and the allowances that it was `refused`."""
WARNINGS = "warnings"
"""The kind of the details that list what was cut or left out, in a call or in one below it."""
CONFORMANCE = "conformance"
"""The kind of the details of a reply that was compared with its API's document: the `differences`, in words, and
why the body is `unchecked`, if it is."""
CHAT = "chat"
"""The kind of the details of a run that holds a chat: its `marks`, and whether it `isWaiting` or `isAltered`."""

_ids = count(1)


class Role(Enum):
    """Why a call is made."""

    RUN = "run"
    INPUT_FILTER = "input filter"
    CREDENTIAL = "credential"
    CONTEXT = "context"
    BODY = "body"
    OUTPUT_FILTER = "output filter"
    MODEL = "model"
    CALLED = "called tool"
    SET_UP = "set-up"


class Call:
    """A call as its watchers see it. No other call in this process has the same `id`."""

    def __init__(self, name: str, role: Role, input_: str, spool: Spool, parent: "Call | None") -> None:
        self.id: Final = next(_ids)
        self.name: Final = name
        self.role: Final = role
        self.input = input_
        """A run's own call is shown anew once its tool is found, since the schema may convert or hide arguments."""
        self.spool: Final = spool
        self.parent: Final = parent
        self.details: Final[dict[str, Any]] = {}
        """What the call's work has told of itself, as JSON, by kind. Its values are shared: never change one."""
        self.progress: Progressed | None = None
        """The latest report of this call or of one below it, while that call runs."""
        self.pauses = 0
        """The number of calls that are paused now, among this one and those below it."""

    @property
    def is_paused(self) -> bool:
        return bool(self.pauses)

    @property
    def is_waiting(self) -> bool:
        return bool(self.details.get(CHAT, {}).get("isWaiting"))

    @property
    def is_preview(self) -> bool:
        return PREVIEW in self.details

    @property
    def is_fixing(self) -> bool:
        return FIXING in self.details


def input_after_pause(input_: str, details: Mapping[str, Any]) -> str:
    """The input that a call has gone on with, which the user may have changed."""
    return str(details.get(PAUSE, {}).get("input", input_))


class Tokens(NamedTuple):
    sent: int
    received: int


class CallStarted(NamedTuple):
    call: Call
    time: float


class OutputGrew(NamedTuple):
    call: Call
    time: float
    start: int
    end: int


class DetailsAttached(NamedTuple):
    """The call's `details` of this kind are new, or have been replaced."""

    call: Call
    time: float
    kind: str


class Progressed(NamedTuple):
    call: Call
    time: float
    done: float
    total: float | None
    message: str

    @property
    def share(self) -> float | None:
        """The part of the whole that is done, from 0 to 1, if the whole is known."""
        share = self.done / self.total if self.total else math.nan
        return None if math.isnan(share) else min(max(share, 0), 1)

    @property
    def in_words(self) -> str:
        amount = f"{share:.0%}" if (share := self.share) is not None else f"{self.done:,g}" if self.done else ""
        return " · ".join(filter(None, [amount, " ".join(self.message[:300].split())]))


class CallFinished(NamedTuple):
    call: Call
    time: float
    outcome: Outcome
    seconds: float
    tokens: Tokens | None = None

    @property
    def started(self) -> float:
        return self.time - self.seconds


Event = CallStarted | OutputGrew | DetailsAttached | Progressed | CallFinished
Listener = Callable[[Event], None]


def seconds_delayed(calls: Iterable[tuple[float, Mapping[str, Any]]]) -> float:
    """Each call is given as its start and its details. Delays that overlap count once."""
    delays = []
    for start, details in calls:
        paused, loading = (details.get(kind, {}).get("seconds", 0) for kind in (PAUSE, LOADING))
        delays.append((start - loading, start + paused))
        delays += ((start + first, start + last) for first, last in details.get(WAITS, {}).get("spans", ()))
    total, reached = 0.0, -inf
    for start, end in sorted(delays):
        total += max(end - max(start, reached), 0)
        reached = max(reached, end)
    return total
