"""How each line of a document looks, from the parser's spans and the lexers of its bodies."""

import re
from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from gptstudio.formats.edits import line_end
from gptstudio.formats.spans import Span
from gptstudio.language.body import BodyKind
from gptstudio.language.directives import Directive
from gptstudio.language.document import Document, Entry, TextBlock, Tool
from gptstudio.ui.editor.lexing import COMMENT, Language, Lexed, Look, Stroke, language_of, lexed

KEY = Look("accent", is_bold=True)
NAME = Look("text", is_bold=True)
PARAMETER = Look("amber")
REFERENCE = Look("teal")
KEYWORD = Look("purple")
VALUE = Look("green")
DIVIDER = Look("faint", is_bold=True)
DROPPED = Look("muted", is_struck=True)
INTERPRETER = Look("blue", is_bold=True)

_JSON_START = re.compile(r'\{\s*["}]|\[\s*["{\[\]\d]')


class _Region(NamedTuple):
    first_line: int
    last_line: int
    first_column: int
    tokens: Lexed


class Colouring:
    """The colours of a document's lines, which count from 0.

    With `language`, the whole text is of that language and not a .gpt file.
    A block is gone through only once one of its lines is asked for.
    """

    def __init__(self, document: Document, language: Language = "") -> None:
        self.document = document
        self._strokes: dict[int, list[Stroke]] = defaultdict(list)
        self._regions: list[_Region] = []
        self._added_blocks: set[int] = set()
        self._add_region(Span(0, len(document.text)), language)

    def line(self, number: int, deadline: float) -> list[Stroke] | None:
        """The strokes of a line, or None if its lexer has not got there by the deadline; ask again."""
        document = self.document
        start = document.line_starts[number]
        for spans, look in ((document.comments, COMMENT), (document.dividers, DIVIDER)):
            if span := _reaching(spans, start, start):
                return [Stroke(0, span.end - start, look)]
        if span := _reaching(document.dropped, start, end := line_end(document.text, start)):
            return [Stroke(max(span.start - start, 0), min(span.end, end) - start, DROPPED)]
        self._add_block(bisect_right(document.blocks, start, key=lambda block: block.span.start) - 1)
        index = bisect_right(self._regions, number, key=_first_line) - 1
        if index < 0 or number > (region := self._regions[index]).last_line:
            return self._strokes.get(number, [])
        strokes = region.tokens.line(number - region.first_line, deadline)
        if strokes and number == region.first_line and (shift := region.first_column):
            return [Stroke(start + shift, end + shift, look) for start, end, look in strokes]
        return strokes

    def _add_block(self, index: int) -> None:
        if index >= 0 and index not in self._added_blocks:
            self._added_blocks.add(index)
            if isinstance(block := self.document.blocks[index], Tool):
                self._add_tool(block)
            else:
                self._add_text(block)

    def _add_tool(self, tool: Tool) -> None:
        for entry in tool.header:
            self._add_entry(entry)
        body = tool.body
        if body.kind not in (BodyKind.BUNDLE, BodyKind.PROMPT):
            script_start = body.span.start + len(body.first_line) + 1
            self._mark(Span(body.span.start, script_start - 1), INTERPRETER)
            self._add_region(Span(script_start, body.span.end), language_of(body))

    def _add_entry(self, entry: Entry) -> None:
        self._mark(entry.key_span, KEY)
        if entry.directive is Directive.NAME:
            self._mark(entry.value_span, NAME)
        elif entry.name_span:
            self._mark(entry.name_span, PARAMETER)
        elif not entry.directive.continues:
            self._mark(entry.value_span, VALUE)
        for reference in entry.references:
            self._mark(reference.span, VALUE)
            self._mark(reference.target_span, REFERENCE)
            for keyword in reference.keywords:
                self._mark(keyword, KEYWORD)

    def _add_text(self, block: TextBlock) -> None:
        self._mark(block.title_span, KEY)
        if block.describes is None:
            self._mark(block.content_span, COMMENT)
        elif _JSON_START.match(self.document.text, *block.content_span):
            self._add_region(block.content_span, "json")

    def _add_region(self, span: Span, language: Language) -> None:
        if language and span.start < span.end:
            first, last = (self.document.line_of(offset) - 1 for offset in span)
            tokens = lexed(language, span.of(self.document.text))
            region = _Region(first, last, span.start - self.document.line_starts[first], tokens)
            insort(self._regions, region, key=_first_line)

    def _mark(self, span: Span, look: Look) -> None:
        line = self.document.line_of(span.start) - 1
        column = span.start - self.document.line_starts[line]
        for number, part in enumerate(span.of(self.document.text).split("\n"), line):
            self._strokes[number].append(Stroke(column, column + len(part), look))
            column = 0


def _reaching(spans: Sequence[Span], start: int, end: int) -> Span | None:
    """The last of these spans, which are in order, to touch the text from `start` to `end`."""
    index = bisect_right(spans, end, key=lambda span: span.start) - 1
    return spans[index] if index >= 0 and spans[index].end >= start else None


def _first_line(region: _Region) -> int:
    return region.first_line
