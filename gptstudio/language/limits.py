"""How much one file may hold. Each limit is far above real use, and keeps the work on a file in step with its size."""

from typing import NamedTuple

from gptstudio.formats.spans import Span


class LimitError(Exception):
    def __init__(self, message: str, span: Span) -> None:
        super().__init__(message)
        self.span = span


class Limit(NamedTuple):
    most: int
    what: str

    def enforce(self, count: int, span: Span) -> None:
        if count > self.most:
            raise LimitError(f"there are more than the limit of {self.most:,} {self.what}", span)


REFERENCE_WORDS = Limit(500_000, "words in the references of this file")
DIRECTIVES = Limit(1_000, "directives in this header")
# Each of these is tried on every tool of a file.
BROAD_PARTS = Limit(200, "wildcards and global tools in this file")
