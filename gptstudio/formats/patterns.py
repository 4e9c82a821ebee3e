"""JSON Schema's patterns, which are ECMA-262's: `$` is the very end, and `\\d` and `\\w` are ASCII.

`regress` cannot be interrupted, so a search that could run away is made in a process of its own, which is this module.
"""

import faulthandler
import json
import math
import re
import sys
import time
from contextlib import ExitStack
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import IO

from regress import Regex, RegressError

_MOST_STEPS = 10**7
# Without the flag `u`, these would be taken letter by letter, which no author means.
_OF_OTHER_DIALECTS = r"\\[AZzpPQh]|\[:"
_TOKEN = r"(?s)\\.|\[(?:\\.|[^]])*]|\(\?|\{\d\d?\}|."  # A fixed count, as in `a{4}`, is no choice.


@lru_cache(256)
def compiled(pattern: str) -> Regex:
    """Raises `RegressError`. Many escape more than the flag `u` allows, as in `[\\w\\_]`, and do without it."""
    try:
        return Regex(pattern, "u")
    except RegressError:
        if re.search(_OF_OTHER_DIALECTS, pattern):
            raise
        return Regex(pattern)


def is_usable(pattern: str) -> bool:
    try:
        return bool(compiled(pattern))
    except (RegressError, ValueError):
        return False


class Searcher(ExitStack):
    """The searches for one input, which share a time limit."""

    def __init__(self, seconds: float) -> None:
        super().__init__()
        self._seconds_left = seconds

    def finds(self, pattern: str, text: str) -> bool:
        """Raises `RegressError` or `TimeoutError`."""
        regex, text = compiled(pattern), text.encode(errors="replace").decode()
        if self._seconds_left <= 0:
            raise TimeoutError
        found, seconds = _search(regex, text) if _is_bounded(pattern, len(text)) else self._in_worker(pattern, text)
        self._seconds_left -= seconds
        return found

    def _in_worker(self, pattern: str, text: str) -> tuple[bool, float]:
        questions, answers = self._worker
        questions.write(json.dumps([pattern, text, self._seconds_left]).encode() + b"\n")
        questions.flush()
        if not (answer := answers.readline()):
            raise TimeoutError
        found, seconds = json.loads(answer)
        return found, seconds

    @cached_property
    def _worker(self) -> tuple[IO[bytes], IO[bytes]]:
        from subprocess import DEVNULL, PIPE, Popen

        arguments = ["--search-patterns"] if getattr(sys, "frozen", False) else ["-P", __file__]
        no_console = 0x08000000 if sys.platform == "win32" else 0
        worker = Popen([sys.executable, *arguments], stdin=PIPE, stdout=PIPE, stderr=DEVNULL, creationflags=no_console)
        self.enter_context(worker)
        assert worker.stdin
        assert worker.stdout
        return worker.stdin, worker.stdout


def _is_bounded(pattern: str, length: int) -> bool:
    """Whether backtracking surely ends soon: no group repeats, and the other choices do not multiply far."""
    tokens = re.findall(_TOKEN, pattern)
    if any(before == ")" and token[0] in "*+{" for before, token in pairwise(tokens)):
        return False
    is_anchored = tokens[:1] == ["^"] and "|" not in tokens
    loops, forks = sum(map(tokens.count, "*+{")) + (not is_anchored), sum(map(tokens.count, "?|"))
    return loops * math.log(length + 1) + forks * math.log(2) + math.log(len(pattern) + 1) <= math.log(_MOST_STEPS)


def _search(regex: Regex, text: str) -> tuple[bool, float]:
    start = time.thread_time()
    return regex.find(text) is not None, time.thread_time() - start


def serve() -> None:
    """Answer each line of standard input. A search that passes its time limit ends the process."""
    with open(0, "rb") as questions, open(1, "wb", buffering=0) as answers, open(2, "wb") as log:
        for line in questions:
            pattern, text, seconds = json.loads(line)
            faulthandler.dump_traceback_later(seconds, exit=True, file=log)
            answer = _search(compiled(pattern), text)
            faulthandler.cancel_dump_traceback_later()
            answers.write(json.dumps(answer).encode() + b"\n")


if __name__ == "__main__":
    serve()
