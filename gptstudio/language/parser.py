"""From text to a `Document`. It never raises: what is wrong becomes a diagnostic."""

import re
from collections.abc import Iterator
from functools import cache

from gptstudio.formats.encoding import NUL_CAUSE
from gptstudio.formats.spans import WHITE_SPACE, Span, trimmed
from gptstudio.language import limits
from gptstudio.language.body import read_body
from gptstudio.language.directives import Directive, find_directive
from gptstudio.language.document import (
    Diagnostic,
    Document,
    Fault,
    FaultScope,
    MetadataBlocks,
    TextBlock,
    Tool,
    hints_in,
)
from gptstudio.language.header import Header
from gptstudio.language.values import trim

DIVIDER, HEADER_END = "---", "==="

_GLOBAL = (Directive.GLOBAL_TOOLS, Directive.GLOBAL_MODEL)
_BLANK = r"[ \t\f\r]*+"
_DIVIDER = re.compile(rf"^{_BLANK}---++{_BLANK}$", re.MULTILINE)
_TEXT_END = re.compile(r"^---(?:$|\r\Z)", re.MULTILINE)
_HEADER_END = re.compile(rf"{_BLANK}===++{_BLANK}")
_TEXT_TITLE = re.compile(rf"![ -.:\w]++{_BLANK}", re.ASCII)
_CONTINUATION = re.compile(r"(?>(?:\n[ \t].*)+)")
_NEXT_KEY = re.compile(r"\s*+(!?\w++) *:")
_UNKNOWN_KEY = re.compile(r"[a-z]+:")
_GPTSCRIPT_LINE = r"#!(?:(?:/usr)?/bin/env\s+)?gptscript(?!\S)"


def parse(text: str) -> Document:
    """Parse text whose lines end in LF, as `encoding.decode` gives it."""
    try:
        return _Parser(text).document()
    except limits.LimitError as error:
        return Document(text, diagnostics=[Diagnostic(Fault.UNREADABLE, FaultScope.SYNTAX, str(error), error.span)])


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0
        self._reference_words = 0
        self._dividers: list[Span] = []
        self._comments: list[Span] = []
        self._dropped: list[Span] = []
        self._diagnostics: list[Diagnostic] = []

    def document(self) -> Document:
        blocks = list(self._blocks())
        for count, span in enumerate(_broad_parts(blocks), 1):
            limits.BROAD_PARTS.enforce(count, span)
        blocks = _with_block_metadata(self._text, blocks)
        self._diagnostics += _file_faults(self._text, [block for block in blocks if isinstance(block, Tool)])
        self._diagnostics.sort(key=lambda diagnostic: diagnostic.span)
        return Document(self._text, blocks, self._dividers, self._comments, sorted(self._dropped), self._diagnostics)

    def _blocks(self) -> Iterator[Tool | TextBlock]:
        start = 0
        while self._at < len(self._text):
            if block := self._block(start):
                yield block
            start = self._at
            if divider := _DIVIDER.match(self._text, start):
                self._dividers.append(self._pass(divider[0]))

    def _block(self, start: int) -> Tool | TextBlock | None:
        """Read one block, up to the next divider."""
        text = self._text
        header = Header(text, self._diagnostics)
        may_be_text = True
        while self._at < len(text):
            end = text.find("\n", self._at)
            line = text[self._at : None if end < 0 else end]
            key, colon, value = line.partition(":")
            if colon and (directive := find_directive(key)):
                self._add_entry(header, directive, key, value)
                may_be_text = False
            elif not line or not trim(line):
                self._at += len(line) + 1
            elif _is_comment(line, is_first=self._at == 0):
                self._comments.append(self._pass(line))
            elif may_be_text and _TEXT_TITLE.fullmatch(line):
                return self._text_block(start, self._pass(line))
            elif _UNKNOWN_KEY.match(line):
                self._dropped.append(self._pass(line))
                may_be_text = False
            else:
                if _HEADER_END.fullmatch(line):
                    self._dividers.append(self._pass(line))
                break
        span = self._up_to(_DIVIDER)
        tool = header.tool(Span(start, self._at), read_body(span.of(text), span))
        if not tool:
            self._dropped += [Span(entry.key_span.start, entry.value_span.end) for entry in header.entries]
        return tool

    def _add_entry(self, header: Header, directive: Directive, key: str, rest: str) -> None:
        """Add the line that is `KEY:REST` to the header, with those that continue it."""
        after_key = self._at + len(key) + 1
        key_span = Span(after_key - len(key.lstrip(WHITE_SPACE)) - 1, after_key)
        end, rest = after_key + len(rest), rest.lstrip(WHITE_SPACE)
        value = rest.rstrip(WHITE_SPACE)
        if directive.continues and (more := _CONTINUATION.match(self._text, end)):
            end = more.end()
            value += (more[0].removesuffix("\r") if end == len(self._text) else more[0]).replace("\n", " ")
            value_span = trimmed(self._text, after_key, end)
        else:
            start = end - len(rest)
            value_span = Span(start, start + len(value))
        self._at = end + 1
        if directive.has_references:
            self._reference_words += len(value.replace(",", " ").split(None, limits.REFERENCE_WORDS.most))
            limits.REFERENCE_WORDS.enforce(self._reference_words, key_span)
        header.add(directive, key_span, value_span, value)

    def _text_block(self, start: int, title: Span) -> TextBlock:
        content = self._up_to(_TEXT_END)
        missed = next(filter(self._is_above_a_block, _DIVIDER.finditer(self._text, title.end, self._at)), None)
        is_closed = self._at < len(self._text)
        block = TextBlock(
            Span(start, self._at), title, content, is_closed, missed_divider=missed and Span(*missed.span())
        )
        marker, _, rest = title.of(self._text).partition(":")
        tool, colon, key = trim(rest).partition(":")
        return block._replace(describes=tool, key=key) if marker == "!metadata" and colon else block

    def _is_above_a_block(self, divider: re.Match[str]) -> bool:
        below = _NEXT_KEY.match(self._text, divider.end())
        return bool(below and (below[1] == "!metadata" or find_directive(below[1]) is Directive.NAME))

    def _pass(self, line: str) -> Span:
        """Move past the line that comes next, and give its span."""
        span = Span(self._at, self._at + len(line))
        self._at = span.end + 1
        return span

    def _up_to(self, divider: re.Pattern[str]) -> Span:
        """Move to the next divider of this kind, and give what lay between, trimmed."""
        start = min(self._at, len(self._text))
        found = divider.search(self._text, start)
        self._at = found.start() if found else len(self._text)
        return trimmed(self._text, start, self._at)


