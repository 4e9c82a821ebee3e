"""The server's instructions: the fixed text that served bundles share as context.

They are part of the answer to `initialize`, so this parses only files that may share, and no schema is built.
"""

from contextlib import suppress
from functools import partial

from gptstudio.formats.problems import FileError
from gptstudio.kinds import SOURCES
from gptstudio.language.body import BodyKind
from gptstudio.library.files import is_tool_file, read_text
from gptstudio.library.linker import Graph
from gptstudio.library.local_copies import LocalCopies
from gptstudio.library.program import SHARING, LoadedTool
from gptstudio.library.resolver import Resolver, UnresolvedError
from gptstudio.mcp_server.scope import Scope
from gptstudio.storage.scan_cache import cached

INSTRUCTIONS_LIMIT = 2**16
_LEFT_OUT = f"Left out, since instructions may have only {INSTRUCTIONS_LIMIT:,} characters: "
_SHARING_WORDS = ("share", "export")


def instructions_for(scope: Scope, copies: LocalCopies) -> str:
    """The instructions, which an earlier launch may have gathered."""
    return cached(f"instructions {scope}", copies.every_map(), partial(_gathered, scope, copies))


def loss_in(instructions: str) -> str:
    """The line that names what the instructions lack, if they lack anything."""
    return line if (line := instructions.rpartition("\n")[2]).startswith(_LEFT_OUT) else ""


def _gathered(scope: Scope, copies: LocalCopies) -> str:
    """Each text comes once. One that would take the whole past the limit is only named."""
    resolver = Resolver(SOURCES, copies=copies, is_usable=lambda _: False)
    bundles: list[LoadedTool] = []
    for file in dict.fromkeys(entry.file for entry in scope.chosen(scope.entries())):
        with suppress(FileError, UnresolvedError):  # The reading of the tools reports these.
            if is_tool_file(file) and any(map(read_text(file).text.lower().__contains__, _SHARING_WORDS)):
                bundles += (tool for tool in resolver.open(str(file), file.parent) if tool.tool.body.only_shares)
    Graph(resolver).link_all(bundles, lambda each: each.directive in SHARING)
    shared = (link.target for bundle in bundles for link in bundle.shared_context())
    texts = {each.tool.body.fixed_text.strip(): each.title for each in shared if each.tool.body.kind is BodyKind.ECHO}
    whole, left_out = "", []
    for text, title in texts.items():
        if len(longer := f"{whole}\n\n{text}".strip()) <= INSTRUCTIONS_LIMIT:
            whole = longer
        else:
            left_out.append(title)
    return f"{whole}\n\n{_LEFT_OUT}{', '.join(left_out)}".strip() if left_out else whole
