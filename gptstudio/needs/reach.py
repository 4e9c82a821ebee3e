"""Following a tool's references as a run would, but going on past each that leads nowhere yet."""

from dataclasses import dataclass, field

from gptstudio.config.credential import MODEL_CREDENTIAL
from gptstudio.config.models import Api, ModelServices
from gptstudio.formats.json_text import JsonError
from gptstudio.formats.problems import FileError, Problem
from gptstudio.formats.spans import NOWHERE
from gptstudio.language.body import BodyKind
from gptstudio.language.declared_credential import read_declaration
from gptstudio.language.directives import Directive
from gptstudio.language.references import Reference
from gptstudio.library.linker import Edge, Graph
from gptstudio.library.program import Link, LoadedTool, reached
from gptstudio.library.remotes import Remote, find_remote
from gptstudio.library.resolver import NotFetchedError, Resolver
from gptstudio.runtime.credentials.by_hand import aliased_reference
from gptstudio.runtime.request import RunRequest
from gptstudio.runtime.routing import ModelChoice, SourceKind, choose_model, provider_of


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

    def add(self, edge: Edge) -> None:
        self.tools += edge.onward
        self.problems += [error.problem] if (error := edge.error) else []
        if isinstance(edge.failure, NotFetchedError):
            self.remotes[edge.failure.remote] = False
        elif edge.targets and (found := find_remote(edge.reference.source)):
            self.remotes.setdefault(found[0], True)


@dataclass
class Step:
    """All that one tool leads to."""

    references: Loading = field(default_factory=Loading)
    validation: Loading = field(default_factory=Loading)
    """The tool that validates a declared credential."""
    provider: Loading = field(default_factory=Loading)
    """The tool that serves `model`, if any does."""
    model: ModelChoice | None = None
    asked_alone: list[Link] = field(default_factory=list)
    """The credentials that the tool asks for only as a run's own tool: those that it shares, or itself."""


class Reach:
    """The tools that a run of one request would load."""

    def __init__(self, resolver: Resolver, models: ModelServices, request: RunRequest) -> None:
        self._graph = Graph(resolver)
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
                named = aliased_reference(Resolver(self._graph.resolver.sources), root)
                self.steps[root].asked_alone.append(Link(named or Reference(NOWHERE, NOWHERE, (), root.title), root))

    def _step(self, tool: LoadedTool, model: ModelChoice | None) -> Step:
        step = Step(model=model)
        for edge in self._graph.link(tool, lambda each: each.is_needed or each.directive is None):
            (step.references if edge.dependency.is_needed else step.validation).add(edge)
        if step.model and step.model.kind is SourceKind.PROVIDER:
            try:
                step.provider.tools.append(provider_of(tool, step.model, self._graph.resolver, self._request.folder))
            except NotFetchedError as missing:
                step.provider.remotes[missing.remote] = False
            except FileError as error:
                step.provider.problems.append(error.problem)
        if tool.tool.body.declares_credential:
            try:
                read_declaration(tool.tool.body)
            except JsonError as error:
                step.references.problems.append(tool.problem(str(error), error.offset))
        return step

    def _model_of(self, tool: LoadedTool, *, is_root: bool) -> ModelChoice | None:
        kind, models = tool.tool.body.kind, self._models
        default = self._request.model or self._request.default_model
        if kind is BodyKind.PROMPT:
            return choose_model(tool, models, default, self._request.model if is_root else "")
        if kind is BodyKind.BUILTIN and tool.tool.name == MODEL_CREDENTIAL:
            choice = ModelChoice.of(default or models.default_model(), models)
            return choice._replace(model="", source=Api.OPENAI) if choice.source == Api.ANTHROPIC else choice
        return None
