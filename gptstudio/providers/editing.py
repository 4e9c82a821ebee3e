"""What a change in the provider form does to the file's text."""

from itertools import count

from gptstudio.formats.edits import TextEdit
from gptstudio.formats.json_text import JsonEditor, JsonValue
from gptstudio.language.document import Document
from gptstudio.language.metadata import set_metadata
from gptstudio.language.provider_meta import OPTIONAL, PROVIDER_META, REQUIRED, credential_names, meta_json, read_meta

_EMPTY_META = f'{{\n    "{REQUIRED}": []\n}}'


def add_meta(document: Document, index: int) -> list[TextEdit]:
    return set_metadata(document, index, PROVIDER_META, _EMPTY_META, as_block=True)


def other_group(group: str) -> str:
    return OPTIONAL if group == REQUIRED else REQUIRED


class MetaEditor:
    """An editor of a tool's providerMeta. A variable is named by its group's key and its place there."""

    def __init__(self, document: Document, index: int) -> None:
        self._document = document
        self._tool = document.tools[index]
        root = meta_json(document, self._tool)
        assert root
        self._root = root
        self._json = JsonEditor(document.text, root)

    def set_text(self, key: str, text: str) -> list[TextEdit]:
        return self._json.set_member(self._root, key, text)

    def set_variable(self, group: str, place: int, key: str, value: str | bool) -> list[TextEdit]:
        return self._json.set_member(self._group(group).children[place], key, value)

    def add_variable(self, group: str) -> list[TextEdit]:
        taken = {variable.name for variable in read_meta(self._document, self._tool).variables}
        names = (f"NEW_VARIABLE{f'_{number}' if number > 1 else ''}" for number in count(1))
        members: dict[str, str | bool] = {"name": next(name for name in names if name not in taken)}
        members |= {"friendlyName": "", "description": "", "sensitive": False}
        return self._json.append_to_list(group, self._json.new_object(members))

    def remove_variable(self, group: str, place: int) -> list[TextEdit]:
        return self._json.remove(self._group(group), place)

    def swap_variables(self, group: str, place: int, other: int) -> list[TextEdit]:
        variables = self._group(group).children
        return self._json.swap(variables[place], variables[other])

    def move_variable(self, group: str, place: int) -> list[TextEdit]:
        """To the end of the other group."""
        written = self._json.written(self._group(group).children[place])
        return self.remove_variable(group, place) + self._json.append_to_list(other_group(group), written)

    def rename_in_credentials(self, old: str, new: str) -> list[TextEdit]:
        return [TextEdit(span, new) for name, span in credential_names(self._document, self._tool) if name == old]

    def _group(self, key: str) -> JsonValue:
        group = self._root.member(key)
        assert group
        return group
