"""A line of dashes that was meant as part of a script, and divides it."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property

from gptstudio.checks.checked import CheckedFile
from gptstudio.checks.declarations import file_check
from gptstudio.checks.findings import Code, Finding, error
from gptstudio.checks.scripts import is_shell
from gptstudio.formats.spans import Span
from gptstudio.language.body import Body, BodyKind
from gptstudio.language.document import Tool

_HERE_DOCUMENT = re.compile(r"""(?<!<)<<(?!<)[-~]?[ \t]*+["'\\]?([A-Za-z_][\w-]*)""")
_LONG_QUOTES = ('"""', "'''", "`")


@file_check(error("divider-in-script"), even_if_misread=True)
def divider_in_script(file: CheckedFile, code: Code) -> Iterator[Finding]:
    document, closings = file.document, _Closings(file)
    starts = [block.span.start for block in document.blocks]
    reached = 0
    for tool, following in zip(document.tools, (*document.tools[1:], None), strict=False):
        at = tool.span.end
        if tool.body.kind not in (BodyKind.COMMAND, BodyKind.DAEMON) or not reached <= tool.start < at < len(file.text):
            continue
        divider = file.rest_of_line(at)
        if (end := closings.after(_open_here_document(tool.body), at)) is not None:
            inside = "a here-document"
        elif following and _continues(tool, following, is_indented=divider.start > at):
            inside, end = "a script", following.start
        else:
            continue
        reached = max(end, document.blocks[bisect_right(starts, end) - 1].span.end)
        message = (
            f"'{divider.of(file.text)}' starts a new block even inside {inside}, and cuts this tool in two; "
            "have the script print the dashes instead"
        )
        file.misread.append(Span(at, reached))
        yield file.finding(code, divider, message)


class _Closings:
    """The lines that could close a here-document, gathered only if one is left open."""

    def __init__(self, file: CheckedFile) -> None:
        self._file = file

    def after(self, word: str | None, offset: int) -> int | None:
        starts = self._starts.get(word, []) if word else []
        index = bisect_right(starts, offset)
        return starts[index] if index < len(starts) else None

    @cached_property
    def _starts(self) -> dict[str, list[int]]:
        starts: dict[str, list[int]] = {}
        for start, line in zip(self._file.document.line_starts, self._file.text.split("\n"), strict=True):
            starts.setdefault(line.strip(), []).append(start)
        return starts


def _open_here_document(body: Body) -> str | None:
    """The word that would close a here-document which this body leaves open."""
    if not (is_shell(body) or body.interpreter in ("perl", "ruby")):
        return None
    word = None
    for line in map(str.strip, body.script.split("\n")):
        if word:
            word = None if line == word else word
        elif not line.startswith("#") and (opening := _HERE_DOCUMENT.search(line)):
            before = line[: opening.start()]
            is_quoted = (before.count('"') % 2 or before.count("'") % 2) and "$(" not in before
            word = None if is_quoted or "((" in before else opening[1]
    return word


def _continues(tool: Tool, following: Tool, *, is_indented: bool) -> bool:
    """Whether the next block reads as the rest of this tool's script."""
    if following.name or following.body.kind is not BodyKind.PROMPT:
        return False
    return is_indented or any(tool.body.script.count(quote) % 2 for quote in _LONG_QUOTES)
