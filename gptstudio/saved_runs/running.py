"""Running tests: against recordings or models, once or often, one at a time or side by side."""

import asyncio
import os
import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from gptstudio.config.registries import with_values
from gptstudio.config.sandbox import Policy
from gptstudio.formats.problems import FileError
from gptstudio.history.records import PastRun
from gptstudio.library.environment_files import find_environment
from gptstudio.library.files import absolute, registry_of
from gptstudio.library.tool_ref import ToolRef
from gptstudio.runtime.engine import Engine
from gptstudio.runtime.environment import starting_variables
from gptstudio.runtime.outcome import NotStartedError, outcome_of
from gptstudio.runtime.processes.process import uninterrupted
from gptstudio.runtime.questions.user import User
from gptstudio.runtime.request import Grant, RunRequest
from gptstudio.saved_runs import doubts
from gptstudio.saved_runs.capturing import JUDGED_ENDINGS
from gptstudio.saved_runs.differences import Failure
from gptstudio.saved_runs.execution import TestRun
from gptstudio.saved_runs.model import SavedRun, Secret, Test, Values, recordings_file_of
from gptstudio.saved_runs.recording import Recording, is_whole
from gptstudio.saved_runs.recordings_file import Identity, RecordingsFile
from gptstudio.saved_runs.reports import ReportWriter
from gptstudio.saved_runs.verdicts import Attempt, Replies, Verdict

DEFAULT_TIMEOUT = 300
REPEAT_LIMIT = 1000
JOB_LIMIT = 64
_LONGEST_REST = 2
FORCE_ADVICE = "; to record it all the same, add --force"


def read_count(text: str, most: int, what: str) -> int:
    """A number of runs or of jobs. A bad one raises `ValueError` with what to tell the user."""
    if not (re.fullmatch(r"[0-9]{1,9}", text.strip()) and 1 <= int(text) <= most):
        raise ValueError(f"{what} are a whole number from 1 to {most:,}, not '{text}'")
    return int(text)


class Plan(NamedTuple):
    """How to run tests."""

    replies: Replies = Replies.REPLAYED
    """A test that has no recording to replay asks its model."""
    models: tuple[str, ...] = ()
    """Models to ask in place of the files' own. A recording says nothing of those, and so is passed over."""
    repeat: int = 1
    jobs: int = 1
    unsaved: Mapping[Path, str] = {}
    repositories: Mapping[str, Path] = {}
    grants: Grant = Grant.NOTHING
    sandbox: Policy | None = None
    validates: bool = True
    credential_overrides: Mapping[str, Mapping[str, str]] = {}
    servers: Mapping[str, str] = {}
    default_model: str = ""
    environment_for: Callable[[Path], str] = lambda _: ""
    """The name of the environment for the tools of a file."""
    judge_model: str = ""
    force: bool = False
    """Whether a recording is written although its test fails, or it has values that may be secrets."""

    def verdicts_for(self, tests: Iterable[Test]) -> list[Verdict]:
        """One for each test with each model, row by row, as yet without a run."""
        return [Verdict(test, model) for test in tests for model in self.models or ("",)]

    @property
    def conflict(self) -> str:
        """Why this plan cannot be carried out, if it cannot."""
        if self.replies is Replies.RECORDED and (self.repeat > 1 or len(self.models) > 1):
            return "a test has one recording, so it is recorded in one run with one model"
        return ""


