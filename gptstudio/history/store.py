"""History as the front ends use it. Trouble with its file is reported, and never fails a run."""

import asyncio
import sqlite3
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from gptstudio.config.general import HISTORY_MEGABYTES
from gptstudio.config.settings import Settings
from gptstudio.history import tables
from gptstudio.history.database import Database, SetAsideError, UnusableError
from gptstudio.history.records import PastRun, Snapshot
from gptstudio.history.requests import PastRequest
from gptstudio.library.files import is_file
from gptstudio.runtime.run import Run
from gptstudio.storage.folders import data_folder

T = TypeVar("T")

_RUN_LIMIT = 2**20
_IDLE_SECONDS = 2


class History:
    def __init__(self, settings: Settings, warn: Callable[[str], None]) -> None:
        self.path = data_folder() / "history.sqlite3"
        self.after_removal: list[Callable[[], None]] = []
        self._settings = settings
        self._warn = warn
        self._trouble = ""
        self._database = Database(self.path)
        self._closing: asyncio.TimerHandle | None = None
        self._turn = asyncio.Lock()
        self._unwritten: list[Callable[[sqlite3.Connection], None]] = []
        self._writes: set[asyncio.Task[None]] = set()

    @property
    def megabytes(self) -> int:
        """The most that its file may hold. At 0, history is off."""
        return max(self._settings.get(HISTORY_MEGABYTES), 0)

    @property
    def limit(self) -> int:
        return self.megabytes << 20

    @property
    def file_size(self) -> int:
        return self.path.stat().st_size if is_file(self.path) else 0

    def follow(self, run: Run, origin: str, *, is_from_form: bool = False) -> None:
        """Keep a run once it has finished. That copies it at once, so it may then be discarded."""

        def keep(_finished: object) -> None:
            if limit := self.limit:
                record = self._snapshot_of(run, origin).record  # Its search for secrets would stall the window.
                self.add(lambda connection: tables.add_run(connection, record(), limit, is_from_form=is_from_form))

        run.finished.add_done_callback(keep)

    def record_of(self, run: Run, origin: str) -> PastRun | None:
        """As much of a finished run as may be kept."""
        return self._snapshot_of(run, origin).record() if self.limit else None

    def add(self, write: Callable[[sqlite3.Connection], None]) -> asyncio.Task[None]:
        """Write in the background, and then make room."""
        work = partial(tables.add_within, add=write, limit=self.limit, is_chosen=self._settings.has(HISTORY_MEGABYTES))
        self._unwritten.append(work)
        self._writes.add(task := asyncio.create_task(self._write_all()))
        task.add_done_callback(self._writes.discard)
        return task

    async def query(self, read: Callable[[sqlite3.Connection], T]) -> T | None:
        return await self._use(read, writes=False) if is_file(self.path) else None

    async def forms(self) -> list[PastRequest]:
        return await self.query(tables.read_forms) or []

    async def find(self, text: str, most: int) -> list[tables.Summary]:
        return await self.query(partial(tables.find_runs, text=text, most=most)) or []

    async def read(self, number: int) -> PastRun | None:
        return await self.query(partial(tables.read_run, number=number))

    async def clear(self) -> None:
        await self._fit(0)

    async def set_megabytes(self, megabytes: int) -> None:
        self._settings.set(HISTORY_MEGABYTES, megabytes)
        await self._fit(megabytes << 20)

    async def flush(self) -> None:
        """Wait for the writes that are under way, and let go of the file."""
        await asyncio.gather(*self._writes)
        self._database.close()

    def _snapshot_of(self, run: Run, origin: str) -> Snapshot:
        return Snapshot(run, origin, room=min(_RUN_LIMIT, self.limit // 4))

    async def _fit(self, limit: int) -> None:
        if is_file(self.path):
            await self._use(partial(tables.fit, limit=limit), writes=True)
        for watcher in self.after_removal:
            watcher()

    async def _write_all(self) -> None:
        """What has come during one transaction shares the next. With one each, a busy server would fall behind."""

        def write(connection: sqlite3.Connection) -> None:
            for work in batch:
                work(connection)

        async with self._turn:
            batch, self._unwritten = self._unwritten, []
            if batch:
                await self._transact(write, writes=True)

    async def _use(self, work: Callable[[sqlite3.Connection], T], *, writes: bool) -> T | None:
        async with self._turn:
            return await self._transact(work, writes=writes)

    async def _transact(self, work: Callable[[sqlite3.Connection], T], *, writes: bool) -> T | None:
        def attempt() -> T:
            with self._database.transaction(writes=writes) as connection:
                return work(connection)

        for _ in range(2):
            try:
                return await asyncio.to_thread(attempt)
            except SetAsideError as error:
                self._say(str(error))
            except UnusableError as error:
                self._say(f"{error} No history is kept meanwhile.")
                break
            finally:
                self._close_soon()
        return None

    def _close_soon(self) -> None:
        """On Windows, nobody can set aside or delete a file that is open."""
        if self._closing:
            self._closing.cancel()
        self._closing = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self._database.close)

    def _say(self, trouble: str) -> None:
        if trouble and trouble != self._trouble:
            self._trouble = trouble
            self._warn(trouble)
