"""The inputs for a list, and for a value that may have one of several shapes."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QWidget

from gptstudio.formats.json_values import Place, is_same
from gptstudio.formats.shapes import Shape
from gptstudio.language.schema import REQUEST_BODY
from gptstudio.ui.background import Tasks
from gptstudio.ui.forms.inputs import ChoiceBox, accept_files
from gptstudio.ui.forms.value_field import BLANK, Builder, NestedInput, Slot, ValueField
from gptstudio.ui.style.icons import icon
from gptstudio.ui.widgets.basic import ElidedLabel, button, column, discard, framed, icon_button, row
from gptstudio.ui.widgets.dialogs import choose_files

_NOUNS = {
    "string": "Text",
    "integer": "Whole number",
    "number": "Number",
    "boolean": "True or false",
    "array": "List",
    "object": "Object",
}


class ListInput(NestedInput):
    """A row for each item. A row that is blank is left out."""

    def __init__(self, builder: Builder, slot: Slot) -> None:
        self._layout = column(spacing=10 if slot.shape.item.properties or slot.shape.item.variants else 4)
        self._add = button("Add", self._add_item, icon("add"), "quiet")
        self._add.setAccessibleName(f"Add to {slot.name}")
        self._hint = ElidedLabel()
        self._adding = adding = row(self._add, self._hint)
        adding.setAlignment(self._add, Qt.AlignmentFlag.AlignLeft)
        adding.setStretch(1, 1)
        super().__init__(framed(column(self._layout, adding, spacing=4)))
        self._builder = builder
        self._slot = slot
        self._rows: dict[ValueField, QWidget] = {}
        self.setFocusProxy(self._add)

    def data(self) -> Any:
        return [field.data for field in self._filled()] or BLANK

    def set_data(self, value: Any) -> None:
        while self._rows:
            discard(self._rows.popitem()[1])
        for item in () if value is BLANK else value:
            self._append(item)
        self._hint.setVisible(not self._rows)

    def set_placeholder(self, text: str) -> None:
        self._hint.setText(text)

    def reveal(self, place: Place) -> ValueField | None:
        filled = dict(enumerate(self._filled()))
        return filled[place[0]].reveal(place[1:]) if place and place[0] in filled else None

    def _filled(self) -> list[ValueField]:
        return [field for field in self._rows if field.data is not BLANK]

    def _append(self, value: Any) -> ValueField:
        slot = Slot((*self._slot.place, len(self._rows)), self._slot.shape.item)
        field = ValueField(self._builder, slot, "", value)
        field.changed.connect(self.changed)
        remove = icon_button("close", f"Remove {slot.name}", lambda: self._remove(field))
        remove.setFixedSize(28, 28)
        line = row(field, remove, spacing=2)
        line.setAlignment(remove, Qt.AlignmentFlag.AlignTop)
        self._rows[field] = framed(line)
        self._layout.addWidget(self._rows[field])
        self._rows[field].show()
        self._hint.hide()
        return field

    def _add_item(self) -> None:
        self._append(BLANK).setFocus()

    def _remove(self, gone: ValueField) -> None:
        """The rows are made anew, since each is named for its index."""
        self._add.setFocus()
        self.set_data([field.data for field in self._rows if field is not gone])
        self.changed.emit()


class FileListInput(ListInput):
    """Several files can be chosen, or dropped, at once."""

    def __init__(self, builder: Builder, slot: Slot, start: Callable[[], Path]) -> None:
        super().__init__(builder, slot)
        self._tasks = Tasks(self)
        self._start = start
        browse = button("Browse…", lambda: self._tasks.start(self._browse(), replacing="browse"), icon("open"), "quiet")
        browse.setAccessibleName(f"Choose files for {slot.name}")
        self._adding.insertWidget(1, browse)
        self.setAcceptDrops(True)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        accept_files(event)

    def dropEvent(self, event: QDropEvent) -> None:
        self._extend(accept_files(event))

    def _append(self, value: Any) -> ValueField:
        field = super()._append(value)
        field.input.setAcceptDrops(False)  # It would keep only one of the files.
        return field

    async def _browse(self) -> None:
        self._extend(await choose_files(self, "Choose Files", self._start()))

    def _extend(self, paths: list[Path]) -> None:
        self.set_data([*(field.data for field in self._filled()), *map(str, paths)])
        self.changed.emit()


class VariantInput(NestedInput):
    """A list of the shapes that a value may have, above a field for the one that is picked."""

    def __init__(self, builder: Builder, slot: Slot) -> None:
        self._box = ChoiceBox(["", *_titles(slot.shape.variants)])
        self._box.setAccessibleName(f"Kind of {slot.name}")
        self._layout = column(self._box, spacing=8)
        super().__init__(framed(self._layout))
        self._builder = builder
        self._slot = slot
        self._field: ValueField | None = None
        self.setFocusProxy(self._box)
        self._box.activated.connect(self._pick)

    def data(self) -> Any:
        return self._field.data if self._field else BLANK

    def set_data(self, value: Any) -> None:
        # The whole input, or the whole body, would otherwise show no field at all.
        if_blank = 0 if self._slot.place in ((), (REQUEST_BODY,)) else None
        self._show(if_blank if value is BLANK else self._slot.shape.variant_for(value), value)

    def set_placeholder(self, text: str) -> None:
        self._box.set_hint(text)

    def reveal(self, place: Place) -> ValueField | None:
        return self._field.reveal(place) if self._field else None

    def _pick(self, row_number: int) -> None:
        """What is typed stays, as far as the new shape has room for it."""
        before, value = self.data(), BLANK
        if row_number:
            shape = self._slot.shape.variants[row_number - 1]
            if shape.properties:
                members = before if isinstance(before, dict) else {}
                value = {name: item for name, item in members.items() if name in shape.properties} | shape.constants
            elif before is not BLANK and shape.fits(before):
                value = before
        self._show(row_number - 1 if row_number else None, value)
        self.changed.emit()

    def _show(self, index: int | None, value: Any) -> None:
        self._box.setCurrentIndex(0 if index is None else index + 1)
        if self._field:
            discard(self._field)
            self._field = None
        if index is not None:
            shape, members = self._slot.shape.variants[index], value if isinstance(value, dict) else {}
            settled = frozenset(name for name, only in shape.constants.items() if is_same(members.get(name), only))
            slot = Slot(self._slot.place, shape, is_required=True, settled=settled)
            self._field = ValueField(self._builder, slot, "", value)
            self._field.changed.connect(self.changed)
            self._layout.addWidget(self._field)
            self._field.show()


def _titles(variants: list[Shape]) -> list[str]:
    def title(shape: Shape) -> str:
        members = ", ".join(list(shape.properties)[:3])
        return shape.title or ("One of a list" if shape.choices else members) or _NOUNS.get(shape.type, "Other")

    titles = list(map(title, variants))
    return [f"{each} ({index})" if titles.count(each) > 1 else each for index, each in enumerate(titles, 1)]
