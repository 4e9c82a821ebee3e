"""Writing Markdown in which what a file says stays text: no link, picture, tag, template or mention."""

import re
from collections.abc import Iterable, Sequence

from gptstudio.formats.problems import printable

# An underscore within a word means nothing, and names should stay easy to search for.
_ACTIVE = r"[\\`*\[\]|#{}]|(?<![^\W_])_|_(?![^\W_])|^[-+]|(?<=\d)[.)](?= )"
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "~": "&#126;", "$": "&#36;"}


def text(words: str) -> str:
    plain = re.sub(_ACTIVE, r"\\\g<0>", printable(" ".join(words.split())))
    return re.sub(r"(?<!\w)@(?=\w)", "@&#8203;", plain.translate(str.maketrans(_ENTITIES)))


def block(code: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    lines = (printable(line.expandtabs()) for line in code.rstrip().splitlines())
    return "\n".join([fence + language, *lines, fence])


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are Markdown already."""
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (heads, ["---"] * len(heads), *rows))
