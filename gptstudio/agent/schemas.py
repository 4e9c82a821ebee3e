"""A tool's schema in forms that services take. These may allow more: an input is checked by the whole schema."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from gptstudio.formats.schema_size import NAMED_PARTS, OTHER_PARTS
from gptstudio.formats.shapes import Schema, Shape, pointed_at

_NOT_AT_THE_TOP = ("oneOf", "anyOf", "allOf", "$ref", "not", "enum", "const")
_DEFINITIONS = ("$defs", "definitions")
_BOUNDS = {"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"}
_PLAIN_MEMBERS = 4000


def portable_schema(schema: Schema) -> Schema:
    """The schema as draft 2020-12, with a plain object at its top and `items` for every array."""
    return _Rewriter(schema).rewritten()


def plain_schema(schema: Schema) -> Schema:
    """Only types, descriptions, choices of words and what is required, for a service that refuses more."""
    return _plain(Shape(_flattened(schema), schema), _PLAIN_MEMBERS) | {"type": "object"}


class _Rewriter:
    def __init__(self, root: Schema) -> None:
        self._root = root
        self._names: dict[str, str] = {}
        self._moved: Schema = {}

    def rewritten(self) -> Schema:
        schema: Schema = self._part(_flattened(self._root))
        return schema | {"$defs": schema.get("$defs", {}) | self._moved} if self._moved else schema

    def _part(self, part: Any) -> Any:
        if isinstance(part, list):
            return [self._part(each) for each in part]
        if not isinstance(part, dict):
            return part
        new = _modern(part)
        for key, value in new.items():
            if key in NAMED_PARTS and isinstance(value, dict):
                new[key] = {name: self._part(each) for name, each in value.items()}
            elif key in OTHER_PARTS:
                new[key] = self._part(value)
            elif key == "$ref" and isinstance(value, str):
                new[key] = self._reference(value)
        return new

    def _reference(self, reference: str) -> str:
        """What is not a definition may be rewritten away from its place, so it becomes one."""
        steps = reference.split("/")
        if steps[0] != "#" or len(steps) == 1 or (len(steps) == 3 and steps[1] in _DEFINITIONS):
            return reference
        if reference not in self._names:
            name = self._names[reference] = f"part.{len(self._names) + 1}"
            self._moved[name] = {}
            with suppress(LookupError):
                self._moved[name] = self._part(pointed_at(self._root, reference.removeprefix("#")))
        return f"#/$defs/{self._names[reference]}"


def _modern(part: Schema) -> Schema:
    """One level of a schema, less the ways of older drafts."""
    new = {key: value for key, value in part.items() if key not in ("$schema", "additionalItems")}
    if isinstance(part.get("items"), list):
        new |= {"prefixItems": part["items"], "items": part.get("additionalItems", {})}
    if new.get("items") is False:
        new["maxItems"] = len(new.get("prefixItems", ()))
    types = new["type"] if isinstance(new.get("type"), list) else [new.get("type")]
    if ("array" in types or "items" in new) and not isinstance(new.get("items"), dict):
        new["items"] = {}
    for exclusive, inclusive in _BOUNDS.items():
        if isinstance(new.get(exclusive), bool) and new.pop(exclusive) and inclusive in new:
            new[exclusive] = new.pop(inclusive)
    if isinstance(new.get("required"), bool):
        del new["required"]
    return new


def _flattened(schema: Schema) -> Schema:
    """The members of all that the top is made of, and of its alternatives, as those of one object."""
    if not any(key in schema for key in _NOT_AT_THE_TOP):
        return {"type": "object", "properties": {}} | schema
    whole = Shape(schema)
    variants = list(_variants(whole))
    flat = {key: value for key, value in whole.keywords.items() if key not in _NOT_AT_THE_TOP}
    names = dict.fromkeys(name for shape in (whole, *variants) for name in shape.properties)
    flat |= {"type": "object", "properties": {name: _member(name, variants or [whole]) for name in names}}
    always = frozenset.intersection(*(each.required for each in variants or [whole]))
    flat["required"] = [name for name in names if name in always]
    # No schema is left to say which members go together, so words do.
    options = variants or [Shape(each, schema) for key in ("oneOf", "anyOf") for each in schema.get(key, ())]
    sets = list(dict.fromkeys(" and ".join(sorted(each.required - always)) for each in options))
    if len(sets) > 1 and all(sets):
        flat["description"] = f"{whole.get('description', '')} Give {', or '.join(sets)}.".lstrip()
    return flat


def _variants(shape: Shape) -> Iterator[Shape]:
    for variant in shape.variants:
        yield from _variants(variant) if variant.variants else [variant]


def _member(name: str, shapes: list[Shape]) -> Any:
    found = [shape.properties[name] for shape in shapes if name in shape.properties]
    # An alternative that only describes a member would allow any value, and so hide what the others say.
    telling = [each for each in found if not isinstance(each, dict) or each.keys() - {"description"}] or found
    options = [each for at, each in enumerate(telling) if each not in telling[:at]]
    return options[0] if len(options) == 1 else {"anyOf": options}


def _plain(shape: Shape, room: int) -> Schema:
    """References are written out, so the members share `room`, and what has none is only an object."""
    description = shape.get("description", "")
    shape = next(_variants(shape), shape)
    plain: Schema = {"type": shape.type or "string"} | ({"description": description} if description else {})
    if shape.type == "string" and shape.choices:
        plain["enum"] = [choice.value for choice in shape.choices]
    elif shape.type == "array":
        plain["items"] = _plain(shape.item, room // 2) if room else {}
    elif shape.type == "object" and len(shape.properties) < room:
        share = room // (len(shape.properties) + 1)
        plain["properties"] = {name: _plain(shape.member(name), share) for name in shape.properties}
        plain["required"] = [name for name in shape.properties if name in shape.required]
    return plain
