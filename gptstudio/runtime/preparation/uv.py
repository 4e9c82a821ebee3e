"""The commands of uv that prepare Python packages. uv knows nothing of pip's settings, so they are handed on."""

import configparser
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import platformdirs
from uv import find_uv_bin

from gptstudio.runtime.outcome import NotStartedError
from gptstudio.runtime.preparation.requirements import Requirements

# Each setting of pip's, with the variable that tells uv the same and what separates its values there.
# An address may hold a password, which a command line would show.
_VARIABLES = {
    "index-url": ("UV_INDEX_URL", " "),
    "extra-index-url": ("UV_EXTRA_INDEX_URL", " "),
    "find-links": ("UV_FIND_LINKS", ","),
    "trusted-host": ("UV_INSECURE_HOST", " "),
    "constraint": ("UV_CONSTRAINT", " "),
    "proxy": ("HTTPS_PROXY", " "),
}
# Requirements are written for pip, which takes the best version of any index and trusts the system's certificates.
_AS_PIP_DOES = {"UV_INDEX_STRATEGY": "unsafe-best-match", "UV_SYSTEM_CERTS": "1"}


class Uv:
    def __init__(self, variables: Mapping[str, str], requirements: Requirements) -> None:
        try:
            self._program = find_uv_bin()
        except FileNotFoundError:
            raise NotStartedError("uv, which installs Python packages, is missing: install GPT Studio again") from None
        self._pip = _pip_settings(variables)
        if requirements.names_an_index:
            self._pip.pop("index-url", None)
        self.variables = {name: value for name, value in self._handed_on() if value and name not in variables}
        """The variables to add for these commands. What the user has told uv itself is left alone."""

    def create(self, home: Path, python: str) -> list[str]:
        """The command that makes an environment from a program, or from a version that uv finds or downloads."""
        return [self._program, "venv", "--no-project", "--allow-existing", "--python", python, str(home)]

    def install(self, home: Path, requirements: Path) -> list[str]:
        no_index = ["--no-index"] if self._pip.get("no-index", "").lower() in ("1", "true", "yes", "on") else []
        return [self._program, "pip", "install", "--python", str(home), *no_index, "-r", str(requirements)]

    def _handed_on(self) -> Iterator[tuple[str, str]]:
        yield from _AS_PIP_DOES.items()
        yield "SSL_CERT_FILE", self._pip.get("cert", "")
        for setting, (name, separator) in _VARIABLES.items():
            values = self._pip.get(setting, "").split()
            if setting == "find-links":  # pip passes over a folder that is not there, and uv would fail.
                values = [value for value in values if "://" in value or os.path.lexists(value)]
            yield name, separator.join(values)


def _pip_settings(variables: Mapping[str, str]) -> dict[str, str]:
    """The settings that `pip install` would go by."""
    parser = configparser.RawConfigParser(strict=False)
    for file in _pip_files(variables.get("PIP_CONFIG_FILE", "")):
        with suppress(configparser.Error, ValueError):
            parser.read(file, "utf-8")
    pairs = [pair for section in ("global", "install") if parser.has_section(section) for pair in parser.items(section)]
    pairs += [(name[4:], value) for name, value in variables.items() if name.startswith("PIP_")]
    return {name.lower().replace("_", "-"): value for name, value in pairs if value}


def _pip_files(named: str) -> list[Path]:
    """The files that pip reads, each counting above those before it."""
    if named == os.devnull:
        return []
    (legacy, name), home = ("pip", "pip.ini") if sys.platform == "win32" else (".pip", "pip.conf"), Path.home()
    shared = [*platformdirs.site_config_dir("pip", appauthor=False, multipath=True).split(os.pathsep), "/etc"]
    own = [home / legacy, home / ".config/pip", platformdirs.user_config_path("pip", appauthor=False, roaming=True)]
    last = [Path(named)] if named and os.path.lexists(named) else [folder / name for folder in own]
    return [*(Path(folder, name) for folder in shared), *last]
