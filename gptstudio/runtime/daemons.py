"""Daemons: tools that are HTTP servers, started when first needed and then reused."""

import asyncio
import os
import socket
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractAsyncContextManager, contextmanager, suppress
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from gptstudio.library.environments import Environment
from gptstudio.library.files import is_file
from gptstudio.library.program import LoadedTool
from gptstudio.library.walking import walk
from gptstudio.runtime import web
from gptstudio.runtime.events import Call, Role
from gptstudio.runtime.input_secrets import secret_arguments
from gptstudio.runtime.outcome import STOPPED, CallError, Outcome, failure_of, outcome_of
from gptstudio.runtime.output.call_output import CallOutput
from gptstudio.runtime.processes.interpreter import split_line
from gptstudio.runtime.processes.launch import Prepared, launch_of, with_true_lines
from gptstudio.runtime.processes.process import Process, running
from gptstudio.runtime.request import RunRequest
from gptstudio.runtime.spool import Spool
from gptstudio.runtime.variables import Variables
from gptstudio.secrets.masking import Secrets
from gptstudio.storage.folders import fingerprint

READY_SECONDS = 120
SCRIPT_SUFFIXES = {".py", ".js", ".mjs", ".ts", ".sh", ".rb"}


class DaemonState(Enum):
    STARTING = "starting"
    RUNNING = "running"
    STOPPED = "stopped"
    FAILED = "failed"


class DaemonRecipe(NamedTuple):
    """All that it takes to start a daemon."""

    tool: LoadedTool
    own: Variables
    """The daemon's variables, with its own credentials."""
    lent: Mapping[str, str]
    """The credentials of those who call it."""
    prepared: Prepared
    request: RunRequest
    """The request of the run that needs it."""
    admit: Callable[[Secrets, str], AbstractAsyncContextManager[Mapping[str, str]]]
    """Admits the daemon, by its secrets and its token, to the server for SDKs and questions."""

    @property
    def variables(self) -> dict[str, str]:
        return self.own._replace(given={**self.lent, **self.own.given}).for_body(self.tool, "")

    def fingerprint(self) -> str:
        """A value that changes with the daemon's text, its settings and its program's files, which it reads."""
        body = self.tool.tool.body
        settings = sorted({**self.own.given, **self.prepared.variables}.items())
        named = [
            path for word in split_line(body.command, self.variables) if is_file(path := self.request.folder / word)
        ]
        own = [path for path in named if path.is_relative_to(self.tool.folder)]
        # A script imports its like. Other files may be the daemon's own data, which changes all the time.
        suffixes = {path.suffix for path in own} & SCRIPT_SUFFIXES
        own += (
            [path for path in walk(self.tool.folder, []) if path.suffix in suffixes and is_file(path)]
            if suffixes
            else []
        )
        return fingerprint(body.text, repr(settings), *(fingerprint(path.read_bytes()) for path in own))


