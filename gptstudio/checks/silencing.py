"""`# gptstudio: ignore CODE ['WORDS']`, the comment that silences one finding."""

import re
from collections.abc import Iterable

from gptstudio.checks.checked import CheckedText
from gptstudio.checks.findings import Finding, warning
from gptstudio.formats.edits import line_end, line_start
from gptstudio.formats.spans import Span

UNUSED_IGNORE = warning("unused-ignore")
_MARK = "gptstudio:"
_COMMENT = rf"(?:#|//)[ \t]*{_MARK}[ \t]*ignore[ \t]+(?P<code>[\w-]+)(?:[ \t]+'(?P<words>[^'\n]+)')?"
_COMMENT_LINES = re.compile(r"(?:\n[ \t]*(?:#(?!!)|//).*)*\n?")


def unsilenced(file: CheckedText, findings: Iterable[Finding]) -> list[Finding]:
    """A comment that silences nothing is a finding, or it would lie in wait for the next mistake."""
    left = list(dict.fromkeys(findings))
    if _MARK not in file.text:
        return left
    left.sort(key=lambda finding: finding.span)
    for comment in re.finditer(_COMMENT, file.text):
        code, words = comment["code"], comment["words"] or ""
        reach = _reach(file, comment.start())
        near = (each for each in left if reach.touches(each.span.start))
        if found := next((each for each in near if each.code == code and words in each.message), None):
            left.remove(found)
        else:
            message = f"there is no finding '{code}' here for this comment to silence"
            left.append(file.finding(UNUSED_IGNORE, Span(*comment.span()), message))
    return left


def _reach(file: CheckedText, offset: int) -> Span:
    """A comment is about its own line, or the next. In a header it reaches on, since a prompt or JSON can have none."""
    text, document = file.text, file.document
    start, end = line_start(text, offset), line_end(text, offset)
    if any(comment.touches(offset) for comment in document.comments):
        return Span(start, next((each.span.end for each in document.blocks if each.span.end > offset), len(text)))
    if text[start:offset].strip():
        return Span(start, end)
    below = _COMMENT_LINES.match(text, end)
    # What is said of a whole file is placed on its first line, which may be another of these comments.
    is_at_top = not re.sub(r"(?m)^[ \t]*#.*", "", text[:start]).strip()
    return Span(0 if is_at_top else start, line_end(text, below.end() if below else end))
