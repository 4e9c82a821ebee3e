"""Fetching, installing and building all that the tools of a registry, a folder or a file need. No tool is run."""

import asyncio
from collections.abc import Awaitable
from pathlib import Path

from gptstudio.config.sandbox import SandboxSettings
from gptstudio.formats.problems import FileError, short_path
from gptstudio.kinds import KINDS, SOURCES
from gptstudio.library.collection import scan
from gptstudio.library.files import INDEX_NAME, is_folder, registry_of
from gptstudio.library.linker import Graph
from gptstudio.library.local_copies import LocalCopies
from gptstudio.library.program import LoadedTool, reached
from gptstudio.library.remotes import Remote, find_remote
from gptstudio.library.resolver import NotFetchedError, Resolver, UnresolvedError
from gptstudio.library.tool_ref import ToolRef
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.engine import Action
from gptstudio.runtime.events import Role
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.preparation import packages_of, prepare
from gptstudio.runtime.preparation.fetching import fetch
from gptstudio.runtime.request import RunRequest

_STAND_IN = "Name: Prepare\n\n#!sys.echo\n"


def preparing(root: Path) -> tuple[RunRequest, Action]:
    """A run loads its tool first, which would start an MCP server. So this one's tool is a stand-in.

    That takes the place of a lone file, so that the file's own settings hold, such as its sandbox.
    """
    folder = root if is_folder(root) else root.parent
    stand_in = root if root != folder and _may_be_gpt(root) else folder / "(prepare).gpt"
    request = RunRequest(ToolRef(str(stand_in)), folder, unsaved={stand_in: _STAND_IN})
    return request, lambda context, _tool: _Preparation(context, root).perform()


def _may_be_gpt(file: Path) -> bool:
    """Not so one such as `.mcp.json`, whose name decides its kind. That has nothing to fetch or install."""
    return not SOURCES.claimant(file, _STAND_IN)


class _Preparation:
    """What fails is told of, and keeps nothing else from being prepared."""

    def __init__(self, context: CallContext, root: Path) -> None:
        self._context = context
        self._root = root
        self._failures: list[str] = []

    async def perform(self) -> None:
        context, tried = self._context, set[Remote]()
        while True:
            tools, remotes, faults = await asyncio.to_thread(self._reach)
            if not (wanted := [remote for remote in remotes if remote not in tried]):
                break
            tried.update(wanted)
            for remote in wanted:
                await self._attempt(str(remote), fetch(context, remote))
        self._failures += faults
        steps = await asyncio.to_thread(self._steps, tools)
        for number, (title, tool) in enumerate(steps, 1):
            context.output.note(f"[{number}/{len(steps)}] {title}")
            await self._attempt(title, self._prepare(tool))
        if failures := list(dict.fromkeys(self._failures)):
            raise CallError("\n".join(["not all could be prepared:", *failures]))
        context.output.note("All is prepared." if steps or tried else "There is nothing to fetch, install or build.")

    def _reach(self) -> tuple[list[LoadedTool], list[Remote], list[str]]:
        """The tools that are here, the remotes that are not, and what cannot be loaded."""
        request, services = self._context.request, self._context.run.services
        copies = LocalCopies(services.config.settings, request.repositories).within(
            registry_of(self._root / INDEX_NAME)
        )
        graph = Graph(Resolver(SOURCES, {}, copies, documents=services.documents))
        collection, roots, remotes = scan(SOURCES, self._root), list[LoadedTool](), list[Remote]()
        faults = list(map(str, collection.problems))
        listed = (entry.reference for section in collection.sections for entry in section.entries if not entry.file)
        settings, confined = services.config.settings, self._context.sandbox
        apart = [
            each
            for each in collection.files
            if not confined and _may_be_gpt(each) and SandboxSettings(settings, each, registry_of(each)).is_on
        ]
        faults += (f"{short_path(each)} runs in a sandbox of its own; prepare it by itself" for each in apart)
        for source in (*(str(each) for each in collection.files if each not in apart), *filter(find_remote, listed)):
            try:
                roots += graph.resolver.open(source, request.folder)
            except NotFetchedError as missing:
                remotes.append(missing.remote)
            except (FileError, UnresolvedError) as error:
                faults += str(error).splitlines()

        def onward(tool: LoadedTool) -> list[LoadedTool]:
            edges = graph.edges(tool, lambda each: not each.is_helper)
            remotes.extend(edge.failure.remote for edge in edges if isinstance(edge.failure, NotFetchedError))
            faults.extend(str(edge.error) for edge in edges if edge.error)
            return [target for edge in edges for target in edge.onward]

        return reached(roots, onward), list(dict.fromkeys(remotes)), faults

    def _steps(self, tools: list[LoadedTool]) -> list[tuple[str, LoadedTool]]:
        """One tool for each set of packages. A program that is built already may be out of date, so all count."""
        steps: dict[Path, tuple[str, LoadedTool]] = {}
        for tool in tools:
            try:
                script = next(filter(None, (kind.script(tool) for kind in KINDS)), tool)
                if packages := packages_of(script, self._context.variables.for_tool(tool).all()):
                    steps.setdefault(packages.place, (packages.title or script.tool.body.interpreter, script))
            except FileError as error:
                self._failures.append(str(error))
        return list(steps.values())

    async def _prepare(self, tool: LoadedTool) -> None:
        async def work(step: CallContext) -> None:
            variables = step.variables.all()
            await prepare(step, tool, variables)
            if (packages := packages_of(tool, variables)) and not packages.is_ready:
                raise CallError(f"{tool.tool.body.interpreter} is not installed, or not on PATH")

        (await self._context.call(tool, role=Role.SET_UP, work=work)).checked()

    async def _attempt(self, title: str, work: Awaitable[None]) -> None:
        try:
            await work
        except CallError as error:
            self._failures.append(f"{title}: {error}")