class Daemon:
    """One daemon, through all its restarts. Its log goes on from one to the next."""

    def __init__(self, recipe: DaemonRecipe, changed: Callable[["Daemon"], None]) -> None:
        self.recipe = recipe
        self.state = DaemonState.STOPPED
        self.port = 0
        self.token = ""
        self.outcome = STOPPED
        """How the daemon's last life ended."""
        self.log = Spool()
        self.secrets = Secrets()
        self.arguments: set[str] = set()
        """The secrets that were only some run's arguments. The log masks them, and other runs do not."""
        self._changed = changed
        self._fingerprint = ""
        self._life: asyncio.Task[None] | None = None
        self._settled = asyncio.Event()
        self._turn = asyncio.Lock()
        self._calls = 0
        self._is_idle = asyncio.Event()
        self._is_idle.set()

    @property
    def address(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def is_alive(self) -> bool:
        return self.state in (DaemonState.STARTING, DaemonState.RUNNING)

    @contextmanager
    def serving(self) -> Iterator[None]:
        """Keep other calls from restarting the daemon. Enter this straight after `ensure`, with no wait between."""
        self._calls += 1
        self._is_idle.clear()
        try:
            yield
        finally:
            self._calls -= 1
            if not self._calls:
                self._is_idle.set()

    async def ensure(self, recipe: DaemonRecipe, *, afresh: bool = False) -> None:
        """Have the daemon ready, as that recipe would start it. Only `afresh` cuts off the calls that it is serving."""
        if afresh:
            await self.stop()
        async with self._turn:
            wanted = await asyncio.to_thread(recipe.fingerprint)
            # A caller with no credentials of its own is content with those that another has lent.
            recipe = recipe._replace(lent={**self.recipe.lent, **recipe.lent})
            if not self.is_alive or (wanted, recipe.lent) != (self._fingerprint, self.recipe.lent):
                await self._is_idle.wait()
                await self.stop()
                self.recipe, self._fingerprint = recipe, wanted
                self._start()
            log_start = self.log.end
            await self._settled.wait()
        if self.state is not DaemonState.RUNNING:
            last_words = self.log.tail(min(self.log.end - log_start, 4000))
            raise CallError(
                f"the daemon '{recipe.tool.title}' {self.outcome.predicate}" + (f"\n{last_words}" if last_words else "")
            )

    async def stop(self) -> None:
        if self._life and not self._life.done():
            self._life.cancel()
            await asyncio.wait([self._life])

    def _start(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.token = os.urandom(24).hex()
        self._settled = asyncio.Event()
        call = Call(self.recipe.tool.title, Role.RUN, "", self.log, None)
        log = CallOutput(call, self.secrets, lambda _: self._changed(self), sink=lambda _: None)
        self._life = asyncio.create_task(self._live(log))
        self._life.add_done_callback(lambda life: self._ended(life, log))
        self._become(DaemonState.STARTING)

    async def _live(self, log: CallOutput) -> None:
        tool, _, _, prepared, request, admit = self.recipe
        own = {"PORT": str(self.port), "GPTSCRIPT_PORT": str(self.port), "GPTSCRIPT_DAEMON_TOKEN": self.token}
        async with admit(self.secrets, self.token) as addresses:
            with (
                launch_of(tool, {**self.recipe.variables, **own, **addresses}, prepared, request.folder) as launch,
                with_true_lines(tool, launch, log.write) as write,
            ):
                async with running(launch, write, stdin=None) as process:
                    raise CallError(Outcome.exited(await self._serve(process)))

    async def _serve(self, process: Process) -> int:
        exited = asyncio.create_task(process.wait())
        ready = asyncio.create_task(self._until_ready())
        try:
            await asyncio.wait([exited, ready], timeout=READY_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            if ready.done():
                self._become(DaemonState.RUNNING)
            elif not exited.done():
                raise CallError(
                    f"GET {self.recipe.tool.tool.body.ready_path} did not answer 200 within {READY_SECONDS} s"
                )
            return await exited
        finally:
            exited.cancel()
            ready.cancel()
            await asyncio.wait([exited, ready])

    async def _until_ready(self) -> None:
        pause = 0.02
        while True:
            with suppress(CallError):
                async with web.request("GET", self.address + self.recipe.tool.tool.body.ready_path) as response:
                    if response.status_code == 200:
                        return
            await asyncio.sleep(pause)
            pause = min(pause * 1.3, 0.5)

    def _ended(self, life: asyncio.Task[None], log: CallOutput) -> None:
        error = failure_of(life)
        assert error
        self.outcome = log.finish(outcome_of(error))
        self._become(DaemonState.STOPPED if life.cancelled() else DaemonState.FAILED)

    def _become(self, state: DaemonState) -> None:
        self.state = state
        if state is not DaemonState.STARTING:
            self._settled.set()
        self._changed(self)


class Daemons:
    def __init__(self) -> None:
        self._daemons: dict[tuple[Path, str], Daemon] = {}
        self.watchers: list[Callable[[Daemon], None]] = []
        """Functions that are told when a daemon's state changes or its log grows."""

    def find(self, path: Path, name: str) -> Daemon | None:
        return self._daemons.get((path, name.lower()))

    async def ensure(
        self, recipe: DaemonRecipe, secrets: Secrets, environment: Environment, *, afresh: bool = False
    ) -> Daemon:
        key = (recipe.tool.file.path, environment.own_name(recipe.tool.tool.name.lower()))
        if key not in self._daemons:
            self._daemons[key] = Daemon(recipe, self._tell)
        daemon = self._daemons[key]
        daemon.secrets.add(secrets.values)
        daemon.arguments.update(secret_arguments(recipe.request))
        await daemon.ensure(recipe, afresh=afresh)
        secrets.add(daemon.secrets.values - (daemon.arguments - set(daemon.recipe.variables.values())))
        return daemon

    async def close(self) -> None:
        await asyncio.gather(*(daemon.stop() for daemon in self._daemons.values()))
        for daemon in self._daemons.values():
            daemon.log.close()

    def _tell(self, daemon: Daemon) -> None:
        for watcher in self.watchers:
            watcher(daemon)
