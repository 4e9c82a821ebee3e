"""Going through the tools that a run would reach, and asking the code that would run each for its needs."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from typing import NamedTuple

from gptstudio.config.config import Config
from gptstudio.config.registries import with_values
from gptstudio.config.sandbox import SandboxSettings
from gptstudio.formats.problems import FileError, Problem
from gptstudio.kinds import KINDS, SOURCES
from gptstudio.library.cycles import find_cycle
from gptstudio.library.environment_files import find_environment
from gptstudio.library.environments import Environment
from gptstudio.library.files import registry_of
from gptstudio.library.linker import CREDENTIAL_DIRECTIVES
from gptstudio.library.local_copies import LocalCopies
from gptstudio.library.program import LINKING, Link, LoadedTool, reached
from gptstudio.library.remotes import Remote
from gptstudio.library.resolver import Resolver
from gptstudio.library.server_tools import NotConnectedError
from gptstudio.library.tool_ref import ToolRef
from gptstudio.needs.reach import Loading, Reach, Step
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.credential_store import CredentialStore
from gptstudio.runtime.credentials.by_hand import credential_need, would_run
from gptstudio.runtime.credentials.gathering import provider_needs, provider_settings
from gptstudio.runtime.engine import Action
from gptstudio.runtime.environment import environment_needs, starting_variables
from gptstudio.runtime.events import FIXING
from gptstudio.runtime.loading import load
from gptstudio.runtime.needs import Need, NeedKind, Remedy, Setup, program_need
from gptstudio.runtime.preparation.fetching import fetch
from gptstudio.runtime.request import RunRequest
from gptstudio.runtime.routing import missing_service
from gptstudio.runtime.sandbox.bubblewrap import UnavailableError, find_bubblewrap
from gptstudio.runtime.sandbox.variables import about_hidden, confined
from gptstudio.runtime.steps import Steps
from gptstudio.runtime.variables import inherited_variables
from gptstudio.storage.vault import CachingVault, Vault

_BESIDE_CREDENTIALS = [directive for directive in LINKING if directive not in CREDENTIAL_DIRECTIVES]
_STEPS = Steps({each.body: kind for kind in KINDS for each in kind.bodies})


class Report(NamedTuple):
    tool: ToolRef
    title: str
    needs: list[Need]
    problems: list[Problem]
    """The faults that keep the tool from loading. What lies behind one is not among the needs."""
    is_keyring_closed: bool = False

    @property
    def missing(self) -> list[Need]:
        return [need for need in self.needs if not need.is_met]

    @property
    def is_unsure(self) -> bool:
        """Whether the keyring, which could not be read, may hold some of what is missing."""
        kinds = NeedKind.CREDENTIAL, NeedKind.VARIABLE
        return self.is_keyring_closed and any(need.kind in kinds for need in self.missing)

    @property
    def is_ready(self) -> bool:
        return not (self.missing or self.problems)


class Survey:
    """A survey reads each entry of the keyring once, so it holds for one moment."""

    def __init__(
        self, config: Config, vault: Vault, inherited: Callable[[], dict[str, str]] = inherited_variables
    ) -> None:
        """The vault is the configuration's own, or a view of it that never asks to unlock the keyring."""
        self._config = Config(config.settings, CachingVault(vault))
        self._inherited = inherited

    async def of_file(self, request: RunRequest) -> list[Report]:
        """A report for each tool in the request's file, were it run so. Raises `FileError` if the file is faulty."""
        return await self._reports(request, is_whole_file=True)

    async def of_tool(self, request: RunRequest) -> Report:
        """The report for the request's own tool. Raises `FileError` if its file is faulty."""
        return (await self._reports(request, is_whole_file=False))[0]

    async def _reports(self, request: RunRequest, *, is_whole_file: bool) -> list[Report]:
        config, root = self._config, registry_of(request.folder / request.tool.source)

        def link() -> tuple[Environment, list[LoadedTool], Reach]:
            copies = LocalCopies(config.settings, request.repositories).within(root)
            resolver = Resolver(SOURCES, request.unsaved, copies)
            try:
                first = resolver.find(request.tool, request.folder)
            except NotConnectedError as error:  # A server's tool needs what its block does.
                first = error.block
            tools = list(resolver.open(request.tool.source, request.folder)) if is_whole_file else [first]
            environment = find_environment(root, request.environment, request.unsaved)
            default = request.default_model or environment.model
            reach = Reach(resolver, config.models, request._replace(default_model=default))
            reach.follow(tools)
            return environment, tools, reach

        environment, tools, reach = await asyncio.to_thread(link)
        store = CredentialStore(config.vault).within(environment)
        saved = with_values(await config.registry(root).variables())
        variables = await starting_variables(environment, store, self._inherited(), saved, request.variables)
        common = []
        if SandboxSettings(config.settings, request.folder / request.tool.source, root).policy_for(request.sandbox):
            variables, common = confined(variables), [await asyncio.to_thread(_sandbox_need, request.tool)]
        setup = Setup(request, config, environment, store, variables, cache(registry_of))
        reporter = _Reporter(reach.steps, setup, common)
        return [await reporter.report(tool) for tool in tools]


def _sandbox_need(tool: ToolRef) -> Need:
    need = Need(NeedKind.PROGRAM, "bubblewrap", True, Remedy.USER, tool)
    try:
        find_bubblewrap()
    except UnavailableError as error:
        return need._replace(is_met=False, advice=f"There can be no sandbox: {error}.")
    return need


