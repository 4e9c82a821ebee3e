"""One run, from its start to its outcome."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from gptstudio.language.schema import names_a_secret
from gptstudio.library.files import LibraryError
from gptstudio.runtime.calls import OpenCall, Sink, outcome_of
from gptstudio.runtime.events import Call, CallStarted, Event, Listener, Role
from gptstudio.runtime.masking import MASK, Secrets
from gptstudio.runtime.outcome import STOPPED, SUCCESS, CallError, Ending, Outcome
from gptstudio.runtime.request import RunRequest
from gptstudio.runtime.spool import Spool


class Run:
    """Its spools stay readable after it has finished, until `discard`."""

    def __init__(
        self,
        request: RunRequest,
        perform: Callable[[OpenCall], Coroutine[Any, Any, None]],
        listener: Listener,
        result: Sink | None,
    ) -> None:
        self.request = request
        self._loop = asyncio.get_running_loop()
        self.finished: asyncio.Future[Outcome] = self._loop.create_future()
        self._listener = listener
        self._spools: list[Spool] = []
        self._why_stopped: Outcome | None = None
        call = Call(request.title, Role.RUN, _shown_input(request), Spool(), None)
        self._root = OpenCall(call, Secrets(request.secrets), self._tell, result or (lambda _: None))
        self.call = self._root.call
        self._task = self._loop.create_task(perform(self._root))
        self._task.add_done_callback(self._finish)
        self._timer = self._loop.call_later(request.timeout, self._time_out) if request.timeout else None

    def stop(self, why: Outcome = STOPPED) -> None:
        if not self._why_stopped:
            self._why_stopped = why
            self._task.cancel()

    def interrupt(self, why: Outcome = STOPPED) -> None:
        """End the reply that a chat is making, so that the chat can go on. With none under way, stop."""
        if self._root.turns:
            self._root.turns[-1].cancel()
        else:
            self.stop(why)

    def discard(self) -> None:
        for spool in self._spools:
            spool.close()

    def _time_out(self) -> None:
        self.stop(Outcome(Ending.TIMED_OUT, message=f"stopped at the time limit of {self.request.timeout:g} s"))

    def _tell(self, event: Event) -> None:
        if isinstance(event, CallStarted):
            self._spools.append(event.call.spool)
        self._listener(event)

    def _finish(self, task: asyncio.Task[None]) -> None:
        if self._timer:
            self._timer.cancel()
        if task.cancelled():
            outcome = self._why_stopped or STOPPED
        elif error := task.exception():
            outcome = outcome_of(error)
            if not isinstance(error, CallError | LibraryError | OSError):
                self._loop.call_exception_handler({"message": "A run failed unexpectedly", "exception": error})
        else:
            outcome = SUCCESS
        self.finished.set_result(self._root.finish(outcome))


def _shown_input(request: RunRequest) -> str:
    """With even the shortest secret argument hidden."""
    hidden = {name: MASK if names_a_secret(name) else value for name, value in request.arguments.items()}
    try:
        return request._replace(arguments=hidden).whole_input()
    except CallError:
        return request.input
