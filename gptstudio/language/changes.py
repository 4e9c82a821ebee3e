"""A change to one file, as a value that can be shown, taken back, and carried over to a text that has moved on."""

from bisect import bisect_right
from pathlib import Path
from typing import NamedTuple

from gptstudio.formats.edits import TextEdit, apply_edits, text_diff
from gptstudio.formats.spans import Span
from gptstudio.language.document import Document


class FileChange(NamedTuple):
    path: Path
    text: str
    """The file's text that the edits were made for."""
    edits: list[TextEdit]

    @property
    def new_text(self) -> str:
        return apply_edits(self.text, self.edits)

    def diff(self, name: str) -> str:
        return text_diff(self.text, self.new_text, name, name)

    def inverse(self) -> "FileChange":
        edits, growth = [], 0
        for span, new in sorted(self.edits):
            edits.append(TextEdit(Span(span.start + growth, span.start + growth + len(new)), span.of(self.text)))
            growth += len(new) - (span.end - span.start)
        return FileChange(self.path, self.new_text, edits)

    def carried_to(self, text: str) -> "FileChange | None":
        """This change for a later text of the file, or None if a line that it touches is no longer there."""
        from difflib import SequenceMatcher

        if text == self.text:
            return self
        old, new = Document(self.text), Document(text)
        kept = SequenceMatcher(None, self.text.split("\n"), text.split("\n")).get_matching_blocks()
        edits = []
        for span, replacement in self.edits:
            first, last = (old.line_of(offset) - 1 for offset in span)
            was_at, is_at, count = kept[max(bisect_right(kept, first, key=lambda lines: lines.a) - 1, 0)]
            if not was_at <= first <= last < was_at + count:
                return None
            shift = new.line_starts[is_at] - old.line_starts[was_at]
            edits.append(TextEdit(Span(span.start + shift, span.end + shift), replacement))
        return FileChange(self.path, text, edits)
