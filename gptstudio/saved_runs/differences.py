"""How a failure is put into words, and into a diff."""

from difflib import unified_diff
from itertools import islice
from typing import NamedTuple

from gptstudio.formats.problems import cut, printable

_COMPARED_LINES = 2000
_SHOWN_LINES = 200
_SHOWN_COLUMNS = 400


class Failure(NamedTuple):
    """One thing that a run should have done and has not."""

    words: str
    detail: str = ""


def visible(line: str) -> str:
    """The text with its controls spelled out, or two lines that differ could look alike."""
    return printable(cut(line, _SHOWN_COLUMNS))


def brief(text: str) -> str:
    return f"'{visible(cut(text, 60))}'"


def diff(title: str, expected: str, actual: str, actual_title: str = "actual") -> str:
    """A diff from the first difference on, as far as is quick to compare and worth reading."""
    old, new = _lines(expected), _lines(actual)
    same = next((at for at, (one, other) in enumerate(zip(old, new, strict=False)) if one != other), None)
    start = max((min(len(old), len(new)) if same is None else same) - 3, 0)
    window = slice(start, start + _COMPARED_LINES)
    changes = islice(unified_diff(old[window], new[window]), 3, None)
    lines = [f"--- {title}", f"+++ {actual_title}", *[f"@@ from line {start + 1:,} @@"] * bool(start)]
    for change in islice(changes, _SHOWN_LINES):
        text = change.removesuffix("\n")
        lines.append("@@ … @@" if change.startswith("@@") else visible(text))
        lines += ["\\ No newline at the end"] if text == change else []
        lines += ["\\ Ends in a space"] if text[0] != " " and text[1:].endswith(" ") else []
    return "\n".join([*lines, "@@ and more @@"] if next(changes, None) else lines)


def _lines(text: str) -> list[str]:
    *ended, rest = text.split("\n")
    return [f"{line}\n" for line in ended] + [rest] * bool(rest)
