"""The server's instructions: the fixed text that served bundles share as context.

They are part of the answer to `initialize`, so this parses only files that may share, and no schema is built.
"""

from contextlib import suppress
from functools import partial

from gptstudio.formats.problems import FileError
from gptstudio.kinds import SOURCES
from gptstudio.language.body import BodyKind
from gptstudio.library.files import is_tool_file, read_text
from gptstudio.library.linker import references_of, targets_of
from gptstudio.library.local_copies import LocalCopies
from gptstudio.library.program import SHARING, LoadedTool
from gptstudio.library.resolver import NotFetchedError, Resolver, UnresolvedError
from gptstudio.mcp_server.scope import Scope
from gptstudio.storage.scan_cache import cached

INSTRUCTIONS_LIMIT = 2**16
_SHARING_WORDS = ("share", "export")
# The reading of the tools reports these.
_FAULTS = (FileError, NotFetchedError, UnresolvedError)


def instructions_for(scope: Scope, copies: LocalCopies) -> str:
    """The instructions, which an earlier launch may have gathered."""
    return cached(f"instructions {scope}", copies.every_map(), partial(_gathered, scope, copies))


def _gathered(scope: Scope, copies: LocalCopies) -> str:
    """Each text comes once. One that would take the whole past the limit is left out."""
    resolver = Resolver(SOURCES, copies=copies, is_usable=lambda _: False)
    bundles: list[LoadedTool] = []
    for file in dict.fromkeys(entry.file for entry in scope.chosen(scope.entries())):
        with suppress(*_FAULTS):
            if is_tool_file(file) and any(map(read_text(file).text.lower().__contains__, _SHARING_WORDS)):
                bundles += (tool for tool in resolver.open(str(file), file.parent) if tool.tool.body.only_shares)
    _link_shares(resolver, bundles)
    bodies = (link.target.tool.body for bundle in bundles for link in bundle.shared_context())
    whole = ""
    for text in dict.fromkeys(body.fixed_text.strip() for body in bodies if body.kind is BodyKind.ECHO):
        if len(longer := f"{whole}\n\n{text}".strip()) <= INSTRUCTIONS_LIMIT:
            whole = longer
    return whole


def _link_shares(resolver: Resolver, bundles: list[LoadedTool]) -> None:
    reached, seen = bundles.copy(), set(bundles)
    for tool in reached:
        for directive, reference in references_of(tool):
            with suppress(*_FAULTS):
                targets = targets_of(resolver, tool, directive, reference) if directive in SHARING else []
                tool.add_links(directive, reference, targets)
                reached += (target for target in targets if target not in seen)
                seen.update(targets)