class Suite:
    """One run of some tests. `known` are all the tests of their files: the recording of any other is dropped."""

    def __init__(self, engine: Engine, user: User, plan: Plan, known: Sequence[Test], report: ReportWriter) -> None:
        self._engine = engine
        self._user = user
        self._plan = plan
        self._known = known
        self._report = report
        self._by_file: dict[Path, _Recordings] = {}

    async def run(
        self,
        verdicts: Sequence[Verdict],
        on_verdict: Callable[[int, Verdict], object],
        on_start: Callable[[int], object] = lambda _: None,
    ) -> None:
        """Run each as often as planned, and tell of it by its place. Cancelling ends its tools."""
        jobs, repeat = asyncio.Semaphore(self._plan.jobs), self._plan.repeat
        attempts: dict[int, dict[int, Attempt]] = {}

        async def run_once(seat: int) -> None:
            verdict = verdicts[place := seat // repeat]
            try:
                on_start(place)
                attempt, past, recording = await self._run(verdict.test, verdict.model)
            finally:
                jobs.release()
            if recording is not None:
                attempt = await self._record(verdict.test, attempt, recording)
            (own := attempts.setdefault(place, {}))[seat] = self._report.add(seat, verdict, attempt, past)
            if len(own) == repeat:
                on_verdict(place, verdict._replace(attempts=tuple(own[each] for each in sorted(attempts.pop(place)))))

        try:
            async with asyncio.TaskGroup() as group:
                for seat in range(len(verdicts) * repeat):
                    await jobs.acquire()
                    group.create_task(run_once(seat))
        finally:
            await uninterrupted(self._report.flush())

    async def _run(self, test: Test, model: str) -> tuple[Attempt, PastRun | None, Recording | None]:
        """What has come of one run, its calls for history, and what there is to record."""
        plan = self._plan
        if test.fault:
            return Attempt(test.fault), None, None
        try:
            request = await _request(self._engine, test, plan.environment_for(test.tool_file))
        except (NotStartedError, FileError) as error:
            return Attempt(str(error)), None, None
        try:
            replayed = await self._recording_to_replay(test)
        except FileError as error:
            return Attempt(f"{error}; fix that file, or delete it and use --record"), None, None
        with TemporaryDirectory(prefix="gptstudio-test-", ignore_cleanup_errors=True) as workspace:
            request = request._replace(
                workspace=Path(workspace),
                model=model,
                unsaved=plan.unsaved,
                repositories=plan.repositories,
                grants=plan.grants,
                sandbox=plan.sandbox,
                validates=plan.validates,
                credential_overrides=plan.credential_overrides,
                servers=plan.servers,
                default_model=plan.default_model,
            )
            test_run = TestRun(self._engine, self._user, test, request, replayed)
            run = test_run.run
            try:
                await asyncio.wait([run.finished])
                failures, recording = await test_run.failures(plan.judge_model), None
                has_replies = bool(run.requests or test.run.expect.judge or test.run.recorded)
                if plan.replies is Replies.RECORDED:
                    try:
                        recording = _recording_of(test_run, test)
                    except _UnfitError as error:
                        failures += [Failure(f"nothing was recorded, since {error}")] * has_replies
                replies = Replies.REPLAYED if replayed else Replies.LIVE if has_replies else None
                attempt = (await test_run.attempt(failures))._replace(replies=replies)
                return attempt, self._report.record_of(run), recording
            finally:
                if not run.finished.done():
                    run.stop()
                    await uninterrupted(run.finished)
                run.discard()

    def _recordings(self, test: Test) -> "_Recordings":
        if test.file not in self._by_file:
            own = [each for each in self._known if each.file == test.file]
            # The rows of a table that cannot be read are still there.
            kept = None if any(each.fault for each in own) else {each.run.identity for each in own}
            self._by_file[test.file] = _Recordings(recordings_file_of(test.tool_file), kept)
        return self._by_file[test.file]

    async def _recording_to_replay(self, test: Test) -> Recording:
        """The file is read before recording too: no model should be asked for replies that could not be kept."""
        replies = self._plan.replies
        if replies is Replies.LIVE or (replies is Replies.REPLAYED and self._plan.models):
            return Recording()
        old = await self._recordings(test).old(test.run)
        return old if replies is Replies.REPLAYED else Recording()

    async def _record(self, test: Test, attempt: Attempt, recording: Recording) -> Attempt:
        recordings = self._recordings(test)
        try:
            if not (why := "" if self._plan.force else _objection(attempt, recording, await recordings.old(test.run))):
                await recordings.put(test.run, recording)
                return attempt._replace(replies=attempt.replies and Replies.RECORDED)
        except (FileError, OSError) as error:
            why = f"the recording was not written: {outcome_of(error).message}"
        return attempt._replace(fault="; ".join(filter(None, [attempt.fault, why])))


def _objection(attempt: Attempt, new: Recording, old: Recording) -> str:
    """Why a recording waits for the user's word, if it does. Names that the old one has were agreed to before."""
    if attempt.fault and old:
        return f"the old recording stays{FORCE_ADVICE}"
    if names := doubts.names_in(new) - doubts.names_in(old):
        places = ", ".join(f"under {name!r}" if name else "in a result's text" for name in sorted(names))
        return f"nothing was recorded, since it has values that may be secrets, {places}{FORCE_ADVICE}"
    return ""


class _UnfitError(Exception):
    """Why a run cannot be recorded."""


def _recording_of(test_run: TestRun, test: Test) -> Recording:
    outcome = test_run.run.finished.result()
    # A run that fails by surprise, as in a context tool, may not have come to all of its requests.
    if outcome.ending not in JUDGED_ENDINGS or outcome.exit_code not in (0, test.run.expect.exit):
        raise _UnfitError("the run broke off")
    if not is_whole(test_run.run):
        raise _UnfitError("a reply is missing")
    if not test_run.has_every_verdict:
        raise _UnfitError("a judge's verdict is missing")
    test_run.run.secrets.suspected |= doubts.passed_on(test_run.run, test.run)
    try:
        return test_run.recording()
    except FileError as error:
        raise _UnfitError(f"a file cannot be kept ({error}); list its tool under 'real'") from None


class _Recordings:
    """The recordings of one file during a run of its tests. Those that come during a write share the next."""

    def __init__(self, path: Path, kept: set[Identity] | None) -> None:
        self._file = RecordingsFile(path)
        self._kept = kept
        self._turn = asyncio.Lock()
        self._old: Mapping[Identity, Recording] | FileError | None = None
        self._waiting: list[tuple[SavedRun, Recording]] = []
        self._next_write: asyncio.Task[None] | None = None
        self._rests_until = 0.0

    async def old(self, run: SavedRun) -> Recording:
        """A recording as it was when the first test began. Raises `FileError`."""
        if self._old is None:
            async with self._turn:
                try:
                    self._old = await asyncio.to_thread(self._file.all) if self._old is None else self._old
                except FileError as error:
                    self._old = error
        if isinstance(self._old, FileError):
            raise FileError(self._old.problem)
        return self._old.get(run.identity, Recording())

    async def put(self, run: SavedRun, recording: Recording) -> None:
        self._waiting.append((run, recording))
        self._next_write = self._next_write or asyncio.create_task(self._write())
        await uninterrupted(self._next_write)

    async def _write(self) -> None:
        """Each write is of the whole file, so rests keep thousands of rows from spending their time on that."""
        async with self._turn:
            await asyncio.sleep(self._rests_until - time.monotonic())
            new, self._waiting, self._next_write, began = self._waiting, [], None, time.monotonic()
            await asyncio.to_thread(self._file.put, *new, tests=self._kept)
            self._rests_until = time.monotonic() + min(4 * (time.monotonic() - began), _LONGEST_REST)


async def _request(engine: Engine, test: Test, environment: str) -> RunRequest:
    saved, tool_file = test.run, test.tool_file
    needed = [each.variable for each in (*saved.arguments.values(), *saved.variables.values()) if type(each) is Secret]
    known = {}
    if needed:
        chosen = find_environment(root := registry_of(tool_file), environment)
        stored = with_values(await engine.config.registry(root).variables())
        known = (await starting_variables(chosen, engine.services.credentials, os.environ, stored, {})).all()
    if missing := [name for name in needed if not known.get(name)]:
        places = "the environment, or among the registry's saved variables"
        raise NotStartedError(f"it needs the secret {', '.join(missing)}: set that in {places}")

    def filled(values: Values) -> dict[str, str]:
        return {name: known[value.variable] if isinstance(value, Secret) else value for name, value in values.items()}

    return RunRequest(
        ToolRef(str(tool_file), saved.tool or None),
        absolute(tool_file.parent / saved.folder),
        saved.input,
        filled(saved.arguments),
        {name: known[name] for name in needed} | filled(saved.variables),
        frozenset(needed),
        timeout=saved.timeout or DEFAULT_TIMEOUT,
        may_chat=saved.messages is not None,
        environment=environment,
    )
