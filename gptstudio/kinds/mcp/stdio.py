"""A server that is a process of ours, with a message on each line of its standard input and output.

The SDK has such a transport too. But it neither guards a process tree, nor tells how a server has ended or what noise
it has printed.
"""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import anyio
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp import types
from mcp.client._transport import TransportStreams
from mcp.shared.message import SessionMessage

from gptstudio.formats.problems import limit_in_words, printable
from gptstudio.kinds.mcp.server import Server
from gptstudio.runtime.outcome import CallError, Outcome
from gptstudio.runtime.output.collector import RESULT_LIMIT
from gptstudio.runtime.processes.process import Launch, Process, running, uninterrupted
from gptstudio.runtime.spool import Stream

_MOST_NOISE_LINES = 1000
_SHOWN_NOISE_LINES = 5
_SHOWN_NOISE = 300
# How long a server may take to end by itself, once its input has closed.
_FAREWELL_SECONDS = 0.5


class _Input(ObjectSendStream[SessionMessage]):
    def __init__(self, process: Process) -> None:
        self._process = process

    async def send(self, item: SessionMessage) -> None:
        message = item.message.model_dump(mode="json", by_alias=True, exclude_unset=True)
        self._process.send(json.dumps(message).encode() + b"\n")

    async def aclose(self) -> None:
        """The process's input stays open until the transport ends."""


class _Output(ObjectReceiveStream[SessionMessage | Exception]):
    """The reader of a server's output. A `CallError` that it raises ends the process."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._line = bytearray()
        self._noise_lines = 0
        """The number of lines of noise since the last message."""
        self._messages: asyncio.Queue[SessionMessage] = asyncio.Queue()
        self._is_closed = False
        self.process: Process | None = None

    async def receive(self) -> SessionMessage:
        """The pipe is read only while no message waits, so a server that floods it cannot fill our memory."""
        await asyncio.sleep(0)  # What the last message has started gets its turn.
        if self.process and self._messages.empty():
            self.process.pause_output(is_paused=False)
        return await self._messages.get()

    async def aclose(self) -> None:
        self._is_closed = True
        if self.process:
            self.process.pause_output(is_paused=False)

    def write(self, stream: Stream, data: bytes) -> None:
        if stream is Stream.STDERR:
            self._server.write_log(data)
            return
        self._line += data
        if len(self._line) > RESULT_LIMIT:
            raise CallError(f"has sent a message that is larger than the limit of {limit_in_words(RESULT_LIMIT)}")
        if b"\n" in data:
            *lines, self._line = self._line.split(b"\n")
            for line in lines:
                self._take(line)

    def flush(self) -> None:
        """Take what is left without the end of its line."""
        with suppress(CallError):
            self._take(self._line)

    def _take(self, line: bytearray) -> None:
        text = line.decode("utf-8-sig", errors="replace").strip()
        # Noise with no newline of its own comes in front of a message.
        before, brace, rest = text.partition("{")
        message = _message_in(brace + rest) if brace else None
        if noise := before if message else text:
            self._note_noise(noise)
        if message and not self._is_closed:
            self._noise_lines = 0
            self._messages.put_nowait(SessionMessage(message))
            if self.process:
                self.process.pause_output(is_paused=True)

    def _note_noise(self, noise: str) -> None:
        self._noise_lines += 1
        if self._noise_lines > _MOST_NOISE_LINES:
            raise CallError(f"has printed over {_MOST_NOISE_LINES:,} lines on standard output that are no MCP messages")
        if self._noise_lines <= _SHOWN_NOISE_LINES:
            shown = printable(self._server.secrets.mask(noise)[:_SHOWN_NOISE])
            fault = f"Not an MCP message, so it belongs on standard error and not standard output: {shown}"
            self._server.note(fault)
            self._server.report("mcp-noise", fault, about="output", is_noted=False)


def _message_in(text: str) -> types.JSONRPCMessage | None:
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        return None
    try:
        return types.jsonrpc_message_adapter.validate_python(data, by_name=False)
    except ValueError:
        if "id" in data and ("result" in data or "error" in data):  # Its request would wait in vain.
            shape = '{"jsonrpc": "2.0", "id": …, "result": {…}}'
            raise CallError(f"has sent a reply that is not valid JSON-RPC, which looks like {shape}") from None
        return None


@asynccontextmanager
async def transport(server: Server, launch: Launch) -> AsyncIterator[TransportStreams]:
    """The end of the process ends the block, with a `CallError` in an exception group."""

    async def watch() -> None:
        outcome = Outcome.exited(await process.wait())
        raise CallError(outcome.message or outcome.predicate)

    output = _Output(server)
    async with running(launch, output.write, stdin=None) as process:
        output.process = process
        try:
            async with anyio.create_task_group() as group:
                group.start_soon(watch)
                yield output, _Input(process)
                group.cancel_scope.cancel()
        finally:
            await output.aclose()
            await uninterrupted(_let_end(process))
            output.flush()


async def _let_end(process: Process) -> None:
    process.close_input()
    with suppress(TimeoutError, CallError):
        await asyncio.wait_for(process.wait(), _FAREWELL_SECONDS)
