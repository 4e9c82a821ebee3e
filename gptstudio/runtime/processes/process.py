"""One child process, whose output arrives in chunks as it is written."""

import asyncio
import errno
import subprocess
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, NamedTuple, Protocol, cast

from gptstudio.formats.problems import cause_of
from gptstudio.runtime.logs import masking_logger
from gptstudio.runtime.outcome import NotStartedError
from gptstudio.runtime.processes import windows
from gptstudio.runtime.processes.tree import CREATION_FLAGS, Guard, Tree, end_tree, group_exists, new_mark
from gptstudio.runtime.sandbox import current_sandbox
from gptstudio.runtime.spool import Stream

_log = masking_logger(__name__)

Writer = Callable[[Stream, bytes], None]
SHELL = windows.CMD if sys.platform == "win32" else ("/bin/sh", "-c")

# How long a background child may go on writing after the tool itself has exited.
_LINGER_SECONDS = 1
_FULL_PIPE = 64 * 2**10
_WIDE_PIPE = 256 * 2**10
"""As much as asyncio reads at once. With more, standard error could overtake what was printed before it."""


class Terminal(Protocol):
    """A terminal that processes may open as /dev/tty."""

    def lent(self, argv: Sequence[str]) -> AbstractAsyncContextManager[Sequence[str]]:
        """A command line that does what `argv` does, and has the terminal for as long as the block lasts."""


class Launch(NamedTuple):
    argv: Sequence[str]
    folder: Path
    variables: Mapping[str, str]
    reads: Sequence[Path] = ()
    """What we have prepared for it, which a sandbox must show: its script and its packages."""
    port: int = 0
    """The port on which it will serve us, which a sandbox must lead to it."""


