"""`--connect`, with which `list` and `schema` fetch an address and start a file's MCP servers."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from gptstudio.cli.messages import say
from gptstudio.language.document import Tool
from gptstudio.library.files import is_tool_file
from gptstudio.library.program import LoadedTool, ToolFile
from gptstudio.library.remotes import find_remote
from gptstudio.library.server_tools import BlockKey, Listing, ServerTool, is_block, key_of
from gptstudio.library.tool_ref import ToolRef

if TYPE_CHECKING:
    from gptstudio.runtime.call import CallContext


def add_connect_option(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--connect", action="store_true", help="also fetch an address, or start MCP servers and add their tools")
    add(
        "--yes",
        "--allow-install",
        action="store_true",
        help="with --connect, fetch .gpt tools and install without asking",
    )


def is_remote(source: str) -> bool:
    return not os.path.lexists(source) and find_remote(source) is not None


class Connector:
    """A connector says at once what fails, and goes on with the rest."""

    def __init__(self, options: Namespace) -> None:
        self._is_permitted = options.yes
        self.has_failed = False
        self._listings: dict[BlockKey, Listing] = {}

    def fetched(self, address: str) -> ToolFile | None:
        """A download is made anew. It is meant as an OpenAPI document, unless its name or `--yes` allows for more."""
        is_download = address.startswith(("http://", "https://"))
        wants_api = is_download and not (self._is_permitted or is_tool_file(Path(address)))
        tool = self._loaded(ToolRef(address), refresh=is_download, wants_api=wants_api)
        return tool.file if tool else None

    def server_tools(self, source: str | Path, block_name: str) -> list[ServerTool]:
        """All that a block's server offers, resources and prompts included."""
        if not (block := self._loaded(ToolRef(str(source), block_name or None))):
            return []
        return [ServerTool(each, block) for each in self._listings[key_of(block.file.path, block.tool)].tools]

    def with_server_tools(self, source: str, own: list[Tool]) -> list[Tool]:
        """A file's tools, and then those of its servers that have other names."""
        served = (each for block in filter(is_block, own) for each in self.server_tools(source, block.name))
        by_name, taken = (
            {each.name: each for each in own if not is_block(each)},
            {each.name.lower() for each in own if not is_block(each)},
        )
        for each in (each for each in served if each.listed.is_shared):
            if each.tool.name.lower() in taken or by_name.setdefault(each.tool.name, each.tool) is not each.tool:
                say(f"'{each.ref.name}' is left out, since another tool of the file has its name")
        return list(by_name.values())

    def _loaded(self, ref: ToolRef, *, refresh: bool = False, wants_api: bool = False) -> LoadedTool | None:
        """Loading a run is what fetches and connects, so this is a run that then does nothing."""
        from gptstudio.cli.terminal import run_to_the_end
        from gptstudio.runtime.outcome import Ending
        from gptstudio.runtime.request import Grant, RunRequest
        from gptstudio.runtime.spool import Stream

        loaded: list[LoadedTool] = []

        async def take(context: "CallContext", tool: LoadedTool) -> None:
            self._listings |= context.run.listings
            loaded.append(tool)

        request = RunRequest(
            ref, Path.cwd(), grants=Grant.of(install=self._is_permitted), refresh=refresh, wants_api=wants_api
        )
        outcome = run_to_the_end(request, (Stream.STDERR, Stream.NOTE), action=take)
        if outcome.ending is Ending.STOPPED:
            raise KeyboardInterrupt
        if not loaded:
            say(outcome.message or outcome.predicate)
            self.has_failed = True
        return loaded[0] if loaded else None
