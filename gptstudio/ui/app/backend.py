"""The parts of GPT Studio that have no Qt in them, as the window sets them up, and the user that they ask."""

import asyncio
from collections.abc import Mapping

from PySide6.QtWidgets import QWidget

from gptstudio.agent import LiveModels
from gptstudio.composition import new_engine
from gptstudio.config.config import Config
from gptstudio.config.settings import Settings
from gptstudio.history.store import History
from gptstudio.runtime.events import Call
from gptstudio.runtime.questions.user import Approval, Consent, Permission, Question, UnansweredError
from gptstudio.ui.app.chats import Chats
from gptstudio.ui.app.file_edits import FileEdits
from gptstudio.ui.calls.questions import ApprovalDialog, QuestionDialog
from gptstudio.ui.shell.window import MainWindow
from gptstudio.ui.widgets.dialogs import choose


class WindowUser:
    """The user is asked one thing at a time, since several runs may have questions at once."""

    can_chat = True
    terminal = None

    def __init__(self, window: QWidget, chats: Chats) -> None:
        self._window = window
        self._chats = chats
        self._turn = asyncio.Lock()

    async def chat(self, run: Call, name: str) -> str | None:
        return await self._chats.next_message(run, name)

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
        async with self._turn:
            return await choose(self._window, permission.question, detail, permission.action) is not None


class Backend:
    def __init__(self, settings: Settings, window: MainWindow, chats: Chats, files: FileEdits) -> None:
        self.config = Config(settings)
        self.engine = new_engine(self.config)
        self.engine.services.amend_file = files.amend
        self.history = History(settings, window.warn)
        self.user = WindowUser(window, chats)
        self.model_client = LiveModels()

    async def close(self) -> None:
        await self.engine.close()
        await self.history.flush()
