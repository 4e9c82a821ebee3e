"""What the keyring holds for some tools. It is read on the event loop, for a thread to judge by."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from gptstudio.config.credential import Credential
from gptstudio.config.providers import ProviderId, ProviderSettings
from gptstudio.config.registries import RegistrySettings
from gptstudio.config.settings import Settings
from gptstudio.library.environments import Environment
from gptstudio.library.linker import CREDENTIAL_DIRECTIVES
from gptstudio.library.program import Link, LoadedTool
from gptstudio.needs.api_keys import key_names
from gptstudio.needs.reach import Step
from gptstudio.runtime.credential_store import CredentialStore, stored_name
from gptstudio.runtime.environment import values_of
from gptstudio.storage.vault import Vault


class Stored:
    """Each entry is read once, and only if a tool has a use for it."""

    def __init__(self, settings: Settings, vault: Vault) -> None:
        self._settings = settings
        self._vault = vault
        self.variables: dict[Path, dict[str, str]] = {}
        """The saved variables of each registry."""
        self.credentials: dict[str, Credential] = {}
        self.provider_values: dict[ProviderId, dict[str, str]] = {}
        self._asked: set[str] = set()

    @property
    def is_locked(self) -> bool:
        """Whether the keyring may hold more than was seen."""
        return self._vault.is_locked

    async def environment_values(self, environment: Environment, outside: Mapping[str, str]) -> dict[str, str]:
        return await values_of(environment, CredentialStore(self._vault), outside)

    async def read(
        self, registry: Path, environment: Environment, credentials: Iterable[str], providers: Iterable[ProviderId]
    ) -> None:
        if registry not in self.variables:
            saved = await RegistrySettings(registry, self._settings, self._vault).variables()
            self.variables[registry] = {name: value for name, value, is_secret in saved if value or not is_secret}
        self.credentials = {}
        for name in set(credentials):
            if credential := await CredentialStore(self._vault).within(environment).get(name):
                self.credentials[name] = credential
        for provider in set(providers) - self.provider_values.keys():
            record = await ProviderSettings(self._settings, self._vault).get(provider)
            self.provider_values[provider] = record.get("values", {})


def credential_names(steps: Mapping[LoadedTool, Step]) -> list[str]:
    """The names that the declared credentials and the API keys of those tools are stored under."""
    links = declared(
        link for tool, step in steps.items() for link in tool.linked(*CREDENTIAL_DIRECTIVES) + step.asked_alone
    )
    names = (stored_name(link.reference) for link in links)
    return [*filter(None, names), *key_names(steps)]


def declared(links: Iterable[Link]) -> list[Link]:
    """The links to declared credentials. Any other credential tool finds its own values when it runs."""
    return [link for link in links if link.target.tool.body.declares_credential]


def provider_id(tool: LoadedTool) -> ProviderId | None:
    provider = tool.provider()
    return ProviderId.of(tool.file.path, tool.file.document, provider) if provider else None
