"""What is remembered for each registry: its workspace, variables, mapped repositories and permissions."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from gptstudio.config.settings import Setting, Settings
from gptstudio.storage.folders import data_folder, fingerprint
from gptstudio.storage.vault import Vault

_WORKSPACE = Setting[Path | None]("workspace", Path, None)
_VARIABLES = Setting("variables", dict[str, str], {})
_SECRET_VARIABLES = Setting("secretVariables", list[str], [])
CALL = "Call"
"""Among what is permitted, this and a tool's name let a model call that tool."""
_PERMITTED = Setting("permitted", list[str], [])
REPOSITORIES = Setting("repositories", dict[str, Path], {})
"""The folders that stand for repositories in a registry's references."""
SERVERS = Setting("servers", dict[str, str], {})


class Variable(NamedTuple):
    name: str
    value: str
    is_secret: bool = False


def with_values(variables: list[Variable]) -> dict[str, str]:
    """All but the secrets that the keyring no longer has."""
    return {name: value for name, value, is_secret in variables if value or not is_secret}


class RegistrySettings:
    def __init__(self, root: Path, settings: Settings, vault: Vault) -> None:
        self.root = root
        self._settings = settings
        self._vault = vault

    @property
    def own_workspace(self) -> Path:
        """The workspace that GPT Studio keeps, unless the user chooses another."""
        return data_folder() / "workspaces" / f"{self.root.name[:40]}-{fingerprint(str(self.root))}"

    @property
    def workspace(self) -> Path:
        return self._settings.get(_WORKSPACE, self.root) or self.own_workspace

    def set_workspace(self, folder: Path | None) -> None:
        self._settings.set(_WORKSPACE, folder, self.root)

    @property
    def variable_names(self) -> list[str]:
        return [*self._settings.get(_VARIABLES, self.root), *self._settings.get(_SECRET_VARIABLES, self.root)]

    @property
    def plain_variables(self) -> dict[str, str]:
        return self._settings.get(_VARIABLES, self.root)

    async def variables(self) -> list[Variable]:
        """A secret that the keyring no longer has comes back empty."""
        plain = [Variable(*pair) for pair in self.plain_variables.items()]
        names = self._settings.get(_SECRET_VARIABLES, self.root)
        values = (await self._vault.get(self._entry) or {}) if names else {}
        return plain + [Variable(name, values.get(name, ""), is_secret=True) for name in names]

    async def set_variables(self, variables: list[Variable]) -> bool:
        """A blank secret keeps its value. The result is False if secrets will not outlast the program."""
        secret = {name: value for name, value, is_secret in variables if is_secret}
        had_secrets = bool(self._settings.get(_SECRET_VARIABLES, self.root))
        self._settings.set(
            _VARIABLES, {name: value for name, value, is_secret in variables if not is_secret}, self.root
        )
        self._settings.set(_SECRET_VARIABLES, list(secret), self.root)
        if secret or had_secrets:
            stored = await self._vault.get(self._entry) or {}
            secret = {name: value or stored.get(name, "") for name, value in secret.items()}
            return await self._vault.put(self._entry, secret or None) or not secret
        return True

    @property
    def repositories(self) -> dict[str, Path]:
        return self._settings.get(REPOSITORIES, self.root)

    def set_repositories(self, folders: Mapping[str, Path]) -> None:
        self._settings.set(REPOSITORIES, dict(folders), self.root)

    @property
    def servers(self) -> dict[str, str]:
        """Where each document's operations are sent, while no environment is chosen."""
        return self._settings.get(SERVERS, self.root)

    def set_server(self, document: str, server: str) -> None:
        servers = self.servers | {document: server}
        self._settings.set(SERVERS, {name: url for name, url in servers.items() if url}, self.root)

    @property
    def permitted(self) -> list[str]:
        return self._settings.get(_PERMITTED, self.root)

    def set_permitted(self, actions: list[str]) -> None:
        self._settings.set(_PERMITTED, actions, self.root)

    @property
    def _entry(self) -> str:
        return f"variables/{self.root}"
