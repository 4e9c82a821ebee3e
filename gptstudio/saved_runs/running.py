"""Running tests: against recordings or models, once or often, one at a time or side by side."""

import asyncio
import os
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from gptstudio.config.registries import with_values
from gptstudio.config.sandbox import Policy
from gptstudio.formats.problems import FileError
from gptstudio.library.environment_files import find_environment
from gptstudio.library.files import absolute, registry_of
from gptstudio.library.tool_ref import ToolRef
from gptstudio.runtime.engine import Engine
from gptstudio.runtime.environment import starting_variables
from gptstudio.runtime.outcome import NotStartedError, outcome_of
from gptstudio.runtime.processes.process import uninterrupted
from gptstudio.runtime.questions.user import User
from gptstudio.runtime.request import Grant, RunRequest
from gptstudio.runtime.run import Run
from gptstudio.saved_runs.capturing import JUDGED_ENDINGS
from gptstudio.saved_runs.differences import Failure
from gptstudio.saved_runs.execution import TestRun
from gptstudio.saved_runs.model import Secret, Test, Values, recordings_file_of
from gptstudio.saved_runs.recording import Recording, is_whole, recording_of
from gptstudio.saved_runs.recordings_file import Identity, RecordingsFile
from gptstudio.saved_runs.verdicts import Replies, Verdict

DEFAULT_TIMEOUT = 300
REPEAT_LIMIT = 1000
JOB_LIMIT = 64
FORCE_ADVICE = "; to replace it all the same, add --force"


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
    force: bool = False
    """Whether the replies of a test that fails replace its recording."""

    @property
    def conflict(self) -> str:
        """Why this plan cannot be carried out, if it cannot."""
        if self.replies is Replies.RECORDED and (self.repeat > 1 or len(self.models) > 1):
            return "a test has one recording, so it is recorded in one run with one model"
        return ""


class Suite:
    """One run of some tests. `known` are all the tests of their files: the recording of any other is dropped."""

    def __init__(self, engine: Engine, user: User, plan: Plan, known: Sequence[Test]) -> None:
        self._engine = engine
        self._user = user
        self._plan = plan
        self._known = known
        self._jobs = asyncio.Semaphore(plan.jobs)
        self._file_turn = asyncio.Lock()
        self._recordings = cache(lambda test_file: RecordingsFile(recordings_file_of(test_file)))
        self._read: dict[Path, Mapping[Identity, Recording]] = {}
        """The recordings by the tool's file, as they were when its first test began."""

    async def verdict(self, test: Test, model: str = "", on_start: Callable[[], object] = lambda: None) -> Verdict:
        """Run a test as often as planned, each time when there is room for it. Cancelling ends its tools."""

        async def run_once() -> Verdict:
            async with self._jobs:
                on_start()
                return await self._run(test, model)

        if test.fault:
            return Verdict(test, fault=test.fault, model=model)
        async with asyncio.TaskGroup() as group:
            runs = [group.create_task(run_once()) for _ in range(self._plan.repeat)]
        return Verdict.of_all([run.result() for run in runs])._replace(model=model)

    async def _run(self, test: Test, model: str) -> Verdict:
        plan = self._plan
        try:
            request = await _request(self._engine, test, plan.environment_for(test.tool_file))
        except (NotStartedError, FileError) as error:
            return Verdict(test, fault=str(error))
        try:
            recording = await self._recording_to_replay(test)
        except FileError as error:
            return Verdict(test, fault=f"{error}; fix that file, or delete it and use --record")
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
            test_run = TestRun(self._engine, self._user, test, request, recording)
            run = test_run.run
            try:
                await asyncio.wait([run.finished])
                failures, replies = await test_run.failures(), Replies.REPLAYED if recording else Replies.LIVE
                if plan.replies is Replies.RECORDED:
                    unrecorded = await self._record(test, run, has_failed=bool(failures))
                    failures, replies = failures + unrecorded, replies if unrecorded else Replies.RECORDED
                fault, detail = test_run.explained(failures)
                asked = replies if run.requests else None
                return Verdict(test, test_run.seconds, fault, detail, model, asked, test_run.tokens)
            finally:
                run.stop()
                await uninterrupted(run.finished)
                run.discard()

    async def _recording_to_replay(self, test: Test) -> Recording:
        """The file is read before recording too: no model should be asked for replies that could not be kept."""
        replies = self._plan.replies
        if replies is Replies.LIVE or (replies is Replies.REPLAYED and self._plan.models):
            return ()
        async with self._file_turn:
            if (file := test.tool_file) not in self._read:
                self._read[file] = await asyncio.to_thread(self._recordings(file).all)
        return self._read[file].get(test.run.identity, ()) if replies is Replies.REPLAYED else ()

    async def _record(self, test: Test, run: Run, *, has_failed: bool) -> list[Failure]:
        """Keep the replies of a run that has had them all. Those of a failed test are kept only if it has no others."""
        outcome = run.finished.result()
        # A run that fails by surprise, as in a context tool, may not have come to all of its requests.
        if outcome.ending not in JUDGED_ENDINGS or outcome.exit_code not in (0, test.run.expect.exit):
            return [Failure("nothing was recorded, since the run broke off")] if run.requests else []
        if not is_whole(run):
            return [Failure("nothing was recorded, since a reply is missing")]
        file, recording = self._recordings(test.tool_file), recording_of(run, test.tool_file, test.run)
        neighbours = {each.run.identity for each in self._known if each.file == test.file}
        try:
            async with self._file_turn:
                old = await asyncio.to_thread(file.get, test.run)
                if old and has_failed and not self._plan.force:
                    return [Failure(f"the old recording stays{FORCE_ADVICE}")]
                await uninterrupted(asyncio.to_thread(file.put, test.run, recording, neighbours))
        except (FileError, OSError) as error:
            return [Failure(f"the recording was not written: {outcome_of(error).message}")]
        return []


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
