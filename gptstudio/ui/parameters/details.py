"""The fields that describe one parameter. Each writes its change into the file at once."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import regex
from PySide6.QtWidgets import QCheckBox, QWidget

from gptstudio.formats.edits import EditError, TextEdit
from gptstudio.formats.json_text import JsonError
from gptstudio.formats.json_values import as_text
from gptstudio.formats.shapes import Choice, Schema, Shape
from gptstudio.language.body import BodyKind
from gptstudio.language.document import Document, Tool
from gptstudio.language.parameter_types import (
    OTHER,
    TYPES,
    ParameterType,
    choices_of,
    retyped,
    type_of_parameter,
    with_choices,
)
from gptstudio.language.parameters import (
    describe_parameter,
    rename_parameter,
    set_keywords,
    set_required,
    why_types_are_fixed,
)
from gptstudio.language.schema import written_schema
from gptstudio.language.values import trim
from gptstudio.language.variables import spellings
from gptstudio.ui.app.documents import OpenDocuments
from gptstudio.ui.forms.field import Field
from gptstudio.ui.forms.inputs import LineInput, NumberInput, TextInput
from gptstudio.ui.forms.typed_inputs import ListedInput
from gptstudio.ui.widgets.basic import column, framed, row


class WrittenParameter(NamedTuple):
    name: str
    description: str
    schema: Any
    """What the tool's `inputSchema` has under the name."""
    is_required: bool
    variable: str
    """The variable in which the body gets the value, if it is one that gets any."""
    may_be_typed: bool

    @property
    def type(self) -> ParameterType:
        return type_of_parameter(self.schema)


def parameters_of(document: Document, tool: Tool) -> list[WrittenParameter]:
    shape = Shape({})
    with suppress(JsonError):
        shape = Shape(written_schema(tool))
    may_be_typed, gets_variables = not why_types_are_fixed(document, tool), tool.body.kind is BodyKind.COMMAND
    return [
        WrittenParameter(
            name,
            description,
            shape.properties.get(name, {}),
            name in shape.required,
            spellings(name)[0] if gets_variables else "",
            may_be_typed,
        )
        for name, description in {trim(name): description for name, description in tool.parameters}.items()
    ]


