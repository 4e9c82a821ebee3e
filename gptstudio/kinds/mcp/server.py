"""One MCP server as runs share it: its state, its log and its messages, through all its connections."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from gptstudio.kinds.mcp.block import ServerSettings, ToolChoice
from gptstudio.kinds.mcp.messages import Messages, Requests
from gptstudio.library.program import LoadedTool
from gptstudio.library.server_tools import BlockKey, Listing, key_of
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.output.call_output import CallOutput
from gptstudio.runtime.processes.process import Launch
from gptstudio.runtime.request import RunRequest
from gptstudio.runtime.run import Run
from gptstudio.runtime.spool import Stream
from gptstudio.runtime.supervisor import ManagedProcess, ProcessState

if TYPE_CHECKING:
    from mcp import Client, types

SILENCE_SECONDS = 120
MOST_CONNECTIONS = 32
_MOST_FAULTS = 200


class ServerRecipe(NamedTuple):
    tool: LoadedTool
    """The block."""
    settings: ServerSettings
    """The block's settings, with their variables filled in."""
    launch: Launch | None
    request: RunRequest
    connect: Callable[["Server"], Awaitable[None]]
    """Keeps one connection, from its start until it fails or is cancelled."""
    packages: object = None
    """What has been installed for the command."""

    @property
    def block_key(self) -> BlockKey:
        return key_of(self.tool.file.path, self.tool.tool)

    @property
    def folder(self) -> Path:
        return self.launch.folder if self.launch else self.request.folder

    def command(self) -> Sequence[str]:
        return self.settings.command

    @property
    def identity(self) -> object:
        return self.settings._replace(tools=ToolChoice(), unknown_keys=()), self.launch and self.launch.folder

    def configuration(self) -> object:
        return self.identity, self.packages


class Caller(Protocol):
    """A call that is waiting for the server."""

    @property
    def output(self) -> CallOutput: ...

    @property
    def request(self) -> RunRequest: ...

    async def answer(self, request: "types.ElicitRequestParams") -> "types.ElicitResult": ...


CURRENT_CALLER: ContextVar[Caller] = ContextVar("caller")
"""The call whose own task has met a question, as happens where a question is a kind of result."""


class SilenceError(CallError):
    def __init__(self, seconds: float) -> None:
        super().__init__(f'has said nothing for {seconds:g} s; a "timeout" in its block gives it longer')


