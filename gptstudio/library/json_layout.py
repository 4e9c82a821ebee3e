"""Servers give their documents as one line of JSON, which nobody can read, and in which no fault has a line."""

import re

from gptstudio.library.files import API_LINE_LIMIT, API_SIZE_LIMIT

_TOKEN = re.compile(r'"(?>(?:[^"\\]++|\\.)*)"?|\{\s*+\}|\[\s*+\]|[{}\[\],:]|\s++')
_DEEPEST_INDENT = 20


def laid_out(text: str) -> str:
    """One line of JSON, with a member on each line. Any other text, and one that would get too long, stays as it is."""
    line_count = sum(map(text.count, ",{}[]"))
    if not re.match(r'\s*\{\s*"', text) or "\n" in text.strip() or line_count >= API_LINE_LIMIT:
        return text
    depth = 0

    def spaced(token: re.Match[str]) -> str:
        nonlocal depth
        written = token[0].strip()
        depth += (written in ("{", "[")) - (written in ("}", "]"))
        new_line = "\n" + "  " * min(depth, _DEEPEST_INDENT)
        if written in ("{", "[", ","):
            return written + new_line
        return new_line + written if written in ("}", "]") else ": " if written == ":" else written

    result = _TOKEN.sub(spaced, text) + "\n"
    return result if len(result.encode()) <= API_SIZE_LIMIT else text
