"""A field for one JSON value. Whatever value it is given, it gives back unchanged until the user edits it."""

from typing import Any, Final, NamedTuple, Protocol

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QToolButton

from gptstudio.formats.json_values import Place, as_text, dumps, loads, place_name
from gptstudio.formats.shapes import Shape
from gptstudio.ui.forms.field import Field
from gptstudio.ui.forms.inputs import Input
from gptstudio.ui.forms.placeholders import placeholder_for
from gptstudio.ui.forms.typed_inputs import JsonInput
from gptstudio.ui.widgets.basic import discard, tooltip

BLANK: Final[Any] = object()
"""What a field holds in place of a value while it is left out."""

_EMPTY_WORDS = {"string": "string", "array": "list", "object": "object"}
_EMPTY_TEXTS = {"string": '""', "array": "[]", "object": "{}"}


class Unreadable(str):
    """What is typed in a JSON box, for as long as it is not JSON."""

    fault: str


def read_typed_json(text: str) -> Any:
    try:
        return loads(text)
    except ValueError as error:
        unreadable = Unreadable(text)
        unreadable.fault = f"is not valid JSON: {error}"
        return unreadable


class Slot(NamedTuple):
    """Where a value belongs in a form, and what is wanted there."""

    place: Place
    shape: Shape
    is_required: bool = False
    settled: frozenset[str] = frozenset()
    """The members that need no field, since the choice among alternatives has set them."""

    @property
    def name(self) -> str:
        return place_name(self.place) or "Input"


class Builder(Protocol):
    @property
    def may_leave_out(self) -> bool: ...

    def input_for(self, slot: Slot) -> Input: ...

    def can_show(self, slot: Slot, value: Any) -> bool:
        """Whether the input for a slot can hold a value. A JSON box stands in for one that cannot."""


class NestedInput(Input):
    """An input that is made of fields."""

    is_group = True

    def data(self) -> Any:
        raise NotImplementedError

    def set_data(self, value: Any) -> None:
        raise NotImplementedError

    def reveal(self, place: Place) -> "ValueField | None":
        """Show the innermost field on the way to a place below this input."""
        raise NotImplementedError

    def set_placeholder(self, text: str) -> None:
        """Its fields speak for themselves."""


class ValueField(Field):
    def __init__(self, builder: Builder, slot: Slot, title: str, value: Any = BLANK) -> None:
        """A field with no title has neither a name's line nor help."""
        self._builder = builder
        self.slot = slot
        self._is_bare = not title
        self._is_standing_in = not self._can_show(value)
        super().__init__(slot.name, self._new_input())
        self.data: Any = BLANK
        self.title.setText(f"{title} *" if slot.is_required else title)
        self.title.setToolTip(tooltip(f"{slot.name} is required" if slot.is_required else slot.name))
        if self._is_bare:
            self.title.hide()
        self._chips: dict[str, QToolButton] = {}
        """The switches that send a value which looks blank, by that value's JSON."""
        self.set_data(value)

    @property
    def value(self) -> str | None:
        return None if self.data is BLANK else as_text(self.data)

    def set_value(self, value: str | None) -> None:
        self.set_data(BLANK if value is None else self.slot.shape.converted(value))
        self.changed.emit()

    def set_data(self, value: Any) -> None:
        """Show a value, with no signal."""
        if not (self._builder.may_leave_out or self._can_show(value)):
            value = BLANK
        if self._is_standing_in == self._can_show(value):
            self._is_standing_in = not self._is_standing_in
            discard(self.input)
            self._take(self._new_input())
        is_spelt_out = self._is_standing_in or (bool(self.slot.shape.choices) and value is not None)
        looks_blank = value is BLANK or (not is_spelt_out and value in (None, "", [], {}))
        with QSignalBlocker(self.input):
            self._write(BLANK if looks_blank else value)
        self.data = self._read() if value is BLANK else value
        self._show_blankness(dumps(value) if looks_blank and value is not BLANK else "")

    def reveal(self, place: Place) -> "ValueField":
        return (isinstance(self.input, NestedInput) and self.input.reveal(place)) or self

    def describe(self, description: str) -> None:
        super().describe("" if self._is_bare else " ".join(description.split()))

    def _can_show(self, value: Any) -> bool:
        if value is None:
            return self.slot.shape.is_nullable
        return value is BLANK or (not isinstance(value, Unreadable) and self._builder.can_show(self.slot, value))

    def _new_input(self) -> Input:
        return JsonInput() if self._is_standing_in else self._builder.input_for(self.slot)

    def _write(self, value: Any) -> None:
        if isinstance(self.input, NestedInput):
            self.input.set_data(value)
        elif value is BLANK:
            self.input.set_value("")
        elif isinstance(self.input, JsonInput):
            self.input.set_value(value if isinstance(value, Unreadable) else dumps(value, "  "))
        else:
            self.input.set_value(dumps(value) if self.input.holds_json else as_text(value))

    def _read(self) -> Any:
        if isinstance(self.input, NestedInput):
            return self.input.data()
        text = self.input.value()
        if self.input.holds_json:
            return read_typed_json(text) if text.strip() else BLANK
        return self.slot.shape.converted(text) if text else BLANK

    def _input_changed(self) -> None:
        self.data = self._read()
        self._show_blankness("")
        self.changed.emit()

    def _send(self, text: str, is_sent: bool) -> None:
        self.data = loads(text) if is_sent else BLANK
        self._show_blankness(text if is_sent else "")
        self.changed.emit()

    def _show_blankness(self, sent: str) -> None:
        """`sent` is the JSON of the value that the field holds, if that looks blank."""
        if not self._builder.may_leave_out:
            self.input.set_placeholder(as_text(self.slot.shape.keywords.get("default", "")))
            return
        shape = self.slot.shape
        for text in () if self._is_bare else (*_worth_a_chip(shape), sent):
            if text and text not in self._chips:
                self._chips[text] = self._new_chip(text)
        for text, chip in self._chips.items():
            chip.setChecked(text == sent)
            chip.setEnabled(bool(sent) or self.data is BLANK)
        said = f"Empty {_EMPTY_WORDS.get(shape.type, 'value')}" if sent and sent != "null" else sent
        is_json = isinstance(self.input, JsonInput)
        self.input.set_placeholder(said or placeholder_for(shape, is_required=self.slot.is_required, is_json=is_json))

    def _new_chip(self, text: str) -> QToolButton:
        what = "null" if text == "null" else f"an empty {_EMPTY_WORDS.get(self.slot.shape.type, 'value')}"
        tip = f"Send {what}. Otherwise the tool does not get a blank field at all."
        words = "Send as null" if text == "null" else "Send even if blank"
        chip = self.add_chip(words, f"Send {self.name} as {what}", tip)
        chip.clicked.connect(lambda is_sent: self._send(text, is_sent))
        return chip


def _worth_a_chip(shape: Shape) -> list[str]:
    """The JSON of the values that look blank, but that a shape allows and that say more than leaving it out."""
    is_ruled_out = shape.choices or any(map(shape.keywords.get, ("minLength", "minItems", "format", "required")))
    empty = "" if is_ruled_out else _EMPTY_TEXTS.get(shape.type, "")
    return [empty, "null" if shape.is_nullable and shape.keywords.get("default", "") is not None else ""]
