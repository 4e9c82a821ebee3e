"""A new provider: a copy of a working one under another name."""

import re
from pathlib import Path
from typing import NamedTuple

from gptstudio.formats.edits import EditError
from gptstudio.library.examples import EXAMPLES
from gptstudio.library.templates import texts_in
from gptstudio.storage.folders import resource

_CREDENTIAL = "placeholder-credential"


class Skeleton(NamedTuple):
    source: Path
    """A folder such as `parrot-auth-provider`, whose first word stands for the provider's name."""
    about: str

    def key(self, name: str) -> str:
        """The one word for its folder, its index entry, its credential's alias and `noUserAuth`."""
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9 ._-]*", name) or name.lower() == "validate":
            raise EditError("a provider's name starts with a letter, and has only letters, digits, spaces and ._-")
        return "-".join(re.findall(r"[a-z0-9]+", f"{name} {self.source.name.partition('-')[2]}".lower()))

    def files(self, registry: Path, name: str) -> dict[Path, bytes]:
        """The files of the provider's folder, and the credential tool that it names if the registry has none."""
        key, own = self.key(name), self.source.name
        names = {own: key, own.upper().replace("-", "_"): key.upper().replace("-", "_")}
        names[own.partition("-")[0].capitalize()] = name
        files = _copies(self.source, registry / key, names)
        if not (registry / _CREDENTIAL).exists():
            files |= _copies(EXAMPLES / _CREDENTIAL, registry / _CREDENTIAL, {})
        return files


MODEL_SKELETONS = {
    "OpenAI-compatible gateway": Skeleton(
        resource("templates", "gateway-model-provider"), "It passes requests on, and needs an address and a key."
    ),
    "Any other service": Skeleton(
        EXAMPLES / "parrot-model-provider", "Its models repeat what they are told, until you call your service."
    ),
}
AUTH_SKELETONS = {
    "Auth provider": Skeleton(
        resource("templates", "parrot-auth-provider"), "It checks its settings and starts. You add its routes."
    )
}


def _copies(source: Path, target: Path, names: dict[str, str]) -> dict[Path, bytes]:
    copies = {}
    for file, text in texts_in(source).items():
        renamed = re.sub("|".join(names), lambda match: names[match[0]], text) if names else text
        copies[target / file] = renamed.encode()
    return copies
