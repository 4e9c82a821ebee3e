"""How a provider stands: whether it is configured, and the last verdict on those very settings."""

import os
from typing import NamedTuple

from gptstudio.library.files import registry_of
from gptstudio.library.provider_meta import ProviderMeta
from gptstudio.providers.trials import State
from gptstudio.runtime.engine import Engine
from gptstudio.runtime.provider_settings import Configuration, ProviderId


class Status(NamedTuple):
    configuration: Configuration
    state: State
    cause: str = ""


async def read_status(engine: Engine, provider: ProviderId, meta: ProviderMeta) -> Status:
    saved = await engine.registry(registry_of(provider.path)).variables()
    record = await engine.providers.get(provider)
    fallback = {**os.environ, **{name: value for name, value, _ in saved}}
    configuration = Configuration(meta, record.get("values", {}), fallback)
    verdict = record.get("verdict") or {}
    if configuration.missing:
        return Status(configuration, State.NOT_CONFIGURED)
    if verdict.get("settings") != configuration.fingerprint:
        return Status(configuration, State.CONFIGURED)
    return Status(configuration, State(verdict["state"]), verdict["cause"])


async def record_verdict(engine: Engine, provider: ProviderId, judged: Status) -> None:
    verdict = {"state": judged.state.value, "cause": judged.cause, "settings": judged.configuration.fingerprint}
    await engine.providers.update(provider, verdict=verdict)
