"""A form with a field for each property of a JSON Schema."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QApplication, QWidget

from gptstudio.formats.json_values import ValueFault
from gptstudio.formats.shapes import Schema, Shape
from gptstudio.ui.forms.builder import InputBuilder
from gptstudio.ui.forms.field import Field as Field
from gptstudio.ui.forms.object_input import ObjectInput
from gptstudio.ui.forms.value_field import BLANK, Slot, ValueField
from gptstudio.ui.widgets.basic import column, discard, sentence

_MOST_FLAGS = 20


class SchemaForm(QWidget):
    changed = Signal()

    def __init__(self, folder: Callable[[], Path] = Path.home, *, for_arguments: bool = True) -> None:
        """A tool's arguments may be long, or left out. Otherwise each field is one line, and blank means empty."""
        super().__init__()
        self._builder = InputBuilder(folder, may_leave_out=for_arguments)
        self._layout = column()
        self.setLayout(self._layout)
        self._root = self._new_root(Shape({"type": "object"}))
        if for_arguments and isinstance(application := QApplication.instance(), QApplication):
            application.focusChanged.connect(self._follow_focus)

    @property
    def fields(self) -> dict[str, ValueField]:
        """The fields at the top that have been built: all of them, unless there are dozens."""
        return self._root.input.fields if isinstance(self._root.input, ObjectInput) else {}

    def data(self) -> Any:
        return {} if self._root.data is BLANK else self._root.data

    def show_schema(self, schema: Schema, values: Mapping[str, Any]) -> None:
        """Fields that stay keep their widgets, and so their undo history and the focus."""
        shape = Shape({"type": "object"} | schema)
        if shape.root != self._root.slot.shape.root:
            if isinstance(self._root.input, ObjectInput) and shape.properties and not shape.variants:
                self._root.slot = Slot((), shape)
                self._root.input.reshape(shape)
            else:
                discard(self._root)
                self._root = self._new_root(shape)
        self._root.set_data(values or BLANK)

    def flag(self, faults: Iterable[ValueFault]) -> list[ValueField]:
        """Show faults beside their fields, and no others. This gives those fields, from the top down."""
        said: dict[ValueField, str] = {}
        for fault in list(faults)[:_MOST_FLAGS]:
            field = self._root.reveal(fault.place)
            is_own = field is not self._root and len(field.slot.place) == len(fault.place)
            said.setdefault(field, f"This {fault.predicate}." if is_own else sentence(f"{fault}."))
        for field in self.findChildren(ValueField):
            field.flag(said.get(field, ""))
        return sorted(said, key=self._position)

    def _follow_focus(self, _left: QWidget | None, focused: QWidget | None) -> None:
        """A compact field unfolds while it has the focus. None folds during a click, which would move its target."""
        if focused and self.isAncestorOf(focused):
            for field in self.findChildren(ValueField):
                if (has_focus := field.isAncestorOf(focused)) or not QApplication.mouseButtons():
                    field.fold(not has_focus)

    def _position(self, field: ValueField) -> list[int]:
        """Where a field stands among its siblings, and each field around it among theirs. No layout is needed."""
        position, shape = [], self._root.slot.shape
        for step in field.slot.place:
            position.append(step if isinstance(step, int) else [*shape.properties, step].index(step))
            shape = shape.item if isinstance(step, int) else shape.member(step)
        return position

    def _new_root(self, shape: Shape) -> ValueField:
        root = ValueField(self._builder, Slot((), shape), "")
        root.changed.connect(self.changed)
        self._layout.addWidget(root)
        root.show()
        self.setFocusProxy(root)
        return root
