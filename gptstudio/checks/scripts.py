"""The environment variables that a body reads, as far as its text shows."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gptstudio.formats.spans import Span
from gptstudio.language.body import Body, BodyKind

_SHELLS = ("sh", "bash", "dash", "zsh", "ksh", "ash")
_EXPANSION = re.compile(r"(?<![\\$])\$(?:\{[!#]?)?([A-Za-z_]\w*)", re.ASCII)
# os.environ["A"], os.environ.get("A"), getenv("A"), process.env.A, ENV["A"], $ENV{A} and $env:A
_LOOK_UP = re.compile(
    r"""\b(?:(?:environ|getenv|Getenv|env|ENV)(?:\.get|\.fetch)?[\[(]\s*["']|process\.env\.|ENV\{["']?|[eE]nv:)"""
    r"""([A-Za-z_]\w*+)(?!["']?[\]}]?\s*=(?!=))""",
    re.ASCII,
)
_SINGLE_QUOTED = re.compile(r"""\\.|"(?>(?:[^"\\]++|\\.)*)"|('[^']*+')|(?<!\S)(#.*)""")
_BARE_WORD = re.compile(r"(?<![\w$])(?<!\$\{)(?<!\$\{[!#])[A-Za-z_]\w*", re.ASCII)
_ASSIGNMENT = re.compile(
    r"(?<![\w$-])([A-Za-z_]\w*+)(?:\[[^\]\n]{0,80}\])?[+:]?="
    r"|\b(?:for|select|read|local|declare|typeset|export|getopts|mapfile|readarray|printf -v)[ \t]([^\n;|&<=]*)",
    re.ASCII,
)


class Use(NamedTuple):
    name: str
    span: Span
    line: int
    """The number of the line within the body, from 0."""


def is_shell(body: Body) -> bool:
    return body.interpreter in _SHELLS


def variable_uses(body: Body) -> Iterator[Use]:
    if body.kind not in (BodyKind.COMMAND, BodyKind.DAEMON, BodyKind.HTTP):
        return
    in_shell, start = is_shell(body), body.span.start
    for number, line in enumerate([body.first_line] if body.kind is BodyKind.HTTP else body.text.split("\n")):
        if number == 0:
            found = list(_EXPANSION.finditer(line))
        elif line.lstrip().startswith(("#", "//")):
            found = []
        else:
            found = list(_EXPANSION.finditer(_expanded_part(line)) if in_shell else _LOOK_UP.finditer(line))
        yield from (Use(use[1], Span(start + use.start(1), start + use.end(1)), number) for use in found)
        start += len(line) + 1


def own_variables(body: Body) -> set[str]:
    """The names that a body may set for itself. In doubt, a name is among them."""
    names: set[str] = set()
    for assignment in _ASSIGNMENT.finditer(body.text if is_shell(body) else body.first_line):
        names.update([assignment[1]] if assignment[1] else _BARE_WORD.findall(assignment[2]))
    return names


def _expanded_part(line: str) -> str:
    """A shell's line with blanks in place of single-quoted strings and a comment."""
    return _SINGLE_QUOTED.sub(lambda part: " " * len(part[0]) if part.lastindex else part[0], line)
