"""Loading a tool for a run, fetching its remote references and connecting to its servers as they come to light."""

import asyncio
from collections.abc import Callable

from gptstudio.library.linker import link
from gptstudio.library.local_copies import LocalCopies
from gptstudio.library.program import LoadedTool
from gptstudio.library.remotes import Remote
from gptstudio.library.resolver import NotFetchedError, Resolver
from gptstudio.library.server_tools import NotConnectedError, key_of
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.events import Role


async def load(context: CallContext, find: Callable[[Resolver], LoadedTool]) -> LoadedTool:
    """The tool that `find` picks, with all its references."""
    run = context.run
    copies = LocalCopies(run.services.config.settings, context.request.repositories)
    copies = copies.within(run.registry.root) if run.registry else copies

    def is_usable(remote: Remote) -> bool:
        if context.sandbox:
            context.sandbox.show_tools(remote.folder, remote.source_file)
        return remote in run.fetched if context.request.refresh else remote.is_fetched

    def attempt() -> tuple[LoadedTool, list[LoadedTool]]:
        resolver = Resolver(
            run.services.sources,
            context.request.unsaved,
            copies,
            is_usable=is_usable,
            listings=run.listings,
            documents=run.services.documents,
        )
        try:
            tool = find(resolver)
        except NotConnectedError as error:
            tool = error.block
        return tool, link(resolver, tool)

    while True:
        try:
            tool, unconnected = await asyncio.to_thread(attempt)
        except NotFetchedError as missing:
            from gptstudio.runtime.preparation.fetching import fetch

            await fetch(context, missing.remote)
            run.fetched.add(missing.remote)
            continue
        if not unconnected:
            return tool
        # A later block may be one that an earlier one's credential needs.
        (await context.call(unconnected[-1], role=Role.SET_UP, work=_connect, gives_result=True)).checked()


async def _connect(context: CallContext) -> None:
    context.run.listings[key_of(context.tool.file.path, context.tool.tool)] = await context.runner.connect(context)
