"""Processes that outlast a run, such as daemons: started when first needed, reused, and restarted when out of date."""

import asyncio
import os
import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from enum import Enum
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar, Generic, Protocol, TypeVar, cast

from gptstudio.library.environments import Environment
from gptstudio.library.files import absolute, is_file, is_own_yaml, stamp_of
from gptstudio.library.program import LoadedTool
from gptstudio.library.walking import walk
from gptstudio.runtime.events import Call, Role
from gptstudio.runtime.outcome import STOPPED, failure_of, outcome_of
from gptstudio.runtime.output.call_output import CallOutput
from gptstudio.runtime.request import RunRequest
from gptstudio.runtime.sandbox import current_sandbox, outside
from gptstudio.runtime.spool import Spool
from gptstudio.secrets.masking import Secrets
from gptstudio.storage.folders import fingerprint

_SCRIPT_SUFFIXES = {".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb"}
_DATA_SUFFIXES = {".json", ".yaml", ".yml", ".toml", ".ini", ".csv", ".tsv", ".xml", ".html", ".md", ".txt", ".sql"}
_MANIFESTS = {"package.json", "package-lock.json", "tsconfig.json", "pyproject.toml", "requirements.txt"}
_LAST_NAME_IN_QUOTES = re.compile(rb"""(?<=["'`/])[^"'`/\n]++(?=/?["'`])""")
_MOST_FILES = 5000
"""A script may lie at the top of a home folder, which is too large to go through for each call."""
_LAST_WORDS = 4000


class ProcessState(Enum):
    STARTING = "starting"
    RUNNING = "running"
    STOPPED = "stopped"
    FAILED = "failed"


class Recipe(Protocol):
    """All that it takes to start a process. The request is that of the run which needs it."""

    @property
    def tool(self) -> LoadedTool: ...

    @property
    def request(self) -> RunRequest: ...

    @property
    def folder(self) -> Path:
        """Where the command starts."""

    def command(self) -> Sequence[str]: ...

    def configuration(self) -> object:
        """All but files that a running process must have been started with to be of use."""


R = TypeVar("R", bound=Recipe)


class Service(ABC):
    """One process, through all its restarts. Its log goes on from one to the next."""

    kind: ClassVar[str]
    """What a list calls its like."""

    def __init__(self, changed: Callable[["Service"], None]) -> None:
        self.state = ProcessState.STOPPED
        self.outcome = STOPPED
        """How it last ended."""
        self.failure: BaseException | None = None
        self.about = ""
        """What a list shows of it while it runs, such as its address."""
        self.port = 0
        self.log = Spool()
        self.secrets = Secrets()
        self.notify = partial(changed, self)
        self._log_start = 0
        self._life: asyncio.Task[None] | None = None

    @property
    @abstractmethod
    def title(self) -> str: ...

    @property
    @abstractmethod
    def file(self) -> Path:
        """Where it comes from."""

    @abstractmethod
    async def _live(self, output: CallOutput) -> None:
        """Start, become `RUNNING`, and go on until cancelled or a `CallError` says what has ended the process."""

    @property
    def is_alive(self) -> bool:
        return self.state in (ProcessState.STARTING, ProcessState.RUNNING)

    @property
    def ending(self) -> str:
        """How it last ended, to follow its name."""
        return self.outcome.predicate

    def last_words(self) -> str:
        return self.log.tail(min(self.log.end - self._log_start, _LAST_WORDS))

    async def stop(self) -> None:
        self._cancel()
        await self.ended()

    async def ended(self, seconds: float | None = None) -> None:
        if self._life:
            await asyncio.wait([self._life], timeout=seconds)

    def _cancel(self) -> None:
        if self._life and not self._life.cancelling():  # A second cancellation would cut the clean-up short.
            self._life.cancel()

    def _start(self) -> None:
        self._log_start = self.log.end
        call = Call(self.title, Role.RUN, "", self.log, None)
        output = CallOutput(call, self.secrets, lambda _: self.notify(), sink=lambda _: None)
        self._life = asyncio.create_task(self._live(output))
        self._life.add_done_callback(lambda life: self._finish(life, output))
        self._become(ProcessState.STARTING)

    def _finish(self, life: asyncio.Task[None], output: CallOutput) -> None:
        self.failure = failure_of(life)
        assert self.failure
        self.outcome = output.finish(outcome_of(self.failure))
        self._become(ProcessState.STOPPED if life.cancelled() else ProcessState.FAILED)

    def _become(self, state: ProcessState) -> None:
        self.state = state
        self.notify()


