"""Ending a process together with everything that it started."""

import asyncio
import os
import subprocess
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

GRACE_SECONDS = 2


class Guard:
    """Ends a process group if GPT Studio dies without doing so: a shell that waits for our end of a pipe to close."""

    def __init__(self, group: int) -> None:
        script = f"read -r _; kill -s TERM -- -{group} && sleep {GRACE_SECONDS} && kill -s KILL -- -{group}"
        self._shell = subprocess.Popen(
            ["/bin/sh", "-c", script],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={"PATH": os.defpath},
            start_new_session=True,
        )

    def dismiss(self) -> None:
        with self._shell:
            self._shell.kill()


async def end_tree(leader: int, *, is_running: bool) -> None:
    """A polite signal, then a kill. The leader began a session, so its orphans can be found by that."""
    if not is_running and not _group_exists(leader):
        return
    import psutil

    members = _members(leader, set(), with_leader=is_running)
    for process in members:
        with suppress(psutil.Error):
            process.terminate()
    deadline = time.monotonic() + GRACE_SECONDS
    while members and time.monotonic() < deadline + GRACE_SECONDS:
        await asyncio.sleep(0.02)
        members = _members(leader, members, with_leader=False)
        for process in members if time.monotonic() >= deadline else ():
            with suppress(psutil.Error):
                process.kill()


def _group_exists(leader: int) -> bool:
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(leader, 0)
            return True
    return False


def _members(leader: int, known: "set[psutil.Process]", *, with_leader: bool) -> "set[psutil.Process]":
    """The living ones among those known, the session's, and their descendants, who may have left the session."""
    import psutil

    found = set(known)
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if (with_leader and pid == leader) or (sys.platform != "win32" and os.getsid(pid) == leader):
                found.add(psutil.Process(pid))
    pids = {process.pid for process in found}
    living = set()
    for process in list(found):
        with suppress(psutil.Error):
            if process.ppid() not in pids:
                found.update(process.children(recursive=True))
    for process in found:
        with suppress(psutil.Error):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                living.add(process)
    return living
