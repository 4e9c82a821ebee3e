"""One window for each user.

The launch that gets a lock has the window, and notes where it listens. The system frees the lock of a process that
dies, so nothing that a crash leaves behind stands in the way of the next launch.
"""

import json
import os
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from multiprocessing.connection import Client, Listener
from pathlib import Path
from typing import Any

from gptstudio.storage.atomic import write_atomically
from gptstudio.storage.folders import state_folder
from gptstudio.storage.locks import locked

PATIENCE_SECONDS = 5
VERSION = 1
SIZE_LIMIT = 2**20
_RECEIVED = b'{"version": 1}'


class SingleInstance:
    """One launch, which either hands its paths to the running window or becomes that window."""

    def __init__(self) -> None:
        self._folder = state_folder() / "window-1"
        self._note = self._folder / "address"
        self._held = ExitStack()
        self._turn = threading.Lock()
        self._early: list[list[Path]] = []
        self._open: Callable[[list[Path]], object] | None = self._early.append

    def hand_over(self, paths: list[Path], patience: float = PATIENCE_SECONDS) -> bool:
        """Offer the paths to a running window, and say if it took them. If not, this launch is to open a window."""
        deadline = time.monotonic() + patience
        # The lock's holder may be just starting or just ending, so both ways are tried again.
        while (left := deadline - time.monotonic()) > 0:
            try:
                self._listen()
            except BlockingIOError:
                if self._send(paths, left):
                    return True
                time.sleep(0.05)
                continue
            except OSError:
                pass  # A read-only home, say. A window that cannot be reached is better than none.
            break
        return False

    def receive(self, open_paths: Callable[[list[Path]], object]) -> None:
        """Hear of each later launch, on any thread, beginning with those that came while the window was made."""
        with self._turn:
            self._open = open_paths
            for paths in self._early:
                open_paths(paths)

    def close(self) -> None:
        with self._turn:
            self._open = None
        self._held.close()

    def _listen(self) -> None:
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        with ExitStack() as held:
            held.enter_context(locked(self._folder / "lock"))
            with suppress(FileNotFoundError):
                _remove_socket(self._noted_address())
            address = _new_address()
            held.callback(_remove_socket, address)
            listener = held.enter_context(Listener(address, backlog=64))
            write_atomically(self._note, os.fsencode(address))
            accepting = threading.Thread(target=self._accept, args=[listener], daemon=True)
            accepting.start()
            held.callback(_wake, accepting, address)
            self._held = held.pop_all()

    def _noted_address(self) -> str:
        return os.fsdecode(self._note.read_bytes())

    def _send(self, paths: list[Path], patience: float) -> bool:
        if sys.platform == "win32":
            import ctypes

            ctypes.windll.user32.AllowSetForegroundWindow(-1)  # Or the window may only flash in the taskbar.
        with suppress(OSError, EOFError), Client(self._noted_address()) as window:
            window.send_bytes(_encode(paths))
            return window.poll(patience) and window.recv_bytes(SIZE_LIMIT) == _RECEIVED
        return False

    def _accept(self, listener: Listener) -> None:
        with suppress(OSError):
            while self._open:
                # A thread each, so that a caller who says nothing holds up nobody.
                threading.Thread(target=self._answer, args=[listener.accept()], daemon=True).start()

    def _answer(self, caller: Any) -> None:
        # Bytes only: a connection's `recv` would unpickle them.
        with caller, suppress(OSError, EOFError, ValueError, RecursionError):
            paths = _decode(caller.recv_bytes(SIZE_LIMIT))
            with self._turn:
                if self._open:
                    self._open(paths)
                    caller.send_bytes(_RECEIVED)


def _wake(accepting: threading.Thread, address: str) -> None:
    """Let the accepting thread see that the window has closed. While it waits, the system keeps its socket open."""
    with suppress(OSError), Client(address):
        accepting.join(PATIENCE_SECONDS)


def _new_address() -> str:
    """A socket's address that only this user can write to, and that nobody can guess and take first."""
    if sys.platform == "win32":
        return rf"\\.\pipe\gptstudio-{os.urandom(16).hex()}"
    # Not beside the lock: a socket's path may be only about 100 bytes long.
    runtime = os.environ.get("XDG_RUNTIME_DIR", "")
    parent = runtime if os.access(runtime, os.W_OK) else None
    return str(Path(tempfile.mkdtemp(prefix="gptstudio-", dir=parent), "socket"))


def _remove_socket(address: str) -> None:
    socket = Path(address)
    if socket.parent.name.startswith("gptstudio-"):
        with suppress(OSError, ValueError):
            if socket.is_socket():
                socket.unlink()
            socket.parent.rmdir()


def _encode(paths: list[Path]) -> bytes:
    """A second launch tells the running window of paths to open, and nothing else."""
    return json.dumps({"version": VERSION, "paths": [str(path) for path in paths]}).encode()


def _decode(data: bytes) -> list[Path]:
    """The paths in a message. Anything but absolute paths, in a version that we know, raises ValueError."""
    match json.loads(data):
        case {"version": version, "paths": list(names), **rest} if version == VERSION and not rest:
            if all(isinstance(name, str) and "\0" not in name and Path(name).is_absolute() for name in names):
                return [Path(name) for name in names]
    raise ValueError("not a list of absolute paths")
