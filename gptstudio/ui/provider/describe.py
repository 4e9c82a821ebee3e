"""The side of the Provider pane that edits the file's providerMeta."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from gptstudio.formats.edits import EditError, TextEdit
from gptstudio.formats.json_text import JsonError
from gptstudio.language.directives import Directive
from gptstudio.language.metadata import rename_tool
from gptstudio.language.provider_meta import NO_META, OPTIONAL, REQUIRED, ProviderMeta, credential_names
from gptstudio.providers.editing import MetaEditor, other_group
from gptstudio.ui.app.documents import OpenDocuments
from gptstudio.ui.app.selection import CurrentTool
from gptstudio.ui.forms.inputs import LineInput, TextInput
from gptstudio.ui.forms.schema_form import Field
from gptstudio.ui.provider.variable_table import VariableTable
from gptstudio.ui.widgets.basic import STRETCH, column, framed, scrolling, sentence
from gptstudio.ui.widgets.notices import Banner

_TEXTS = {
    "description": ("Description", "Markdown links are allowed"),
    "icon": ("Icon", "A file in the registry, or an address"),
    "iconDark": ("Icon for dark themes", "The same as the icon"),
    "link": ("Link", "https://"),
    "dialect": ("Dialect", "The protocol that it speaks"),
    "postgresTablePrefix": ("Postgres table prefix", "For the tables of its sessions"),
}
_FOR_MODELS_ONLY, _FOR_AUTH_ONLY = "dialect", "postgresTablePrefix"


class DescribeSide(QWidget):
    def __init__(self, documents: OpenDocuments) -> None:
        super().__init__()
        self._documents = documents
        self._current: CurrentTool | None = None
        self._meta = NO_META
        self._renamed: tuple[str, str] | None = None
        """A variable's name in the Credential line, and its name now."""
        self.name = Field("Name", LineInput())
        self.name.input.changed.connect(self._rename)
        self.fields = {
            key: Field(title, TextInput() if key == "description" else LineInput())
            for key, (title, _) in _TEXTS.items()
        }
        for key, field in self.fields.items():
            field.input.set_placeholder(_TEXTS[key][1])
            field.input.changed.connect(partial(self._set_text, key))
        self.tables = {group: self._table(group) for group in (REQUIRED, OPTIONAL)}
        self.offer = Banner(margins=(14, 6, 14, 8))
        description, *others = self.fields.values()
        self._form = framed(column(description, *self.tables.values(), *others, spacing=14))
        content = column(self.name, self._form, STRETCH, margins=(14, 6, 14, 14), spacing=14)
        self._page = scrolling(content)
        self.setLayout(column(self._page, self.offer, spacing=0))

    def show_provider(self, current: CurrentTool, meta: ProviderMeta | None) -> None:
        """With no `meta` the JSON is broken: what was last read stays in view, and cannot be changed."""
        previous, self._current = self._current, current
        if not previous or (previous.path, previous.number) != (current.path, current.number):
            self._meta, self._renamed = NO_META, None
            for table in self.tables.values():
                table.select(-1)
        self._meta = meta or self._meta
        self.name.input.show_trimmed(current.tool.name)
        self.name.flag("")
        self.name.setEnabled(meta is not None)
        self._form.setEnabled(meta is not None)
        self._form.setVisible(meta is not NO_META)
        foreign = _FOR_AUTH_ONLY if current.tool.has(Directive.MODEL_PROVIDER) else _FOR_MODELS_ONLY
        for key, field in self.fields.items():
            field.input.show_value(text := self._meta.texts.get(key, ""))
            field.setVisible(key != foreign or bool(text) or field.input.editor.hasFocus())
        for table in self.tables.values():
            table.show_meta(self._meta)
        self._offer_to_follow()

    def _table(self, group: str) -> VariableTable:
        table = VariableTable(group)
        table.edited.connect(partial(self._set_variable, group))
        table.added.connect(partial(self._add, group))
        table.removed.connect(partial(self._remove, group))
        table.swapped.connect(partial(self._swap, group))
        table.moved.connect(partial(self._move, group))
        table.selected.connect(partial(self._keep_one_selected, group))
        return table

    def _edit(self, change: Callable[[MetaEditor], list[TextEdit]], typing_in: Hashable = None) -> None:
        # The text may have been broken or cut since the form last heard of it; then the form shows that instead.
        with suppress(JsonError, EditError):
            self._documents.change_tool(
                lambda document, index: change(MetaEditor(document, index)), typing_in=typing_in
            )

    def _rename(self) -> None:
        try:
            self._documents.change_tool(partial(rename_tool, name=self.name.input.value()), typing_in=self.name)
        except EditError as error:
            self.name.flag(sentence(f"{error}."))

    def _set_text(self, key: str) -> None:
        self._edit(lambda editor: editor.set_text(key, self.fields[key].input.value()), typing_in=key)

    def _set_variable(self, group: str, place: int, key: str, value: str | bool) -> None:
        if key == "name":
            old = self._meta.group(group)[place].name
            is_same_rename = self._renamed and self._renamed[1] == old
            self._renamed = (self._renamed[0] if self._renamed and is_same_rename else old, str(value))
        typing_in = (group, place, key) if isinstance(value, str) else None
        self._edit(lambda editor: editor.set_variable(group, place, key, value), typing_in)

    def _add(self, group: str) -> None:
        self._edit(lambda editor: editor.add_variable(group))
        self._select_last(group)
        (name := self.tables[group].fields["name"].input).begin_typing()
        QTimer.singleShot(0, self, lambda: self._page.ensureWidgetVisible(name, 0, 12))  # Once it has its place.

    def _remove(self, group: str, place: int) -> None:
        self._edit(lambda editor: editor.remove_variable(group, place))
        self.tables[group].select(min(place, len(self._meta.group(group)) - 1))

    def _swap(self, group: str, place: int, other: int) -> None:
        self._edit(lambda editor: editor.swap_variables(group, place, other))
        self.tables[group].select(other)

    def _move(self, group: str, place: int) -> None:
        self._edit(lambda editor: editor.move_variable(group, place))
        self._select_last(other_group(group))

    def _keep_one_selected(self, group: str) -> None:
        if self.tables[group].place >= 0:
            self.tables[other_group(group)].select(-1)

    def _select_last(self, group: str) -> None:
        self.tables[group].select(len(self._meta.group(group)) - 1)

    def _offer_to_follow(self) -> None:
        self.offer.say("")
        if not (self._renamed and self._current):
            return
        old, new = self._renamed
        variables = {variable.name: variable for variable in self._meta.variables}
        is_listed = old in dict(credential_names(self._current.document, self._current.tool))
        if is_listed and old not in variables and new in variables and new not in self._meta.name_faults():
            follow = partial(self._edit, lambda editor: editor.rename_in_credentials(old, new))
            self.offer.say("The Credential line still has this variable's old name.", actions={"Rename There": follow})
