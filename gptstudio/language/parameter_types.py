"""The types that the Parameters editor offers, each as the keywords of JSON Schema that make it."""

from typing import Any, NamedTuple

from gptstudio.formats.json_values import as_text
from gptstudio.formats.shapes import Schema, Shape
from gptstudio.language.choices import choices_in

_TELLING = ("type", "format", "enum", "items", "uniqueItems")
_OPAQUE = ("$ref", "allOf", "anyOf", "oneOf", "const")


class ParameterType(NamedTuple):
    title: str
    keywords: Schema
    takes: tuple[str, ...] = ("default",)
    """The further keywords that the editor asks for. `enum` stands for the choices, wherever those are written."""


TEXT = ParameterType("Text", {}, ("default", "pattern"))
CHOICE = ParameterType("Choice", {"enum": []}, ("enum", "default"))
CHOICES = ParameterType("Several choices", {"type": "array", "items": {"enum": []}}, ("enum", "default"))
OTHER = ParameterType("As written in the file", {}, ())
TYPES = (
    TEXT,
    ParameterType("Whole number", {"type": "integer"}, ("default", "minimum", "maximum")),
    ParameterType("Number", {"type": "number"}, ("default", "minimum", "maximum")),
    ParameterType("True or false", {"type": "boolean"}),
    CHOICE,
    CHOICES,
    ParameterType("Date", {"type": "string", "format": "date"}),
    ParameterType("Date and time", {"type": "string", "format": "date-time"}),
    ParameterType("Secret", {"type": "string", "format": "password"}, ()),
    ParameterType("List of texts", {"type": "array", "items": {"type": "string"}}),
    ParameterType("List of numbers", {"type": "array", "items": {"type": "number"}}),
    ParameterType("Object", {"type": "object"}),
)


def type_of_parameter(schema: object) -> ParameterType:
    if not isinstance(schema, dict) or any(key in schema for key in _OPAQUE):
        return OTHER
    if isinstance(schema.get("enum"), list):
        return CHOICE
    told = {key: schema[key] for key in ("type", "format", "items") if key in schema}
    if isinstance(items := told.get("items"), dict) and isinstance(items.get("enum"), list):
        return CHOICES
    if told == {"type": "string"}:
        return TEXT
    return next((each for each in TYPES if each.keywords == told), OTHER)


def choices_of(schema: Schema) -> list[Any]:
    kind = type_of_parameter(schema)
    return list((schema if kind is CHOICE else schema["items"])["enum"]) if kind in (CHOICE, CHOICES) else []


def with_choices(schema: Schema, texts: list[str]) -> Schema:
    """The keywords that give a parameter these choices. One that is there keeps its type, as a number does."""
    is_several = type_of_parameter(schema) is CHOICES
    shape = Shape(schema["items"] if is_several else schema)
    known = {as_text(value): value for value in choices_of(schema)}
    values = [known.get(text, shape.converted(text) if shape.type else text) for text in dict.fromkeys(texts)]
    return {"items": schema["items"] | {"enum": values}} if is_several else {"enum": values}


def retyped(schema: object, new: ParameterType, description: str) -> Schema:
    """The keywords that turn a parameter into another type. None stands for one to remove."""
    old = schema if isinstance(schema, dict) else {}
    constraints = (key for each in TYPES for key in each.takes if key not in new.takes)
    changes: Schema = dict.fromkeys(key for key in (*_TELLING, *_OPAQUE, *constraints) if key in old) | new.keywords
    if "enum" in new.takes:
        values = choices_of(old) or choices_in(description)
        changes |= {"items": {"enum": values}} if new is CHOICES else {"enum": values}
    if "default" in old and "default" in new.takes:
        shape = Shape({key: value for key, value in changes.items() if value is not None} or {"type": "string"})
        default = shape.converted(as_text(old["default"]))
        changes["default"] = default if shape.fits(default) else None
    return changes
