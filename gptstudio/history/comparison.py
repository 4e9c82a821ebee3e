"""Runs side by side: what to show of each, and where they differ."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, groupby, zip_longest
from typing import Any, NamedTuple

from gptstudio.agent.inspection import REQUEST
from gptstudio.formats.problems import cut
from gptstudio.history.records import PastCall, PastRun, Snapshot
from gptstudio.runtime.events import Role, Tokens, input_after_pause, seconds_delayed
from gptstudio.runtime.run import Run
from gptstudio.runtime.spool import Stream

MOST_COMPARED = 6
_ROOM = 2**20
LONGEST_TEXT = 10_000
_LONGEST_IN_A_CALL = 300
_BEFORE_A_DIFFERENCE = 200
_LINE = re.compile(r".*\n|.+")
_WORD = re.compile(r"\w+|\W")


class Piece(NamedTuple):
    text: str
    differs: bool


class Row(NamedTuple):
    title: str
    cells: list[list[Piece]]
    """A text for each run. The first has marks where any other differs, and each other where it differs from that."""
    differs: bool


class Cost(NamedTuple):
    tokens: Tokens | None
    seconds: float
    """The run's time, without its delays."""

    @classmethod
    def of(cls, run: PastRun) -> "Cost":
        counts = [call.tokens for call in run.calls if call.tokens]
        tokens = Tokens(*map(sum, zip(*counts, strict=True))) if counts else None
        delayed = seconds_delayed((call.start or 0, call.details) for call in run.calls)
        return cls(tokens, max(run.calls[0].seconds - delayed, 0))


def compared(runs: Sequence[PastRun]) -> list[Row]:
    """What the runs were set up with has a row only where it differs, and any other unless it is empty in all."""
    # A request that history has not kept is no different from one that it has.
    if any(not _first_request(run) and any(call.role is Role.MODEL for call in run.calls) for run in runs):
        runs = list(map(_without_requests, runs))
    rows = []
    for title, read, is_set_up in _SUBJECTS:
        texts = [read(run) for run in runs]
        differs = len(set(texts)) > 1
        if differs or (any(texts) and not is_set_up):
            rows.append(Row(title, marked(_shortened(texts)), differs))
    return rows


def marked(texts: Sequence[str]) -> list[list[Piece]]:
    first, *others = texts
    in_all = set(range(len(first)))
    cells = []
    for text in others:
        shared = list(_shared(first, text))
        in_all &= {place for start, _, size in shared for place in range(start, start + size)}
        cells.append(_pieces(text, {place for _, start, size in shared for place in range(start, start + size)}))
    return [_pieces(first, in_all), *cells]


def models_of(run: PastRun) -> str:
    asked = dict.fromkeys(call.name for call in run.calls if call.role is Role.MODEL)
    return ", ".join(asked) or run.request.request.model


def _shared(one: str, other: str) -> Iterator[tuple[int, int, int]]:
    """Each stretch's start in the one and in the other, and its length: whole lines, then words of changed lines."""
    lines = _LINE.findall(one), _LINE.findall(other)
    starts = [_starts_of(each) for each in lines]
    for change, first, end, other_first, other_end in SequenceMatcher(None, *lines).get_opcodes():
        for line, other_line in zip(range(first, end), range(other_first, other_end), strict=False):
            texts = lines[0][line], lines[1][other_line]
            for start, other_start, size in [(0, 0, len(texts[0]))] if change == "equal" else _shared_words(*texts):
                yield starts[0][line] + start, starts[1][other_line] + other_start, size


def _shared_words(one: str, other: str) -> Iterator[tuple[int, int, int]]:
    """A space between two changed words counts as changed, so that a new phrase has one mark."""
    words = _WORD.findall(one), _WORD.findall(other)
    starts, other_starts = map(_starts_of, words)
    for first, other_first, count in SequenceMatcher(None, *words).get_matching_blocks():
        start, end = starts[first], starts[first + count]
        if one[start:end] != " " or not start:
            yield start, other_starts[other_first], end - start


def _starts_of(parts: list[str]) -> list[int]:
    return list(accumulate(map(len, parts), initial=0))


def _pieces(text: str, shared: set[int]) -> list[Piece]:
    stretches = groupby(range(len(text)), lambda place: place not in shared)
    return [Piece("".join(text[place] for place in places), differs) for differs, places in stretches]