class Server(ManagedProcess[ServerRecipe]):
    kind = "MCP server"

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.blocks: dict[BlockKey, ToolChoice] = {}
        """The blocks that have last led to this server, each with the tools that it allows."""
        self.messages = Messages(self.secrets)
        self.requests = Requests(self.secrets)
        self.revision = ""
        """The revision of the protocol that is in use."""
        self.faults: dict[tuple[str, str], str] = {}
        """What it has done wrong since it started, each by its code and by what it is about."""
        self._is_outdated = False
        self.client: Client | None = None
        self.listing = Listing()
        self.token: str | None = None
        """The OAuth token to send. It is None until the server has asked for one."""
        self.callers: list[Caller] = []
        self.remarks: list[str] = []
        """What was amiss as the server started, though it did start."""
        self._output: CallOutput | None = None
        self._last_told: Caller | None = None
        """The call that has shown the log's last piece as its own."""
        self._deadlines: set[asyncio.Timeout] = set()
        self._questions = 0

    @property
    def ending(self) -> str:
        return self.outcome.message or self.outcome.predicate

    @property
    def _timeout(self) -> float:
        return self.recipe.settings.timeout or SILENCE_SECONDS

    def listing_for(self, choice: ToolChoice) -> Listing:
        tools = (each for each in self.listing.tools if choice.takes(each.name))
        chosen = (
            each._replace(needs_approval=each.needs_approval and not choice.approves(each.name)) for each in tools
        )
        return self.listing._replace(tools=tuple(chosen))

    def account(self, block: LoadedTool, predicate: str, caller: Caller | None = None) -> str:
        """An error's text: the block's place, what its server did, and the log's end unless the caller has had that."""
        place = block.body_problem(f"the MCP server '{block.title}'")
        return f"{place} {predicate}\n{'' if caller and caller is self._last_told else self.last_words()}".strip()

    def become_ready(self, client: "Client", listing: Listing) -> None:
        self.client, self.listing = client, listing
        self._become(ProcessState.RUNNING)

    def write_log(self, data: bytes) -> None:
        """What the server logs during a call is that call's too, unless there are several that it could be about."""
        if self._output:
            self._output.show(Stream.STDERR, data)
        self._last_told = self.callers[0] if len(self.callers) == 1 else None
        if self._last_told:
            self._last_told.output.show(Stream.STDERR, data)

    def note(self, text: str) -> None:
        if self.state is ProcessState.STARTING:
            if text in self.remarks:  # Each kind of handshake that is tried may meet the same fault.
                return
            self.remarks.append(text)
        for output in filter(None, [self._output, *(caller.output for caller in self.callers)]):
            output.note(text)

    def report(self, code: str, fault: str, *, about: str = "", is_noted: bool = True) -> None:
        """Keep a fault of the server's for its author. Of those with one code and subject, the first is enough."""
        fault = self.secrets.mask(fault)
        if (key := (code, about or fault)) not in self.faults and len(self.faults) < _MOST_FAULTS:
            self.faults = self.faults | {key: fault}
            if is_noted:
                self.note(fault)
            self.notify()

    def outdate(self) -> None:
        """Have the next call start it anew."""
        self._is_outdated = True

    def record(self, message: dict[str, Any], *, is_sent: bool) -> None:
        self.messages.add(message, is_sent=is_sent)
        if not is_sent:
            self._renew_patience()
        self.notify()

    @asynccontextmanager
    async def patience(self) -> AsyncIterator[asyncio.Timeout]:
        """End the block with `SilenceError` if the server sends nothing for too long."""
        try:
            async with asyncio.timeout_at(self._next_deadline()) as deadline:
                self._deadlines.add(deadline)
                try:
                    yield deadline
                finally:
                    self._deadlines.discard(deadline)
        except TimeoutError:
            raise SilenceError(self._timeout) from None

    def stop_waiting(self, deadline: asyncio.Timeout) -> None:
        """Let the rest of a `patience` block take as long as it likes."""
        self._deadlines.discard(deadline)
        deadline.reschedule(None)

    @contextmanager
    def asking(self) -> Iterator[None]:
        """The time that the user takes over a question is no silence of the server's."""
        self._questions += 1
        self._renew_patience()
        try:
            yield
        finally:
            self._questions -= 1
            self._renew_patience()

    def _next_deadline(self) -> float | None:
        return None if self._questions else asyncio.get_running_loop().time() + self._timeout

    def _renew_patience(self) -> None:
        for deadline in self._deadlines:
            with suppress(RuntimeError):  # It has just run out.
                deadline.reschedule(self._next_deadline())

    async def _is_current(self) -> bool:
        return not self._is_outdated and await super()._is_current()

    async def _live(self, output: CallOutput) -> None:
        self._output, self.remarks, self.faults = output, [], {}
        self.revision, self._is_outdated = "", False
        try:
            await self.recipe.connect(self)
        finally:
            self.client = None


async def server_for(run: Run, recipe: ServerRecipe) -> Server:
    """The recipe's server, which may not be connected yet. Blocks with equal settings share one."""
    supervisor, block = run.services.supervisor, recipe.block_key
    server = supervisor.get(Server, recipe.identity, recipe, run.environment)
    others = [each for each in supervisor.all(Server) if each is not server]
    spare = [each for each in others if each.is_alive][::-1][MOST_CONNECTIONS - 1 :]
    for before in (each for each in others if block in each.blocks):
        del before.blocks[block]
        # Each edit of a block would otherwise leave a process behind.
        if not before.blocks and before.recipe.tool.tool.body != recipe.tool.tool.body:
            spare.append(before)
    server.blocks[block] = recipe.settings.tools
    await asyncio.gather(*(each.stop() for each in spare if not each.is_busy))
    server.notify()
    return server
