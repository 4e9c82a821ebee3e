"""Moving or copying a file or a folder, without ever replacing another."""

import errno
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from gptstudio.storage.in_use import once_free

Moves = Mapping[Path, Path]
"""Where each of some files or folders goes."""


def moved(path: Path, moves: Moves) -> Path:
    """Where a path is after the moves."""
    return next(
        (target / path.relative_to(source) for source, target in moves.items() if path.is_relative_to(source)), path
    )


def copy_path(source: Path, target: Path, leaves_out: Callable[[Path], bool] = lambda _: False) -> None:
    """Links are copied as links. If this fails, nothing is left of the copy."""
    import shutil

    def left_out(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if leaves_out(Path(folder, name))]

    if os.path.lexists(target):
        raise FileExistsError(errno.EEXIST, "That name is taken", str(target))
    if target.is_relative_to(source):
        raise OSError(errno.EINVAL, "Nothing can be copied into itself", str(target))
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        if source.is_dir():
            shutil.copytree(source, target, symlinks=True, ignore=left_out)
        else:
            shutil.copy(source, target)
    except OSError:
        if target.is_dir():
            shutil.rmtree(target, ignore_errors=True)
        else:
            target.unlink(missing_ok=True)
        raise


def move_path(source: Path, target: Path) -> None:
    """The target's folders are made if need be. Where letter case does not count, a name may still change its case."""
    is_recased = source.parent == target.parent and source.name.casefold() == target.name.casefold()
    if os.path.lexists(target) and not (is_recased and os.path.samestat(source.lstat(), target.lstat())):
        raise FileExistsError(errno.EEXIST, "That name is taken", str(target))
    source.lstat()  # No folder is made for what is not there.
    target.parent.mkdir(parents=True, exist_ok=True)
    once_free(lambda: source.rename(target))


def remove_empty(folders: Iterable[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