def _shortened(texts: list[str]) -> list[str]:
    """Long texts keep the part in which they begin to differ."""
    first, last = min(texts), max(texts)  # What these two begin with, all do.
    pairs = enumerate(zip_longest(first, last))
    same = next(place for place, (one, other) in pairs if one != other) if first != last else 0
    start = max(same - _BEFORE_A_DIFFERENCE, 0) if max(map(len, texts)) > LONGEST_TEXT else 0
    return [f"{'…' * bool(start)}{cut(text[start:], LONGEST_TEXT)}" for text in texts]


def _written(call: PastCall, *streams: Stream) -> str:
    return b"".join(data for stream, data in call.output if stream in streams).decode(errors="replace").rstrip()


def _input(call: PastCall) -> str:
    """Models space and order their arguments as they please, which is no difference."""
    input_ = input_after_pause(call.input, call.details)
    try:
        return json.dumps(json.loads(input_), ensure_ascii=False, sort_keys=True) if input_[:1] == "{" else input_
    except (ValueError, RecursionError):
        return input_


def _calls(run: PastRun) -> str:
    """Each call comes below its caller. A context tool runs for every request, and shows in the system message."""
    callees: dict[int | None, list[int]] = {}
    for place, call in enumerate(run.calls):
        if call.role not in (Role.MODEL, Role.CONTEXT, Role.SET_UP):
            callees.setdefault(call.parent, []).append(place)

    def lines(caller: int, indent: str) -> Iterator[str]:
        for place in callees.get(caller, ()):
            if (call := run.calls[place]).role is Role.BODY and call.name == run.calls[caller].name:
                yield from lines(place, indent)
                continue
            result = _written(call, Stream.STDOUT) if call.outcome.is_success else call.outcome.predicate
            yield f"{indent}{call.name} {_briefly(_input(call))}".rstrip()
            yield from lines(place, f"{indent}    ")
            yield f"{indent}  → {_briefly(result)}"

    return "\n".join(lines(0, ""))


def _briefly(text: str) -> str:
    return cut(" ".join(text.split()), _LONGEST_IN_A_CALL)


def _first_request(run: PastRun) -> Any:
    """That of the run's own prompt, which a context tool or a filter that asks a model would come before."""
    requests = [call.details[REQUEST] for call in run.calls if REQUEST in call.details]
    own = (each for each in requests if each["prompt"]["title"] == run.calls[0].name)
    return next(own, requests[0] if requests else {})


def _without_requests(run: PastRun) -> PastRun:
    calls = (call._replace(details={}) if call.role is Role.MODEL else call for call in run.calls)
    return run._replace(calls=tuple(calls))


def _system(run: PastRun) -> str:
    return "\n".join(part["text"] for part in _first_request(run).get("system", ()) if part["text"])


def _offers(run: PastRun) -> str:
    return "\n".join(f"{tool['name']}: {tool['description']}" for tool in _first_request(run).get("tools", ()))


def _schemas(run: PastRun) -> str:
    tools = _first_request(run).get("tools", ())
    return "\n".join(f"{tool['name']}: {json.dumps(tool['schema'], ensure_ascii=False)}" for tool in tools)


def _settings(run: PastRun) -> str:
    request = run.request.request
    settings = {"environment": request.environment, "folder": request.folder, **_first_request(run).get("settings", {})}
    lines = [f"{name}: {value}" for name, value in settings.items() if value != ""]
    return "\n".join([*lines, *(f"{name}={value}" for name, value in sorted(request.variables.items()))])


def _outcome(run: PastRun) -> str:
    outcome = (call := run.calls[0]).outcome
    return "\n".join(
        filter(None, ["done" if outcome.is_success else str(outcome), outcome.message, _written(call, Stream.STDERR)])
    )


_SUBJECTS: list[tuple[str, Callable[[PastRun], str], bool]] = [
    ("Input", lambda run: _input(run.calls[0]), False),
    ("Settings", _settings, True),
    ("System message", _system, True),
    ("Tools offered", _offers, True),
    ("Their schemas", _schemas, True),
    ("Calls", _calls, False),
    ("Result", lambda run: _written(run.calls[0], Stream.STDOUT, Stream.MESSAGE), False),
    ("Outcome", _outcome, False),
]


def as_past(run: Run) -> PastRun:
    """A finished run of the window, whether or not history keeps it."""
    return Snapshot(run, "window", _ROOM).record()
