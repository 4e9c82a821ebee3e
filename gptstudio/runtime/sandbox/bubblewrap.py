"""Whether this machine can make a sandbox."""

import shutil
import subprocess
import sys

ISOLATION = ("--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent")

_working: set[str] = set()


class UnavailableError(Exception):
    """Says why there can be no sandbox, and what to do about that."""


def find_bubblewrap() -> str:
    """The program, once it has been seen to work. Raises `UnavailableError`."""
    if sys.platform != "linux":
        raise UnavailableError("it needs Linux; use a Linux machine, or a virtual one")
    if not (program := shutil.which("bwrap")):
        raise UnavailableError("bubblewrap is not installed; install your system's package 'bubblewrap'")
    if program not in _working:
        command = [program, *ISOLATION, "--ro-bind", "/", "/", "--proc", "/proc", "true"]
        trial = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", env={})
        if trial.returncode:
            raise UnavailableError(
                f"this system forbids it ({trial.stderr.strip()}); let {program} make user namespaces, "
                "which on Ubuntu takes an AppArmor profile"
            )
        _working.add(program)
    return program
