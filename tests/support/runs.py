import asyncio

import pytest

from gptstudio.agent import LiveModels
from gptstudio.composition import new_engine
from gptstudio.config.config import Config
from gptstudio.config.settings import Settings
from gptstudio.library.tool_ref import ToolRef
from gptstudio.runtime.events import CallFinished, CallStarted
from gptstudio.runtime.questions.user import UnansweredError
from gptstudio.runtime.request import RunRequest


def gpt(*blocks):
    return "\n---\n".join(blocks) + "\n"


def spooled(spool):
    return b"".join(data for _, data in spool.read(0, spool.end)).decode(errors="replace")


class ScriptedUser:
    can_chat = True
    terminal = None

    def __init__(self):
        self.answers = []
        self.agrees = True
        self.questions = []
        self.permissions = []
        self.messages = []
        self.consents = []
        self.approvals = []

    async def chat(self, run, name):
        return self.messages.pop(0) if self.messages else None

    async def approve(self, approval):
        self.approvals.append(approval)
        return self.consents.pop(0)

    async def answer(self, question):
        self.questions.append(question)
        await asyncio.sleep(0)
        if not self.answers:
            raise UnansweredError()
        answer = self.answers.pop(0)
        return await answer(question) if callable(answer) else answer

    async def permit(self, permission):
        self.permissions.append(permission)
        return self.agrees


class Watched:
    """A run with all that it has told."""

    def __init__(self, engine, user, request, **options):
        self.events = []
        self.data = bytearray()
        self.run = engine.start(
            request, user, LiveModels(), listener=self.events.append, sink=self.data.extend, **options
        )

    @property
    def result(self):
        return self.data.decode()

    @property
    def outcome(self):
        return self.run.finished.result()

    @property
    def calls(self):
        return [event.call for event in self.events if isinstance(event, CallStarted)]

    @property
    def shown(self):
        """All that a console could show."""
        messages = [event.outcome.message for event in self.events if isinstance(event, CallFinished)]
        return "\n".join([*(f"{call.input}\n{spooled(call.spool)}" for call in self.calls), *messages])


class Bench:
    """An engine, a user who follows a script, and a folder to run in."""

    def __init__(self, wait, folder, write):
        self.wait = wait
        self.user = ScriptedUser()
        self.engine = new_engine(Config(Settings(pytest.fail)))
        self._folder = folder
        self._write = write
        self._runs = []

    def start(self, *blocks, source="tool.gpt", tool=None, action=None, **request):
        if blocks:
            self._write(source, gpt(*blocks))
        options = {"action": action} if action else {}
        self._runs.append(
            Watched(self.engine, self.user, RunRequest(ToolRef(source, tool), self._folder, **request), **options)
        )
        return self._runs[-1]

    def run(self, *blocks, **request):
        watched = self.start(*blocks, **request)
        self.wait(watched.run.finished, timeout=300)
        return watched

    def result(self, *blocks, **request):
        watched = self.run(*blocks, **request)
        assert watched.outcome.is_success, watched.shown
        return watched.result.strip()

    def error(self, *blocks, **request):
        outcome = self.run(*blocks, **request).outcome
        assert not outcome.is_success
        return outcome.message

    def close(self):
        self.wait(self.engine.close())
        for watched in self._runs:
            watched.run.discard()
