"""One MCP server as runs share it: its state, its log and its messages, through all its connections."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from gptstudio.kinds.mcp.block import ServerSettings
from gptstudio.kinds.mcp.messages import Messages
from gptstudio.library.program import LoadedTool
from gptstudio.library.server_tools import BlockKey, Listing, key_of
from gptstudio.runtime.daemons import DaemonState
from gptstudio.runtime.events import Call, Role
from gptstudio.runtime.outcome import STOPPED, CallError, failure_of, outcome_of
from gptstudio.runtime.output.call_output import CallOutput
from gptstudio.runtime.processes.process import Launch
from gptstudio.runtime.request import RunRequest
from gptstudio.runtime.spool import Spool, Stream
from gptstudio.secrets.masking import Secrets

if TYPE_CHECKING:
    from mcp import Client

SILENCE_SECONDS = 120
_LAST_WORDS = 4000

Life = Callable[["Server"], Coroutine[Any, Any, None]]
"""One connection, from its start until it fails or is cancelled."""


class ServerRecipe(NamedTuple):
    """All that it takes to connect."""

    block: LoadedTool
    settings: ServerSettings
    """The block's settings, with their variables filled in."""
    launch: Launch | None
    version: object
    """A value that changes when a script that the server is started from does."""
    environment: str
    """A name that is the run's environment's own, since each has its own connections."""
    request: RunRequest
    """The request of the run that needs it."""

    @property
    def block_key(self) -> BlockKey:
        return key_of(self.block.file.path, self.block.tool)


class Caller(Protocol):
    """A call that is waiting for the server."""

    @property
    def output(self) -> CallOutput: ...

    async def answer(self, message: str, schema: Mapping[str, Any]) -> dict[str, Any]:
        """The user's reply to a request for input, in the protocol's form."""


class SilenceError(CallError):
    def __init__(self) -> None:
        super().__init__(f"has said nothing for {SILENCE_SECONDS:g} s")


class Server:
    def __init__(self, recipe: ServerRecipe, changed: Callable[["Server"], None]) -> None:
        self.recipe = recipe
        self.state = DaemonState.STOPPED
        self.outcome = STOPPED
        """How the last connection ended."""
        self.failure: BaseException | None = None
        self.log = Spool()
        self.secrets = Secrets()
        self.messages = Messages(self.secrets)
        self.client: Client | None = None
        self.listing = Listing()
        self.about = ""
        """The server's name and version, as it gives them."""
        self.token: str | None = None
        """The OAuth token to send. It is None until the server has asked for one."""
        self.callers: list[Caller] = []
        self.remarks: list[str] = []
        """What was amiss as the server started, though it did start."""
        self._changed = changed
        self._output: CallOutput | None = None
        self._log_start = 0
        self._last_told: Caller | None = None
        """The call that has shown the log's last piece as its own."""
        self._life: asyncio.Task[None] | None = None
        self._settled = asyncio.Event()
        self._turn = asyncio.Lock()
        self._deadlines: set[asyncio.Timeout] = set()
        self._questions = 0
        self._is_stopping = False

    @property
    def is_alive(self) -> bool:
        return self.state in (DaemonState.STARTING, DaemonState.RUNNING)

    @property
    def is_busy(self) -> bool:
        return bool(self._deadlines)

    @property
    def ending(self) -> str:
        """How the last connection ended, to follow the server's name."""
        return self.outcome.message or self.outcome.predicate

    def account(self, block: LoadedTool, predicate: str, caller: Caller | None = None) -> str:
        """An error's text: the block's place, what its server did, and the log's end unless the caller has had that."""
        place = block.body_problem(f"the MCP server '{block.title}'")
        unseen = 0 if caller and caller is self._last_told else min(self.log.end - self._log_start, _LAST_WORDS)
        return f"{place} {predicate}\n{self.log.tail(unseen)}".strip()

    async def ensure(self, recipe: ServerRecipe, live: Life) -> None:
        """Connect if need be, and wait until that has succeeded or failed."""
        async with self._turn:
            if self._is_stopping:
                await self.ended()
            elif recipe.version != self.recipe.version and not self.is_busy:
                await self.stop()
            if not self.is_alive:
                self.recipe = recipe
                self._start(live)
            try:
                await self._settled.wait()
            except asyncio.CancelledError:
                if self.state is DaemonState.STARTING:
                    self._cancel()  # Nobody has a use for a server that hangs as it starts.
                raise

    async def stop(self) -> None:
        self._cancel()
        await self.ended()

    async def ended(self, seconds: float | None = None) -> None:
        if self._life:
            await asyncio.wait([self._life], timeout=seconds)

    def become_ready(self, client: "Client", listing: Listing) -> None:
        self.client, self.listing = client, listing
        self._become(DaemonState.RUNNING)

    def write_log(self, data: bytes) -> None:
        """What the server logs during a call is that call's too, unless there are several that it could be about."""
        if self._output:
            self._output.show(Stream.STDERR, data)
        self._last_told = self.callers[0] if len(self.callers) == 1 else None
        if self._last_told:
            self._last_told.output.show(Stream.STDERR, data)

    def note(self, text: str) -> None:
        if self.state is DaemonState.STARTING:
            if text in self.remarks:  # Each kind of handshake that is tried may meet the same fault.
                return
            self.remarks.append(text)
        for output in filter(None, [self._output, *(caller.output for caller in self.callers)]):
            output.note(text)

    def record(self, message: dict[str, Any], *, is_sent: bool) -> None:
        self.messages.add(message, is_sent=is_sent)
        if not is_sent:
            self._renew_patience()
        self._changed(self)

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
            raise SilenceError from None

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

    def _cancel(self) -> None:
        """A second cancellation would cut the clean-up short."""
        if self._life and not self._is_stopping:
            self._is_stopping = self._life.cancel()

    def _next_deadline(self) -> float | None:
        return None if self._questions else asyncio.get_running_loop().time() + SILENCE_SECONDS

    def _renew_patience(self) -> None:
        for deadline in self._deadlines:
            with suppress(RuntimeError):  # It has just run out.
                deadline.reschedule(self._next_deadline())

    def _start(self, live: Life) -> None:
        self._settled, self._log_start, self.remarks = asyncio.Event(), self.log.end, []
        call = Call(self.recipe.block.title, Role.RUN, "", self.log, None)
        self._output = CallOutput(call, self.secrets, lambda _: self._changed(self), sink=lambda _: None)
        self._life = asyncio.create_task(live(self))
        self._life.add_done_callback(self._finish)
        self._become(DaemonState.STARTING)

    def _finish(self, life: asyncio.Task[None]) -> None:
        self.failure = failure_of(life)
        assert self.failure
        assert self._output
        self.outcome, self.client = self._output.finish(outcome_of(self.failure)), None
        self._is_stopping = False
        self._become(DaemonState.STOPPED if life.cancelled() else DaemonState.FAILED)

    def _become(self, state: DaemonState) -> None:
        self.state = state
        if state is not DaemonState.STARTING:
            self._settled.set()
        self._changed(self)
