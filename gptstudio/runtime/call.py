"""A call in progress, and the one door through which it makes others."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from gptstudio.library.program import Link, LoadedTool
from gptstudio.library.server_tools import Listing
from gptstudio.runtime.events import Call, Role
from gptstudio.runtime.inputs import arguments_of
from gptstudio.runtime.outcome import SUCCESS, AbortError, CallError, Ending, outcome_of
from gptstudio.runtime.output.call_output import CallOutput
from gptstudio.runtime.processes.process import uninterrupted
from gptstudio.runtime.questions.user import User
from gptstudio.runtime.request import RunRequest
from gptstudio.runtime.run import Run, Scope
from gptstudio.runtime.sandbox import confined_to
from gptstudio.runtime.spool import Spool, Stream
from gptstudio.runtime.variables import Origin, Variables
from gptstudio.secrets.masking import MASK, Secrets

if TYPE_CHECKING:
    from gptstudio.runtime.models import Turn
    from gptstudio.runtime.sandbox.sandbox import Sandbox

DEPTH_LIMIT = 64
CALL_LIMIT = 10_000
_UNSEEN = (Role.CONTEXT, Role.INPUT_FILTER, Role.OUTPUT_FILTER)
"""The calls whose result only a console shows, although that of a failure may be its cause."""
_LAST_WORDS = 2000
_AROUND_A_TOOL = (Role.INPUT_FILTER, Role.CREDENTIAL, Role.CONTEXT, Role.OUTPUT_FILTER)

Work = Callable[["CallContext"], Awaitable[None]]
"""What a call does. It writes its result to `context.output`, and raises `CallError` to fail."""


class ToolRunner(Protocol):
    """The work of a call to a tool. `runtime.steps` does it."""

    async def run_tool(self, context: "CallContext") -> None:
        """Run all the steps of the context's tool."""

    async def run_body(self, context: "CallContext") -> None:
        """Run only the body of the context's tool."""

    async def connect(self, context: "CallContext") -> Listing:
        """List the tools of the context's block."""


class Middleware:
    """What stands around each call to a tool. It does the work that it is given, or something else in its place."""

    async def around_call(self, work: Work, context: "CallContext") -> None:
        """The work is the whole call, from its input filters to its output filters."""
        await work(context)

    async def around_steps(self, work: Work, context: "CallContext") -> None:
        """The work is all that follows once the input has been accepted."""
        await work(context)

    async def around_body(self, work: Work, context: "CallContext") -> None:
        """The work is the body alone, whose input, credentials and context are ready."""
        await work(context)


class SdkServer(Protocol):
    """What the process of a tool talks to: through one of gptscript's SDKs, or to put a question to the user."""

    def admitted(
        self, context: "CallContext", tool: LoadedTool, variables: Variables, secrets: Secrets, token: str = ""
    ) -> AbstractAsyncContextManager[Mapping[str, str]]:
        """Answer one process, and give the variables that lead it here. What it has begun ends with the block."""

    def serve(self, token: str, context: "CallContext") -> None:
        """Take note that the daemon with that token works for one more call."""

    async def close(self) -> None: ...


class Result(NamedTuple):
    """What has come of a call."""

    call: Call
    text: str
    """The call's standard output, with its secrets."""
    error: CallError | None = None
    """Why the call failed, in words that its caller can fail with."""

    def checked(self) -> str:
        """The text of a call that has succeeded. Raises the error of one that has not."""
        if self.error:
            raise self.error
        return self.text


