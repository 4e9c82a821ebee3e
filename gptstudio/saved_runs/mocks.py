"""Mocks, which answer for tools in a test."""

from collections.abc import Sequence
from typing import NoReturn

from gptstudio.runtime.call import CallContext, Middleware, Work
from gptstudio.runtime.events import Role
from gptstudio.runtime.inputs import arguments_of
from gptstudio.runtime.outcome import AbortError, CallError
from gptstudio.saved_runs.calls import ToolNames, has_arguments
from gptstudio.saved_runs.differences import Failure, brief, diff, visible
from gptstudio.saved_runs.model import Mock
from gptstudio.saved_runs.values import shown


class Mocks(Middleware):
    """A mock answers only an input that the tool itself would accept."""

    def __init__(self, mocks: Sequence[Mock], names: ToolNames) -> None:
        self._mocks = mocks
        self._names = names
        self.failure: Failure | None = None
        """Why a call could not be answered. It is kept here, since a tool may outlive the error."""

    async def around_steps(self, work: Work, context: CallContext) -> None:
        if not self._answer(context):
            await work(context)

    async def around_body(self, work: Work, context: CallContext) -> None:
        """`#!sys.call` borrows a body without its steps."""
        if not self._answer(context):
            await work(context)

    def _answer(self, context: CallContext) -> bool:
        output, name = context.output, brief(context.tool.title)
        own = [mock for mock in self._mocks if self._names.any_names([mock.tool], context.tool)]
        if not own or output.call.role is Role.SET_UP:
            return False
        if output.call.role is Role.RUN:
            self._refuse(f"{name} is the tool under test, so a mock of it would test nothing")
        if output.is_secret:  # What it gives could end up in the keyring.
            self._refuse(f"{name} makes a credential, which cannot be mocked; use --credential-override")
        given = arguments_of(output.call.input), arguments_of(context.input)
        if not (mock := next((each for each in own if has_arguments(each.arguments, *given)), None)):
            mocked, made = "".join(f"{shown(each.arguments)}\n" for each in own), shown(given[0])
            words = f"no mock of {name} matches its call with {visible(made)}, so that was not made"
            self._refuse(words, diff("mocked arguments", mocked, f"{made}\n"))
        output.note("The tool did not run. A mock has answered.")
        if mock.error is not None:
            raise CallError(mock.error)
        output.give(mock.output or "")
        return True

    def _refuse(self, words: str, detail: str = "") -> NoReturn:
        self.failure = self.failure or Failure(words, detail)
        raise AbortError(words)
