"""A registry's environments: named sets of variables, in a file that is made for committing."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

FILE_NAME = "gptstudio.environments.yaml"


class SecretSource(NamedTuple):
    """Where a secret's value is: in this variable of the system, or with none named, in the keyring."""

    variable: str = ""


IN_KEYRING = SecretSource()


class Environment(NamedTuple):
    root: Path
    name: str
    variables: Mapping[str, str | SecretSource] = {}
    model: str = ""
    """The model for prompts that name none."""
    servers: Mapping[str, str] = {}
    """Where operations are sent, by their document's address, or its path from the registry's root."""
    all_names: frozenset[str] = frozenset()
    """The variables that any of the registry's environments defines, once this one is chosen for a run."""

    def beneath(self, variables: Mapping[str, str]) -> dict[str, str]:
        """Those of the variables that this environment does not cover."""
        return {name: value for name, value in variables.items() if name not in self.variables}


NO_ENVIRONMENT = Environment(Path(), "")


def server_fault(server: str) -> str:
    """Why that cannot be chosen as an API's server, if so. It is stored and shown, so it must hold no key."""
    if re.search(r"^[^/]*//[^/]*@|[?#]", server):
        return "a server's address has no password and no query; a key belongs in a variable"
    return "" if re.fullmatch(r"(?i)(https?://[^/\s]|[{/])\S*", server) else "a server is an http or https address"
