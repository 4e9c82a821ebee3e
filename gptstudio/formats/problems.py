"""What is wrong with a file, as one line that names the file, the line and the cause."""

import errno
import os
import sys
from pathlib import Path
from typing import NamedTuple

NO_BREAK_CAUSE = "there is a no-break space here; use an ordinary one"
_JOINERS = "\u200c\u200d"  # Invisible, but part of how Persian words and emoji are spelled.


class Problem(NamedTuple):
    path: Path | str
    cause: str
    line: int | None = None

    def __str__(self) -> str:
        return printable(f"{short_path(self.path)}{f':{self.line}' if self.line else ''}: {self.cause}")


class FileError(Exception):
    def __init__(self, *problems: Problem) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problem = problems[0]


def limit_in_words(size: int) -> str:
    if not size % 10**6:
        return f"{size // 10**6} MB"
    return f"{size >> 20} MiB" if size >> 20 else f"{size >> 10} KiB"


def cause_of(error: OSError) -> str:
    """An error of the system, to follow a colon."""
    is_gone = isinstance(error, FileNotFoundError) and sys.platform == "win32"  # There its words differ by the call.
    text = os.strerror(errno.ENOENT) if is_gone else error.strerror or str(error)
    return text[:1].lower() + text[1:]


def is_broken_pipe(error: BaseException) -> bool:
    """Whether a write has failed because its reader is gone. Windows calls that an invalid argument."""
    is_invalid = isinstance(error, OSError) and error.errno == errno.EINVAL and error.filename is None
    return isinstance(error, BrokenPipeError) or (is_invalid and sys.platform == "win32")


def printable(text: str) -> str:
    """One line that is safe for a terminal, whatever a file or its name holds."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() or each in _JOINERS else ascii(each)[1:-1] for each in text)


def cut(text: str, length: int) -> str:
    """The text, or if it is longer than that, its start and an ellipsis."""
    return text if len(text) <= length else f"{text[:length]}…"


def short_path(path: Path | str) -> str:
    """The path from the working folder, if it lies within."""
    try:
        return str(path.relative_to(Path.cwd()) if isinstance(path, Path) else path)
    except (ValueError, OSError):
        return str(path)