class ParameterDetails(QWidget):
    def __init__(self, documents: OpenDocuments, actions: list[QWidget]) -> None:
        """The actions stand beside the name."""
        super().__init__()
        self._documents = documents
        self._shown = WrittenParameter("", "", {}, False, "", False)
        self._owner: object = None
        self._typing_in: Field | None = None
        self._name = Field("Name", name := LineInput(*actions))
        self._description = Field("Description", TextInput())
        self._description.input.set_placeholder("What a user or a model should know")
        titles = [Choice(index, each.title) for index, each in enumerate((*TYPES, OTHER))]
        self._type = Field("Type", ListedInput(titles, may_be_blank=False))
        self._required = QCheckBox("Required")
        self._keywords = {
            "enum": Field("Choices", TextInput(least_lines=2), "One on each line."),
            "default": Field("Default", LineInput()),
            "minimum": Field("Minimum", NumberInput(is_whole=False)),
            "maximum": Field("Maximum", NumberInput(is_whole=False)),
            "pattern": Field("Pattern", LineInput(), "A regular expression that the text must match."),
        }
        choices, default, least, most, pattern = self._keywords.values()
        self._bounds = framed(row(least, most, spacing=10))
        self._typed = framed(column(self._type, choices, default, self._bounds, pattern, self._required, spacing=12))
        self.setLayout(column(self._name, self._description, self._typed, spacing=12))
        self.setFocusProxy(self._description)
        # A name is written once it is whole, since on the way it may be another parameter's.
        name.finished.connect(self._rename)
        self._description.changed.connect(self._describe)
        self._type.changed.connect(self._retype)
        self._required.clicked.connect(self._require)
        for keyword, field in self._keywords.items():
            field.changed.connect(partial(self._set, keyword))
            field.input.set_placeholder("None")

    def show_parameter(self, parameter: WrittenParameter, owner: object) -> None:
        self._shown, self._owner = parameter, owner
        kind = parameter.type
        texts = {
            self._name: parameter.name,
            self._description: parameter.description,
            self._type: str((*TYPES, OTHER).index(kind)),
        }
        for keyword, field in self._keywords.items():
            field.setVisible(keyword in kind.takes)
            texts[field] = _text_of(parameter.schema, keyword) if keyword in kind.takes else ""
        for field, text in texts.items():
            field.flag("")
            if field is not self._typing_in:  # The file lacks the space or the new line that was just typed.
                field.input.show_value(text)
        self._name.describe(parameter.variable and f"The body gets it in the variable {parameter.variable}.")
        self._bounds.setVisible("minimum" in kind.takes)
        self._required.setChecked(parameter.is_required)
        self._typed.setEnabled(parameter.may_be_typed)
        if "default" in kind.takes and "default" in parameter.schema:
            self._keywords["default"].flag(_default_fault(parameter.schema))

    def _rename(self) -> None:
        if (new := self._name.input.value()) != self._shown.name:
            self._write(self._name, partial(rename_parameter, new=new))

    def _describe(self) -> None:
        self._write(self._description, partial(describe_parameter, description=self._description.input.value()))

    def _retype(self) -> None:
        if (kind := (*TYPES, OTHER)[int(self._type.input.value())]) is OTHER:
            self.show_parameter(self._shown, self._owner)
            return
        keywords = retyped(self._shown.schema, kind, self._shown.description)
        self._write(self._type, partial(set_keywords, keywords=keywords), is_typing=False)

    def _require(self, is_required: bool) -> None:
        self._write(self._type, partial(set_required, is_required=is_required), is_typing=False)

    def _set(self, keyword: str) -> None:
        field = self._keywords[keyword]
        try:
            keywords = _keywords_for(self._shown.schema, keyword, field.input.value())
        except EditError as error:
            field.flag(f"Not written: {error}.")
        else:
            self._write(field, partial(set_keywords, keywords=keywords))

    def _write(self, field: Field, change: Callable[..., list[TextEdit]], *, is_typing: bool = True) -> None:
        name, self._typing_in = self._shown.name, field if is_typing else None
        step = (field, self._owner, name) if is_typing else None
        try:
            field.flag("")
            self._documents.change_tool(partial(change, name=name), typing_in=step)
        except EditError as error:
            self._required.setChecked(self._shown.is_required)
            field.flag(f"Not written: {error}.")
        finally:
            self._typing_in = None


def _text_of(schema: Schema, keyword: str) -> str:
    if keyword == "enum":
        return "\n".join(map(as_text, choices_of(schema)))
    return as_text(schema[keyword]) if keyword in schema else ""


def _keywords_for(schema: Schema, keyword: str, text: str) -> Schema:
    """What a field's text means. One that would spoil the schema raises `EditError`."""
    if keyword == "enum":
        return with_choices(schema, [line.strip() for line in text.split("\n") if line.strip()])
    if not text:
        return {keyword: None}
    if keyword == "default":
        return {keyword: Shape({"allOf": [{} if "enum" in schema else {"type": "string"}, schema]}).converted(text)}
    if keyword == "pattern":
        try:
            regex.compile(text)
        except (regex.error, RecursionError) as error:
            raise EditError(f"it is no regular expression: {error}") from None
        return {keyword: text}
    number = Shape({"type": "number"}).converted(text)
    if isinstance(number, str) or not math.isfinite(float(text)):
        raise EditError("it is not a number")
    return {keyword: number}


def _default_fault(schema: Schema) -> str:
    from gptstudio.formats.shapes import SchemaError
    from gptstudio.formats.validation import faults_in

    with suppress(SchemaError):
        return next((f"This {fault.predicate}." for fault in faults_in(schema, schema["default"])), "")
    return ""
