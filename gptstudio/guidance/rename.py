"""Renaming a tool wherever its registry names it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gptstudio.formats.edits import EditError, TextEdit
from gptstudio.formats.spans import Span, trimmed
from gptstudio.guidance.links import Definition, Links, Usage
from gptstudio.language.body import BodyKind
from gptstudio.language.changes import FileChange
from gptstudio.language.directives import Directive
from gptstudio.language.document import Tool
from gptstudio.language.metadata import rename_tool
from gptstudio.language.references import parse_references
from gptstudio.library.program import DAEMON_DOMAIN


class RenamePlan(NamedTuple):
    changes: list[FileChange]
    patterns: list[Usage]
    """References that reach the tool through a wildcard. They are left as they are, and may no longer match."""


def plan_rename(links: Links, tool: Definition, name: str) -> RenamePlan:
    """The changes that rename a tool and its references. A name that cannot be written raises `EditError`."""
    name = " ".join(name.split())
    read_back = [(each.tool, each.source) for each in parse_references(name, Span(0, len(name)), several=True)]
    if name and (read_back != [(None, name)] or "*" in name):
        raise EditError("a reference could not name that: leave out commas, stars and the words as, with and from")
    document = tool.document
    changes = {
        tool.path: FileChange(tool.path, document.text, rename_tool(document, document.tools.index(tool.tool), name))
    }
    usages = links.usages(tool)
    for usage in usages:
        path, text = usage.user.path, usage.user.document.text
        edits = changes.setdefault(path, FileChange(path, text, [])).edits
        edits += [edit for edit in _edits_for(usage, tool.tool.name, name) if edit not in edits]
    patterns = [usage for usage in usages if "*" in (usage.reference.tool or "")]
    return RenamePlan([change for change in changes.values() if change.edits], patterns)


def _edits_for(usage: Usage, old: str, new: str) -> Iterator[TextEdit]:
    reference, document = usage.reference, usage.user.document
    if document.index_named(reference.target) is not None:  # Otherwise a bare word is a path, which stays.
        yield TextEdit(reference.target_span, new)
    elif (reference.tool or "").lower() == old.lower() and old:
        yield TextEdit(trimmed(document.text, reference.target_span.start, reference.keywords[0].start), new)
    if old and (reference.alias or "").lower() != old.lower():
        for user in document.tools if usage.directive is Directive.GLOBAL_TOOLS else [usage.user.tool]:
            yield from _in_body(user, old, new)


def _in_body(user: Tool, old: str, new: str) -> Iterator[TextEdit]:
    """The edit for a body that names the renamed tool, as `#!sys.call` and a daemon's address do."""
    body, name = user.body, re.escape(old)
    shapes: dict[str, str] = {
        BodyKind.CALL: rf"\S+\s+({name})(?!\S)",
        BodyKind.HTTP: rf"[^/]+//({name}){re.escape(DAEMON_DOMAIN)}",
    }
    if body.kind in shapes and (named := re.match(shapes[body.kind], body.first_line, re.IGNORECASE)):
        if body.kind is BodyKind.HTTP and not re.fullmatch(r"[\w-]+", new):
            raise EditError("this name stands in an address, where it can hold only letters, digits and -")
        yield TextEdit(Span(body.span.start + named.start(1), body.span.start + named.end(1)), new)
