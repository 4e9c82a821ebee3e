"""One run of one test, and all that is wrong with it."""

import asyncio
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from gptstudio.agent import LiveModels
from gptstudio.formats.problems import limit_in_words
from gptstudio.library.program import LoadedTool
from gptstudio.runtime.call import CallContext, Middleware, Work
from gptstudio.runtime.engine import Engine, call_tool
from gptstudio.runtime.events import Call, seconds_delayed
from gptstudio.runtime.output.collector import Collector
from gptstudio.runtime.questions.user import User
from gptstudio.runtime.request import RunRequest
from gptstudio.runtime.run import Run
from gptstudio.runtime.spool import Stream
from gptstudio.saved_runs.calls import ToolNames, failed_calls_report, unmet_calls
from gptstudio.saved_runs.capturing import JUDGED_ENDINGS
from gptstudio.saved_runs.differences import Failure, brief, visible
from gptstudio.saved_runs.expectations import unmet
from gptstudio.saved_runs.model import Test
from gptstudio.saved_runs.places import Places
from gptstudio.saved_runs.recording import Recording, digest_of
from gptstudio.saved_runs.replay import Replay

_LOG_SIZE = 4000
_SHORT_OUTPUT = 4000
_ABOUT_STAND_INS = "A recording keeps no secret. The model was not told one that it used, so a tool got a stand-in."


class TestRun:
    """It starts its run at once. Whoever makes it ends and discards that."""

    def __init__(self, engine: Engine, user: User, test: Test, request: RunRequest, recording: Recording) -> None:
        self._expect = test.run.expect
        self._user = _ScriptedUser(user, test.run.messages or ())
        self._collector = Collector(limit=None)
        self._names = ToolNames()
        self._inputs = _RealInputs()
        self._replay = None
        if recording:
            places = Places(test.tool_file, request.folder, request.workspace or Path())
            self._replay = Replay(recording, places, digest_of(test.run))
        self.run = engine.start(
            request._replace(needs_services=not recording),
            self._user,
            self._replay or LiveModels(),
            sink=self._collector.add,
            action=self._call,
        )

    @property
    def tokens(self) -> int:
        return sum(sum(reply.tokens) for _, reply in self.run.requests.values() if reply and reply.tokens)

    @property
    def seconds(self) -> float:
        """The finished run's time. The first model to be asked would seem the slowest if delays were counted."""
        whole, *_ = endings = list(filter(None, self.run.calls.values()))
        return max(whole.seconds - seconds_delayed((each.started, each.call.details) for each in endings), 0)

    async def failures(self) -> list[Failure]:
        """What the finished run has left undone."""
        expect, outcome = self._expect, self.run.finished.result()
        if self._replay and self._replay.staleness:
            return [self._replay.staleness]
        if outcome.ending not in JUDGED_ENDINGS:
            return [Failure(outcome.message or str(outcome))]
        calls = unmet_calls(expect, self.run, self._names, self._inputs.by_call)
        found = [*self._user.failures(), *calls, *await self._of_the_output()]
        if outcome.exit_code != expect.exit:
            why = f" ({outcome.message})" if outcome.message else ""
            difference = f"--- expected\n+++ actual\n-exit {expect.exit}\n+exit {outcome.exit_code}"
            words = f"the exit code is {outcome.exit_code}, not {expect.exit}{why}"
            found.insert(0, Failure(words, "" if any(each.detail for each in found) else difference))
        return found

    def explained(self, failures: list[Failure]) -> tuple[str, str]:
        """The failures in one line, and in full with what the run's calls had to say."""
        if not failures:
            return "", ""
        details = [each.detail for each in failures]
        if self._replay and self._replay.staleness:
            details = details[:1]
        else:
            details += [
                _ABOUT_STAND_INS * bool(self._replay and self._replay.has_given_a_stand_in),
                failed_calls_report(self.run),
                self._log(),
            ]
        mask = self.run.unfit_to_store().mask
        return mask("; ".join(each.words for each in failures)), mask("\n\n".join(filter(None, details)))

    async def _call(self, context: CallContext, tool: LoadedTool) -> None:
        if self._expect.calls or self._expect.never:
            self._names.learn(tool)
            context.middleware = [*context.middleware, self._inputs]
        await call_tool(context, tool)

    async def _of_the_output(self) -> list[Failure]:
        if not self._expect.reads_output:
            return []
        if (output := tested_output(self.run, self._collector)) is None:
            return [Failure(f"the output is larger than the limit of {limit_in_words(self._collector.keeps)}")]
        unfit = cache(lambda: self.run.unfit_to_store(self._collector.keeps))
        masks = [self.run.secrets.mask, lambda text: unfit().mask(text)]
        if len(output) <= _SHORT_OUTPUT and not (self._expect.matches or self._expect.json):
            return list(unmet(self._expect, output, masks))  # The trip to a thread would take longer.
        return await asyncio.to_thread(lambda: list(unmet(self._expect, output, masks)))

    def _log(self) -> str:
        tails = (call.spool.tail(_LOG_SIZE, (Stream.STDERR, Stream.NOTE)) for call in self.run.calls)
        lines = self.run.unfit_to_store().mask("\n".join(filter(None, tails)))[-_LOG_SIZE:].expandtabs(4).splitlines()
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
