"""Places in a text, as offsets in code points."""

from typing import NamedTuple

# Unicode's White_Space, which Go trims. Python's own strip() also takes four separator controls.
WHITE_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))


class Span(NamedTuple):
    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]

    def touches(self, offset: int) -> bool:
        return self.start <= offset <= self.end


NOWHERE = Span(0, 0)


def trimmed(text: str, start: int, end: int) -> Span:
    """The span from `start` to `end`, without the white space at either side."""
    rest = text[start:end].lstrip(WHITE_SPACE)
    start = end - len(rest)
    return Span(start, start + len(rest.rstrip(WHITE_SPACE)))
