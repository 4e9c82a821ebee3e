"""What a caller is told when its request fails."""

import asyncio

from gptstudio.formats.problems import FileError
from gptstudio.runtime.outcome import CallError, outcome_of
from gptstudio.storage.workspaces import WorkspaceError


def failure_text(error: BaseException) -> str:
    """An error in words. One that is our own fault is also reported as such."""
    if isinstance(error, WorkspaceError):
        return str(error)
    if not isinstance(error, CallError | FileError | OSError | asyncio.CancelledError):
        report = {"message": "A request of an SDK failed unexpectedly", "exception": error}
        asyncio.get_running_loop().call_exception_handler(report)
    outcome = outcome_of(error)
    return outcome.message or str(outcome)