class Process(asyncio.SubprocessProtocol):
    """A protocol rather than `asyncio.subprocess`, whose `wait()` hangs while a grandchild holds a pipe."""

    def __init__(self, write: Writer) -> None:
        loop = asyncio.get_running_loop()
        self._write = write
        self._transport: asyncio.SubprocessTransport | None = None
        self._mark = new_mark()
        self._guard: Guard | None = None
        self._exited: asyncio.Future[None] = loop.create_future()
        self._drained: asyncio.Future[None] = loop.create_future()
        self._failed: asyncio.Future[Exception] = loop.create_future()
        self._open_pipes = {1, 2}
        self._is_wrapped = False

    async def wait(self) -> int:
        endings: list[asyncio.Future[Any]] = [self._exited, self._failed]
        await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
        if not self._failed.done():
            await asyncio.wait([self._drained], timeout=_LINGER_SECONDS)
        if self._failed.done():
            raise self._failed.result()
        assert self._transport
        return self._transport.get_returncode() or 0

    def send(self, data: bytes) -> None:
        """Write to the process's standard input, if that is still open."""
        if pipe := self._input():
            pipe.write(data)

    def close_input(self) -> None:
        if pipe := self._input():
            pipe.close()

    def pause_output(self, *, is_paused: bool) -> None:
        """While its standard output is not read, a process that goes on writing has to wait."""
        if self._transport and isinstance(pipe := self._transport.get_pipe_transport(1), asyncio.ReadTransport):
            pipe.pause_reading() if is_paused else pipe.resume_reading()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        """The earliest moment for the guard: output can arrive before `subprocess_exec` returns."""
        try:
            self._guard = Guard(Tree(cast(asyncio.SubprocessTransport, transport).get_pid(), self._mark))
        except Exception as error:
            self._failed.set_result(error)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if self._failed.done():
            return
        if len(data) == _FULL_PIPE:
            self._widen_pipe(fd)
        try:
            self._write(Stream.STDOUT if fd == 1 else Stream.STDERR, data)
        except Exception as error:
            self._failed.set_result(error)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self._open_pipes.discard(fd)
        if not self._open_pipes and not self._drained.done():
            self._drained.set_result(None)

    def process_exited(self) -> None:
        self._exited.set_result(None)

    async def _start(self, launch: Launch, stdin: bytes | None, descriptors: Sequence[int] = ()) -> None:
        self._is_wrapped = bool(descriptors)
        loop = asyncio.get_running_loop()
        spawn: Callable[..., Awaitable[tuple[asyncio.SubprocessTransport, object]]] = loop.subprocess_exec
        words, variables = launch.argv, {**launch.variables, self._mark: "1"}
        if sys.platform == "win32" and (for_cmd := windows.line_for_cmd(words, variables)):
            # `subprocess_exec` would write each quote as \", which cmd.exe does not know.
            spawn, words, variables = loop.subprocess_shell, [for_cmd[0]], for_cmd[1]
        try:
            self._transport, _ = await spawn(
                lambda: self,
                *words,
                stdin=subprocess.DEVNULL if stdin == b"" else subprocess.PIPE,
                cwd=launch.folder,
                env=variables,
                pass_fds=descriptors,
                start_new_session=True,
                creationflags=CREATION_FLAGS,
            )
        except OSError as error:
            if error.errno == errno.E2BIG:
                raise NotStartedError("the arguments together are too large for the environment") from None
            raise NotStartedError(f"{error.filename or launch.argv[0]}: {cause_of(error)}") from None
        except ValueError as error:
            raise NotStartedError(f"the command or its variables cannot be passed on: {error}") from None
        _log.debug("process %d starts in %s: %s", self._transport.get_pid(), launch.folder, " ".join(launch.argv))
        if stdin:
            self.send(stdin)
            self.close_input()

    def _input(self) -> asyncio.WriteTransport | None:
        pipe = self._transport.get_pipe_transport(0) if self._transport else None
        return pipe if isinstance(pipe, asyncio.WriteTransport) and not pipe.is_closing() else None

    def _widen_pipe(self, fd: int) -> None:
        """A flood then takes fewer turns of the loop. Wide pipes are rationed, so no other process gets one."""
        if sys.platform == "linux" and self._transport and (pipe := self._transport.get_pipe_transport(fd)):
            import fcntl

            with suppress(OSError, ValueError):
                fcntl.fcntl(pipe.get_extra_info("pipe"), fcntl.F_SETPIPE_SZ, _WIDE_PIPE)

    async def _end(self) -> None:
        if not self._transport:
            return
        tree = Tree(self._transport.get_pid(), self._mark)
        try:
            if not (self._exited.done() and self._drained.done()):
                await end_tree(tree, is_running=not self._exited.done(), spares_leader=self._is_wrapped)
                await asyncio.wait([self._exited, self._drained], timeout=0.25)
            elif not self._is_wrapped and group_exists(tree):  # The kernel ends all that was in a sandbox.
                # What a tool has detached on purpose, pipes and all, outlives its normal end.
                await end_tree(tree._replace(mark=None), is_running=False)
        finally:
            _log.debug("process %d ends with %s", tree.leader, self._transport.get_returncode())
            self._transport.close()
            if self._guard:
                self._guard.dismiss()


@asynccontextmanager
async def running(launch: Launch, write: Writer, stdin: bytes | None = b"") -> AsyncIterator[Process]:
    """A process that ends, with its whole tree, when the block does. With `stdin` None, its input stays open."""
    process = Process(write)
    async with AsyncExitStack() as cleanup:
        sandbox = current_sandbox.get()
        enclosure = await cleanup.enter_async_context(sandbox.enclosing(*launch)) if sandbox else None
        cleanup.push_async_callback(lambda: uninterrupted(process._end()))
        if enclosure:
            await uninterrupted(process._start(Launch(enclosure.argv, launch.folder, {}), stdin, enclosure.descriptors))
            await uninterrupted(enclosure.release())
        else:
            await uninterrupted(process._start(launch, stdin))
        yield process


async def run_process(launch: Launch, write: Writer, stdin: bytes = b"", terminal: Terminal | None = None) -> int:
    lending = terminal.lent(launch.argv) if terminal and not current_sandbox.get() else nullcontext(launch.argv)
    async with lending as argv, running(launch._replace(argv=argv), write, stdin) as process:
        return await process.wait()


async def uninterrupted(work: Awaitable[object]) -> None:
    """See `work` to its end. A cancellation that comes meanwhile takes effect afterwards."""
    task = asyncio.ensure_future(work)
    cancelled = False
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError:
            cancelled = True
    if cancelled:
        task.exception()
        raise asyncio.CancelledError
    task.result()
