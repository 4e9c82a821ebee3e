"""Header lines that are dropped, and headers that end before their author meant them to."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from gptstudio.checks.checked import CheckedFile
from gptstudio.checks.declarations import file_check
from gptstudio.checks.findings import Code, Finding, Fix, warning
from gptstudio.formats.edits import insertion, line_start
from gptstudio.formats.spans import Span
from gptstudio.formats.spelling import closest_match, did_you_mean
from gptstudio.language.body import BodyKind, body_kind
from gptstudio.language.directives import Directive, ValueKind, find_directive
from gptstudio.language.document import Tool
from gptstudio.language.parser import HEADER_END, is_comment, key_of
from gptstudio.language.values import squeeze

_SPELLINGS = {squeeze(spelling): spelling for directive in Directive for spelling in directive.spellings}
_LABELS = [squeeze(directive.label) for directive in Directive]
# A prompt may well open with `Content:` or `Mode:`. No such word is a slip from a longer directive.
_UNMISTAKABLE_LENGTH = 9


class _Line(NamedTuple):
    start: int
    text: str

    @property
    def key(self) -> str:
        """The line's key, if it looks like a directive: a word or three, and a colon. Otherwise the key is empty."""
        key = key_of(self.text) or ""
        return key if key[:1].isalpha() and len(key.split()) <= 3 else ""

    @property
    def key_span(self) -> Span:
        start = self.start + self.text.find(self.key)
        return Span(start, start + len(self.key))

    @property
    def directive(self) -> Directive | None:
        return find_directive(self.key)

    @property
    def starts_script(self) -> bool:
        return body_kind(self.text) not in (BodyKind.PROMPT, BodyKind.BUNDLE)

    @property
    def introduces(self) -> bool:
        """Whether what follows this line is a sample that the prompt shows."""
        return self.text.rstrip().endswith(":") or self.text.lstrip().startswith("```")


@file_check(warning("dropped-line"), warning("dropped-block"))
def dropped_lines(file: CheckedFile, dropped_line: Code, dropped_block: Code) -> Iterator[Finding]:
    prompts = _prompts_by_line_above(file) if file.document.dropped else {}
    for span in file.document.dropped:
        line = _Line(span.start, span.of(file.text))
        if directive := find_directive(key_of(line.text) or ""):
            message = f"this {directive.label} line is ignored: a block with no name and no body is no tool"
            yield file.finding(dropped_block, span, message)
            continue
        near = _near_directive(line.key)
        fix = file.respelling(line.key_span, near)
        if not fix and file.document.line_of(span.start) in prompts:
            fix = file.fix("Make this line part of the prompt", insertion(span.start, f"{HEADER_END}\n"))
        message = f"'{line.key}' is not a directive, so this whole line is dropped{did_you_mean(near)}"
        yield file.finding(dropped_line, span, message, fix or _commenting(file, line))


@file_check(warning("misspelt-directive"), warning("swallowed-directive"), warning("swallowed-script"))
def headers_that_end_early(
    file: CheckedFile, misspelt: Code, swallowed_directive: Code, swallowed_script: Code
) -> Iterator[Finding]:
    document = file.document
    # A header that is closed on purpose says that the lines below are a prompt, whatever they look like.
    closed = {document.line_of(span.start) for span in document.dividers if HEADER_END in span.of(file.text)}
    for above, tool in _prompts_by_line_above(file).items():
        if above not in closed and (finding := _early_end(file, tool, misspelt, swallowed_directive, swallowed_script)):
            yield finding


def _prompts_by_line_above(file: CheckedFile) -> dict[int, Tool]:
    prompts = (tool for tool in file.document.tools if tool.body.kind is BodyKind.PROMPT and tool.body.text)
    return {_line_above(file, tool): tool for tool in prompts}


def _line_above(file: CheckedFile, tool: Tool) -> int:
    """The last line above a body that is not blank."""
    end = tool.span.start + len(file.text[tool.span.start : tool.body.span.start].rstrip())
    return file.document.line_of(end) if end else 0


def _near_directive(key: str) -> str | None:
    near = key and (closest_match(squeeze(key), _LABELS) or closest_match(squeeze(key), _SPELLINGS))
    return _SPELLINGS[near] if near else None


def _early_end(
    file: CheckedFile, tool: Tool, misspelt: Code, swallowed_directive: Code, swallowed_script: Code
) -> Finding | None:
    """The finding for a header that ends too soon. A prompt may hold any line, so it takes a second sign."""
    first, line_of = next(_lines(file.text, tool.body.span)), file.document.line_of
    adjoins = bool(tool.header) and line_of(tool.header[-1].value_span.end) + 1 == line_of(first.start)
    if not (first.key or adjoins):
        return None
    lines = list(_lines(file.text, tool.body.span))
    stray = list(takewhile(lambda line: line.text.strip() and not (line.directive or line.starts_script), lines))
    rest = list(takewhile(_fits_header, lines[len(stray) :]))
    script = next((line for line in lines[len(stray) + len(rest) :][:1] if line.starts_script), None)
    swallowed = next((line for line in rest if line.directive), None)
    goes_on = swallowed is not None and swallowed is rest[0]

    near = _near_directive(first.key)
    if near and (script or (goes_on and len(stray) == 1) or adjoins or len(near) >= _UNMISTAKABLE_LENGTH):
        message = f"'{first.key}' is not a directive, so the rest is read as a prompt{did_you_mean(near)}"
        return file.finding(misspelt, first.key_span, message, file.respelling(first.key_span, near))
    if not stray or any(line.introduces for line in stray) or not (adjoins or (first.key and script)):
        return None
    cause = f"the header ends at line {line_of(first.start)}, which is " + (
        "not a directive" if first.key else "neither a directive nor indented"
    )
    fix = _rejoining(file, tool, stray, adjoins=adjoins)
    if swallowed and (script or (goes_on and swallowed.directive not in tool.values)):
        message = f"this {swallowed.key} line is read as part of a prompt: {cause}"
        return file.finding(swallowed_directive, swallowed.key_span, message, fix)
    if script:
        message = f"this script is read as part of a prompt, and will not run: {cause}"
        return file.finding(swallowed_script, file.rest_of_line(script.start), message, fix)
    return None


def _lines(text: str, span: Span) -> Iterator[_Line]:
    start = line_start(text, span.start)
    for line in text[start : span.end].split("\n"):
        yield _Line(start, line)
        start += len(line) + 1


def _fits_header(line: _Line) -> bool:
    return not line.text[:1].strip() or is_comment(line.text) or line.directive is not None


def _rejoining(file: CheckedFile, tool: Tool, stray: list[_Line], *, adjoins: bool) -> Fix | None:
    if all(line.key for line in stray):
        return _commenting(file, *stray)
    if adjoins and (last := tool.header[-1].directive).takes in (ValueKind.PARAGRAPH, ValueKind.PARAMETER):
        return file.fix(f"Indent to continue the {last.label} line", *(insertion(line.start, "  ") for line in stray))
    return None


def _commenting(file: CheckedFile, *lines: _Line) -> Fix:
    keys = ", ".join(f"'{line.key}'" for line in lines)
    return file.fix(f"Turn {keys} into a comment", *(insertion(line.start, "# ") for line in lines))
