"""What commands say on standard error."""

import sys

USAGE_ERROR = 2


def say(message: object) -> None:
    print(f"gptstudio: {message}", file=sys.stderr, flush=True)


def refuse(message: object) -> int:
    """Say why nothing could start, and give the exit code for that."""
    say(message)
    return USAGE_ERROR
