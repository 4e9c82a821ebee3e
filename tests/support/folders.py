import ctypes
import os
import sys
from contextlib import contextmanager

import pytest

_PR_CAPBSET_DROP, _OVERRIDING_CAPABILITIES = 24, (1, 2)


def without_privileges():
    """Before a program starts: make file permissions bind it, even as root."""
    if sys.platform == "linux" and os.geteuid() == 0:
        for capability in _OVERRIDING_CAPABILITIES:
            assert ctypes.CDLL(None).prctl(_PR_CAPBSET_DROP, capability, 0, 0, 0) == 0


@contextmanager
def full_disk(room):
    """The system refuses every byte of a file past the first few, after it has written those."""
    resource = pytest.importorskip("resource")  # Windows has none.

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def contents(root):
    return {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}


@contextmanager
def odd_folder(root):
    """One sound tool among things that are none. Gives the cause that should be named for each."""
    (root / "sound.gpt").write_text("Name: Sound \x1b[2J\n#!sys.echo\nfine")
    os.mkfifo(root / "pipe.gpt")
    (root / "picture.gpt").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xff")
    (root / "zeros.gpt").write_bytes(b"\0" * 100)
    (root / "itself.gpt").symlink_to("itself.gpt")
    (root / "dangling.gpt").symlink_to("nowhere")
    (root / "device.gpt").symlink_to(os.devnull)
    (root / "folder.gpt").mkdir()
    (root / "folder.gpt" / "up").symlink_to("..")
    (root / "here").symlink_to(".")
    os.mkfifo(root / "escape\x1b[2J.gpt")
    (root / "private.gpt").touch(0)
    (root / "closed").mkdir(0)
    root.joinpath(*"d" * 101).mkdir(parents=True)
    if sys.platform == "linux":
        (root / os.fsdecode(b"latin-\xe9.gpt")).write_text("Hi")
    yield {
        "d/d": "deeper than the limit of 100",
        "pipe.gpt": "not a regular file",
        "picture.gpt": "binary",
        "zeros.gpt": "binary",
        "itself.gpt": "symbolic links",
        "dangling.gpt": "no such file",
        "device.gpt": "not a regular file",
        "private.gpt": "permission denied",
        "closed": "permission denied",
    }
    (root / "closed").chmod(0o700)  # Or only root could clear it away.
