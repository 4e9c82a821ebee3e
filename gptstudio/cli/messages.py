"""What commands say on standard error."""

import os
import sys
from collections.abc import Iterable

USAGE_ERROR = 2


def say(message: object) -> None:
    print(f"gptstudio: {message}", file=sys.stderr, flush=True)


def refuse(message: object) -> int:
    """Say why nothing could start, and give the exit code for that."""
    say(message)
    return USAGE_ERROR


def missing_path_problem(paths: Iterable[str]) -> str:
    """What to say of the first path that does not exist, if there is one."""
    return next((f"{path}: no such file or directory" for path in paths if not os.path.lexists(path)), "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
