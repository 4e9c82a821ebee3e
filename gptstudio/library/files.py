"""Reading the user's files, with errors that name the file, the line and the cause."""

import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from io import FileIO
from pathlib import Path

from gptstudio.formats.encoding import BinaryError, EncodingError, SavedText, decode
from gptstudio.formats.problems import FileError, Problem, cause_of, limit_in_words
from gptstudio.storage.scan_cache import looking_at

SUFFIX = ".gpt"
TESTS_SUFFIX = ".tests.yaml"
RECORDINGS_SUFFIX = ".recordings.yaml"
TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson")
INDEX_NAME = "index.yaml"
FOLDER_DEFAULTS = ("agent.gpt", "tool.gpt")
SIZE_LIMIT = 32 * 2**20
LINE_LIMIT = 500_000
API_SIZE_LIMIT = 50 * 10**6
API_LINE_LIMIT = 5_000_000

read_check: ContextVar[Callable[[Path], None] | None] = ContextVar("read_check", default=None)
"""Raises `FileError` for a file that the current work may not read. A sandbox sets it."""


class TooLargeError(FileError):
    """A file has more bytes or lines than its reader allows."""


class NotUnicodeError(FileError):
    """A file may be text in an encoding that only its user can tell."""


def readable(path: Path) -> Path:
    """The path, if the current work may read it."""
    if check := read_check.get():
        check(path)
    return path


@contextmanager
def reading_only_in(*folders: Path) -> Iterator[None]:
    """Follow no link out of these folders, in which a tool may have left one."""
    real = [os.path.realpath(each) for each in folders]

    def check(path: Path) -> None:
        if not any(map(Path(os.path.realpath(path)).is_relative_to, real)):
            raise FileError(Problem(path, f"this leads out of {' and '.join(map(str, folders))}"))

    token = read_check.set(check)
    try:
        yield
    finally:
        read_check.reset(token)


@contextmanager
def opened(path: Path) -> Iterator[FileIO]:
    """A file to read, if the current work may."""
    with readable(path).open("rb", buffering=0) as file:
        # A tool may have swapped a link since the first check.
        if sys.platform == "linux" and (check := read_check.get()):
            check(Path(f"/proc/self/fd/{file.fileno()}"))
        yield file


def read_bytes(path: Path, limit: int = SIZE_LIMIT) -> bytes:
    looking_at(readable(path))
    try:
        status = path.stat()
        # Opening a named pipe would wait for a writer.
        if not stat.S_ISREG(status.st_mode):
            raise FileError(Problem(path, "this is not a regular file"))
        if status.st_size > limit:
            raise TooLargeError(Problem(path, f"the file is larger than the limit of {limit_in_words(limit)}"))
        with opened(path) as file:
            return file.readall()
    except OSError as error:
        raise FileError(Problem(path, cause_of(error))) from None


def read_text(path: Path, limit: int = SIZE_LIMIT, line_limit: int = LINE_LIMIT) -> SavedText:
    if (data := read_bytes(path, limit)).count(b"\n") > line_limit:
        raise TooLargeError(Problem(path, f"the file is longer than the limit of {line_limit:,} lines"))
    try:
        return decode(data)
    except EncodingError as error:
        is_binary = isinstance(error, BinaryError) and not is_tool_file(path)
        raise (FileError if is_binary else NotUnicodeError)(Problem(path, str(error), error.line)) from None


def absolute(path: Path | str, start: Path | str = "") -> Path:
    """The whole path, with `..` folded away but links left alone: a file keeps the place where its user sees it."""
    return Path(os.path.abspath(os.path.join(start, path)))  # noqa: PTH100, PTH118


def path_from(folder: Path, target: Path) -> str:
    """A path as a file in the folder would write it. It starts with a dot, and so is never taken for a tool's name."""
    if folder.drive != target.drive:
        return target.as_posix()
    way = Path(os.path.relpath(target, folder)).as_posix()
    return way if way.partition("/")[0] in (".", "..") else f"./{way}"


def without_loops(path: Path) -> Path:
    """The path without each detour that leads by links back to a folder that it has been through."""
    if os.path.realpath(path.parent) == str(path.parent):
        return path
    ways: dict[str, Path] = {}
    folder = Path()
    for part in path.parent.parts:
        folder = ways.setdefault(os.path.realpath(folder / part), folder / part)
    return folder / path.name


def is_tool_file(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def is_own_yaml(path: Path) -> bool:
    """Whether a file is named as one of tests, recordings or environments."""
    return path.name.endswith((TESTS_SUFFIX, RECORDINGS_SUFFIX, "gptstudio.environments.yaml"))


def stamp_of(path: Path) -> object:
    """A value that differs after any change of the file or folder, or None if it cannot be looked at."""
    looking_at(path)
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size


def is_file(path: Path) -> bool:
    """Whether a path is a file. One that cannot be looked at is not, where `Path.is_file` raises."""
    looking_at(path)
    return os.path.isfile(path)  # noqa: PTH113


def is_folder(path: Path) -> bool:
    looking_at(path)
    return os.path.isdir(path)  # noqa: PTH112


def is_gone(path: Path) -> bool:
    """Whether a path is known not to exist. If it cannot be looked at, reading it will say why."""
    looking_at(path)
    try:
        path.stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def file_for(path: Path) -> Path | None:
    """The file that a path stands for: itself, or a folder's agent.gpt or tool.gpt."""
    if not is_folder(path):
        return path if os.path.lexists(path) else None
    return next(filter(is_file, map(path.joinpath, FOLDER_DEFAULTS)), None)


def registry_of(file: Path) -> Path:
    """The nearest folder above with an index.yaml. A file outside any registry counts as its folder's."""
    return next((folder for folder in file.parents if is_file(folder / INDEX_NAME)), file.parent)


def may_hold(path: Path, *words: str) -> bool:
    """Whether a file that cannot be read as text may have one of those words, in whatever encoding."""
    try:
        data = read_bytes(path).replace(b"\0", b"").lower()
    except FileError:
        return not is_gone(path)
    return any(not word.isascii() or word.lower().encode() in data for word in words)
