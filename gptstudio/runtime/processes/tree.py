"""Ending a process together with everything that it started."""

import asyncio
import os
import subprocess
import sys
import time
from contextlib import suppress
from typing import Any, NamedTuple, cast

GRACE_SECONDS = 2
MARK_PREFIX = "GPTSCRIPT_STUDIO_"


class Tree(NamedTuple):
    leader: int
    """The process that began the tree's session, by which its orphans can be found."""
    mark: str | None
    """The name of a variable that all inherit, by which even those who leave the session can be found."""


def new_mark() -> str:
    """Each mark has its own name, so a GPT Studio that a tool starts adds to the marks and replaces none."""
    return f"{MARK_PREFIX}{os.urandom(8).hex().upper()}"


if sys.platform == "win32":
    import win32api
    import win32con
    import win32job

    # Suspended, so that it can start nothing before its guard has it.
    CREATION_FLAGS = subprocess.CREATE_NO_WINDOW | win32con.CREATE_SUSPENDED

    class Guard:
        """A guard ends a tree if GPT Studio dies first. It is a job, which Windows ends when our handle closes."""

        def __init__(self, tree: Tree) -> None:
            import psutil

            self._job = cast(Any, win32job).CreateJobObject(None, "")  # The stubs say that it returns None.
            kind = win32job.JobObjectExtendedLimitInformation
            limits = win32job.QueryInformationJobObject(self._job, kind)
            limits["BasicLimitInformation"]["LimitFlags"] |= win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
            win32job.SetInformationJobObject(self._job, kind, limits)
            process = win32api.OpenProcess(win32con.PROCESS_SET_QUOTA | win32con.PROCESS_TERMINATE, False, tree.leader)
            win32job.AssignProcessToJobObject(self._job, process)
            psutil.Process(tree.leader).resume()

        def dismiss(self) -> None:
            """This also ends orphans, which on Windows nothing else can find."""
            self._job.Close()

else:
    from gptstudio.runtime.processes.spares import Spares

    CREATION_FLAGS = 0
    # It is told a tree, and then that the tree has ended, and so on. It can signal only the leader's group by itself:
    # pkill and /proc, where they exist, reach the others.
    _GUARD_SCRIPT = f"""
        while read -r leader mark || exit; read -r _; do :; done
        for signal in TERM KILL; do
            kill -s $signal -- -$leader $(grep -l "$mark=" /proc/[0-9]*/environ | cut -d/ -f3)
            pkill -$signal -s $leader
            [ $signal = KILL ] || sleep {GRACE_SECONDS}
        done
    """

    class Guard:
        """A guard ends a tree if GPT Studio dies first. It is a shell that waits for our end of a pipe to close."""

        def __init__(self, tree: Tree) -> None:
            self._shell = _spare_shells.take(lambda shell: shell.poll() is None) or _new_shell()
            self._tell(f"{tree.leader} {tree.mark}")

        def dismiss(self) -> None:
            self._tell("")
            _spare_shells.release(self._shell)

        def _tell(self, line: str) -> None:
            assert self._shell.stdin
            with suppress(BrokenPipeError):  # Someone has killed it.
                self._shell.stdin.write(f"{line}\n".encode())

    def _new_shell() -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            ["/bin/sh", "-c", _GUARD_SCRIPT],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={"PATH": os.defpath},
            start_new_session=True,
        )

    def _end_shell(shell: subprocess.Popen[bytes]) -> None:
        with shell:
            shell.kill()

    _spare_shells = Spares(_end_shell)


async def end_tree(tree: Tree, *, is_running: bool, spares_leader: bool = False) -> None:
    """End a tree with a polite signal, and then a kill. Bubblewrap is spared the first, as its end kills the rest."""
    import psutil

    from gptstudio.runtime.processes.snapshot import is_alive, living_members

    members = await living_members(tree.leader, tree.mark, with_leader=is_running)
    for process in members:
        with suppress(psutil.Error):
            if not (spares_leader and process.pid == tree.leader):
                process.terminate()
    deadline, pause = time.monotonic() + GRACE_SECONDS, 0.01
    while members and time.monotonic() < deadline + GRACE_SECONDS:
        await asyncio.sleep(pause := min(pause * 2, 0.2))
        # While one that is known still lives, there is no need to look for others.
        if time.monotonic() >= deadline or not any(map(is_alive, members)):
            members = await living_members(tree.leader, tree.mark, known=members)
        for process in members if time.monotonic() >= deadline else ():
            with suppress(psutil.Error):
                process.kill()
                pause = 0.01


def group_exists(tree: Tree) -> bool:
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(tree.leader, 0)
            return True
    return False
