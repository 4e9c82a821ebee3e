"""From a tool's `Model:` to the service that has that model."""

import re
from collections.abc import Mapping
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from gptstudio.config.models import Api, ModelProtocol, ModelServices, Service, split_model
from gptstudio.formats.problems import FileError
from gptstudio.language.dependencies import Dependency, written_model
from gptstudio.language.directives import MODELS
from gptstudio.library.linker import follow, names_a_service
from gptstudio.library.program import LoadedTool
from gptstudio.library.resolver import Resolver
from gptstudio.library.tool_ref import ToolRef
from gptstudio.runtime.bodies.daemon import start_daemon
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.loading import load
from gptstudio.runtime.outcome import CallError, Ending, NotStartedError, Outcome
from gptstudio.runtime.run import Scope
from gptstudio.runtime.sandbox import confined_to
from gptstudio.runtime.variables import Variables

_PROTOCOL_VARIABLE = "GPTSTUDIO_OPENAI_PROTOCOL"


class SourceKind(Enum):
    SERVICE = auto()
    ADDRESS = auto()
    PROVIDER = auto()


class ModelChoice(NamedTuple):
    model: str
    source: str
    """The name of a service, an address, or a reference to a provider."""
    kind: SourceKind
    is_own: bool = False
    """Whether the tool's own file says so, which makes a reference start from there."""

    @classmethod
    def of(cls, text: str, models: ModelServices) -> "ModelChoice":
        model, source = split_model(text)
        source = source or str(Api.of(model))
        if source.startswith(("http://", "https://")):
            return cls(model, source, SourceKind.ADDRESS)
        return cls(model, source, SourceKind.SERVICE if source in models.names() else SourceKind.PROVIDER)


def choose_model(tool: LoadedTool, models: ModelServices, default: str = "", chosen: str = "") -> ModelChoice:
    """A prompt's model: the one chosen for a run, else its own, its file's, the run's default or that of the app."""
    document = tool.file.document
    own = written_model(document, tool.tool)
    if chosen or not own:
        return ModelChoice.of(chosen or default or models.default_model(), models)
    choice = ModelChoice.of(own, models)._replace(is_own=True)
    # A file goes on meaning its own provider, whatever a user names a service.
    is_provider = (named := _dependency(tool, choice)) and not names_a_service(tool, named)
    return choice._replace(kind=SourceKind.PROVIDER) if is_provider else choice


def _dependency(tool: LoadedTool, choice: ModelChoice) -> Dependency | None:
    """The reference by which a tool's file has made the choice."""
    named = (each for each in tool.dependencies if choice.is_own and each.directive in MODELS)
    return next((each for each in named if each.reference.span.of(tool.file.document.text) == choice.source), None)


def service_variables(context: CallContext) -> dict[str, str]:
    """A fetched prompt is answered with the user's key, which it does not see, unless it has chosen the address."""
    return context.variables.all() if _is_redirected(context) else context.variables.with_withheld()


def _is_redirected(context: CallContext) -> bool:
    whole, users = context.variables.with_withheld(), context.run.scope.variables.with_withheld()
    return any(whole.get(api.address_variable) != users.get(api.address_variable) for api in Api)


def _is_users(context: CallContext, choice: ModelChoice) -> bool:
    """Whether a model is the user's own, and so outside any sandbox. A file or a nested run may have named another."""
    if choice.kind is SourceKind.SERVICE:
        return not _is_redirected(context)
    request, models = context.run.request, context.run.services.config.models
    named = filter(None, (request.model, request.default_model, models.default_model()))
    return not choice.is_own and any(ModelChoice.of(each, models).source == choice.source for each in named)


async def _users_provider(context: CallContext, choice: ModelChoice) -> Service:
    """The user's own provider starts outside the sandbox, with nothing that a tool has had a hand in."""
    run = context.run
    variables = Variables(run.scope.variables.hidden, run.scope.variables.given)
    free = context.nested(Scope(run.request, context.user, variables, context.scope.listener))
    free.sandbox = None
    with confined_to(None):
        provider = await load(free, lambda resolver: resolver.find(ToolRef(choice.source), run.request.folder))
        free.scope.request = run.request._replace(folder=provider.folder)
        return await provider_service(free, provider)


def missing_service(choice: ModelChoice, models: ModelServices, variables: Mapping[str, str]) -> str:
    """What to do about a chosen service that is not set up. The text is empty if there is nothing to do."""
    if choice.kind is not SourceKind.SERVICE or models.is_set_up(choice.source, variables):
        return ""
    return _not_set_up(choice.source)


def provider_of(tool: LoadedTool, choice: ModelChoice, resolver: Resolver, folder: Path) -> LoadedTool:
    """The provider that a choice names. Raises `FileError`."""
    named = _dependency(tool, choice)
    return follow(resolver, tool, named) if named else resolver.find(ToolRef(choice.source), folder)


