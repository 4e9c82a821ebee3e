"""What a run has reached and been refused, as its output and its details tell."""

import asyncio
import os
import re
import shlex
import threading
from collections.abc import Iterator, Mapping
from typing import Any

from gptstudio.config.sandbox import HOST, Allowance
from gptstudio.runtime.events import SANDBOX, Call, CallFinished
from gptstudio.runtime.output.call_output import CallOutput
from gptstudio.runtime.spool import Stream

_MOST = 100
_LAST_WORDS = 4000
_SYMPTOM = re.compile(
    r"(?i)no such file|not found|not exist|nonexistent|ENOENT|permission denied|EACCES|read-only file|EROFS"
    r"|connect|unreachable|resolve host|name resolution|getaddrinfo|fetch failed"
)
_PATH = re.compile(r"""(?<=['"])/[^'"\n]+(?=['"])|(?<=: )/[^:'"\n]+(?=: )|(?<![\w/.:~])/[^\s:'"]+""")

HINT = (
    "This run was in the sandbox, which hides your files and variables, and has a network only through HTTP_PROXY. "
    "Allow more with --allow-read, --allow-write, --allow-host and --env, or at the shield in the window."
)


def refusal_of(wanted: Allowance) -> str:
    option = f"--allow-{wanted.kind} {shlex.quote(wanted.target)}"
    return f"the sandbox refused to {wanted}; allow it with {option}, or with Allow in the window"


def refused_in(details: Mapping[str, Any]) -> list[Allowance]:
    return [Allowance(*each) for each in details.get(SANDBOX, {}).get("refused", ())]


def reached_in(details: Mapping[str, Any]) -> list[Allowance]:
    return [Allowance(HOST, each) for each in details.get(SANDBOX, {}).get("reached", ())]


class Record:
    def __init__(self, output: CallOutput) -> None:
        self._output = output
        self._loop, self._thread = asyncio.get_running_loop(), threading.current_thread()
        self._reached: list[str] = []
        self.refused: list[Allowance] = []
        self._attach()

    def reach(self, host: str) -> None:
        if host not in self._reached and len(self._reached) < _MOST:
            self._reached.append(host)
            self._attach()

    def refuse(self, wanted: Allowance, says_so: bool) -> None:
        """Any thread may call this. `says_so` is for a refusal whose error may never reach the user."""
        if threading.current_thread() is not self._thread:
            self._loop.call_soon_threadsafe(self.refuse, wanted, says_so)
        elif wanted not in self.refused and len(self.refused) < _MOST:
            self.refused.append(wanted)
            self._attach()
            if says_so:
                self._output.note(f"T{refusal_of(wanted)[1:]}.")
            if len(self.refused) == _MOST:
                self._output.note("The sandbox lists no further refusals.")

    def _attach(self) -> None:
        self._output.attach(SANDBOX, {"reached": list(self._reached), "refused": list(map(list, self.refused))})


def complaints(calls: Mapping[Call, CallFinished | None], *, has_failed: bool) -> Iterator[str]:
    """The last that each call has said of what went wrong. A server's error is only in the call's outcome."""
    for call, ending in calls.items():
        is_bad = not ending.outcome.is_success if ending else has_failed
        yield call.spool.tail(_LAST_WORDS, (Stream.STDERR, Stream.STDOUT) if is_bad else (Stream.STDERR,))
        yield ending.outcome.message[-_LAST_WORDS:] if ending else ""


def symptoms(said: str) -> list[str]:
    """The lines in which a tool seems to have met the sandbox. The kernel does not tell us what a process missed."""
    return list(filter(_SYMPTOM.search, dict.fromkeys(said.splitlines())))


def paths_in(line: str) -> list[str]:
    return [os.path.normpath(path) for path in _PATH.findall(line) if path.isprintable()]
