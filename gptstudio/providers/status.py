"""A provider's status: whether it is configured, and the last verdict on those very settings."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from gptstudio.config.config import Config
from gptstudio.config.providers import ProviderConfiguration, ProviderId
from gptstudio.language.provider_meta import NO_META, ProviderMeta
from gptstudio.library.files import registry_of
from gptstudio.library.outline import FileOutline, ToolKind, ToolOutline
from gptstudio.providers.trials import State, list_models, validate
from gptstudio.runtime.engine import Action, restart_daemon
from gptstudio.runtime.outcome import Ending, Outcome

_TRIALS: dict[Action, str] = {validate: "validate", restart_daemon: "start", list_models: "models"}


class Status(NamedTuple):
    configuration: ProviderConfiguration
    state: State
    cause: str = ""
    failed_trial: str = ""


async def read_status(config: Config, provider: ProviderId, meta: ProviderMeta) -> Status:
    saved = await config.registry(registry_of(provider.path)).variables()
    record = await config.providers.get(provider)
    fallback = {**os.environ, **{name: value for name, value, _ in saved}}
    configuration = ProviderConfiguration(meta, record.get("values", {}), fallback)
    verdict = record.get("verdict") or {}
    if configuration.missing:
        return Status(configuration, State.NOT_CONFIGURED)
    if verdict.get("settings") != configuration.fingerprint:
        return Status(configuration, State.CONFIGURED)
    state = State(verdict["state"])
    return Status(configuration, state, verdict["cause"], verdict["trial"] if state is State.FAILED else "")


def providers_in(outlines: Mapping[Path, FileOutline]) -> Iterator[tuple[ProviderId, int, ToolOutline]]:
    """The providers whose descriptions can be read, each with its place in its file."""
    for path, outline in outlines.items():
        for index, tool in enumerate(outline.tools):
            if tool.meta is not None:
                yield ProviderId(path, tool.name, tuple(each.name for each in outline.tools)), index, tool


async def configured_model_providers(config: Config, outlines: Mapping[Path, FileOutline]) -> dict[ProviderId, str]:
    """The model providers that lack no setting, with their titles."""
    return {
        provider: tool.title
        for provider, _, tool in providers_in(outlines)
        if tool.kind is ToolKind.MODEL_PROVIDER
        and (await read_status(config, provider, tool.meta or NO_META)).state is not State.NOT_CONFIGURED
    }


async def record_trial(
    config: Config, provider: ProviderId, before: Status, action: Action, outcome: Outcome, result: str
) -> None:
    """Keep what a trial says of the settings that it was made with. That a daemon starts clears no rejected key."""
    if outcome.ending is Ending.STOPPED or before.configuration.missing:
        return
    if not outcome.is_success:
        state = State.FAILED
    elif action is validate:
        state = State(result)
    elif before.state is State.CONFIGURED or before.failed_trial in (_TRIALS[action], "start"):
        state = State.STARTS
    else:
        return
    verdict = {
        "state": state.value,
        "cause": outcome.message,
        "trial": _TRIALS[action],
        "settings": before.configuration.fingerprint,
    }
    await config.providers.update(provider, verdict=verdict)
