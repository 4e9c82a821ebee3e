"""What the sandbox asks of Linux itself."""

# mypy: disable-error-code="attr-defined"
# The stubs for other systems lack most of this.

import ctypes
import fcntl
import os
import socket
import struct
import subprocess
import sys
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

_libc = ctypes.CDLL(None, use_errno=True)

_NS_GET_USERNS = 0xB701
_MFD_CLOEXEC = 1
_PR_SET_NO_NEW_PRIVS = 38
_LANDLOCK_CREATE_RULESET, _LANDLOCK_ADD_RULE, _LANDLOCK_RESTRICT_SELF = 444, 445, 446
_LANDLOCK_RULE_PATH_BENEATH = 1
_ALL_RIGHTS, _RIGHTS_TO_READ, _RIGHTS_ON_A_FILE = 2**13 - 1, 0b1100, 0b111


def is_root() -> bool:
    return bool(os.geteuid() == 0)


def file_in_memory(data: bytes) -> int:
    descriptor = _checked(_libc.memfd_create(b"gptstudio", _MFD_CLOEXEC))  # conda's Python has no `os.memfd_create`.
    os.pwrite(descriptor, data, 0)
    return descriptor


def sockets_in(namespace: int, count: int) -> list[socket.socket]:
    """New TCP sockets of another network namespace. We can listen and connect there with them, and run no bridge.

    A process with threads cannot change its user namespace, so a child makes them before it becomes `true`.
    """

    def make() -> None:
        _checked(_libc.setns(fcntl.ioctl(namespace, _NS_GET_USERNS), 0))
        _checked(_libc.setns(namespace, 0))
        socket.send_fds(theirs, [b"."], [socket.socket().detach() for _ in range(count)])

    ours, theirs = socket.socketpair()
    with ours, theirs:
        try:
            subprocess.run(["true"], preexec_fn=make, env={"PATH": os.defpath}, check=True)
        except subprocess.SubprocessError:
            raise OSError("the system does not let GPT Studio join the sandbox's network") from None
        made = [socket.socket(fileno=each) for each in socket.recv_fds(ours, 1, count)[1]]
    for each in made:
        each.set_inheritable(False)
        each.setblocking(False)
    return made


def restrict_thread(may_write: Mapping[str, bool]) -> None:
    """Hold this thread to those paths and to Python's own, for good, with Landlock."""
    python = dict.fromkeys((sys.prefix, sys.base_prefix, str(Path(__file__).parents[2])), False)
    with ExitStack() as cleanup:
        if (rules := _libc.syscall(_LANDLOCK_CREATE_RULESET, struct.pack("Q", _ALL_RIGHTS), 8, 0)) < 0:
            raise OSError("in the sandbox this needs Landlock, which Linux has from 5.13 on; turn it on in the kernel")
        cleanup.callback(os.close, rules)
        for path, is_writable in {**python, **may_write}.items():
            with suppress(FileNotFoundError):
                cleanup.callback(os.close, opened := os.open(path, os.O_PATH))
                rights = _ALL_RIGHTS if is_writable else _RIGHTS_TO_READ
                rule = struct.pack("=Qi", rights if Path(path).is_dir() else rights & _RIGHTS_ON_A_FILE, opened)
                _checked(_libc.syscall(_LANDLOCK_ADD_RULE, rules, _LANDLOCK_RULE_PATH_BENEATH, rule, 0))
        _checked(_libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
        _checked(_libc.syscall(_LANDLOCK_RESTRICT_SELF, rules, 0))


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(number := ctypes.get_errno(), os.strerror(number))
    return result
