"""The text of a provider: a new one's skeleton, and the edits that change its description."""

import re
from itertools import count
from pathlib import Path
from typing import NamedTuple

from gptstudio.formats.edits import EditError, TextEdit
from gptstudio.formats.json_text import JsonEditor, JsonValue
from gptstudio.language.document import Document
from gptstudio.language.metadata import set_metadata
from gptstudio.language.provider_meta import OPTIONAL, PROVIDER_META, REQUIRED, credential_names, meta_json, read_meta
from gptstudio.library.examples import EXAMPLES
from gptstudio.library.templates import texts_in
from gptstudio.storage.folders import resource

_EMPTY_META = f'{{\n    "{REQUIRED}": []\n}}'
_CREDENTIAL = "placeholder-credential"


def add_meta(document: Document, index: int) -> list[TextEdit]:
    return set_metadata(document, index, PROVIDER_META, _EMPTY_META, as_block=True)


def other_group(group: str) -> str:
    return OPTIONAL if group == REQUIRED else REQUIRED


class MetaEditor:
    """An editor of a tool's providerMeta. A variable is named by its group's key and its place there."""

    def __init__(self, document: Document, index: int) -> None:
        self._document = document
        self._tool = document.tools[index]
        if not (root := meta_json(document, self._tool)):
            raise EditError("the tool no longer has provider metadata")
        self._root = root
        self._json = JsonEditor(document.text, root)

    def set_text(self, key: str, text: str) -> list[TextEdit]:
        return self._json.set_member(self._root, key, text)

    def set_variable(self, group: str, place: int, key: str, value: str | bool) -> list[TextEdit]:
        return self._json.set_member(self._group(group, place).children[place], key, value)

    def add_variable(self, group: str) -> list[TextEdit]:
        taken = {variable.name for variable in read_meta(self._document, self._tool).variables}
        names = (f"NEW_VARIABLE{f'_{number}' if number > 1 else ''}" for number in count(1))
        members: dict[str, str | bool] = {"name": next(name for name in names if name not in taken)}
        members |= {"friendlyName": "", "description": "", "sensitive": False}
        return self._json.append_to_list(group, self._json.new_object(members))

    def remove_variable(self, group: str, place: int) -> list[TextEdit]:
        return self._json.remove(self._group(group, place), place)

    def swap_variables(self, group: str, place: int, other: int) -> list[TextEdit]:
        variables = self._group(group, max(place, other)).children
        return self._json.swap(variables[place], variables[other])

    def move_variable(self, group: str, place: int) -> list[TextEdit]:
        """To the end of the other group."""
        written = self._json.written(self._group(group, place).children[place])
        return self.remove_variable(group, place) + self._json.append_to_list(other_group(group), written)

    def rename_in_credentials(self, old: str, new: str) -> list[TextEdit]:
        return [TextEdit(span, new) for name, span in credential_names(self._document, self._tool) if name == old]

    def _group(self, key: str, place: int) -> JsonValue:
        if not (group := self._root.member(key)) or not 0 <= place < len(group.children):
            raise EditError("the provider no longer has that variable")
        return group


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
    "Model provider for an OpenAI-compatible gateway": Skeleton(
        resource("templates", "gateway-model-provider"), "It passes requests on, and needs an address and a key."
    ),
    "Model provider for any other service": Skeleton(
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
