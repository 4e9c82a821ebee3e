"""The user of a test that holds a chat."""

from collections import deque
from collections.abc import Iterable, Iterator

from gptstudio.runtime.events import Call
from gptstudio.runtime.questions.user import User
from gptstudio.runtime.spool import Stream
from gptstudio.saved_runs.differences import Failure, brief, visible


class ScriptedUser:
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
