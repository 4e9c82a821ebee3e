"""The files of a workspace, as gptscript's SDKs see them: by paths that cannot leave it, and with revisions."""

import errno
import os
import shutil
from contextlib import suppress
from pathlib import Path

from gptstudio.storage.atomic import write_atomically
from gptstudio.storage.folders import cache_folder, fingerprint

ID_PREFIX = "directory://"
FILE_LIMIT = 64 * 2**20
_KEPT_REVISIONS = 100
_UNWRITTEN = "-1"


class WorkspaceError(Exception):
    """What was asked of a workspace cannot be done. The Go SDK matches how some of the messages end."""


class Workspace:
    def __init__(self, id_: str) -> None:
        self.id = id_
        self.root = Path(os.path.realpath(id_.removeprefix(ID_PREFIX)))

    def names(self, folder: str = "") -> list[str]:
        """The paths of all files below a folder, from the root and sorted."""
        paths = (Path(parent, name) for parent, _, names in os.walk(self._path(folder)) for name in names)
        files = (path for path in paths if path.is_file() and (not path.is_symlink() or self._holds(path)))
        return sorted(path.relative_to(self.root).as_posix() for path in files)

    def file(self, name: str) -> Path:
        """Where a file that exists lies."""
        if not (path := self._path(name)).is_file():
            raise self._not_found(name)
        return path

    def read(self, name: str) -> bytes:
        return read_whole(self.file(name))

    def revisions(self, name: str) -> "Revisions":
        return Revisions(self.root, self._path(name))

    def revision(self, name: str, number: str) -> Path:
        """Where the contents of an earlier revision lie."""
        if not (path := self.revisions(name).kept().get(number)):
            raise self._not_found(name)
        return path

    def write(self, name: str, contents: bytes, *, keeps_revision: bool = False, latest: str = "") -> None:
        """Write a file; with `latest`, only if it is still at that revision."""
        path, revisions = self._path(name), self.revisions(name)
        if latest and latest != revisions.current:
            conflict = f"{self.id}/{name} (latest revision: {latest}, current revision: {revisions.current})"
            raise WorkspaceError(f"the file has changed: 500 Internal Server Error: conflict: {conflict}")
        path.parent.mkdir(parents=True, exist_ok=True)
        if keeps_revision:
            revisions.advance()
        write_atomically(path, contents)

    def delete(self, name: str) -> None:
        """Remove a file with its revisions, if it exists. Of a link, only the link goes."""
        folder, base = os.path.split(name)
        if not (path := self._path(folder) / base).is_symlink():
            self.revisions(name).forget()
        with suppress(FileNotFoundError, NotADirectoryError):
            path.unlink()

    def delete_below(self, folder: str) -> None:
        """Remove a folder with all that it holds. The root itself stays."""
        if not (path := self._path(folder)).is_dir():
            return
        for name in self.names(folder):
            self.delete(name)
        _empty(path)
        if path != self.root:
            path.rmdir()

    def _path(self, name: str) -> Path:
        if not self._holds(self.root / name):
            raise WorkspaceError(f"'{name}' is not a path within the workspace")
        return Path(os.path.realpath(self.root / name))

    def _holds(self, path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self.root)

    def _not_found(self, name: str) -> WorkspaceError:
        return WorkspaceError(f"not found: {self.id}/{name}")


def read_whole(path: Path) -> bytes:
    if path.stat().st_size > FILE_LIMIT:
        raise OSError(errno.EFBIG, f"It is larger than the limit of {FILE_LIMIT >> 20} MiB", str(path))
    return path.read_bytes()


def _empty(folder: Path) -> None:
    for path in folder.iterdir():
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()


class Revisions:
    """The earlier contents of one file, kept in the cache.

    A workspace has a folder there, with its own path in `workspace`. In it each file has a folder, with the number of
    its revision in `current`, and the contents that each write replaced under that write's number.
    """

    def __init__(self, workspace: Path, file: Path) -> None:
        self._workspace = workspace
        self._file = file
        self._folder = _revisions_folder() / fingerprint(str(workspace)) / fingerprint(str(file))

    @property
    def current(self) -> str:
        with suppress(FileNotFoundError):
            if self._file.is_file():
                return (self._folder / "current").read_text()
        return _UNWRITTEN

    def kept(self) -> dict[str, Path]:
        """The earlier contents by number, oldest first."""
        if self.current == _UNWRITTEN:
            return {}
        names = sorted((path.name for path in self._folder.iterdir() if path.name.isdigit()), key=int)
        return {name: self._folder / name for name in names}

    def advance(self) -> None:
        """Count a write that is about to happen, and keep what it will replace."""
        if (current := self.current) == _UNWRITTEN:
            self.forget()  # Another program may have removed the file.
        number = str(int(current) + 1)
        self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self._folder.parent / "workspace").write_bytes(os.fsencode(self._workspace))
        self._folder.mkdir(exist_ok=True)
        if self._file.is_file():
            shutil.copyfile(self._file, self._folder / number)
        write_atomically(self._folder / "current", number.encode())
        for path in list(self.kept().values())[:-_KEPT_REVISIONS]:
            path.unlink()

    def forget(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


def remove_orphaned_revisions() -> None:
    """Remove the revisions of the workspaces that are gone."""
    for note in _revisions_folder().glob("*/workspace"):
        with suppress(OSError):
            if not Path(os.fsdecode(note.read_bytes())).is_dir():
                shutil.rmtree(note.parent)


def _revisions_folder() -> Path:
    return cache_folder() / "revisions-1"