def key_of(line: str) -> str | None:
    """What stands where a header line has its key, whether or not it is a directive's."""
    key, colon, _ = line.partition(":")
    return trim(key) if colon else None


def is_comment(line: str) -> bool:
    """Whether a header would pass over this line, below the file's first."""
    return _is_comment(line, is_first=False)


def _is_comment(line: str, *, is_first: bool) -> bool:
    if line.startswith("#!"):
        return is_first and "gptscript" in line and bool(re.match(_GPTSCRIPT_LINE, line))
    return line.startswith("#")


def _broad_parts(blocks: list[Tool | TextBlock]) -> Iterator[Span]:
    titles = set()
    for block in blocks:
        if isinstance(block, Tool):
            for entry in block.header:
                for reference in entry.references:
                    if entry.directive is Directive.GLOBAL_TOOLS:
                        yield reference.span
                    if reference.tool and "*" in reference.tool:
                        yield from (reference.span for _ in reference.tool.split("|"))
        elif "*" in (block.describes or "") and (block.describes, block.key) not in titles:
            titles.add((block.describes, block.key))
            yield block.title_span


def _with_block_metadata(text: str, blocks: list[Tool | TextBlock]) -> list[Tool | TextBlock]:
    if all(isinstance(block, Tool) for block in blocks):
        return blocks
    described = MetadataBlocks(blocks)
    # One copy of each, however many tools share it.
    content = cache(lambda block: block.content_span.of(text))
    about = cache(lambda name: {block.key: content(block) for block in described.about(name)})

    def completed(tool: Tool) -> Tool:
        if not (extra := about(tool.name)):
            return tool
        metadata = {**tool.metadata, **extra} if tool.metadata else extra
        return tool._replace(metadata=metadata, hints=hints_in(metadata))

    return [completed(block) if isinstance(block, Tool) else block for block in blocks]


def _opening(tool: Tool) -> Span:
    return Span(tool.start, tool.header[0].value_span.end if tool.header else tool.body.span.end)


def _file_faults(text: str, tools: list[Tool]) -> Iterator[Diagnostic]:
    if (nul := text.find("\0")) >= 0:
        yield Diagnostic(Fault.UNREADABLE, FaultScope.FILE, NUL_CAUSE, Span(nul, nul + 1))
    if "\n" not in text and (carriage_return := text.rstrip().find("\r")) >= 0:
        message = "its lines end in a carriage return alone; save it with LF or CRLF line endings"
        yield Diagnostic(Fault.UNREADABLE, FaultScope.FILE, message, Span(carriage_return, carriage_return + 1))
    names = {tool.name.lower() for tool in tools[:1]}
    for tool in tools[1:]:
        if not (name := tool.name):
            message = "only the first tool of a file may lack a name"
            yield Diagnostic(Fault.NAMELESS_TOOL, FaultScope.FILE, message, _opening(tool))
        elif name.lower() in names:
            message = f"there is already a tool named '{name}'"
            yield Diagnostic(Fault.REPEATED_TOOL, FaultScope.FILE, message, _opening(tool))
        names.add(name.lower())
        for entry in tool.header:
            if entry.directive in _GLOBAL and entry.value:
                message = f"only the first tool of a file may set {entry.directive.label}"
                yield Diagnostic(Fault.MISPLACED_GLOBAL, FaultScope.FILE, message, entry.key_span)
