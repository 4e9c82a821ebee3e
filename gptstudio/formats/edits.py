"""Changes to a text. Whatever changes a file does it by these, and so touches nothing else."""

from collections.abc import Iterable, Sequence
from itertools import compress, count
from operator import ne
from typing import NamedTuple

from gptstudio.formats.spans import Span


class EditError(Exception):
    """The change cannot be written in this file."""


class TextEdit(NamedTuple):
    span: Span
    text: str = ""

    def narrowed(self, whole: str) -> "TextEdit":
        """This edit without the beginning and the ending that it would leave as they are."""
        old = self.span.of(whole)
        head, tail = common_ends(old, self.text)
        return TextEdit(Span(self.span.start + head, self.span.end - tail), self.text[head : len(self.text) - tail])


def insertion(offset: int, text: str) -> TextEdit:
    return TextEdit(Span(offset, offset), text)


def apply_edits(text: str, edits: Iterable[TextEdit]) -> str:
    """The text with the edits made. Their spans all refer to `text` as it is, and do not overlap."""
    parts, at = [], 0
    for span, new in sorted(edits):
        parts += [text[at : span.start], new]
        at = span.end
    return "".join([*parts, text[at:]])


def text_diff(old: str, new: str, old_name: str, new_name: str) -> str:
    """A unified diff, to be read and not applied."""
    from difflib import unified_diff

    lines = unified_diff(old.split("\n"), new.split("\n"), old_name, new_name, lineterm="")
    return "\n".join(line.removesuffix("\r") for line in lines) or f"--- {old_name}\n+++ {new_name}"


def common_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """How many characters, or lines, two texts share at the start, and then at the end."""
    head = common_start(old, new)
    return head, common_start(old[head:][::-1], new[head:][::-1])


def common_start(one: Sequence[str], other: Sequence[str]) -> int:
    return next(compress(count(), map(ne, one, other)), min(len(one), len(other)))


def line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def line_end(text: str, offset: int) -> int:
    """Where the line that holds `offset` has its newline, or else where the text ends."""
    end = text.find("\n", offset)
    return len(text) if end < 0 else end


def whole_lines(text: str, span: Span) -> Span:
    """The lines that a span touches, with the newline that ends them."""
    return Span(line_start(text, span.start), min(line_end(text, span.end) + 1, len(text)))
