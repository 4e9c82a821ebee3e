"""A field for each member of an object. Fields are built as they come into view, and a nested object's when opened."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFocusEvent, QPaintEvent
from PySide6.QtWidgets import QPushButton, QToolButton

from gptstudio.formats.json_values import Place
from gptstudio.formats.shapes import Shape
from gptstudio.language.choices import choices_in
from gptstudio.language.values import squeeze
from gptstudio.ui.background import timer
from gptstudio.ui.forms.value_field import BLANK, Builder, NestedInput, Slot, ValueField
from gptstudio.ui.style.icons import icon
from gptstudio.ui.widgets.basic import STRETCH, column, counted, discard, framed, label, row, search_edit, styled

_BATCH = 12
_ROOMY = 5
"""Among more fields than this, the optional ones are compact."""
_FEW = 24
"""Up to this many fields are all built at once, and need no filter."""


class ObjectInput(NestedInput):
    def __init__(self, builder: Builder, slot: Slot, *, is_folded: bool = False) -> None:
        self._layout = column(spacing=14)
        self._filter = search_edit(f"Find a field of {slot.name}" if slot.place else "Find a field", "Find a field")
        self._nothing = label("No field has that in its name or description.", "muted", wraps=True)
        self._more = _MoreButton()
        self._opener = styled(QToolButton(), "fold")
        inner = column(row(self._opener, STRETCH), self._filter, self._nothing, self._layout, self._more, spacing=10)
        inner.setContentsMargins(10 if slot.place else 0, 0, 0, 0)
        super().__init__(framed(inner, "nested" if slot.place else ""))
        self._builder = builder
        self._slot = slot
        self._values: dict[str, Any] = {}
        self._names: list[str] = []
        self._wanted = 0 if is_folded else _BATCH
        self._revealed: set[str] = set()
        self.fields: dict[str, ValueField] = {}
        """The fields that have been built, in their order."""
        self._opener.setIcon(icon("right"))
        self._opener.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._opener.setAccessibleName(f"Show the fields of {slot.name}")
        self._opener.clicked.connect(lambda: self._build_more(takes_focus=True))
        self._more.wanted.connect(lambda takes_focus: self._build_more(takes_focus=takes_focus))
        self._filter.textChanged.connect(self._filter_anew)

    def data(self) -> Any:
        names = self._slot.shape.properties | self._values
        return {name: self._values[name] for name in names if name in self._values} or BLANK

    def set_data(self, value: Any) -> None:
        self._values = {} if value is BLANK else dict(value)
        self._names = [name for name in self._slot.shape.properties | self._values if name not in self._slot.settled]
        self._wanted = self._wanted or (_BATCH if self._values else 0)
        for name, field in self.fields.items():
            field.set_data(self._values.get(name, BLANK))
        self._arrange()

    def reshape(self, shape: Shape) -> None:
        """Take another schema, before its data. Fields that stay the same keep their undo history and the focus."""
        self._slot = self._slot._replace(shape=shape)
        for name, field in list(self.fields.items()):
            slot = self._slot_of(name)
            if isinstance(field.input, NestedInput) or _essence(slot) != _essence(field.slot):
                discard(self.fields.pop(name))
            else:
                field.describe(slot.shape.get("description", ""))

    def reveal(self, place: Place) -> ValueField | None:
        if not place or (name := str(place[0])) not in self._names:
            return None
        if name not in self.fields:
            self._revealed.add(name)
            self._wanted = self._wanted or _BATCH
            self._arrange()
        return self.fields[name].reveal(place[1:])

    def _arrange(self) -> None:
        is_long = len(self._names) > _FEW and self._builder.may_leave_out
        matching = list(filter(self._matcher(), self._names)) if is_long else self._names
        wanted = {*(matching[: self._wanted] if is_long or not self._wanted else matching), *self._revealed}
        shown = [name for name in self._names if name in wanted]
        for name in self.fields.keys() - set(shown):
            discard(self.fields.pop(name))
        self.fields = {name: self.fields.get(name) or self._field(name) for name in shown}
        is_compact = len(self._names) > _ROOMY and self._builder.may_leave_out
        self._layout.setSpacing(9 if is_compact else 14)
        for index, field in enumerate(self.fields.values()):
            if is_compact and not (field.slot.is_required or field.input.is_group):
                field.make_compact()
            if self._layout.indexOf(field) != index:
                self._layout.removeWidget(field)
                self._layout.insertWidget(index, field)
                field.show()
        left = sum(name not in wanted for name in matching)
        self._opener.setText(counted(len(self._names), "field"))
        self._opener.setVisible(not self._wanted)
        self._filter.setVisible(is_long and bool(self._wanted))
        self._nothing.setVisible(is_long and not matching)
        self._more.setText(f"{left:,} more")
        self._more.setVisible(bool(left and self._wanted))
        self.setFocusProxy(next(iter(self.fields.values()), self._filter if self._wanted else self._opener))

    def _matcher(self) -> Callable[[str], bool]:
        words, shape = self._filter.text().lower().split(), self._slot.shape

        def matches(name: str) -> bool:
            text = f"{name} {shape.member(name).get('description', '')}".lower()
            return all(word in text for word in words)

        return matches if words else lambda _: True

    def _filter_anew(self) -> None:
        self._wanted, self._revealed = _BATCH, set()
        self._arrange()

    def _build_more(self, *, takes_focus: bool) -> None:
        before = set(self.fields)
        self._wanted += _BATCH
        self._arrange()
        if takes_focus and (new := [field for name, field in self.fields.items() if name not in before]):
            new[0].setFocus()

    def _slot_of(self, name: str) -> Slot:
        shape = self._slot.shape
        return Slot((*self._slot.place, name), shape.member(name), name in shape.required)

    def _field(self, name: str) -> ValueField:
        def follow() -> None:
            if field.data is BLANK:
                self._values.pop(name, None)
            else:
                self._values[name] = field.data
            self.changed.emit()

        slot, own = self._slot_of(name), self._slot.shape.properties.get(name)
        # Many a title is made up by a program: from the name, or from that of the type which the schema refers to.
        title = str(own.get("title") or "") if isinstance(own, dict) else ""
        title = name if squeeze(title).replace("_", "") in ("", squeeze(name).replace("_", "")) else title
        field = ValueField(self._builder, slot, title or '""', self._values.get(name, BLANK))
        field.describe(slot.shape.get("description", ""))
        field.changed.connect(follow)
        return field


def _essence(slot: Slot) -> object:
    keywords = dict(slot.shape.keywords)
    described = choices_in(str(keywords.pop("description", "")))
    return keywords, described, slot.is_required, slot.shape.choices, slot.shape.is_nullable, len(slot.shape.variants)


class _MoreButton(QPushButton):
    """This stands for the fields that are not built yet, and asks for some as soon as it is seen or reached."""

    wanted = Signal(bool)

    def __init__(self) -> None:
        super().__init__()
        styled(self, "quiet").setAutoDefault(False)
        self._soon = timer(self, self._ask_if_seen)
        self.clicked.connect(lambda: self.wanted.emit(True))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        self._soon.start()

    def _ask_if_seen(self) -> None:
        if not self.visibleRegion().isEmpty():
            self.wanted.emit(False)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        if event.reason() is Qt.FocusReason.TabFocusReason:
            self.wanted.emit(True)
