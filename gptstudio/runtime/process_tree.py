"""Ending a process together with everything that it started."""

import asyncio
import os
import subprocess
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:
    import psutil

GRACE_SECONDS = 2

if sys.platform == "win32":
    import win32api
    import win32con
    import win32job

    # Suspended, so that it can start nothing before its guard has it.
    CREATION_FLAGS = subprocess.CREATE_NO_WINDOW | win32con.CREATE_SUSPENDED

    class Guard:
        """Ends a tree if GPT Studio dies first: a job, whose members Windows ends when our handle to it closes."""

        def __init__(self, leader: int) -> None:
            import psutil

            self._job = cast(Any, win32job).CreateJobObject(None, "")  # The stubs say that it returns None.
            kind = win32job.JobObjectExtendedLimitInformation
            limits = win32job.QueryInformationJobObject(self._job, kind)
            limits["BasicLimitInformation"]["LimitFlags"] |= win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
            win32job.SetInformationJobObject(self._job, kind, limits)
            process = win32api.OpenProcess(win32con.PROCESS_SET_QUOTA | win32con.PROCESS_TERMINATE, False, leader)
            win32job.AssignProcessToJobObject(self._job, process)
            psutil.Process(leader).resume()

        def dismiss(self) -> None:
            """This also ends orphans, which on Windows nothing else can find."""
            self._job.Close()

else:
    CREATION_FLAGS = 0

    class Guard:
        """Ends a session if GPT Studio dies first: a shell that waits for our end of a pipe to close."""

        def __init__(self, leader: int) -> None:
            # The shell can signal only the leader's group. pkill, where there is one, reaches the session's others.
            send = f"send() {{ kill -s $1 -- -{leader}; pkill -$1 -s {leader}; }}"
            script = f"{send}; read -r _; send TERM; sleep {GRACE_SECONDS}; send KILL"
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
