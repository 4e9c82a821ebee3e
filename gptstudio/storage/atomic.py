"""Writing a file so that it is either wholly old or wholly new."""

import errno
import os
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def write_atomically(path: Path, data: bytes | Iterable[bytes]) -> None:
    """Replace what `path` holds. A symbolic link stays one, and the file keeps its permissions."""
    target = Path(os.path.realpath(path))
    old = _writable_status(target)
    draft = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.tmp")
    try:
        # Private from the first byte, if the old file was.
        mode = stat.S_IMODE(old.st_mode) if old else 0o666
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.writelines([data] if isinstance(data, bytes) else data)
            file.flush()
            os.fsync(file.fileno())
        if old:
            _copy_access(target, old, draft)
        draft.replace(target)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise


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
