"""Where the language models are: the services, each with its address and key, and the default model."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from gptstudio.config.settings import Setting, Settings
from gptstudio.storage.folders import cache_folder
from gptstudio.storage.vault import Vault

FALLBACK_MODEL = "gpt-6.2-sol"
DEFAULT_MODEL = Setting("defaultModel", str, "")
_LISTS = Setting("lists", dict[str, str], {})


class Api(StrEnum):
    """A family of protocols. Its value also names the standard service that has the models with no `from`."""

    OPENAI = "OpenAI"
    ANTHROPIC = "Anthropic"

    @property
    def home(self) -> str:
        return "https://api.openai.com/v1" if self is Api.OPENAI else "https://api.anthropic.com"

    @property
    def key_variable(self) -> str:
        return f"{self.name}_API_KEY"

    @property
    def address_variable(self) -> str:
        return f"{self.name}_BASE_URL"

    @classmethod
    def of(cls, model: str) -> "Api":
        return cls.ANTHROPIC if model.startswith("claude-") else cls.OPENAI


class ModelProtocol(StrEnum):
    CHAT = "chat"
    RESPONSES = "responses"
    MESSAGES = "messages"


@dataclass(frozen=True)
class SavedService:
    """What the settings hold of a service."""

    address: str = ""
    protocol: ModelProtocol | None = None
    has_key: bool = False
    """Whether the keyring has a key for it. If not, the keyring is not asked, or unlocked."""


SERVICES = Setting("modelServices", dict[str, SavedService], {})


def split_model(text: str) -> tuple[str, str]:
    """The model and the source of `MODEL from SOURCE`. The source is empty if none is written."""
    model, _, source = text.partition(" from ")
    return model.strip(), source.strip()


def join_model(model: str, source: str) -> str:
    """What to write after `Model:` for this model of this source."""
    return model if source == Api.of(model) else f"{model} from {source}"


class Service(NamedTuple):
    """All that it takes to reach some models. With no address it is the one of the API's makers."""

    api: Api
    address: str = ""
    key: str = ""
    protocol: ModelProtocol | None = None
    """The protocol that the user has decided on. None leaves it to the address and the service's answers."""
    label: str = ""
    is_provider: bool = False
    headers: tuple[tuple[str, str], ...] = ()
    is_confined: bool = False
    """Whether a sandboxed tool has chosen the address, which then must be allowed like any other."""

    @property
    def is_set_up(self) -> bool:
        return bool(self.address or self.key)

    @property
    def base(self) -> str:
        """The address without its query or an endpoint's path. A bare `host:port` is enough for a local server."""
        address = (self.address or self.api.home).partition("?")[0].rstrip("/")
        address = address if "://" in address else f"http://{address}"
        address = re.sub(r"(?<!/)/(chat/completions|responses|messages)$", "", address)
        if self.api is Api.ANTHROPIC:
            return address.removesuffix("/v1")
        if address.count("/") > 2:
            return address
        return f"{address}/openai/v1" if address.endswith(".azure.com") else f"{address}/v1"

    @property
    def query(self) -> str:
        return self.address.partition("?")[2]

    @property
    def is_at_openai(self) -> bool:
        return f".{urlsplit(self.base).hostname}".endswith(".api.openai.com")

    @property
    def name(self) -> str:
        """What messages call the service. An address may hold a password, so only its host is given."""
        if self.label:
            return f"the provider '{self.label}'" if self.is_provider else self.label
        return self.base.split("/")[2].rpartition("@")[2] if self.address else self.api


