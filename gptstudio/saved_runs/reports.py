"""Each run of the tests, kept in history with the calls of all its rows."""

import asyncio
import json
import sqlite3
import time
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from gptstudio.agent.inspection import REQUEST
from gptstudio.history import tables
from gptstudio.history.records import PastRun
from gptstudio.history.requests import PastRequest
from gptstudio.history.store import History
from gptstudio.library.tool_ref import ToolRef
from gptstudio.runtime.request import RunRequest
from gptstudio.runtime.run import Run
from gptstudio.saved_runs.model import Row, SavedRun, Test
from gptstudio.saved_runs.prices import Usage
from gptstudio.saved_runs.verdicts import Attempt, CallSummary, Replies, Verdict

_ORIGIN = "test"
_WRITE_SECONDS = 0.5
_MOST_WAITING = 200
_LONGEST_TEXT = 20_000


class Definition(NamedTuple):
    """A tool as its models have seen it."""

    title: str
    source: str
    name: str | None
    description: str = ""
    parameters: str = ""
    prompt: str = ""


Definitions = dict[tuple[str, str], Definition]
"""By the tool's file and its title."""


class Heading(NamedTuple):
    """What a list shows of a report."""

    number: int
    """The microseconds from 1970 to its start."""
    roots: Sequence[str]
    models: Sequence[str]
    repeat: int
    planned: int
    """The number of runs, had it not been stopped."""
    passed: int = 0
    failed: int = 0

    @property
    def started(self) -> float:
        return self.number / 10**6


class Report(NamedTuple):
    heading: Heading
    verdicts: list[Verdict]
    definitions: Definitions


