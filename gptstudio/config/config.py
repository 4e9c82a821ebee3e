"""One object for all that the user has set up."""

import os
import sys
from pathlib import Path

from gptstudio.config.general import GPTSCRIPT_PROGRAM
from gptstudio.config.models import ModelServices
from gptstudio.config.providers import ProviderSettings
from gptstudio.config.registries import RegistrySettings
from gptstudio.config.settings import Settings
from gptstudio.storage.folders import program_on_path
from gptstudio.storage.vault import Vault


class Config:
    """The plain settings, and those whose secret part lies in the keyring."""

    def __init__(self, settings: Settings, vault: Vault | None = None) -> None:
        self.settings = settings
        self.vault = vault or Vault()
        self.models = ModelServices(settings, self.vault)
        self.providers = ProviderSettings(settings, self.vault)

    def registry(self, root: Path) -> RegistrySettings:
        return RegistrySettings(root, self.settings, self.vault)

    def gptscript_program(self) -> str | None:
        """The gptscript of the setting, else of PATH, else the one beside us, where pip puts it."""
        beside = Path(sys.prefix, "Scripts" if sys.platform == "win32" else "bin")
        path = os.pathsep.join([os.environ.get("PATH", os.defpath), str(beside)])
        return self.settings.get(GPTSCRIPT_PROGRAM) or program_on_path("gptscript", path)
