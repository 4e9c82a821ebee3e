"""Following a tool's references as a run would, but going on past each that leads nowhere yet."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from gptstudio.config.models import Api, ModelServices
from gptstudio.formats.json_text import JsonError
from gptstudio.formats.problems import FileError, Problem
from gptstudio.formats.spans import NOWHERE
from gptstudio.language.body import BodyKind
from gptstudio.language.declared_credential import read_declaration
from gptstudio.language.directives import Directive
from gptstudio.language.provider_meta import ProviderMeta, meta_fault, read_meta
from gptstudio.language.references import Reference
from gptstudio.library.linker import needed_references, targets_of
from gptstudio.library.program import Link, LoadedTool
from gptstudio.library.remotes import Remote, find_remote
from gptstudio.library.resolver import NotFetchedError, Resolver
from gptstudio.library.server_tools import NotConnectedError
from gptstudio.runtime.credentials.by_hand import aliased_reference
from gptstudio.runtime.request import RunRequest
from gptstudio.runtime.routing import ModelChoice, SourceKind, choose_model, provider_of

_MODEL_CREDENTIAL = "sys.model.provider.credential"


@dataclass
class Loading:
    """What has come of following some references."""

    remotes: dict[Remote, bool] = field(default_factory=dict)
    """Each remote that is named, and whether it is here."""
    problems: list[Problem] = field(default_factory=list)
    tools: list[LoadedTool] = field(default_factory=list)

    def include(self, other: "Loading") -> None:
        self.remotes |= other.remotes
        self.problems += other.problems
        self.tools += other.tools

    @contextmanager
    def noting_failure(self) -> Iterator[None]:
        try:
            yield
        except NotFetchedError as missing:
            self.remotes[missing.remote] = False
        except NotConnectedError as unknown:
            self.tools.append(unknown.block)
        except FileError as error:
            self.problems.append(error.problem)


@dataclass
class Step:
    """All that one tool leads to."""

    references: Loading = field(default_factory=Loading)
    validation: Loading = field(default_factory=Loading)
    """The tool that judges a declared credential."""
    provider: Loading = field(default_factory=Loading)
    """The tool that serves `model`, if any does."""
    model: ModelChoice | None = None
    settings: ProviderMeta | None = None
    """A provider's settings, which stand in for its credentials."""
    asked_alone: list[Link] = field(default_factory=list)
    """The credentials that the tool asks for only as a run's own tool: those that it shares, or itself."""


class Reach:
    """The tools that a run of one request would load."""

    def __init__(self, resolver: Resolver, models: ModelServices, request: RunRequest) -> None:
        self._resolver = resolver
        self._models = models
        self._request = request
        self.steps: dict[LoadedTool, Step] = {}

    def follow(self, roots: list[LoadedTool]) -> None:
        """Link those tools, and give a step to them and to all that they lead to."""

        own = set(roots)

        def onward(tool: LoadedTool) -> list[LoadedTool]:
            self.steps[tool] = step = self._step(tool, self._model_of(tool, is_root=tool in own))
            return [*step.references.tools, *step.validation.tools, *step.provider.tools]

        reached(roots, onward)
        for root in roots:
            self.steps[root].asked_alone = root.linked(Directive.SHARE_CREDENTIAL)
            if root.tool.body.declares_credential:
                reference = aliased_reference(Resolver(self._resolver.sources), root) or Reference(
                    NOWHERE, NOWHERE, (), root.title
                )
                self.steps[root].asked_alone.append(Link(reference, root))

    def _step(self, tool: LoadedTool, model: ModelChoice | None) -> Step:
        step = Step(model=model)
        for directive, reference in needed_references(tool):
            tool.add_links(directive, reference, self._resolve(step.references, tool, directive, reference))
        if step.model and step.model.kind is SourceKind.PROVIDER:
            with step.provider.noting_failure():
                step.provider.tools.append(provider_of(tool, step.model, self._resolver, self._request.folder))
        if tool.tool.body.declares_credential:
            try:
                if validation := read_declaration(tool.tool.body).validation_tool:
                    validation = validation._replace(span=tool.tool.body.span)
                    self._resolve(step.validation, tool, Directive.TOOLS, validation)
            except JsonError as error:
                step.references.problems.append(tool.problem(str(error), error.offset))
        if provider := tool.provider():
            try:
                step.settings = read_meta(tool.file.document, provider)
            except JsonError as error:
                step.references.problems.append(tool.problem(meta_fault(error), error.offset))
        return step

    def _resolve(
        self, loading: Loading, tool: LoadedTool, directive: Directive, reference: Reference
    ) -> list[LoadedTool]:
        targets: list[LoadedTool] = []
        with loading.noting_failure():
            targets = targets_of(self._resolver, tool, directive, reference)
        if targets and (found := find_remote(reference.source)):
            loading.remotes.setdefault(found[0], True)
        loading.tools += targets
        return targets

    def _model_of(self, tool: LoadedTool, *, is_root: bool) -> ModelChoice | None:
        kind, models = tool.tool.body.kind, self._models
        default = self._request.model or self._request.default_model
        if kind is BodyKind.PROMPT:
            return choose_model(tool, models, default, self._request.model if is_root else "")
        if kind is BodyKind.BUILTIN and tool.tool.name == _MODEL_CREDENTIAL:
            choice = ModelChoice.of(default or models.default_model(), models)
            return choice._replace(model="", source=Api.OPENAI) if choice.source == Api.ANTHROPIC else choice
        return None


def reached(roots: Iterable[LoadedTool], onward: Callable[[LoadedTool], Iterable[LoadedTool]]) -> list[LoadedTool]:
    """Those tools and all that they lead to, each once, the nearest first."""
    tools = list(roots)
    seen = set(tools)
    for tool in tools:
        for target in onward(tool):
            if target not in seen:
                seen.add(target)
                tools.append(target)
    return tools