class ReportWriter:
    """Runs are written in batches as they finish, so that Stop or a crash loses next to nothing."""

    def __init__(self, history: History, roots: Iterable[Path], models: Sequence[str], repeat: int, count: int) -> None:
        self.heading = Heading(time.time_ns() // 1000, list(map(str, roots)), models, repeat, count * repeat)
        self.definitions: Definitions = {}
        self._history = history
        self._waiting: list[tuple[int, str, PastRun]] = []
        self._timer: asyncio.TimerHandle | None = None
        self._writes: list[asyncio.Task[None]] = []

    def record_of(self, run: Run) -> PastRun | None:
        if past := self._history.record_of(run, _ORIGIN):
            self._learn(past)
        return past

    def add(self, seat: int, verdict: Verdict, attempt: Attempt, past: PastRun | None) -> Attempt:
        """Seats number the runs in the order of the report."""
        count = "failed" if attempt.fault else "passed"
        self.heading = self.heading._replace(**{count: getattr(self.heading, count) + 1})
        if not self._history.limit:
            return attempt
        request = RunRequest(ToolRef(str(verdict.test.file)), verdict.test.file.parent)
        past = past or PastRun(time.time(), _ORIGIN, PastRequest(request), ())
        self._waiting.append((seat, _as_json(verdict, attempt), past))
        if len(self._waiting) >= _MOST_WAITING:
            self._write()
        self._timer = self._timer or asyncio.get_running_loop().call_later(_WRITE_SECONDS, self._write)
        return attempt._replace(kept=(self.heading.number, seat))

    async def flush(self) -> None:
        self._write()
        await asyncio.gather(*self._writes)

    def _write(self) -> None:
        if self._timer:
            self._timer.cancel()
        rows, self._waiting, self._timer = self._waiting, [], None
        if rows:
            definitions = json.dumps(list(self.definitions.values()))
            self._writes.append(
                self._history.add(partial(_insert, self.heading, definitions, rows, self._history.limit))
            )

    def _learn(self, past: PastRun) -> None:
        def note(origin: dict[str, Any], **parts: str) -> None:
            key = origin["source"], origin["title"]
            known = self.definitions.get(key) or Definition(origin["title"], origin["source"], origin["name"])
            self.definitions[key] = known._replace(**parts)

        firsts = {call.parent: call.details[REQUEST] for call in reversed(past.calls) if REQUEST in call.details}
        for request in firsts.values():
            for part in request["system"]:
                if part["from"]:
                    note(part["from"], prompt=part["text"])
            for offer in request["tools"]:
                note(offer["from"], description=offer["description"], parameters=json.dumps(offer["schema"]))


async def find_reports(history: History, root: Path) -> list[Heading]:
    """The reports on tests in or around a path, the newest first."""

    def read(connection: sqlite3.Connection) -> list[Heading]:
        with tables.reading_rows():
            return [
                Heading(**json.loads(text))
                for (text,) in connection.execute("SELECT heading FROM reports ORDER BY id DESC")
            ]

    def is_about_it(heading: Heading) -> bool:
        return any(root.is_relative_to(each) or Path(each).is_relative_to(root) for each in heading.roots)

    return list(filter(is_about_it, await history.query(read) or []))


async def read_report(history: History, number: int) -> Report | None:
    def read(connection: sqlite3.Connection) -> Report | None:
        if not (
            found := connection.execute("SELECT heading, definitions FROM reports WHERE id = ?", [number]).fetchone()
        ):
            return None
        verdicts: dict[int, Verdict] = {}
        with tables.reading_rows():
            heading, definitions = Heading(**json.loads(found[0])), [Definition(*each) for each in json.loads(found[1])]
            for seat, text in connection.execute(
                "SELECT seat, verdict FROM runs WHERE report = ? ORDER BY seat", [number]
            ):
                verdict, attempt = _from_json(text)
                known = verdicts.get(seat // heading.repeat, verdict)
                attempts = (*known.attempts, attempt._replace(kept=(number, seat)))
                verdicts[seat // heading.repeat] = known._replace(attempts=attempts)
        # A row that was stopped halfway has a place for each of its models all the same.
        models, tests = (
            heading.models or [""],
            {place // (len(heading.models) or 1): each.test for place, each in verdicts.items()},
        )
        whole = [
            verdicts.get(row * len(models) + at) or Verdict(test, model)
            for row, test in tests.items()
            for at, model in enumerate(models)
        ]
        return Report(heading, whole, {(each.source, each.title): each for each in definitions})

    return await history.query(read)


async def read_calls(history: History, kept: tuple[int, int]) -> PastRun | None:
    def read(connection: sqlite3.Connection) -> PastRun | None:
        found = connection.execute("SELECT id FROM runs WHERE report = ? AND seat = ?", kept).fetchone()
        return tables.read_run(connection, found[0]) if found else None

    return await history.query(read)


def _insert(
    heading: Heading, definitions: str, rows: list[tuple[int, str, PastRun]], limit: int, connection: sqlite3.Connection
) -> None:
    connection.execute(
        "INSERT INTO reports VALUES (:id, :heading, :known) "
        "ON CONFLICT (id) DO UPDATE SET heading = :heading, definitions = :known",
        {"id": heading.number, "heading": json.dumps(heading._asdict()), "known": definitions},
    )
    for seat, verdict, past in rows:
        connection.execute(
            "UPDATE runs SET report = ?, seat = ?, verdict = ?, size = size + ? WHERE id = ?",
            (heading.number, seat, verdict, len(verdict), tables.insert_run(connection, past, limit)),
        )


def _as_json(verdict: Verdict, attempt: Attempt) -> str:
    def start_of(text: str) -> str:
        more = len(text) - _LONGEST_TEXT
        return text if more <= 0 else f"{text[:_LONGEST_TEXT]}\n[History has not kept the last {more:,} characters.]"

    (file, line, run, fault, row), replies = verdict.test, attempt.replies
    test = {"file": str(file), "line": line, "tool": run.tool, "name": run.name, "fault": fault}
    test["passRate"] = "" if run.pass_rate is None else str(run.pass_rate)
    test["row"] = row and [str(row.table), row.line, row.test_title]
    own = attempt._asdict() | {"replies": replies and replies.value}
    own |= {"input": start_of(attempt.input), "output": start_of(attempt.output)}
    own["calls"] = [call._replace(input=start_of(call.input)) for call in attempt.calls]
    return json.dumps({"test": test, "model": verdict.model, "attempt": own})


def _from_json(text: str) -> tuple[Verdict, Attempt]:
    data = json.loads(text)
    test, attempt = data["test"], Attempt(**data["attempt"])
    run = SavedRun(test["name"], test["tool"], pass_rate=Fraction(test["passRate"]) if test["passRate"] else None)
    row = Row(Path(test["row"][0]), *test["row"][1:]) if test["row"] else None
    attempt = attempt._replace(
        calls=tuple(CallSummary(*each) for each in attempt.calls),
        expected=tuple(attempt.expected),
        reasons=tuple(attempt.reasons),
        usage=Usage(*attempt.usage),
        judges_usage=Usage(*attempt.judges_usage),
        replies=attempt.replies and Replies(attempt.replies),
    )
    return Verdict(Test(Path(test["file"]), test["line"], run, test["fault"], row), data["model"]), attempt
