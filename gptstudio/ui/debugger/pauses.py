"""The calls that wait for the user, in all of the window's runs."""

import asyncio
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, Signal

from gptstudio.ui.debugger.breakpoints import Breakpoints

if TYPE_CHECKING:
    from gptstudio.library.program import LoadedTool
    from gptstudio.runtime.call import CallContext
    from gptstudio.runtime.engine import Action
    from gptstudio.runtime.pausing import Decision, Pause
    from gptstudio.runtime.run import Run


class Waiting(NamedTuple):
    pause: "Pause"
    run: "Run"
    decision: "asyncio.Future[Decision]"


class Pauses(QObject):
    changed = Signal()

    def __init__(self, breakpoints: Breakpoints) -> None:
        super().__init__(breakpoints)
        self._breakpoints = breakpoints
        self.waiting: list[Waiting] = []
        """The paused calls, in the order in which the user gets them."""
        self.stepping: set[Run] = set()
        """The runs that will pause at their next call, whatever it is."""

    @property
    def is_active(self) -> bool:
        return bool(self.waiting or self.stepping)

    def watching(self, action: "Action") -> "Action":
        return partial(self._watch, action)

    def stops_at(self, run: "Run", tool: "LoadedTool", *, is_by_model: bool) -> bool:
        breakpoints = self._breakpoints
        return run in self.stepping or (is_by_model and breakpoints.stops_models) or breakpoints.stops_at(tool)

    async def decide(self, run: "Run", pause: "Pause") -> "Decision":
        self.waiting.append(waiting := Waiting(pause, run, asyncio.get_running_loop().create_future()))
        self.changed.emit()
        try:
            return await waiting.decision
        finally:
            if waiting in self.waiting:
                self.waiting.remove(waiting)
                self.changed.emit()

    def release(self, decision: "Decision", *, steps: bool) -> None:
        """Let the first of the waiting calls go on."""
        _, run, answer = self.waiting.pop(0)
        self.stepping = self.stepping | {run} if steps else self.stepping - {run}
        if not answer.done():
            answer.set_result(decision)
        self.changed.emit()

    def end_stepping(self) -> None:
        self.stepping = set()
        self.changed.emit()

    def stop(self) -> None:
        for run in [self.waiting[0].run] if self.waiting else self.stepping:
            run.stop()

    async def _watch(self, action: "Action", context: "CallContext", tool: "LoadedTool") -> None:
        from gptstudio.runtime.pausing import Pausing

        context.middleware = [*context.middleware, Pausing(self)]
        try:
            await action(context, tool)
        finally:
            if context.run in self.stepping:
                self.stepping.remove(context.run)
                self.changed.emit()
