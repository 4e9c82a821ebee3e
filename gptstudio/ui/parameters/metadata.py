"""The current tool's plain metadata, whether it stands on a line or in a block."""

from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from gptstudio.formats.edits import EditError
from gptstudio.language.document import TextBlock
from gptstudio.language.metadata import MetadataSource, metadata_sources, remove_metadata, set_metadata
from gptstudio.language.provider_meta import PROVIDER_META
from gptstudio.ui.app.documents import Change, OpenDocuments
from gptstudio.ui.app.selection import Selection
from gptstudio.ui.forms.inputs import Input, LineInput, TextInput
from gptstudio.ui.forms.schema_form import Field
from gptstudio.ui.style.icons import icon
from gptstudio.ui.widgets.basic import button, column, discard, icon_button, label, line_edit, row
from gptstudio.ui.widgets.notices import Banner


class MetadataForm(QWidget):
    def __init__(self, selection: Selection, documents: OpenDocuments) -> None:
        super().__init__()
        self._selection = selection
        self._documents = documents
        self._shape: object = None
        self.fields: dict[str, Field] = {}
        self._rows = column(spacing=14)
        self._hint = label(
            "This tool has no metadata. Platforms read keys such as icon and category.", "muted", wraps=True
        )
        self.banner = Banner()
        self.new_key = line_edit("New metadata key", "New key")
        self.new_key.returnPressed.connect(self._add)
        adding = row(self.new_key, button("Add", self._add, icon("add")))
        self.setLayout(column(self._hint, self._rows, adding, self.banner, spacing=14))
        self.setFocusProxy(self.new_key)
        selection.tool_changed.connect(self._follow_tool)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_tool()

    def _follow_tool(self) -> None:
        if not (self.isVisible() and (current := self._selection.tool)):
            return
        found = {
            source.key: source
            for source in metadata_sources(current.document, current.tool)
            if source.key != PROVIDER_META
        }
        shape = (current.path, current.number, [(key, type(each.place), each.pattern) for key, each in found.items()])
        if shape != self._shape:
            self._shape = shape
            self._rebuild(found)
        for key, field in self.fields.items():
            field.input.show_trimmed(current.tool.metadata[key])
            field.flag("")

    def _rebuild(self, found: dict[str, MetadataSource]) -> None:
        for field in self.fields.values():
            discard(field)
        self.fields = {key: self._field(source) for key, source in found.items()}
        for field in self.fields.values():
            self._rows.addWidget(field)
            field.show()
        self._hint.setVisible(not found)
        self.banner.say("")

    def _field(self, source: MetadataSource) -> Field:
        remove = icon_button(
            "trash", f"Remove {source.key}", lambda: self._write(partial(remove_metadata, key=source.key))
        )
        input_: Input = TextInput(remove) if isinstance(source.place, TextBlock) else LineInput(remove)
        field = Field(
            source.key, input_, f"Shared with every tool that matches {source.pattern}" if source.pattern else ""
        )
        input_.changed.connect(lambda: self._set(source.key, field))
        return field

    def _set(self, key: str, field: Field) -> None:
        try:
            self._documents.change_tool(partial(set_metadata, key=key, value=field.input.value()), typing_in=field)
        except EditError as error:
            field.flag(f"Not written: {error}.")

    def _add(self) -> None:
        key = self.new_key.text().strip()
        if key == PROVIDER_META:
            self.banner.say(f"{PROVIDER_META} is edited in the Provider pane.")
        elif key and (key in self.fields or self._write(partial(set_metadata, key=key, value=""))):
            self.new_key.clear()
            self.fields[key].setFocus()

    def _write(self, change: Change) -> bool:
        try:
            self._documents.change_tool(change)
        except EditError as error:
            self.banner.say(str(error), is_error=True)
            return False
        return True