class ManagedProcess(Service, Generic[R]):
    """A service that calls start as they need it."""

    def __init__(self, recipe: R, changed: Callable[[Service], None]) -> None:
        super().__init__(changed)
        self.recipe = recipe
        self._code = ""
        self._inputs: dict[Path, object] = {}
        self._settled = asyncio.Event()
        self._turn = asyncio.Lock()
        self._calls = 0
        self._idle = asyncio.Event()
        self._idle.set()

    @property
    def title(self) -> str:
        return " · ".join(filter(None, [self.recipe.tool.title, self.recipe.request.environment]))

    @property
    def file(self) -> Path:
        return self.recipe.tool.file.path

    @property
    def is_busy(self) -> bool:
        return bool(self._calls) or self.state is ProcessState.STARTING

    async def ensure(self, recipe: R) -> None:
        """Start it if it is down or out of date, once its calls have ended. Wait until it is running or has failed."""
        async with self._turn:
            if recipe.configuration() != self.recipe.configuration() or not await self._is_current():
                await self._idle.wait()
                await self.stop()
                self.recipe = recipe
                self._code, self._inputs = await asyncio.to_thread(_program_files, recipe, None)
                self._start()
            try:
                await self._settled.wait()
            except asyncio.CancelledError:
                if self.state is ProcessState.STARTING:
                    self._cancel()  # Nobody has a use for a process that hangs as it starts.
                raise

    @contextmanager
    def serving(self) -> Iterator[None]:
        """Keep other calls from restarting it. Enter this straight after `ensure`, with no wait between."""
        self._calls += 1
        self._idle.clear()
        try:
            yield
        finally:
            self._calls -= 1
            self._accept_own_writes()
            if not self._calls:
                self._idle.set()

    async def _is_current(self) -> bool:
        if not self.is_alive:
            return False
        was_busy = self.is_busy
        code, inputs = await asyncio.to_thread(_program_files, self.recipe, list(self._inputs))
        is_up = self.is_alive and self._life is not None and not self._life.cancelling()
        return is_up and code == self._code and (was_busy or inputs == self._inputs)

    def _accept_own_writes(self) -> None:
        """A file that changes while the process works, such as its database, is no reason to restart it."""
        self._inputs = {path: stamp_of(path) for path in self._inputs}

    def _become(self, state: ProcessState) -> None:
        if state is ProcessState.STARTING:
            self._settled = asyncio.Event()
        else:
            self._accept_own_writes()
            self._settled.set()
        super()._become(state)


P = TypeVar("P", bound=ManagedProcess[Any])
S = TypeVar("S", bound=Service)


class Supervisor:
    """The long-lived processes of one engine."""

    def __init__(self) -> None:
        self._processes: dict[tuple[Hashable, ...], Service] = {}
        self.watchers: list[Callable[[Service], None]] = []
        """Functions that are told when a process's state changes or its log grows."""

    def get(self, process_type: type[P], identity: Hashable, recipe: Recipe, environment: Environment) -> P:
        """The process of that identity, which may be down. The key holds all that runs must agree on to share one."""
        sandbox = current_sandbox.get()
        key = process_type, identity, environment.root, environment.name, sandbox and sandbox.group
        self._processes[key] = self._processes.pop(key) if key in self._processes else process_type(recipe, self._tell)
        return cast("P", self._processes[key])

    def own(self, service_type: type[S], identity: Hashable) -> S:
        """The service of that identity, for one that the user starts and no run does."""
        if (key := (service_type, identity)) not in self._processes:
            self._processes[key] = service_type(self._tell)
        return cast("S", self._processes[key])

    def all(self, process_type: type[P]) -> list[P]:
        """The one that was needed last comes last."""
        return [each for each in self._processes.values() if isinstance(each, process_type)]

    async def retire(self, group: Hashable) -> None:
        """End the processes of a group of sandboxes that no run can join any more."""
        await asyncio.gather(*(each.stop() for key, each in self._processes.items() if key[-1] is group))

    async def close(self) -> None:
        await asyncio.gather(*(each.stop() for each in self._processes.values()))
        for each in self._processes.values():
            each.log.close()

    def _tell(self, process: Service) -> None:
        for watcher in self.watchers:
            outside(watcher, process)


def _program_files(recipe: Recipe, data: list[Path] | None) -> tuple[str, dict[Path, object]]:
    """A fingerprint of the code that a command runs, and stamps of the other files that it or that code names.

    The `data` files are looked for once, as the process starts. Any other file nearby may be what some tool has put
    out, which is no reason to end a process and lose its state.
    """
    home = recipe.tool.folder
    named = [absolute(word, recipe.folder) for word in recipe.command() if "\0" not in word]
    scripts = [path for path in named if path.suffix in _SCRIPT_SUFFIXES and is_file(path)]
    own = [path for path in named if path.is_relative_to(home) and is_file(path)]
    code = {*scripts, *filter(shutil.which, own)}
    others: dict[Path, tuple[str, ...]] = {}
    for script in scripts:
        for path in islice(walk(top := home if script in own else script.parent, []), _MOST_FILES):
            if path.suffix == script.suffix and is_file(path):  # A script imports its like.
                code.add(path)
            elif data is None and path.suffix in _DATA_SUFFIXES:
                others[path] = path.relative_to(top).parts
    digests, mentioned = [], set[bytes]()
    for path in sorted(code):
        with suppress(OSError):
            digests.append(fingerprint(text := path.read_bytes()))
            mentioned.update(_LAST_NAME_IN_QUOTES.findall(text) if others else ())
    if data is None:
        names = _MANIFESTS.union(map(os.fsdecode, mentioned))
        data = [path for path, parts in others.items() if names.intersection(parts) and not is_own_yaml(path)]
    return fingerprint(*digests), {path: stamp_of(path) for path in (*own, *data) if path not in code}
