"""Writing a file so that it is either wholly old or wholly new."""

import errno
import os
import stat
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from gptstudio.storage.in_use import once_free

_SUFFIX = ".gptstudio-tmp"
_ABANDONED_SECONDS = 60


def write_atomically(path: Path, data: bytes | Iterable[bytes]) -> None:
    """Replace what `path` holds. A symbolic link stays one, and the file keeps its permissions."""
    target = Path(os.path.realpath(path))
    old = _writable_status(target)
    _remove_abandoned_drafts(target.parent)
    draft = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}{_SUFFIX}")
    try:
        # Private from the first byte, if the old file was.
        mode = stat.S_IMODE(old.st_mode) if old else 0o666
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.writelines([data] if isinstance(data, bytes) else data)
            file.flush()
            os.fsync(file.fileno())
        if old:
            _copy_access(target, old, draft)
        once_free(lambda: draft.replace(target))
    except BaseException as error:
        _quietly(draft.unlink)
        if isinstance(error, OSError) and error.filename in (None, str(draft)):
            error.filename = str(path)
        raise


def create_files(files: Mapping[Path, bytes], then: Callable[[], object] = lambda: None) -> None:
    """Write new files, and the folders that they need. If that or `then` fails, they are all taken away again."""
    with ExitStack() as undo:
        for path, data in files.items():
            if os.path.lexists(path):
                raise FileExistsError(errno.EEXIST, "It exists already", str(path))
            for folder in reversed([folder for folder in path.parents if not folder.is_dir()]):
                folder.mkdir()
                undo.callback(_quietly, folder.rmdir)
            write_atomically(path, data)
            undo.callback(_quietly, path.unlink)
        then()
        undo.pop_all()


def _quietly(remove: Callable[[], None]) -> None:
    with suppress(OSError):
        remove()


def _remove_abandoned_drafts(folder: Path) -> None:
    """Remove the half-written files that a killed program left. A fresh one may still be in use, and stays."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.endswith(_SUFFIX) and time.time() - entry.stat().st_mtime > _ABANDONED_SECONDS:
                _quietly(Path(entry).unlink)


def _writable_status(target: Path) -> os.stat_result | None:
    try:
        status = target.stat()
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "It is not a regular file", str(target))
    # Renaming over a read-only file would work, and so override its owner's wish.
    if not (os.access(target, os.W_OK) and status.st_mode & 0o222):
        raise PermissionError(errno.EACCES, "The file is read-only", str(target))
    return status


def _copy_access(source: Path, status: os.stat_result, draft: Path) -> None:
    if sys.platform != "win32":
        for owner in (status.st_uid, -1):  # Only root may give a file away; anyone may keep its group.
            with suppress(PermissionError):
                os.chown(draft, owner, status.st_gid)
    if sys.platform == "linux":
        with suppress(OSError):
            for name in os.listxattr(source):
                os.setxattr(draft, name, os.getxattr(source, name))
    draft.chmod(stat.S_IMODE(status.st_mode))
