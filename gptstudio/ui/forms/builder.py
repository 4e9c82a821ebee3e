"""The one place that decides which input a schema gets."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gptstudio.formats.json_values import dumps
from gptstudio.formats.shapes import Shape
from gptstudio.language.choices import choices_in
from gptstudio.language.schema import REQUEST_BODY, names_a_folder, names_a_path
from gptstudio.secrets.policy import is_secret
from gptstudio.ui.forms.inputs import Input, LineInput, NumberInput, PathInput, SecretInput, TextInput
from gptstudio.ui.forms.model_input import SuggestingInput
from gptstudio.ui.forms.nested_inputs import FileListInput, ListInput, VariantInput
from gptstudio.ui.forms.object_input import ObjectInput
from gptstudio.ui.forms.typed_inputs import DateInput, JsonInput, ListedInput, SwitchInput, TicksInput
from gptstudio.ui.forms.value_field import Slot

SUGGESTIONS = "x-suggestions"
"""A keyword of our own forms: the values that a field lists, though it takes any."""
_MOST_ROWS = 30
_MOST_TICKS = 8
_DEEPEST = 8


@dataclass(frozen=True)
class InputBuilder:
    folder: Callable[[], Path]
    """Where the choosing of a file begins."""
    may_leave_out: bool
    """A tool's arguments may be long, or left out. Otherwise each field is one line, and blank means empty."""

    def input_for(self, slot: Slot) -> Input:
        shape = slot.shape
        if _needs_json(slot):
            return JsonInput()
        if shape.choices:
            return ListedInput(shape.choices, may_be_blank=self.may_leave_out)
        if shape.variants:
            return VariantInput(self, slot)
        match shape.type:
            case "object":
                is_asked_for = slot.place in ((), (REQUEST_BODY,)) or isinstance(slot.place[-1], int)
                is_open = is_asked_for or (slot.is_required and len(slot.place) == 1)
                return ObjectInput(self, slot, is_folded=not is_open)
            case "array" if shape.item.get("format", "") == "file-path":
                return FileListInput(self, slot, self.folder)
            case "array":
                return TicksInput(shape.item.choices) if _takes_ticks(shape) else ListInput(self, slot)
            case "boolean":
                return SwitchInput(slot.name, default=shape.get("default", False))
            case "integer" | "number":
                return NumberInput(is_whole=shape.type == "integer")
        return self._text_input(slot)

    def can_show(self, slot: Slot, value: Any) -> bool:
        shape = slot.shape
        if _needs_json(slot) or not shape.fits(value):
            return False
        if shape.type != "array" or shape.choices or shape.variants:
            return True
        if _takes_ticks(shape):
            return all(map(shape.item.fits, value)) and len(set(map(dumps, value))) == len(value)
        return len(value) <= _MOST_ROWS

    def _text_input(self, slot: Slot) -> Input:
        name = next((step for step in reversed(slot.place) if isinstance(step, str)), "")
        format_ = slot.shape.get("format", "")
        if format_ != "file-path" and is_secret(name, slot.shape):
            return SecretInput()
        if format_ in ("date", "date-time"):
            return DateInput(slot.name, has_time=format_ == "date-time")
        if suggestions := slot.shape.get(SUGGESTIONS, tuple[str, ...]()):
            return SuggestingInput(slot.name, lambda: list(suggestions))
        if self.may_leave_out and format_ != "file-path" and (choices := choices_in(slot.shape.get("description", ""))):
            return SuggestingInput(slot.name, lambda: choices)
        if format_ in ("path", "file-path", "directory-path") or names_a_path(name):
            return PathInput(self.folder, is_folder=format_ == "directory-path" or names_a_folder(name))
        return TextInput() if self.may_leave_out and not format_ else LineInput()


def _needs_json(slot: Slot) -> bool:
    """Whether the schema says too little to make fields of, or they would be too far in to have any width."""
    shape = slot.shape
    if shape.choices:
        return False
    if shape.type in ("object", "array") or shape.variants:
        has_parts = shape.variants or shape.properties or (shape.type == "array" and not shape.item.says_nothing)
        return len(slot.place) > _DEEPEST or not (has_parts or not slot.place)
    return not shape.type


def _takes_ticks(shape: Shape) -> bool:
    return 0 < len(shape.item.choices) <= _MOST_TICKS