class CallContext:
    """All that one call can reach."""

    def __init__(self, run: Run, runner: ToolRunner, sdk: SdkServer, caller: "CallContext | None" = None) -> None:
        self.run = run
        self.runner = runner
        self.sdk = sdk
        self.caller = caller
        self.scope: Scope = caller.scope if caller else run.scope
        self.output: CallOutput = caller.output if caller else run.output
        self.variables: Variables = caller.variables if caller else run.scope.variables
        self.input = ""
        self.origin: Origin = caller.origin if caller else Origin()
        self.latest_message: str | None = None
        """What the user has last said in this call's chat, after its first input."""
        self.context_text: str = caller.context_text if caller else ""
        """What the tool's context tools have given."""
        self.agents: Sequence[Link] = ()
        """The `Agents:` list that the tool was called from."""
        self.messages: Callable[[], list[tuple[str, str]]] | None = None
        """A prompt's conversation so far, as roles and texts."""
        self.earlier_turns: tuple[Turn, ...] = ()
        """A conversation for a prompt to go on with, in place of its input."""
        self.middleware: Sequence[Middleware] = caller.middleware if caller else ()
        """What stands around the calls from here down, the innermost first."""
        self.needs_credentials = True
        """False if something will answer in place of the body."""
        self.sandbox: Sandbox | None = caller.sandbox if caller else None
        self.has_ended = False
        self._adopted: set[asyncio.Task[Any]] = set()
        self._tool: LoadedTool | None = None
        self._depth: int = caller._depth if caller else 1

    @property
    def tool(self) -> LoadedTool:
        """The tool that is called. A call to no tool, such as a request to a model, belongs to its caller's."""
        if self._tool:
            return self._tool
        assert self.caller, "the run has not found its tool yet"
        return self.caller.tool

    @property
    def secrets(self) -> Secrets:
        return self.run.secrets

    @property
    def request(self) -> RunRequest:
        return self.scope.request

    @property
    def user(self) -> User:
        return self.scope.user

    @property
    def folder(self) -> Path:
        """The working folder."""
        return self.request.folder

    @property
    def is_top(self) -> bool:
        """Whether the tool is the one that its run was started for."""
        return len(list(self.tool_calls())) == 1

    def replace_tool(self, tool: LoadedTool) -> None:
        """Go on with a later version of the tool."""
        assert self._tool, "this is not the call to a tool"
        self._tool = self.run.tools[self.output.call] = tool

    def arguments(self) -> dict[str, Any]:
        """The input of a tool that has a schema, which has been accepted as a JSON object."""
        return arguments_of(self.input)

    def body_variables(self) -> dict[str, str]:
        return self.variables.for_body(self.tool, self.input, self.context_text, self.origin)

    def tool_calls(self) -> Iterator["CallContext"]:
        """The calls to tools that this call is inside of, itself included, outwards to the first of its run."""
        context: CallContext | None = self
        while context and context.scope is self.scope:
            if context._tool:
                yield context
            context = context.caller

    def nested(self, scope: Scope) -> "CallContext":
        """This same call, as the start of a nested run."""
        start = CallContext(self.run, self.runner, self.sdk, self)
        start.scope, start.variables = scope, scope.variables
        return start

    def adopt(self, task: asyncio.Task[Any]) -> None:
        """Make a task that this call does not wait for end before it does."""
        if self.has_ended:
            task.cancel()
        self._adopted.add(task)
        task.add_done_callback(self._adopted.discard)

    async def perform(self, work: Work) -> None:
        try:
            with confined_to(self.sandbox):
                await work(self)
        finally:
            self.has_ended = True
            await end_tasks(self._adopted)

    async def call(
        self,
        target: LoadedTool | str,
        input_: str = "",
        role: Role = Role.CALLED,
        *,
        work: Work | None = None,
        variables: Variables | None = None,
        agents: Sequence[Link] = (),
        gives_result: bool = False,
        declared: Collection[str] = (),
    ) -> Result:
        """Make a call within this one. Every call of a run is made here.

        The target is a tool, whose steps are run unless other `work` is given, or else the title of some `work`. With
        `gives_result`, the call's result and its failure are this call's too. `declared` names the members that this
        tool's author has added to the input. A failure is returned; what is raised ends the whole run.
        """
        title, tool = (target, None) if isinstance(target, str) else (target.title, target)
        # The run has announced its own call already, since finding its tool may take calls that belong under it.
        is_announced = role is Role.RUN
        output = self.output if is_announced else self._open(title, tool, role, input_, gives_result=gives_result)
        callee = CallContext(self.run, self.runner, self.sdk, self)
        callee.output, callee.variables = output, variables or self.variables
        callee._depth += not is_announced
        callee._tool, callee.input, callee.agents = tool, input_, agents
        if tool:
            self.run.tools[output.call] = tool
            callee.origin = self._origin_for(tool, role, declared, is_handed_over=gives_result)
        call = output.call
        work = work or self.runner.run_tool
        if tool and (own := callee.variables.for_tool(tool)) is not callee.variables:
            callee.variables, work = own, partial(_explaining_withheld, work)
        for each in self.middleware if tool else ():
            work = partial(each.around_call, work)
        if is_announced:
            await callee.perform(work)
            return Result(call, output.result)
        try:
            await callee.perform(work)
        except BaseException as error:
            outcome = output.finish(outcome_of(error))
            if isinstance(error, AbortError) or not isinstance(error, CallError | OSError):
                raise
            failure = error if isinstance(error, CallError) else CallError(outcome)
            spools = (*failure.spools, call.spool)
            if not (gives_result or role in (Role.BODY, Role.MODEL)):
                said = (
                    call.spool.tail(_LAST_WORDS, (Stream.STDOUT,))
                    if role in _UNSEEN and outcome.ending is Ending.EXITED
                    else ""
                )
                message = f"{_described(call)} {outcome.predicate}\n{said}".rstrip()
                failure = CallError(outcome._replace(ending=Ending.FAILED, code=0, message=message))
            elif role is Role.BODY and output.is_secret:
                failure = CallError(outcome)  # Only the outcome has the reason that a credential tool printed.
            failure.spools = spools
            return Result(call, output.result, failure)
        output.finish(SUCCESS)
        return Result(call, output.result)

    def _origin_for(self, tool: LoadedTool, role: Role, named: Collection[str], *, is_handed_over: bool) -> Origin:
        is_passed_on = role in _AROUND_A_TOOL
        # A prompt's parameters say nothing of what its model sends.
        is_ours = is_passed_on or is_handed_over or not any(self.tool_calls())
        own = [parameter.name for parameter in tool.tool.parameters]
        is_users = role is Role.RUN or (is_handed_over and self.origin.is_users)
        declared = frozenset([*own, *named, *(self.origin.declared if is_ours else ())])
        return Origin(declared, is_users and not own, is_passed_on or (is_handed_over and self.origin.is_passed_on))

    def _open(self, title: str, tool: LoadedTool | None, role: Role, input_: str, *, gives_result: bool) -> CallOutput:
        if self._depth == DEPTH_LIMIT:
            raise AbortError(f"at '{title}', calls are nested deeper than the limit of {DEPTH_LIMIT}")
        if self.run.calls_made == CALL_LIMIT:
            raise AbortError(f"at '{title}', the run has made more calls than the limit of {CALL_LIMIT:,}")
        self.run.calls_made += 1
        # Within a call that makes a secret, any input or result may be that secret.
        shown = MASK if self.output.is_secret and input_ else self.run.shown_input(input_, tool)
        sink = partial(self.output.write, Stream.STDOUT) if gives_result else None
        output = CallOutput(
            Call(title, role, shown, Spool(), self.output.call), self.secrets, self.scope.listener, sink
        )
        if self.output.is_secret and role is not Role.SET_UP:
            output.make_secret()
        return output


async def _explaining_withheld(work: Work, context: CallContext) -> None:
    try:
        await work(context)
    except CallError:
        if note := context.variables.withholding_note:
            context.output.note(note)
        raise


async def end_tasks(tasks: Collection[asyncio.Task[Any]]) -> None:
    """Cancel those tasks, and wait until they have ended, even through a Stop."""
    for task in tasks:
        task.cancel()
    if tasks:
        await uninterrupted(asyncio.gather(*tasks, return_exceptions=True))


def _described(call: Call) -> str:
    if call.role is Role.SET_UP:
        return call.name
    return f"the {call.role.value}{' tool' if call.role in (Role.CONTEXT, Role.CREDENTIAL) else ''} '{call.name}'"
