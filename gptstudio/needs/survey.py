"""Finding the needs of tools, with the slow parts on a thread."""

import asyncio
from pathlib import Path

from gptstudio.config.config import Config
from gptstudio.config.providers import ProviderId
from gptstudio.kinds import SOURCES
from gptstudio.library.environments import Environment, find_environment
from gptstudio.library.files import registry_of
from gptstudio.library.local_copies import LocalCopies
from gptstudio.library.program import LoadedTool
from gptstudio.library.resolver import Resolver
from gptstudio.library.server_tools import NotConnectedError
from gptstudio.needs.judging import Judge
from gptstudio.needs.need import Report
from gptstudio.needs.reach import Reach
from gptstudio.needs.stored import Stored, credential_names, provider_id
from gptstudio.runtime.request import RunRequest
from gptstudio.runtime.variables import inherited_variables
from gptstudio.storage.vault import Vault


class Survey:
    """A survey reads each entry of the keyring once, so it holds for one moment."""

    def __init__(self, config: Config, vault: Vault) -> None:
        """The vault is the configuration's own, or a view of it that never asks to unlock the keyring."""
        self._config = config
        self._stored = Stored(config.settings, vault)

    async def of_file(self, request: RunRequest) -> list[Report]:
        """A report for each tool in the request's file, were it run so. Raises `FileError` if the file is faulty."""
        return await self._reports(request, is_whole_file=True)

    async def of_tool(self, request: RunRequest) -> Report:
        """The report for the request's own tool. Raises `FileError` if its file is faulty."""
        return (await self._reports(request, is_whole_file=False))[0]

    async def _reports(self, request: RunRequest, *, is_whole_file: bool) -> list[Report]:
        models, path = self._config.models, request.folder / request.tool.source

        def link() -> tuple[Path, Environment, list[LoadedTool], Reach, list[str], list[ProviderId]]:
            copies = LocalCopies(self._config.settings, request.repositories).within(registry := registry_of(path))
            resolver = Resolver(SOURCES, request.unsaved, copies)
            try:
                first = resolver.find(request.tool, request.folder)
            except NotConnectedError as error:  # A server's tool needs what its block does.
                first = error.block
            tools = resolver.open(request.tool.source, request.folder) if is_whole_file else [first]
            environment = find_environment(registry, request.environment, request.unsaved)
            reach = Reach(resolver, models, request._replace(default_model=request.default_model or environment.model))
            reach.follow(tools)
            providers = list(filter(None, map(provider_id, reach.steps)))
            return registry, environment, tools, reach, credential_names(reach.steps), providers

        registry, environment, tools, reach, credentials, providers = await asyncio.to_thread(link)
        await self._stored.read(registry, environment, credentials, providers)
        outside = inherited_variables() | self._stored.variables[registry] | dict(request.variables)
        own = await self._stored.environment_values(environment, outside)
        variables = environment.beneath(outside) | own | dict(request.variables)
        judge = Judge(reach.steps, self._stored, models, variables, request.folder, environment)
        return await asyncio.to_thread(lambda: list(map(judge.report, tools)))
