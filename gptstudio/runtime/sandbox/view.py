"""The files that a sandbox shows. One table serves bubblewrap and the checks in our own process."""

import os
import stat
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import TypeVar

from gptstudio.runtime.sandbox.kernel import is_root, restrict_thread
from gptstudio.storage.folders import cache_folder

T = TypeVar("T")

_SYSTEM = "/usr /bin /sbin /lib /lib32 /lib64 /etc /opt /snap /nix/store /sys/devices/system/cpu"
_PRIVATE = tuple(map(Path, ("/dev", "/proc", "/run", "/tmp", "/var/tmp")))
"""The desktop's sockets lie in these, and a socket takes connections even where it cannot be written."""
_INTERPRETERS = ("python", "python3", "node", "npm", "npx", "go", "uv", "uvx", "ruby", "perl", "deno", "bun", "java")
# Never the whole prefix: ~/.local and ~/.cargo hold keys beside their programs.
_BESIDE = {
    "bin": ("bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg"),
    "shims": ("shims", "bin", "libexec", "versions", "version", "installs", "plugins", "pyenv.d", "rbenv.d"),
}


class Access(IntEnum):
    NONE = 0
    READ = 1
    WRITE = 2


class View:
    """Each real path has the access of its nearest folder in the table. One with none is empty inside."""

    def __init__(self) -> None:
        self._table: dict[str, Access] = {}
        self._links: dict[str, str] = {}

    @classmethod
    def of_system(cls, search_path: str) -> "View":
        """The system and the interpreters on a PATH, with an empty home and temporary folder."""
        view = cls()
        view.show(*_SYSTEM.split())
        for hidden in (*_PRIVATE, Path.home(), *map(Path, _only_for_root())):
            view._table[view._resolved(hidden)] = Access.NONE
        for folder in dict.fromkeys(search_path.split(os.pathsep)):
            if folder.startswith("/"):
                view.show(*(each for each in _installation_of(folder) if not is_too_wide(each)))
        return view

    def copy(self) -> "View":
        other = View()
        other._table, other._links = dict(self._table), dict(self._links)
        return other

    def paths(self) -> list[str]:
        """All that is shown, by each of its names."""
        return [*(path for path, access in self._table.items() if access), *self._links]

    def access(self, path: Path | str) -> Access:
        return self._access(os.path.realpath(path))

    def show(self, *paths: Path | str, access: Access = Access.READ) -> None:
        """Those that do not exist are passed over."""
        for path in filter(os.path.exists, paths):
            # What is within a writable folder gets no mount of its own, since a tool could put a link in its place.
            if self._access(real := self._resolved(path)) < access:
                inside = f"{real.rstrip('/')}/"
                self._table = {
                    name: each
                    for name, each in self._table.items()
                    if not name.startswith(inside) or each > access or Path(name) in _PRIVATE
                } | {real: access}

    def mounts(self) -> Iterator[str]:
        """The options that make bubblewrap build this view."""
        own = {"/dev": ["--dev", "/dev"], "/proc": ["--proc", "/proc"]}
        for path, access in sorted(self._table.items()):
            if path in own:
                yield from own[path]
            elif access:
                yield from ("--bind-try" if access is Access.WRITE else "--ro-bind-try", path, path)
            else:
                yield from ("--ro-bind", os.devnull, path) if Path(path).is_file() else ("--tmpfs", path)
        for link, target in self._links.items():
            if not (self._access(link) or any(link.startswith(f"{other}/") for other in self._links)):
                yield from ("--symlink", target, link)

    def confining(self, work: Callable[[], T]) -> T:
        """Do work in a thread that can reach no other files, even if a tool swaps a link after its path is checked."""
        shown = {path: access is Access.WRITE for path, access in self._table.items() if access}
        for own in (cache_folder() / "locks", cache_folder() / "revisions-1"):
            own.mkdir(parents=True, exist_ok=True)
            shown[str(own)] = True
        # A restriction lasts as long as its thread, so the thread serves nothing else.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(restrict_thread, shown).result()
            return thread.submit(copy_context().run, work).result()

    def _access(self, real: str) -> Access:
        while real not in self._table and real != "/":
            real = real.rpartition("/")[0] or "/"
        return self._table.get(real, Access.NONE)

    def _resolved(self, path: Path | str) -> str:
        """The real path. The one that was given will lead there inside too."""
        if (real := os.path.realpath(path)) != (given := os.path.normpath(path)):
            self._links[given] = real
        return real


def is_too_wide(folder: Path | str) -> bool:
    """Whether a folder is or holds the home, or one that all programs share. Only the user can show such a one."""
    shared = (Path.home(), *_PRIVATE, tempfile.gettempdir(), os.environ.get("XDG_RUNTIME_DIR") or "/run")
    inside = f"{os.path.realpath(folder).rstrip('/')}/"
    return any(f"{each}/".startswith(inside) for each in _real_paths(shared))


@cache
def _real_paths(paths: tuple[Path | str, ...]) -> list[str]:
    return [os.path.realpath(path) for path in paths]


def _installation_of(folder: str) -> Iterator[Path]:
    """A folder of programs, with all that its interpreters need."""
    if folder.startswith(("/usr/", "/bin", "/sbin")):
        return
    programs = filter(os.path.exists, (f"{folder}/{name}" for name in _INTERPRETERS))
    for each in map(Path, {folder, *(os.path.realpath(program).rpartition("/")[0] for program in programs)}):
        yield each
        yield from (path for name in _BESIDE.get(each.name, ()) if (path := each.parent / name).exists())
        if (each.parent / "pkg/tool").is_dir():  # Go's own root.
            yield each.parent


def _only_for_root() -> list[str]:
    """Root owns the system's keys, and so could read them even with no capability."""
    return list(_unreadable_to_others("/etc")) if is_root() else []


def _unreadable_to_others(folder: str) -> Iterator[str]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in (each for each in entries if not each.is_symlink()):
            if not entry.stat().st_mode & stat.S_IROTH:
                yield entry.path
            elif entry.is_dir():
                yield from _unreadable_to_others(entry.path)
