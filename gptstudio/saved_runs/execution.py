"""One run of one test, and all that is wrong with it."""

import asyncio
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from gptstudio.agent import LiveModels
from gptstudio.formats.problems import limit_in_words
from gptstudio.formats.shapes import Shape
from gptstudio.language.schema import input_schema
from gptstudio.library.program import LoadedTool
from gptstudio.runtime.accepting import accepted_arguments
from gptstudio.runtime.call import CallContext, Middleware, Work
from gptstudio.runtime.engine import Engine, call_tool
from gptstudio.runtime.events import Call, Role, seconds_delayed
from gptstudio.runtime.input_secrets import request_secrets
from gptstudio.runtime.outcome import AbortError, NotStartedError
from gptstudio.runtime.output.collector import Collector
from gptstudio.runtime.questions.user import User
from gptstudio.runtime.request import RunRequest
from gptstudio.runtime.run import Run
from gptstudio.runtime.spool import Stream
from gptstudio.saved_runs.calls import ToolNames, failed_calls_report, made_calls, unmet_calls
from gptstudio.saved_runs.capturing import JUDGED_ENDINGS
from gptstudio.saved_runs.differences import Failure, brief, visible
from gptstudio.saved_runs.expectations import unmet
from gptstudio.saved_runs.grading import Grade, Graders, evidence_of, judge_title
from gptstudio.saved_runs.mocks import Mocks
from gptstudio.saved_runs.model import Row, Test
from gptstudio.saved_runs.outside import ReplayedCalls, whole_recording
from gptstudio.saved_runs.places import Places
from gptstudio.saved_runs.prices import Usage
from gptstudio.saved_runs.recording import RecordedVerdict, Recording, digest_of
from gptstudio.saved_runs.replay import Replay
from gptstudio.saved_runs.tables import key_of, with_cells
from gptstudio.saved_runs.verdicts import Attempt, CallSummary
from gptstudio.secrets.masking import Secrets

_LOG_SIZE = 4000
_SHORT_OUTPUT = 4000
_ABOUT_STAND_INS = "A recording keeps no secret, so a tool got a stand-in for one."


