"""The files of a workspace, as gptscript's SDKs see them: by paths that cannot leave it, and with revisions."""

import errno
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from gptstudio.storage.atomic import write_atomically
from gptstudio.storage.folders import cache_folder, fingerprint
from gptstudio.storage.locks import updating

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
        """The paths of all files below a folder, from the root and sorted. Those of git are left out."""
        paths = (path for _, entries in self._walk(folder) for path in entries)
        files = (path for path in paths if path.is_file() and (not path.is_symlink() or self._holds(path)))
        return sorted(path.relative_to(self.root).as_posix() for path in files)

    def file(self, name: str) -> Path:
        """Where a file that exists lies."""
        if not (path := self.path(name)).is_file():
            raise self._not_found(name)
        return path

    def read(self, name: str) -> bytes:
        return read_whole(self.file(name))

    def revisions(self, name: str) -> "Revisions":
        return Revisions(self.root, self.path(name))

    def revision(self, name: str, number: str) -> Path:
        """Where the contents of an earlier revision lie."""
        if not (path := self.revisions(name).kept().get(number)):
            raise self._not_found(name)
        return path

    def write(self, name: str, contents: bytes, *, keeps_revision: bool = False, latest: str = "") -> None:
        """Write a file; with `latest`, only if it is still at that revision."""
        path, revisions = self.path(name), self.revisions(name)
        with updating(path):
            if latest and latest != revisions.current:
                conflict = f"{self.id}/{name} (latest revision: {latest}, current revision: {revisions.current})"
                raise WorkspaceError(f"the file has changed: 500 Internal Server Error: conflict: {conflict}")
            path.parent.mkdir(parents=True, exist_ok=True)
            if keeps_revision:
                revisions.advance()
            write_atomically(path, contents)

    def delete(self, name: str) -> None:
        """Remove a file with its revisions, if it exists. Of a link, only the link goes."""
        _refuse_git(name, Path(name))
        folder, base = os.path.split(name)
        if not (path := self.path(folder) / base).is_symlink():
            self.revisions(name).forget()
        with suppress(FileNotFoundError, NotADirectoryError):
            path.unlink()

    def delete_below(self, folder: str) -> None:
        """Remove a folder with all that it holds. The root stays, and so does each `.git` with the way to it."""

        def fail(error: OSError) -> None:
            if isinstance(error, PermissionError):  # A folder that is not there has nothing to remove.
                raise error

        for parent, entries in reversed(list(self._walk(folder, fail))):
            for path in entries:
                Revisions(self.root, path).forget()
                path.unlink()
            if parent != self.root and not any(parent.iterdir()):
                parent.rmdir()

    def path(self, name: str) -> Path:
        """Where a file lies or would lie, with links followed."""
        if not (path := Path(os.path.realpath(self.root / name))).is_relative_to(self.root):
            raise WorkspaceError(f"'{name}' is not a path within the workspace")
        _refuse_git(name, Path(name), path.relative_to(self.root))
        return path

    def _walk(
        self, folder: str, on_error: Callable[[OSError], None] | None = None
    ) -> Iterator[tuple[Path, list[Path]]]:
        """Each folder from the top down, with its files and links."""
        for parent, inner, names in os.walk(self.path(folder), onerror=on_error):
            # A junction of Windows is a link too, though `os.walk` would enter it.
            links = [name for name in inner if Path(parent, name).resolve() != Path(parent, name)]
            inner[:] = [name for name in inner if name not in links and not is_in_git(Path(name))]
            yield Path(parent), [Path(parent, name) for name in (*names, *links) if not is_in_git(Path(name))]

    def _holds(self, link: Path) -> bool:
        target = Path(os.path.realpath(link))
        return target.is_relative_to(self.root) and not is_in_git(target.relative_to(self.root))

    def _not_found(self, name: str) -> WorkspaceError:
        return WorkspaceError(f"not found: {self.id}/{name}")


def read_whole(path: Path) -> bytes:
    check_size(path, path.stat().st_size)
    return path.read_bytes()


def check_size(path: Path, size: int) -> None:
    if size > FILE_LIMIT:
        raise OSError(errno.EFBIG, f"{size:,} bytes are more than the limit of {FILE_LIMIT >> 20} MiB", str(path))


def is_in_git(relative: Path) -> bool:
    """Some file systems ignore letter case, and Windows ignores a final dot or space."""
    return any(part.lower().rstrip(". ") == ".git" for part in relative.parts)


def _refuse_git(name: str, *forms: Path) -> None:
    if any(map(is_in_git, forms)):
        raise WorkspaceError(f"'{name}' is under .git, which is out of bounds")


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