async def route(context: CallContext, chosen: str = "") -> tuple[str, Service]:
    """The model that a prompt asks, and the service that has it. A provider's daemon is started."""
    choice = _choice(context, chosen)
    if not context.request.needs_services:
        return choice.model, Service(Api.of(choice.model))
    service = await _service(context, choice)
    if not service.is_set_up:
        message = f"'{context.tool.title}' needs the model {choice.model}, and {_not_set_up(choice.source)}"
        raise CallError(Outcome(Ending.NOT_STARTED, 0, message, is_about_models=True))
    return choice.model, service


async def planned_route(context: CallContext) -> tuple[str, Service]:
    """The model and the service that a prompt would ask, set up or not. No provider is started."""
    if (choice := _choice(context)).kind is SourceKind.PROVIDER:
        return choice.model, Service(Api.OPENAI, protocol=ModelProtocol.CHAT, label=choice.source, is_provider=True)
    return choice.model, await _service(context, choice)


def _default_model(context: CallContext) -> str:
    """The model for prompts that name none, if the run has a choice of its own."""
    return context.request.model or context.request.default_model or context.run.environment.model


def _choice(context: CallContext, chosen: str = "") -> ModelChoice:
    chosen = chosen or (context.request.model if context.is_top else "")
    return choose_model(context.tool, context.run.services.config.models, _default_model(context), chosen)


async def service_at(context: CallContext, source: str) -> Service:
    """The service that `from SOURCE` leads to, which may not be set up. A provider's daemon is started."""
    return await _service(context, ModelChoice.of(f"any from {source}", context.run.services.config.models))


async def default_openai_service(context: CallContext) -> Service:
    """The service of the run's default model if it speaks OpenAI's protocols, and else the one named OpenAI."""
    models = context.run.services.config.models
    choice = ModelChoice.of(_default_model(context) or models.default_model(), models)
    service = await _service(context, choice)
    return service if service.api is Api.OPENAI else await service_at(context, Api.OPENAI)


async def provider_service(context: CallContext, provider: LoadedTool) -> Service:
    """A provider as a service. Its daemon is started."""
    daemon = await start_daemon(context, provider)
    address = f"{daemon.address}{provider.tool.body.ready_path.rstrip('/')}/v1"
    headers = (("X-GPTScript-Daemon-Token", daemon.token), *_provider_headers(context.variables.all()))
    return Service(Api.OPENAI, address, label=provider.title, is_provider=True, headers=headers)


async def _service(context: CallContext, choice: ModelChoice) -> Service:
    variables = context.variables.all()
    if choice.kind is SourceKind.SERVICE:
        service = await context.run.services.config.models.find(choice.source, service_variables(context))
    elif choice.kind is SourceKind.ADDRESS:
        host = re.sub(r"\W", "_", re.sub(r"^.*@|:\d+$", "", re.split(r"[/?]", choice.source)[2])).upper()
        key = variables.get(f"GPTSCRIPT_PROVIDER_{host}_API_KEY", "")
        service = Service(Api.OPENAI, choice.source, key, headers=_provider_headers(variables))
    elif context.sandbox and _is_users(context, choice):
        service = await _users_provider(context, choice)
    else:
        try:
            provider = await load(context, lambda resolver: provider_of(context.tool, choice, resolver, context.folder))
        except FileError as error:
            raise CallError(Outcome(Ending.NOT_STARTED, 0, str(error), is_about_models=not choice.is_own)) from None
        service = await provider_service(context, provider)
    context.secrets.add([service.key])
    if context.sandbox:
        service = service._replace(is_confined=not _is_users(context, choice))
    if (
        service.api is Api.ANTHROPIC
        or service.protocol
        or not (wanted := context.variables.with_withheld().get(_PROTOCOL_VARIABLE))
    ):
        return service
    if wanted not in (ModelProtocol.CHAT, ModelProtocol.RESPONSES):
        raise NotStartedError(f"{_PROTOCOL_VARIABLE} is 'chat' or 'responses', not '{wanted}'")
    return service._replace(protocol=ModelProtocol(wanted))


def _provider_headers(variables: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
    pairs = [f"{name}={value}" for name, value in variables.items() if name.startswith("GPTSCRIPT_MODEL_PROVIDER_")]
    return (("X-GPTScript-Env", ",".join(sorted(pairs))),) if pairs else ()


def _not_set_up(name: str) -> str:
    if name in list(Api):
        remedy = "add it or choose another service's model under Settings, Models"
        return f"{name} is not set up: {remedy}, or set {Api(name).key_variable}"
    return f"{name} is not set up: give it an address under Settings, Models"