class ModelServices:
    """The services of the settings, by name. The environment can stand in for the two standard ones."""

    def __init__(self, settings: Settings, vault: Vault) -> None:
        self.settings = settings
        self._vault = vault

    def names(self) -> list[str]:
        return list(dict.fromkeys([*map(str, Api), *self.settings.get(SERVICES)]))

    def added(self, variables: Mapping[str, str]) -> list[str]:
        """The names, less those of standard services that the user has had nothing to do with."""
        return [name for name in self.names() if name in self.settings.get(SERVICES) or self.is_set_up(name, variables)]

    def default_model(self) -> str:
        return self.settings.get(DEFAULT_MODEL) or FALLBACK_MODEL

    def set_default(self, model: str) -> None:
        self.settings.set(DEFAULT_MODEL, model)

    def has_working_default(self, variables: Mapping[str, str]) -> bool:
        """Whether the user has chosen a default model, or the service for the fallback is there and may have it."""
        is_listed = FALLBACK_MODEL in self.lists().get(Api.OPENAI, [FALLBACK_MODEL])
        return bool(self.settings.get(DEFAULT_MODEL)) or (is_listed and self.is_set_up(Api.OPENAI, variables))

    def is_set_up(self, name: str, variables: Mapping[str, str]) -> bool:
        """Whether a service has an address or a key. The keyring is not asked."""
        saved = self._saved(name)
        return bool(saved.address) or (saved.has_key and name in _STANDARD) or _given(name, variables).is_set_up

    async def stored(self, name: str) -> Service:
        """A service as the settings have it."""
        saved = self._saved(name)
        key = await self._vault.get(f"models/{name}") if saved.has_key else None
        api = _STANDARD.get(name) or (Api.ANTHROPIC if saved.protocol is ModelProtocol.MESSAGES else Api.OPENAI)
        return Service(api, saved.address, key or "", saved.protocol, "" if name in _STANDARD else name)

    async def find(self, name: str, variables: Mapping[str, str]) -> Service:
        """The service to use. Its address and key come from one place, so that no key goes to another's address."""
        given = _given(name, variables)
        if given.address:
            return given
        stored = await self.stored(name)
        if name not in _STANDARD and not stored.address:
            return stored._replace(key="")
        return stored if stored.is_set_up else stored._replace(key=given.key)

    def add(self, name: str, address: str, protocol: ModelProtocol | None) -> None:
        if api := _STANDARD.get(name):  # At its makers' address it is set up only once it has a key.
            address, protocol = "" if address == api.home else address, None
        self._update(name, address=address, protocol=protocol)

    def store_address(self, name: str, address: str) -> None:
        self._update(name, address=address)

    def store_protocol(self, name: str, protocol: ModelProtocol | None) -> None:
        self._update(name, protocol=protocol)

    async def store_key(self, name: str, key: str) -> bool:
        """Keep a key. The result is False if it lasts only until the program ends."""
        self._update(name, has_key=bool(key))
        return await self._vault.put(f"models/{name}", key or None)

    def fault_of_name(self, name: str, variables: Mapping[str, str]) -> str:
        """Why a new service cannot have this name. The text is empty if it can."""
        if not re.fullmatch(r"\w[\w .-]*", name) or " from " in f" {name} ":
            return "A name has letters, digits, spaces, dots and dashes, and not the word 'from'."
        return (
            f"There is a service named {name} already." if name.lower() in map(str.lower, self.added(variables)) else ""
        )

    async def remove(self, name: str) -> None:
        """Forget a service, with its key, its list of models and a default model that it has."""
        services = dict(self.settings.get(SERVICES))
        saved = services.pop(name, SavedService())
        self.settings.set(SERVICES, services)
        self.store_list(name, ())
        if split_model(self.settings.get(DEFAULT_MODEL))[1] == name:
            self.set_default("")
        if saved.has_key:
            await self._vault.put(f"models/{name}", None)

    def lists(self) -> dict[str, list[str]]:
        """The models that each service or provider has last listed, by what follows `from`."""
        return {source: text.splitlines() for source, text in self._cache.get(_LISTS).items() if text}

    def listed(self) -> list[str]:
        """The listed models as a `Model:` line has them. Those of a provider whose file is gone are left out."""
        names = self.names()
        return [
            join_model(model, source)
            for source, models in self.lists().items()
            if source in names or os.path.lexists(source.rpartition(" from ")[2]) or os.path.lexists(source)
            for model in models
        ]

    def store_list(self, source: str, models: Iterable[str]) -> None:
        self._cache.set(_LISTS, {**self._cache.get(_LISTS), source: "\n".join(models)})

    @cached_property
    def _cache(self) -> Settings:
        # Losing a list costs one more request, which is not worth a warning.
        return Settings(lambda _: None, cache_folder() / "models-1" / "lists.json", migrations=())

    def _saved(self, name: str) -> SavedService:
        return self.settings.get(SERVICES).get(name, SavedService())

    def _update(self, name: str, **changes: Any) -> None:
        self.settings.set(SERVICES, {**self.settings.get(SERVICES), name: replace(self._saved(name), **changes)})


_STANDARD = {str(api): api for api in Api}


def _given(name: str, variables: Mapping[str, str]) -> Service:
    """A service as the environment has it."""
    if not (api := _STANDARD.get(name)):
        return Service(Api.OPENAI)
    token = variables.get("ANTHROPIC_AUTH_TOKEN", "") if api is Api.ANTHROPIC else ""
    return Service(api, variables.get(api.address_variable, ""), variables.get(api.key_variable) or token)


class Preset(NamedTuple):
    """A well-known service, for a user to start from. Nothing is sent to it until it is used."""

    name: str
    address: str
    protocol: ModelProtocol | None = None
    advice: str = ""


_LOCAL = "It needs no key, only to be running."
_OLLAMA = "Start it with a larger OLLAMA_CONTEXT_LENGTH, such as 32768, or it cuts long conversations unseen."
PRESETS = (
    Preset(str(Api.OPENAI), Api.OPENAI.home),
    Preset(str(Api.ANTHROPIC), Api.ANTHROPIC.home, ModelProtocol.MESSAGES),
    Preset("Azure", "", advice="The address is https://RESOURCE.openai.azure.com, and a model is a deployment's name."),
    Preset("Gemini", "https://generativelanguage.googleapis.com/v1beta/openai"),
    Preset("OpenRouter", "https://openrouter.ai/api/v1"),
    Preset("Groq", "https://api.groq.com/openai/v1"),
    Preset("DeepSeek", "https://api.deepseek.com/v1"),
    Preset("Ollama", "http://localhost:11434/v1", advice=f"{_LOCAL} {_OLLAMA}"),
    Preset("LM Studio", "http://localhost:1234/v1", advice=_LOCAL),
    Preset("llama.cpp", "http://localhost:8080/v1", advice=_LOCAL),
    Preset("vLLM", "http://localhost:8000/v1", advice=_LOCAL),
    Preset("Other", "", advice="Any server that speaks one of the three protocols will do."),
)
