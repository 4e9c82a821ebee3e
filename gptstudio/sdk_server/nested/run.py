"""One nested run, from its request to the last event of its stream."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from typing import TYPE_CHECKING, Any

from gptstudio.formats.encoding import text_and_loss
from gptstudio.language.body import BodyKind
from gptstudio.library.files import absolute
from gptstudio.library.program import LoadedTool
from gptstudio.library.program_json import program_json, reached_tools, tool_id
from gptstudio.runtime.call import CallContext, Middleware, Work
from gptstudio.runtime.credentials.gathering import run_credential_tool
from gptstudio.runtime.engine import gives_a_credential
from gptstudio.runtime.events import Role
from gptstudio.runtime.loading import load
from gptstudio.runtime.outcome import CallError, failure_of
from gptstudio.runtime.processes.process import uninterrupted
from gptstudio.runtime.spool import Stream
from gptstudio.runtime.variables import Variables, to_bytes, workspace_variables
from gptstudio.sdk_server.creations import temporary_workspace
from gptstudio.sdk_server.members import Members, failure_text, timestamp
from gptstudio.sdk_server.nested.calls import NOT_YET, CallReports, EventStream
from gptstudio.sdk_server.nested.options import nested_context
from gptstudio.sdk_server.nested.user import NestedUser
from gptstudio.sdk_server.programs import Program
from gptstudio.sdk_server.request import SdkRequest

if TYPE_CHECKING:
    from gptstudio.sdk_server.nested.chat import Chat

_ABORTED = "ABORTED BY USER"
_DENIED = "Tool call request has been denied"
_TAIL = 2**16
# These need no confirmation. Of `#!sys.call`, the body that it borrows does.
_PASSIVE_BODIES = (BodyKind.BUNDLE, BodyKind.CALL, BodyKind.ECHO, BodyKind.PROMPT)
_PASSIVE_BUILTINS = (
    "sys.abort",
    "sys.chat.",
    "sys.context",
    "sys.datasets.filter",
    "sys.model.provider.credential",
    "sys.prompt",
    "sys.time.now",
)


class NestedRun(Middleware):
    """A nested run stands around each of its own calls, to report it, have it confirmed, or take a turn of a chat."""

    def __init__(self, request: SdkRequest) -> None:
        body = request.body
        self.events = EventStream()
        self._request = request
        self._reports = CallReports(self.events)
        self._program = Program(body, request.caller.folder)
        self._chat: Chat | None = None
        self._confirms = body.flag("confirm")
        self._context = nested_context(request, self._program, NestedUser(request, self.events), self._reports.hear)
        self._context.middleware = [*self._context.middleware, self]
        self._frame: dict[str, Any] = {"id": os.urandom(8).hex(), "input": body.text("input"), "end": NOT_YET}
        self._is_aborted = False
        self._said = ""

    async def start(self) -> asyncio.Task[str]:
        """Load the tool, and begin to call it. What fails before that is raised; the rest is told in the stream."""
        scope, body = self._context.scope, self._request.body
        if workspace := body.path("workspace"):
            folder = self._request.workspace(workspace).root if "://" in workspace else scope.request.folder / workspace
            scope.request = scope.request._replace(workspace=absolute(folder))
            folder.mkdir(parents=True, exist_ok=True)
        tool = await load(self._context, self._program.find)
        if any(each.is_chat for each in reached_tools(tool)):
            from gptstudio.sdk_server.nested.chat import Chat  # It needs pydantic, which is slow to import.

            self._chat = Chat(body.text("chatState"))
        self._frame |= {"program": _program_without_secrets(tool), "start": timestamp(time.time())}
        self.events.send({"run": {"type": "runStart", **self._frame, "state": "running"}})
        task = self._request.caller.start(self._call(tool, is_workspace_given=bool(workspace)))
        task.add_done_callback(self._finish)
        assert self._context.caller
        self._context.caller.adopt(task)
        return task

    async def around_call(self, work: Work, context: CallContext) -> None:
        with nullcontext() if context.output.call.role is Role.SET_UP else self._reports.reporting(context):
            await work(context)

    async def around_body(self, work: Work, context: CallContext) -> None:
        if self._confirms and _acts(context.tool) and (refusal := await self._refusal(context)):
            context.output.give(refusal)
        elif self._chat and self._chat.takes_part(context):
            await self._chat.take_turn(context)
        else:
            await work(context)

    async def _call(self, tool: LoadedTool, *, is_workspace_given: bool) -> str:
        is_credential = gives_a_credential(tool) and bool(tool.tool.body.text)

        async def work(context: CallContext) -> None:
            try:
                await (run_credential_tool if is_credential else context.runner.run_tool)(context)
            finally:
                self._said, loss = text_and_loss(b"" if is_credential else to_bytes(context.output.result))
                if loss:
                    context.output.warn(f"The result of {tool.title} {loss}.")

        task = asyncio.current_task()
        assert task
        with self._request.caller.expecting(f"/abort/{self._frame['id']}") as abort:
            abort.add_done_callback(lambda _: self._abort(task))
            async with self._workspace(is_given=is_workspace_given):
                role = Role.CREDENTIAL if is_credential else Role.CALLED
                (await self._context.call(tool, self._frame["input"], role, work=work)).checked()
        return self._said

    @asynccontextmanager
    async def _workspace(self, *, is_given: bool) -> AsyncIterator[None]:
        """Give the calls the workspace that was asked for, or a fresh one that lasts as long as the block."""
        context, fresh = self._context, None if is_given else temporary_workspace()
        folder = fresh.name if fresh else str(context.request.workspace)
        context.variables = context.scope.variables = _in_workspace(context.variables, folder)
        try:
            yield
        finally:
            if fresh:
                await uninterrupted(asyncio.to_thread(fresh.cleanup))

    async def _refusal(self, context: CallContext) -> str:
        """Ask the caller whether a body may run. If not, this text is the body's result."""
        reported = self._reports.around(context.output.call)
        assert reported
        with self._request.caller.expecting(f"/confirm/{reported.id}") as reply:
            reported.tell("callConfirm")
            answer = Members(await reply)
        return "" if answer.get("accept") is True else str(answer.get("message") or _DENIED)

    def _abort(self, task: asyncio.Task[Any]) -> None:
        self._is_aborted = True
        task.cancel()

    def _finish(self, task: asyncio.Task[str]) -> None:
        failure = failure_of(task)
        output = error = ""
        if task.cancelled() and self._is_aborted:
            output = f"{self._said}\n{_ABORTED}"
        elif failure:
            error = self._with_output(failure)
        else:
            output = task.result()
        state, speaker = (self._chat.state(), self._chat.speaker) if self._chat and not error else (None, "")
        ending = {"output": output, "error": error, "state": "error" if error else "continue" if state else "finished"}
        self.events.send({"run": {"type": "runFinish", **self._frame, "end": timestamp(time.time()), **ending}})
        result = {"done": not state, "content": output, "toolID": speaker, "state": state}
        self.events.send({"stderr": error} if error else {"stdout": result})
        self.events.close()

    def _with_output(self, failure: BaseException) -> str:
        """Why the run failed, the end of its result, and the standard error of each call that failed with it."""
        spools = failure.spools if isinstance(failure, CallError) else ()
        said = (spool.tail(_TAIL, (Stream.STDERR,)) for spool in spools)
        return "\n".join(filter(None, [failure_text(failure), self._said[-_TAIL:].strip(), *said]))


def _acts(tool: LoadedTool) -> bool:
    kind = tool.tool.body.kind
    return not (tool.title.startswith(_PASSIVE_BUILTINS) if kind is BodyKind.BUILTIN else kind in _PASSIVE_BODIES)


def _in_workspace(variables: Variables, folder: str) -> Variables:
    own = workspace_variables(folder)
    given = {name: value for name, value in variables.given.items() if name not in own}
    return variables._replace(inherited={**variables.inherited, **own}, given=given)


def _program_without_secrets(entry: LoadedTool) -> dict[str, Any]:
    """The body of a credential tool may be its secret."""
    program = program_json(entry)
    for tool in reached_tools(entry):
        for link in tool.credentials():
            program["toolSet"][tool_id(link.target)]["instructions"] = ""
    return program
