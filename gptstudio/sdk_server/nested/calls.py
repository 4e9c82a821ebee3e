"""A nested run's stream of events, and its calls as gptscript's `call` events. Each of those holds its whole call."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from gptstudio.library.program_json import loaded_tool_json, tool_id
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.events import Call, CallFinished, Event, OutputGrew, Role, Tokens
from gptstudio.runtime.spool import Stream
from gptstudio.runtime.variables import sendable
from gptstudio.sdk_server.members import encoded, timestamp

NOT_YET = "0001-01-01T00:00:00Z"
"""Go's zero time, for an end that has not come."""

_CATEGORIES = {
    Role.CONTEXT: "context",
    Role.CREDENTIAL: "credential",
    Role.INPUT_FILTER: "input",
    Role.OUTPUT_FILTER: "output",
}
_PROGRESS_SECONDS = 0.05
_PROGRESS_LIMIT = 2**20


class EventStream:
    """An asynchronous iterator over server-sent events."""

    def __init__(self) -> None:
        self._frames: asyncio.Queue[str | None] = asyncio.Queue()

    @property
    def is_behind(self) -> bool:
        """Whether the caller has yet to take what was sent before."""
        return not self._frames.empty()

    def send(self, event: object) -> None:
        self._frames.put_nowait(f"data: {encoded(event)}\n\n")

    def close(self) -> None:
        self.send("[DONE]")
        self._frames.put_nowait(None)

    def __aiter__(self) -> "EventStream":
        return self

    async def __anext__(self) -> str:
        if (frame := await self._frames.get()) is None:
            raise StopAsyncIteration
        return frame


class ReportedCall:
    """One call to a tool."""

    def __init__(self, context: CallContext, parent: "ReportedCall | None", events: EventStream) -> None:
        call, tool = context.output.call, context.tool
        self.id = str(call.id)
        self.is_secret: bool = call.role is Role.CREDENTIAL or bool(parent and parent.is_secret)
        self.tokens = Tokens(0, 0)
        self.sub_calls: dict[str, dict[str, str]] = {}
        self.summary = {"toolID": tool_id(tool), "input": "" if self.is_secret else context.input}
        self._output = context.output
        self._events = events
        self._progress: asyncio.TimerHandle | None = None
        self._told = ""
        # The body of a credential tool may be its secret.
        described = loaded_tool_json(tool) | ({"instructions": ""} if self.is_secret else {})
        self._members: dict[str, Any] = {
            "id": self.id,
            "parentID": parent.id if parent else "",
            "tool": described,
            "toolName": tool.title,
            "toolCategory": _CATEGORIES.get(call.role, ""),
            "displayText": f"Running {tool.title}",
            "input": self.summary["input"],
            "start": timestamp(time.time()),
            "end": NOT_YET,
        }

    @property
    def content(self) -> str:
        """The result so far. A prompt that may yet call a tool has none, only what it has shown."""
        if self.is_secret:
            return ""
        return sendable(self._output.result) or self._output.call.spool.tail(_PROGRESS_LIMIT, (Stream.STDOUT,))

    def tell(self, kind: str) -> None:
        self._told = self.content
        sent, received = self.tokens.sent, self.tokens.received
        usage = {"promptTokens": sent, "completionTokens": received, "totalTokens": sent + received}
        output = [{"content": self._told, "subCalls": self.sub_calls}]
        self._events.send({"call": {"type": kind, **self._members, "output": output, "usage": usage}})

    def tell_progress_soon(self) -> None:
        if not self._progress and self._output.call.spool.end <= _PROGRESS_LIMIT:
            self._progress = asyncio.get_running_loop().call_later(_PROGRESS_SECONDS, self._tell_progress)

    def finish(self) -> None:
        if self._progress:
            self._progress.cancel()
        self._members["end"] = timestamp(time.time())
        self.tell("callFinish")

    def _tell_progress(self) -> None:
        self._progress = None
        if not self._events.is_behind and self.content != self._told:
            self.tell("callProgress")


class CallReports:
    def __init__(self, events: EventStream) -> None:
        self._events = events
        self._open: dict[Call, ReportedCall] = {}

    @contextmanager
    def reporting(self, context: CallContext) -> Iterator[None]:
        call = context.output.call
        parent = self.around(call.parent)
        self._open[call] = reported = ReportedCall(context, parent, self._events)
        if parent and call.role is Role.CALLED:
            parent.sub_calls[reported.id] = reported.summary
            parent.tell("callSubCalls")
        reported.tell("callStart")
        try:
            yield
        finally:
            self._open.pop(call).finish()

    def around(self, call: Call | None) -> ReportedCall | None:
        """The call itself, or for one that is to no tool, such as a request to a model, the one that it belongs to."""
        while call and call not in self._open:
            call = call.parent
        return self._open[call] if call else None

    def hear(self, event: Event) -> None:
        if isinstance(event, OutputGrew) and (reported := self._open.get(event.call)):
            reported.tell_progress_soon()
        elif isinstance(event, CallFinished) and (used := event.tokens) and (asker := self.around(event.call)):
            asker.tokens = Tokens(asker.tokens.sent + used.sent, asker.tokens.received + used.received)
