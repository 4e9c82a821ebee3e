"""The parts of GPT Studio that have no Qt in them, as the window sets them up, and the user that they ask."""

import asyncio
import sys
from collections.abc import Callable, Mapping
from copy import copy
from typing import Protocol

from PySide6.QtWidgets import QWidget

from gptstudio.agent import LiveModels
from gptstudio.composition import new_engine
from gptstudio.config.config import Config
from gptstudio.config.settings import Settings
from gptstudio.history.store import History
from gptstudio.runtime.engine import Engine
from gptstudio.runtime.events import Call
from gptstudio.runtime.questions.messages import Message
from gptstudio.runtime.questions.user import Approval, Consent, Permission, Question, UnansweredError
from gptstudio.runtime.run import Run
from gptstudio.ui.app.chats import Chats
from gptstudio.ui.app.file_edits import FileEdits
from gptstudio.ui.calls.questions import ApprovalDialog, QuestionDialog
from gptstudio.ui.shell.window import MainWindow
from gptstudio.ui.widgets.dialogs import choose


class Runs(Protocol):
    """What the user needs of the window's runs, which in turn need the user."""

    chats: Chats
    kept: dict[Call, Run]
    move_to_sandbox: Callable[[Run, str], None] | None


class WindowUser:
    """The user is asked one thing at a time, since several runs may have questions at once."""

    can_chat = True
    terminal = None

    def __init__(self, window: QWidget, runs: Runs) -> None:
        self._window = window
        self._runs = runs
        self._turn = asyncio.Lock()
        self._find_run: Callable[[Call], Run | None] = lambda call: runs.kept.get(call)
        self._move: Callable[[Run, str], None] | None = None

    def for_runs_of(self, engine: Engine, move_to_sandbox: Callable[[Run, str], None]) -> "WindowUser":
        """The same user for runs that are not the console's. The function stops one, and makes it again inside."""
        other = copy(self)
        other._find_run, other._move = engine.running, move_to_sandbox
        return other

    async def chat(self, run: Call, name: str) -> Message | None:
        return await self._runs.chats.next_message(self._runs.kept[run], name)

    async def approve(self, approval: Approval) -> Consent:
        async with self._turn:
            return await ApprovalDialog(self._window, approval).consent()

    async def answer(self, question: Question) -> Mapping[str, str]:
        async with self._turn:
            answers = await QuestionDialog(self._window, question).reply()
        if answers is None:
            raise UnansweredError()
        return answers

    async def permit(self, permission: Permission) -> bool:
        detail = f"{permission.detail} You are asked once for each registry."
        run = self._find_run(permission.run) if permission.run and sys.platform == "linux" else None
        move, inside = self._move or self._runs.move_to_sandbox, permission.in_sandbox().action
        answers = [inside, permission.action] if run and move else [permission.action]
        async with self._turn:
            answer = await choose(self._window, permission.question, detail, *answers)
        if run and move and answer == inside:
            move(run, inside)
            await asyncio.Event().wait()  # The run has been stopped, which ends this wait.
        return answer == permission.action


class Backend:
    def __init__(self, settings: Settings, window: MainWindow, runs: Runs, files: FileEdits) -> None:
        self.config = Config(settings)
        self.engine = new_engine(self.config)
        self.engine.services.amend_file = files.amend
        self.history = History(settings, window.warn)
        self.user = WindowUser(window, runs)
        self.model_client = LiveModels()

    async def close(self) -> None:
        await self.engine.close()
        await self.history.flush()