class TestRun:
    """It starts its run at once. Whoever makes it ends and discards that."""

    def __init__(self, engine: Engine, user: User, test: Test, request: RunRequest, recording: Recording) -> None:
        self._test = test
        self._saved = test.run
        """With the input that its row gives it, once the tool's parameters are known."""
        self._arguments = request.arguments
        self._expect = test.run.expect
        self._user = _ScriptedUser(user, test.run.messages or ())
        self._graders = Graders(engine, user, test.tool_file, request)
        self._verdicts: list[Grade] = []
        self._scores: list[Grade] = []
        self._collector = Collector(limit=None)
        self._names = ToolNames()
        self._inputs = _RealInputs()
        self._mocks = Mocks(test.run.mocks, self._names)
        self._replay = None
        middleware: list[Middleware] = [self._mocks, self._inputs]
        if recording:
            self._replay = Replay(recording, Places(test.tool_file, request.folder, request.workspace or Path()))
            middleware.insert(0, ReplayedCalls(self._replay, test, self._names))
        self.run = engine.start(
            request._replace(needs_services=not recording, checks_replies=test.run.expect.conforms),
            self._user,
            self._replay or LiveModels(),
            sink=self._collector.add,
            action=self._call,
            middleware=middleware,
        )

    @property
    def has_every_verdict(self) -> bool:
        return sum(each.is_given for each in self._verdicts) == len(self._expect.judge)

    @property
    def seconds(self) -> float:
        """The finished run's time. The first model to be asked would seem the slowest if delays were counted."""
        whole, *_ = endings = list(filter(None, self.run.calls.values()))
        return max(whole.seconds - seconds_delayed((each.started, each.call.details) for each in endings), 0)

    async def failures(self, judge_model: str) -> list[Failure]:
        """What the finished run has left undone. This asks its judges and scorers."""
        expect, outcome = self._expect, self.run.finished.result()
        broken = self._replay.failures if self._replay else []
        if fatal := self._mocks.failure or (self._replay and self._replay.staleness):
            return [*broken, fatal]
        if outcome.ending not in JUDGED_ENDINGS:
            return [Failure(outcome.message or str(outcome))]
        calls = unmet_calls(expect, self.run, self._names, self._inputs.by_call)
        found = [*self._user.failures(), *calls, *broken, *await self._of_the_output()]
        if outcome.exit_code != expect.exit:
            why = f" ({outcome.message})" if outcome.message else ""
            difference = f"--- expected\n+++ actual\n-exit {expect.exit}\n+exit {outcome.exit_code}"
            words = f"the exit code is {outcome.exit_code}, not {expect.exit}{why}"
            return [Failure(words, "" if any(each.detail for each in found) else difference), *found]
        return found + await self._of_the_graders(judge_model)

    def recording(self) -> Recording:
        """Raises `FileError`."""
        judged = zip(self._expect.judge, self._verdicts, strict=True)
        verdicts = (RecordedVerdict(text, self._output, each.passes, each.reason) for text, each in judged)
        return whole_recording(self.run, self._test.tool_file, self._saved, verdicts)

    async def attempt(self, failures: list[Failure]) -> Attempt:
        """The finished run as a report has it, with the failures in one line, and in full with what its calls said."""
        details, mask = [each.detail for each in failures], self._unfit.mask
        if failures and not (self._replay and self._replay.staleness and not self._replay.failures):
            has_stand_ins = bool(self._replay and self._replay.has_given_a_stand_in)
            details += [_ABOUT_STAND_INS * has_stand_ins, failed_calls_report(self.run), self._log()]
        called = (each for each in made_calls(self.run.calls) if each.call.role is Role.CALLED)
        grades = [*self._verdicts, *self._scores]
        scores = [each.score for each in grades if each.score is not None]
        return Attempt(
            mask("; ".join(each.words for each in failures)),
            mask("\n\n".join(filter(None, details))),
            mask(self.run.call.input),
            mask(self._output),
            tuple(CallSummary(mask(each.call.name), mask(each.call.input), each.has_failed) for each in called),
            tuple(mask(self._names.title(each.tool)) for each in self._expect.calls),
            tuple(mask(each.reason) for each in grades if each.reason),
            sum(scores) / len(scores) if scores else None,
            self.seconds,
            await Usage.of(self.run),
            Usage.total(each.usage for each in grades),
        )

    @cached_property
    def _unfit(self) -> Secrets:
        return self.run.unfit_to_store(self._collector.keeps)

    @cached_property
    def _output(self) -> str:
        output = tested_output(self.run, self._collector)
        return (
            f"[It is larger than the limit of {limit_in_words(self._collector.keeps)}.]" if output is None else output
        )

    async def _call(self, context: CallContext, tool: LoadedTool) -> None:
        saved = self._saved
        if named := [*(mock.tool for mock in saved.mocks), *saved.recorded, *saved.real]:
            self._names.learn(tool)
            # With a slip in a mock's name, the real tool would run.
            if doubt := next(filter(None, (self._names.doubt_about(name) for name in named)), ""):
                raise NotStartedError(f"nothing was run, since {doubt}")
        elif self._expect.calls or self._expect.never:
            self._names.learn(tool)
        if self._test.row:
            self._take_cells(self._test.row, context, tool)
        if self._replay:
            self._replay.given = digest_of(self._saved)
        await call_tool(context, tool)

    def _take_cells(self, row: Row, context: CallContext, tool: LoadedTool) -> None:
        """Only a loaded tool tells which columns are its parameters, since it may be a server's."""
        run, names = context.run, Shape(input_schema(tool.tool)).names
        if not (row.is_mentioned or row.cells.keys() & {"input", *map(key_of, names)}):
            cause = f"no column of {row.table.name} is 'input', a parameter of {brief(tool.title)} or used as {{{{…}}}}"
            raise NotStartedError(f"every row would run the same: {cause}")
        self._saved = saved = with_cells(self._saved, row.cells, names)
        request = context.request._replace(input=saved.input, arguments={**saved.arguments, **self._arguments})
        run.secrets.add(request_secrets(request))
        run.scope.request = request._replace(arguments=accepted_arguments(tool, request))
        run.type_input(tool.tool)

    async def _of_the_output(self) -> list[Failure]:
        if not (self._expect.reads_output or self._expect.judge or self._expect.scorer):
            return []
        if (output := tested_output(self.run, self._collector)) is None:
            return [Failure(f"the output is larger than the limit of {limit_in_words(self._collector.keeps)}")]
        masks = [self.run.secrets.mask, lambda text: self._unfit.mask(text)]
        if len(output) <= _SHORT_OUTPUT and not (self._expect.matches or self._expect.json):
            return list(unmet(self._expect, output, masks))  # The trip to a thread would take longer.
        return await asyncio.to_thread(lambda: list(unmet(self._expect, output, masks)))

    async def _of_the_graders(self, judge_model: str) -> list[Failure]:
        """A scorer is the author's own, and gets the real result. A judge gets no secret."""
        for scorer in self._expect.scorer:
            self._scores.append(await self._graders.score(scorer, evidence_of(self.run, self._output, str)))
        for statement in self._expect.judge:
            if not self._replay:
                evidence = evidence_of(self.run, self._output, self._unfit.mask)
                self._verdicts.append(await self._graders.judge(statement, evidence, judge_model))
                continue
            try:
                then = self._replay.verdict_on(statement, self._output)
            except AbortError:
                break
            self._verdicts.append(Grade(judge_title(statement), then.passes, self._replay.restored(then.reason)))
        failures = [each.failure for each in (*self._scores, *self._verdicts)]
        return list(filter(None, [*failures, self._replay.staleness if self._replay else None]))

    def _log(self) -> str:
        tails = (call.spool.tail(_LOG_SIZE, (Stream.STDERR, Stream.NOTE)) for call in self.run.calls)
        lines = self._unfit.mask("\n".join(filter(None, tails)))[-_LOG_SIZE:].expandtabs(4).splitlines()
        return "\n".join(["Standard error:", *(f"  {visible(line)}" for line in lines)]) if lines else ""


