"""How a call ended."""

import asyncio
import signal
from enum import Enum
from typing import Any, NamedTuple

from gptstudio.formats.problems import FileError, Problem, cause_of
from gptstudio.runtime.spool import Spool


class Ending(Enum):
    EXITED = "exited"
    FAILED = "failed"
    NOT_STARTED = "could not start"
    STOPPED = "stopped"
    TIMED_OUT = "timed out"


class Outcome(NamedTuple):
    ending: Ending
    code: int = 0
    """The tool's exit code if it exited, or that of the signal which stopped the run."""
    message: str = ""
    is_about_models: bool = False
    """Whether the settings of the model services could mend it."""

    def __str__(self) -> str:
        return f"exit {self.code}" if self.ending is Ending.EXITED else self.ending.value

    @property
    def predicate(self) -> str:
        """What the tool did, to follow its name."""
        if self.ending is Ending.STOPPED:
            return "was stopped"
        return f"failed: {self.message}" if self.message else f"exited with code {self.code}"

    @property
    def is_success(self) -> bool:
        return self.ending is Ending.EXITED and self.code == 0

    @property
    def exit_code(self) -> int:
        """What `gptstudio run` exits with."""
        codes = {Ending.FAILED: 1, Ending.NOT_STARTED: 2, Ending.TIMED_OUT: 124, Ending.STOPPED: 130}
        return self.code or codes.get(self.ending, 0)

    @classmethod
    def exited(cls, code: int) -> "Outcome":
        """The outcome for a process's return code, which is negative if a signal ended it."""
        if code >= 0:
            return cls(Ending.EXITED, code)
        return cls(Ending.EXITED, 128 - code, f"ended by signal {-code} ({signal.strsignal(-code)})")


SUCCESS = Outcome(Ending.EXITED)
STOPPED = Outcome(Ending.STOPPED)


class CallError(Exception):
    """An error that ends the current call with an outcome other than success."""

    def __init__(self, why: Outcome | str) -> None:
        self.outcome = why if isinstance(why, Outcome) else Outcome(Ending.FAILED, message=why)
        self.spools: tuple[Spool, ...] = ()
        """The output of each call that has failed of this error, the innermost first."""
        super().__init__(self.outcome.message or str(self.outcome))


class NotStartedError(CallError):
    def __init__(self, message: str) -> None:
        super().__init__(Outcome(Ending.NOT_STARTED, message=message))


class RefusedHostError(CallError):
    """The sandbox has refused a host."""


class AbortError(CallError):
    """An error that fails the whole run. Any other failure of a call that a model has made goes back to the model."""


def check_exit(code: int) -> None:
    if code:
        raise CallError(Outcome.exited(code))


def failure_of(task: asyncio.Future[Any]) -> BaseException | None:
    """What a finished task has ended of, be it a cancellation."""
    return asyncio.CancelledError() if task.cancelled() else task.exception()


def outcome_of(error: BaseException) -> Outcome:
    match error:
        case CallError():
            return error.outcome
        case asyncio.CancelledError():
            return Outcome(Ending.STOPPED)
        case FileError():
            return Outcome(Ending.NOT_STARTED, message=str(error))
        case OSError():
            cause = str(Problem(str(error.filename), cause_of(error))) if error.filename else cause_of(error)
            return Outcome(Ending.FAILED, message=cause)
    return Outcome(Ending.FAILED, message=f"GPT Studio met a fault of its own: {error!r}")