def fixing(need: Need) -> Action:
    """The action that meets a need which has a `fix`, in a run of the tool that was surveyed."""

    async def fix(context: CallContext, _surveyed: LoadedTool) -> None:
        assert need.fix
        context.output.attach(FIXING, {})
        await need.fix(context, await load(context, lambda resolver: resolver.find(need.tool, context.folder)))
        if need.kind is not NeedKind.CREDENTIAL:  # It may hold for one run only, so its keeper tells.
            context.output.note(f"Ready: {need.name}.")

    return fix


class _Reporter:
    """The tools of one file often share most of what they reach, so each tool's own needs are cached."""

    def __init__(self, steps: Mapping[LoadedTool, Step], setup: Setup, common: list[Need]) -> None:
        self._common = common
        self._steps = steps
        self._setup = setup
        self._own: dict[LoadedTool, tuple[list[Need], Loading]] = {}

    async def report(self, root: LoadedTool) -> Report:
        """A run loads all that is referenced, but it may not run all of that."""
        needs, alone = [*self._common, *environment_needs(self._setup, root)], Loading()
        await self._add_credentials(needs, alone, root, self._steps[root].asked_alone)
        running, loadings = list(seen := dict.fromkeys([root, *alone.tools])), [(root, alone)]
        for tool in running:
            own_needs, loading = self._own.get(tool) or await self._find_own(tool)
            needs += own_needs
            loadings.append((tool, loading))
            running += (new := dict.fromkeys(each for each in loading.tools if each not in seen))
            seen |= new
        if any(tool.credentials() for tool in running):
            needs = [need for need in needs if not need.may_be_in_credential]
        loaded = reached(running, lambda tool: self._steps[tool].references.tools)
        loadings[1:1] = [(tool, self._steps[tool].references) for tool in loaded]
        needs += [need for tool, loading in loadings for need in self._remote_needs(tool, loading)]
        problems = [*(each for _, loading in loadings for each in loading.problems), *filter(None, [find_cycle(root)])]
        is_locked = self._setup.config.vault.is_locked
        if self._setup.variables.hidden:
            needs = list(map(self._explained, needs))
        return Report(root.ref, root.title, _in_order(needs), list(dict.fromkeys(problems)), is_locked)

    def _explained(self, need: Need) -> Need:
        if need.is_met or need.kind not in (NeedKind.VARIABLE, NeedKind.CREDENTIAL):
            return need
        hint = about_hidden(f"{need.name} {need.advice}", self._setup.variables)
        return need._replace(advice=f"{need.advice} {hint}".strip())

    async def _find_own(self, tool: LoadedTool) -> tuple[list[Need], Loading]:
        """What running one tool takes, and the tools that it may run in turn."""
        setup, step = self._setup._replace(variables=self._setup.variables.for_tool(tool)), self._steps[tool]
        self._own[tool] = needs, loading = list[Need](), Loading()
        loading.include(step.provider)
        loading.tools += [link.target for link in tool.linked(*_BESIDE_CREDENTIALS)]
        loading.tools += [each for each in step.references.tools if each.tool.body.is_block]
        if choice := step.model:
            advice = missing_service(choice, setup.config.models, setup.variables.with_withheld())
            name = choice.model or choice.source
            needs.append(Need(NeedKind.MODEL, name, not advice, Remedy.MODEL_SETTINGS, tool.ref, f"{advice}."))
        try:
            if settings := await provider_settings(setup, tool):
                needs += provider_needs(tool, settings)
            else:
                loading.tools += [link.target for link in tool.linked(*CREDENTIAL_DIRECTIVES)]
                await self._add_credentials(needs, loading, tool, tool.credentials())
            needs += await _STEPS.needs(tool, setup)
        except FileError as error:
            loading.problems.append(error.problem)
        return needs, loading

    async def _add_credentials(self, needs: list[Need], loading: Loading, tool: LoadedTool, links: list[Link]) -> None:
        for link in links:
            needs += filter(None, [await credential_need(self._setup, tool, link)])
            if await would_run(self._setup, tool, link):
                loading.include(self._steps[link.target].validation)

    def _remote_needs(self, tool: LoadedTool, loading: Loading) -> Iterator[Need]:
        for remote, is_here in loading.remotes.items():
            advice = "A run fetches it, once you agree."
            if remote.revision and not is_here:
                advice += " Or map it to a folder that holds a copy."
                yield program_need(tool, "git", self._setup.variables.all(), self._setup.request.folder)
            fix = partial(_fetch, remote)
            yield Need(NeedKind.REMOTE, str(remote), is_here, Remedy.FETCH, tool.ref, advice, remote, fix)


async def _fetch(remote: Remote, context: CallContext, _tool: LoadedTool) -> None:
    if not remote.is_fetched:  # Loading has fetched most.
        await fetch(context, remote)


def _in_order(needs: list[Need]) -> list[Need]:
    """Each need once, by its kind. Of two alike, one that is not met counts."""
    unique: dict[object, Need] = {}
    for need in sorted(needs, key=lambda need: need.is_met):
        unique.setdefault(need.key, need)
    return sorted(unique.values(), key=lambda need: list(NeedKind).index(need.kind))
