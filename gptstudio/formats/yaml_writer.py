"""YAML as a person would write it, from which every text comes back unchanged.

An edit needs one value at a time, at the margin and in the indentation of the file around it. No dumper writes that.
"""

import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from gptstudio.formats.json_values import dumps

Value: TypeAlias = "str | float | Sequence[Value] | Mapping[str, Value] | None"

INDENT = "  "
# What YAML 1.1 or 1.2 would read as a word, a number, a date or syntax.
_NOT_TEXT = r"(?i)|~|=|<<|null|y|n|yes|no|on|off|true|false|[-+]?\.(inf|nan)|[-+]?\.?\d[\w.:+-]*( [\d:.+Z-]+)*"
_SYNTAX = r"""^([ ?:,\[\]{}#&*!|>'"%@`]|-( |$)|---|\.\.\.)|:( |$)| (#|$)"""


class Verbatim(str):
    """Text that is YAML already, on one line."""


def scalar(text: str, *, in_flow: bool = True) -> str:
    """A text on one line, in quotes unless every reader takes it for that text."""
    if not text.isprintable():
        escaped = (each if each.isprintable() and each != "\\" else ascii(each)[1:-1] for each in text)
        return '"' + "".join(escaped).replace('"', '\\"') + '"'
    if re.fullmatch(_NOT_TEXT, text) or re.search(_SYNTAX, text) or (in_flow and re.search(r"[,?\[\]{}]", text)):
        return "'" + text.replace("'", "''") + "'"
    return text


def flow(value: Value) -> Verbatim:
    """A value, with all that it holds, on one line."""
    match value:
        case Verbatim():
            return value
        case None | int() | float():
            return Verbatim(dumps(value))
        case str():
            return Verbatim(scalar(value))
        case Mapping():
            return Verbatim("{" + ", ".join(f"{scalar(key)}: {flow(item)}" for key, item in value.items()) + "}")
    return Verbatim(f"[{', '.join(map(flow, value))}]")


def block(value: Value, margin: str = "", indent: str = INDENT) -> str:
    """What follows the colon of a key at that margin, with no newline at its end."""
    inner = margin + indent
    if isinstance(value, str) and not isinstance(value, Verbatim):
        return _literal(value, inner) or f" {scalar(value, in_flow=False)}"
    if isinstance(value, str | int | float) or not value:
        return f" {flow(value)}"
    if isinstance(value, Mapping):
        return member_lines(value, inner, indent)
    return "".join(f"\n{inner}{item(each, inner)}" for each in value)


def member_lines(members: Mapping[str, Value], margin: str = "", indent: str = INDENT) -> str:
    """The lines of each member, each after a newline."""
    lines = (f"{scalar(key, in_flow=False)}:{block(value, margin, indent)}" for key, value in members.items())
    return "".join(f"\n{margin}{line}" for line in lines)


def item(value: Value, margin: str) -> str:
    """An item of a list, from its dash at that margin on."""
    return "- " + block(value, margin).lstrip()


def _literal(text: str, margin: str) -> str:
    """Lines stand as lines, unless a block would hide or lose some of their characters."""
    lines = text.removesuffix("\n").split("\n")
    is_plain = all(line.replace("\t", "").isprintable() and line == line.rstrip() for line in lines)
    is_hard_to_quote = "\n" in text or ('"' in text and "'" in text)
    if not (is_hard_to_quote and is_plain and lines[-1] and lines[0][:1].strip()):
        return ""
    return (" |" if text.endswith("\n") else " |-") + "".join(f"\n{margin}{line}" if line else "\n" for line in lines)