class _RealInputs(Middleware):
    """A call shows its input masked, but a test is held to the real one."""

    def __init__(self) -> None:
        self.by_call: dict[Call, str] = {}

    async def around_call(self, work: Work, context: CallContext) -> None:
        if context.input != context.output.call.input:
            self.by_call[context.output.call] = context.input
        await work(context)


class _ScriptedUser:
    """The test's messages go to the chat in turn. Every other question goes to the real user."""

    can_chat = True

    def __init__(self, user: User, messages: Iterable[str]) -> None:
        self.terminal, self.approve, self.answer, self.permit = user.terminal, user.approve, user.answer, user.permit
        self._unsent = deque(messages)
        self._last = ""
        self._sent_at = 0
        self._failure: Failure | None = None

    async def chat(self, run: Call, name: str) -> str | None:
        # A reply that fails does not end a chat. It only says why, on standard error.
        said = run.spool.text(self._sent_at, run.spool.end, (Stream.STDERR,))
        if self._last and said and not self._failure:
            why = visible(said.strip())
            self._failure = Failure(f"the reply to {brief(self._last)} failed: {why}")
        self._last = self._unsent.popleft() if self._unsent and not self._failure else ""
        self._sent_at = run.spool.end
        return self._last or None

    def failures(self) -> Iterator[Failure]:
        if self._failure:
            yield self._failure
        elif self._unsent:
            yield Failure(f"the message {brief(self._unsent[0])} was not sent: the tool is no chat, or had ended it")


def tested_output(run: Run, collector: Collector) -> str | None:
    """The run's real result, or None if not all of it was kept. That of a credential tool is never shown."""
    if not collector.is_whole:
        return None
    text = "" if run.output.is_secret else collector.text
    return text.replace("\r\n", "\n") if sys.platform == "win32" else text
