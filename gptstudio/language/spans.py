"""Places in a text, as offsets in code points."""

from typing import NamedTuple

from gptstudio.language.values import WHITE_SPACE


class Span(NamedTuple):
    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]


NOWHERE = Span(0, 0)


def trimmed(text: str, start: int, end: int) -> Span:
    """The span from `start` to `end`, without the white space at either side."""
    rest = text[start:end].lstrip(WHITE_SPACE)
    start = end - len(rest)
    return Span(start, start + len(rest.rstrip(WHITE_SPACE)))
