"""From linked tools and what is stored to a report of their needs."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from gptstudio.config.credential import Credential
from gptstudio.config.models import ModelServices
from gptstudio.config.providers import ProviderConfiguration
from gptstudio.formats.problems import FileError
from gptstudio.library.cycles import find_cycle
from gptstudio.library.environments import Environment, SecretSource
from gptstudio.library.linker import CREDENTIAL_DIRECTIVES
from gptstudio.library.program import LINKING, Link, LoadedTool, reached
from gptstudio.library.server_tools import is_block
from gptstudio.needs.api_keys import key_needs
from gptstudio.needs.commands import body_needs, program_need
from gptstudio.needs.need import Kind, Need, Remedy, Report
from gptstudio.needs.reach import Loading, Step
from gptstudio.needs.stored import Stored, declared, provider_id
from gptstudio.runtime.credential_store import stored_name
from gptstudio.runtime.credentials.needs import credential_need
from gptstudio.runtime.environment import advice_for
from gptstudio.runtime.routing import missing_service

_BESIDE_CREDENTIALS = [directive for directive in LINKING if directive not in CREDENTIAL_DIRECTIVES]


class _Own(NamedTuple):
    """What running one tool takes, apart from what the tools that it leads to need."""

    needs: list[Need]
    loading: Loading


class Judge:
    """A judge serves the tools of one file, which often share most of what they reach."""

    def __init__(
        self,
        steps: Mapping[LoadedTool, Step],
        stored: Stored,
        models: ModelServices,
        variables: Mapping[str, str],
        folder: Path,
        environment: Environment,
    ) -> None:
        self._steps = steps
        self._stored = stored
        self._models = models
        self._variables = variables
        self._folder = folder
        self._environment = environment
        self._own: dict[LoadedTool, _Own] = {}

    def report(self, root: LoadedTool) -> Report:
        """A run loads all that is referenced, but it may not run all of that."""
        alone = declared(self._steps[root].asked_alone)
        validation = self._validation(alone)
        running = reached([root, *validation.tools], lambda tool: self._own_of(tool).loading.tools)
        loaded = reached(running, lambda tool: self._steps[tool].references.tools)
        loadings = [(root, validation), *((tool, self._steps[tool].references) for tool in loaded)]
        loadings += [(tool, self._own_of(tool).loading) for tool in running]
        needs = list(self._environment_needs(root))
        needs += [need for tool in running for need in self._own_of(tool).needs]
        needs += [need for tool, loading in loadings for need in self._remote_needs(tool, loading)]
        needs += [self._credential_need(root, link) for link in alone]
        needs += key_needs(list(running), self._variables, self._stored.credentials)
        problems = [problem for _, loading in loadings for problem in loading.problems]
        problems += filter(None, [find_cycle(root)])
        return Report(root.ref, root.title, _in_order(needs), list(dict.fromkeys(problems)), self._stored.is_locked)

    def _environment_needs(self, root: LoadedTool) -> Iterator[Need]:
        for name, source in self._environment.variables.items():
            if isinstance(source, SecretSource):
                advice = f"It is a secret of '{self._environment.name}': {advice_for(source)}."
                remedy = Remedy.REGISTRY_SETTINGS if source.variable else Remedy.ENVIRONMENT
                yield Need(Kind.VARIABLE, name, name in self._variables, remedy, root.ref, advice)

    def _own_of(self, tool: LoadedTool) -> _Own:
        if tool not in self._own:
            self._own[tool] = own = _Own([], Loading())
            self._add_body(own, tool)
            self._add_model(own, tool)
            self._add_references(own, tool)
        return self._own[tool]

    def _add_body(self, own: _Own, tool: LoadedTool) -> None:
        try:
            own.needs.extend(body_needs(tool, self._variables, self._folder))
        except FileError as error:
            own.loading.problems.append(error.problem)

    def _add_model(self, own: _Own, tool: LoadedTool) -> None:
        step = self._steps[tool]
        own.loading.include(step.provider)
        if choice := step.model:
            advice = missing_service(choice, self._models, self._variables)
            name = choice.model or choice.source
            own.needs.append(Need(Kind.MODEL, name, not advice, Remedy.MODEL_SETTINGS, tool.ref, f"{advice}."))

    def _add_references(self, own: _Own, tool: LoadedTool) -> None:
        own.loading.tools += [link.target for link in tool.linked(*_BESIDE_CREDENTIALS)]
        own.loading.tools += [each for each in self._steps[tool].references.tools if is_block(each.tool)]
        if (settings := self._steps[tool].settings) and settings.variables and (provider := provider_id(tool)):
            stored = self._environment.beneath(self._stored.provider_values[provider])
            missing = ProviderConfiguration(settings, stored, self._variables).missing
            advice = f"Give it in the settings of '{provider.name or tool.title}', or set it in the environment."
            for each in settings.required:
                is_met, remedy = each not in missing, Remedy.PROVIDER_SETTINGS
                own.needs.append(Need(Kind.VARIABLE, each.name, is_met, remedy, tool.ref, advice, provider))
            return
        own.needs.extend(self._credential_need(tool, link) for link in declared(tool.credentials()))
        links = tool.linked(*CREDENTIAL_DIRECTIVES)
        own.loading.tools += [link.target for link in links]
        own.loading.include(self._validation(declared(links)))

    def _validation(self, links: list[Link]) -> Loading:
        """The tools that would judge those declared credentials. One that is stored is not judged again."""
        loading = Loading()
        for link in links:
            if not credential_need(link, self._kept(link), {}).is_met:
                loading.include(self._steps[link.target].validation)
        return loading

    def _kept(self, link: Link) -> Credential | None:
        return self._stored.credentials.get(stored_name(link.reference) or "")

    def _credential_need(self, tool: LoadedTool, link: Link) -> Need:
        name, variables, is_met = credential_need(link, self._kept(link), self._variables)
        advice = f"A run asks for it, unless the environment has {', '.join(variables)}."
        return Need(Kind.CREDENTIAL, name, is_met, Remedy.ASK, tool.ref, advice)

    def _remote_needs(self, tool: LoadedTool, loading: Loading) -> Iterator[Need]:
        for remote, is_here in loading.remotes.items():
            advice = "A run fetches it, once you agree."
            if remote.revision and not is_here:
                advice += " Or map it to a folder that holds a copy."
                yield program_need(tool, "git", self._variables, self._folder)
            yield Need(Kind.REMOTE, str(remote), is_here, Remedy.FETCH, tool.ref, advice, remote)


def _in_order(needs: list[Need]) -> list[Need]:
    """Each need once, by its kind. Of two alike, one that is not met counts."""
    unique: dict[object, Need] = {}
    for need in sorted(needs, key=lambda need: need.is_met):
        unique.setdefault(need.key, need)
    return sorted(unique.values(), key=lambda need: list(Kind).index(need.kind))
