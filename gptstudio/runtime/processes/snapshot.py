"""Finding the members of a process tree among all the processes of the machine.

One look at them all takes a while, so trees that are ended at the same time share it.
"""

import asyncio
import os
import sys
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from weakref import WeakKeyDictionary

import psutil

_GATHERING_SECONDS = 0.005


class _Census:
    """The living processes at one moment."""

    def __init__(self) -> None:
        self.by_pid: dict[int, psutil.Process] = {}
        self.by_parent: defaultdict[int, list[psutil.Process]] = defaultdict(list)
        self.by_session: defaultdict[int, list[psutil.Process]] = defaultdict(list)
        self.by_variable: defaultdict[str, list[psutil.Process]] = defaultdict(list)
        for pid in psutil.pids():
            with suppress(OSError, psutil.Error):
                self._add(psutil.Process(pid))

    def _add(self, process: psutil.Process) -> None:
        with process.oneshot():
            if process.status() == psutil.STATUS_ZOMBIE:
                return
            process.create_time()  # It is remembered, and cannot be read once the process has gone.
            self.by_pid[process.pid] = process
            self.by_parent[process.ppid()].append(process)
        if sys.platform != "win32":  # There the guard's job holds them all.
            self.by_session[os.getsid(process.pid)].append(process)
            for name in process.environ():
                self.by_variable[name].append(process)


class _CensusTaker:
    """One census is taken at a time, for all who have asked since the last one began."""

    def __init__(self) -> None:
        self._next: asyncio.Task[_Census] | None = None
        self._last: asyncio.Task[_Census] | None = None

    async def fresh(self) -> _Census:
        self._next = self._next or asyncio.create_task(self._take())
        return await asyncio.shield(self._next)

    async def _take(self) -> _Census:
        await (asyncio.wait([self._last]) if self._last else asyncio.sleep(_GATHERING_SECONDS))
        self._last, self._next = self._next, None
        try:
            return await asyncio.to_thread(_Census)
        finally:
            self._last = None


_takers: WeakKeyDictionary[asyncio.AbstractEventLoop, _CensusTaker] = WeakKeyDictionary()


async def living_members(
    leader: int, mark: str | None, known: Collection[psutil.Process] = (), *, with_leader: bool = False
) -> list[psutil.Process]:
    """The living among the known processes, those of the leader's session or with the mark, and their descendants."""
    census = await _takers.setdefault(asyncio.get_running_loop(), _CensusTaker()).fresh()
    found = [process for process in known if census.by_pid.get(process.pid) == process]
    found += [census.by_pid[leader]] if with_leader and leader in census.by_pid else []
    found += census.by_session[leader] + (census.by_variable[mark] if mark else [])
    members = dict.fromkeys(found)
    for process in found:
        # A parent's id may have been given anew, to a process that is younger than the child.
        children = (each for each in census.by_parent[process.pid] if each.create_time() >= process.create_time())
        found += (fresh := [child for child in children if child not in members])
        members |= dict.fromkeys(fresh)
    return list(members)


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
