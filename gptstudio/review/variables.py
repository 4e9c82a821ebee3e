"""The variables that a tool's users must know of: a credential's, and a provider's settings."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple

from gptstudio.formats.json_text import JsonError
from gptstudio.kinds import KINDS
from gptstudio.language.body import BodyKind
from gptstudio.language.declared_credential import read_declaration
from gptstudio.language.directives import Directive
from gptstudio.language.document import Tool
from gptstudio.language.provider_meta import is_provider, read_meta
from gptstudio.library.program import LoadedTool
from gptstudio.review.pairing import name_likeness, paired_names
from gptstudio.review.schemas import Difference, reworded
from gptstudio.secrets.policy import looks_random

_NAMES_VARIABLES = r"(?i)\w*(env|var|token)s?"
_PRINTED = r"""["']env\\?["']\s*:\s*\{((?:[^{}]|\{[^{}]*\})*)\}"""
_PRINTED_NAME = r"""["']([A-Za-z_]\w*)\\?["']\s*:"""


class Use(StrEnum):
    SETTING = "setting"
    GIVEN = "credential variable"
    NEEDED = "variable"


class Variable(NamedTuple):
    use: Use
    is_required: bool
    description: str = ""
    options: tuple[str, ...] = ()
    """The values that it may have, if they are listed."""


def variables_of(loaded: LoadedTool) -> dict[str, Variable]:
    """JSON that cannot be read has none, and the checks say why."""
    tool = loaded.tool
    found = {name: Variable(Use.NEEDED, True) for name in _bound(tool, Directive.CREDENTIAL)}
    for kind in KINDS:
        found |= {name: Variable(Use.NEEDED, is_required) for name, is_required in kind.variables(loaded).items()}
    found |= {name: Variable(Use.GIVEN, True) for name in (*_bound(tool, Directive.SHARE_CREDENTIAL), *_printed(tool))}
    with suppress(JsonError):
        found |= _declared(tool) if tool.body.declares_credential else {}
    with suppress(JsonError):
        meta = read_meta(loaded.file.document, tool) if is_provider(tool) else None
        for each in meta.variables if meta else ():
            found[each.name] = Variable(Use.SETTING, bool(meta and each in meta.required), each.description)
    return found


def _declared(tool: Tool) -> Mapping[str, Variable]:
    declaration = read_declaration(tool.body)
    found = {
        each.variable: Variable(Use.GIVEN, not each.is_optional, each.description, each.options)
        for each in declaration.fields
    }
    return ({declaration.oauth.variable: Variable(Use.GIVEN, True)} if declaration.oauth else {}) | found


def _bound(tool: Tool, directive: Directive) -> Iterator[str]:
    """The common credential tools are told what to set, as in `with API_KEY as env`."""
    for reference in tool.references(directive):
        for value, parameter in reference.bindings:
            if re.fullmatch(_NAMES_VARIABLES, parameter or ""):
                names = re.split(r"[;,\s]+", value)
                yield from (name for name in names if re.fullmatch(r"[A-Z][A-Z\d_]*", name) and not looks_random(name))


def _printed(tool: Tool) -> Iterator[str]:
    """The names in the `{"env": {…}}` that a credential's own script prints."""
    if tool.body.kind in (BodyKind.COMMAND, BodyKind.ECHO):
        for members in re.findall(_PRINTED, tool.body.text):
            yield from re.findall(_PRINTED_NAME, members)


def variable_differences(old: dict[str, Variable], new: dict[str, Variable]) -> Iterator[Difference]:
    def likeness(one: str, other: str) -> float:
        is_only_pair = len(old.keys() ^ new.keys()) == 2 and not (old[one].description and new[other].description)
        return is_only_pair or name_likeness(one, other, old[one].description, new[other].description)

    pairs = paired_names(old, new, likeness)
    for name, before in old.items():
        subject = f"{before.use} {name}"
        if name not in pairs:
            # Nobody misses a variable that is no longer needed, unless it was one of several ways to sign in.
            yield Difference(
                f"{subject} was removed", before.use is not Use.NEEDED or bool(new and not before.is_required)
            )
            continue
        if pairs[name] != name:
            yield Difference(f"{subject} was renamed to {pairs[name]}", True)
        after = new[pairs[name]]
        if before.is_required != after.is_required:
            yield Difference(f"{subject} is now {'required' if after.is_required else 'optional'}", after.is_required)
        if before.options != after.options:
            is_narrower = bool(after.options) and not (before.options and set(before.options) <= set(after.options))
            yield Difference(f"{subject} now takes {', '.join(after.options) or 'any value'}", is_narrower)
        yield from reworded(subject, before.description, after.description)
    for name, after in new.items():
        if name not in pairs.values():
            mark = "required" if after.is_required else "optional"
            yield Difference(f"{mark} {after.use} {name} was added", after.is_required)
