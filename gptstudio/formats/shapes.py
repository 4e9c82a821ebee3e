"""What a JSON Schema says of one value, once its `$ref`, `allOf` and ways of allowing null are seen through.

A shape reads only its own level, and makes those below on demand, so a recursive schema costs nothing. It takes any
schema, however faulty: what it cannot understand allows any value. `formats.validation` checks a value.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, reduce
from typing import Any, NamedTuple, TypeVar
from urllib.parse import unquote

from gptstudio.formats.json_values import as_text, is_same, loads, type_of
from gptstudio.formats.spelling import closest_match, did_you_mean

Schema = dict[str, Any]
T = TypeVar("T")

_TYPES = ("string", "integer", "number", "boolean", "array", "object")
_TELLING_KEYWORDS = {
    "object": ("properties", "additionalProperties"),
    "array": ("items", "prefixItems", "minItems", "maxItems"),
    "number": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    "string": ("pattern", "minLength", "maxLength", "format"),
}
_ALTERNATIVES = ("oneOf", "anyOf")
_RECONCILED = {"title", "description", "default", "examples", "deprecated", "properties", "required"}
_COMPOSING = ("$ref", "allOf", *_ALTERNATIVES)
_PLAIN_KEYWORDS = {*_RECONCILED, "type", "enum"}
_MOST_PARTS = 1000
# People write +3, 007 and .5, which JSON does not.
_LOOSE_NUMBER = r"(?P<sign>[-+]?)(?=\.?\d)0*+(?P<whole>\d*+)(?P<part>\.\d*+|)"


class SchemaError(Exception):
    """The schema is too faulty to validate a value by."""


class OfferedAsText(dict[str, Any]):
    """The schema of a parameter that takes any value. Its `type` is there only for forms and models."""

    @property
    def written(self) -> Schema:
        return {key: value for key, value in self.items() if key != "type"}


class Overlapping(list[Any]):
    """The alternatives of a `oneOf` that a value may fit several of: what tells them apart is not in the schema."""


class Choice(NamedTuple):
    value: Any
    title: str


class Shape:
    def __init__(self, schema: object, root: object = None, decided: frozenset[int] = frozenset()) -> None:
        """A `$ref` points into `root`, which is the schema itself unless given.

        `decided` has the ids of the schemas that this one is an alternative of. It may refer back to them.
        """
        self._decided = decided
        self.root = schema if root is None else root
        self.is_nullable = False
        self._name = ""
        self._options: list[Schema] = []
        merged = reduce(_merged, reversed(list(self._parts(schema))), Schema())
        self._is_composed = schema is False or not merged.keys().isdisjoint(_COMPOSING)
        self.keywords = {key: value for key, value in merged.items() if key not in _COMPOSING}
        """The keywords of the schema, and of all that it refers to or is made of. The outermost wins."""

    def get(self, keyword: str, otherwise: T) -> T:
        """A keyword's value, if that has the type of `otherwise`."""
        value = self.keywords.get(keyword)
        return value if isinstance(value, type(otherwise)) else otherwise

    @cached_property
    def type(self) -> str:
        """The one type that is allowed beside null. It is blank if several are."""
        return self._types[0] if len(self._types) == 1 else ""

    @property
    def takes_any_type(self) -> bool:
        return not (self._types or self.variants)

    @property
    def says_nothing(self) -> bool:
        return not (self.keywords or self._options)

    @property
    def title(self) -> str:
        """A name for this shape among its alternatives."""
        constant = next(iter(self.constants.values()), None)
        return self.get("title", "") or (constant if isinstance(constant, str) else "") or self._name

    @cached_property
    def choices(self) -> list[Choice]:
        """All the values that are allowed beside null, if the schema lists them."""
        if "const" in self.keywords:
            listed = [Choice(self.keywords["const"], self.get("title", ""))]
        elif values := _listed(self.keywords.get("enum")):
            titles = dict(enumerate(self.get("enumNames", list[Any]())))
            listed = [Choice(value, str(titles.get(index, ""))) for index, value in enumerate(values)]
        else:
            options = [Shape(option, self.root) for option in self._options]
            are_listed = all("const" in each.keywords or each.get("enum", []) for each in options)
            listed = [choice for each in options for choice in each.choices] if are_listed else []
        return [Choice(value, title or as_text(value) or '""') for value, title in listed if value is not None]

    @cached_property
    def variants(self) -> list["Shape"]:
        """The shapes that a value may have, if there are several that differ in more than their constraints."""
        if self.choices:
            return []
        shared = {key: value for key, value in self.keywords.items() if key not in ("title", "description", "default")}
        telling = ("type", "properties", "items", "$ref", "allOf", "enum", "const", "format", *_ALTERNATIVES)
        if any(key in option for option in self._options for key in telling):
            options = self._options
        else:
            options = [{"type": each} for each in self._types] if len(self._types) > 1 else []
        return [Shape({"allOf": [shared, option]}, self.root, self._decided) for option in options]

    @cached_property
    def properties(self) -> Schema:
        """The schemas of an object's members, as written. `member` gives their shapes."""
        return self.get("properties", Schema())

    @cached_property
    def required(self) -> frozenset[str]:
        return frozenset(_names(self.keywords.get("required")))

    @cached_property
    def constants(self) -> dict[str, Any]:
        """The members that can have only one value, as does one that tells an object from its alternatives."""
        members = {name: self.member(name).choices for name in self.properties}
        return {name: choices[0].value for name, choices in members.items() if len(choices) == 1}

    def member(self, name: str) -> "Shape":
        if name not in self.properties and (known := [each for each in self.variants if name in each.properties]):
            return Shape({"anyOf": [each.properties[name] for each in known]}, self.root)
        return Shape(self.properties.get(name, self.keywords.get("additionalProperties")), self.root)

    @cached_property
    def names(self) -> list[str]:
        """The members that an object's schema names anywhere, as in one of its alternatives or conditions."""
        parts = [*self._options, self.keywords.get("then"), self.keywords.get("else")]
        parts += self.get("dependentSchemas", Schema()).values()
        inner = (
            Shape(part, self.root, self._decided | {id(part)})
            for part in parts
            if part and id(part) not in self._decided
        )
        return list(
            dict.fromkeys([*self.properties, *sorted(self.required), *(name for each in inner for name in each.names)])
        )

    @cached_property
    def is_open(self) -> bool:
        """Whether an object is meant to have members that its schema does not name.

        JSON Schema allows those unless it forbids them, but beside a list of properties they are most likely slips.
        """
        said = self.keywords.get("additionalProperties", self.keywords.get("unevaluatedProperties"))
        if said is not None or "patternProperties" in self.keywords:
            return said is not False or "patternProperties" in self.keywords
        return any(each.is_open for each in self.variants) or not ("properties" in self.keywords or self.names)

    def allows_name(self, name: str) -> bool:
        return name in self.properties or name in self.names or self.is_open

    def plainly_allows(self, value: Any) -> bool:
        """Whether a value is valid by types and choices, with no other rule to check. That needs no validator."""
        if self._is_composed or self.keywords.keys() - _PLAIN_KEYWORDS or self.keywords.get("enum") == []:
            return False
        if self.keywords.get("type") not in (*_TYPES, None) or not (self._has_type_of(value) and self.fits(value)):
            return False
        if not isinstance(value, dict):
            return True
        return self.required <= value.keys() and all(self.member(name).plainly_allows(value[name]) for name in value)

    @cached_property
    def item(self) -> "Shape":
        return Shape(None if "prefixItems" in self.keywords else self.keywords.get("items"), self.root)

    def fits(self, value: Any) -> bool:
        """Whether a value is of this shape's kind. It may still break a constraint, or have members that do not fit."""
        if self.choices:
            return any(is_same(choice.value, value) for choice in self.choices)
        if self.variants:
            return any(variant._has_type_of(value) for variant in self.variants)
        return self._has_type_of(value)

    def variant_for(self, value: Any) -> int:
        """Which of the variants is most like a value."""

        def likeness(variant: Shape) -> tuple[int, ...]:
            members = value if isinstance(value, dict) else {}
            told = sum(is_same(members.get(name), constant) for name, constant in variant.constants.items())
            known, lacking = len(members.keys() & variant.properties), len(variant.required - members.keys())
            return variant.fits(value), told, known, -lacking

        return max(range(len(self.variants)), key=lambda index: likeness(self.variants[index]))

    def converted(self, text: str) -> Any:
        """The value that a text stands for, as in `--arg`: JSON, unless a string is allowed or it is not JSON."""
        if listed := [choice.value for choice in self.choices if as_text(choice.value) == text]:
            return listed[0]
        # A string that may only be one of some words is no reason to take any other text for a string.
        if any("string" in each._types and (each is self or not each.choices) for each in self.variants or [self]):
            return text
        with suppress(ValueError):
            return loads(text.lower() if self.type == "boolean" else text)
        if self.type in ("integer", "number") and (number := re.fullmatch(_LOOSE_NUMBER, text.strip())):
            with suppress(ValueError):
                return loads(f"{number['sign'].strip('+')}{number['whole'] or 0}{number['part'].rstrip('.')}")
        return text

    def with_defaults(self, value: Any, *, only_required: bool = False) -> Any:
        """The value, with a default in each gap of the objects that it has."""
        shape = self.variants[self.variant_for(value)] if self.variants and self.fits(value) else self
        if isinstance(value, list) and not shape.item.says_nothing:
            return [shape.item.with_defaults(item, only_required=only_required) for item in value]
        if not isinstance(value, dict):
            return value
        filled = dict(value)
        for name in shape.properties:
            if name in value:
                filled[name] = shape.member(name).with_defaults(value[name], only_required=only_required)
            elif (name in shape.required or not only_required) and "default" in shape.member(name).keywords:
                filled[name] = shape.member(name).keywords["default"]
        return filled

    @cached_property
    def _types(self) -> list[str]:
        found = [each for each in _TYPES if each in _listed(self.keywords.get("type"))]
        if not found and self.choices:
            found = list(dict.fromkeys(type_of(choice.value) for choice in self.choices))
        elif not found:
            found = [name for name, keys in _TELLING_KEYWORDS.items() if any(key in self.keywords for key in keys)][:1]
        return [each for each in found if each != "integer" or "number" not in found]

    def _has_type_of(self, value: Any) -> bool:
        kind = type_of(value)
        return not self._types or kind in self._types or (kind == "integer" and "number" in self._types)

    def _parts(self, schema: object) -> Iterator[Schema]:
        """The schemas that all apply, the winning one first. Each comes once, which also ends a ring of references."""
        seen: dict[int, Schema] = {}
        waiting = [schema]
        while waiting and len(seen) < _MOST_PARTS:
            if not isinstance(part := waiting.pop(), dict) or id(part) in seen:
                continue
            seen[id(part)] = part
            yield part
            inner = [self._referred(part.get("$ref")), *_listed(part.get("allOf"))]
            options = [each for key in _ALTERNATIVES for each in _listed(part.get(key)) if isinstance(each, dict)]
            others = [each for each in options if each.get("type") != "null" and each.get("enum") != [None]]
            self.is_nullable |= len(others) < len(options) or part.get("nullable") is True
            self.is_nullable |= "null" in _listed(part.get("type")) or None in _listed(part.get("enum"))
            if len(others) < 2:
                inner += others
            elif not (self._options or id(part) in self._decided):
                self._options, self._decided = others, self._decided | {id(part)}
            waiting += inner

    def _referred(self, reference: object) -> object:
        with suppress(LookupError):
            if isinstance(reference, str) and (reference == "#" or reference.startswith("#/")):
                found = pointed_at(self.root, reference[1:])
                self._name = self._name or unquote(reference[1:].rpartition("/")[2])
                return found
        return None


def pointed_at(root: object, pointer: str) -> Any:
    """What a JSON pointer leads to, as it stands after the `#` of a `$ref`. Raises a `LookupError` in words."""
    from referencing import Registry, Resource  # Most schemas have no `$ref`, and need not wait for this.
    from referencing.exceptions import Unresolvable

    with suppress(Unresolvable, TypeError, ValueError):
        return Resource.opaque(root).pointer(pointer, Registry[Any]().resolver()).contents
    above, _, key = pointer.rpartition("/")
    known = pointed_at(root, above)
    key = unquote(key).replace("~1", "/").replace("~0", "~")
    raise LookupError(
        f"there is no '{key}'{did_you_mean(closest_match(key, known if isinstance(known, dict) else ()))}"
    )


def all_of(parts: list[Schema], own: Schema) -> Schema:
    """One schema for all of these, so that a form or a model sees one object. Those that disagree stay apart."""
    joined: Schema = {}
    for part in (*parts, own):
        if any(joined[key] != part[key] for key in joined.keys() & part.keys() - _RECONCILED):
            return own | {"allOf": [*_listed(own.get("allOf")), *parts]}
        joined = _merged(joined, part)
    return joined


def _merged(first: Schema, second: Schema) -> Schema:
    """The keywords of both. Properties and required names add up, and otherwise the second wins."""
    merged = first | second
    if "required" in first and "required" in second:
        merged["required"] = list(dict.fromkeys(_names(first["required"]) + _names(second["required"])))
    if isinstance(one := first.get("properties"), dict) and isinstance(other := second.get("properties"), dict):
        both = (name for name in other if isinstance(one.get(name), dict) and isinstance(other[name], dict))
        merged["properties"] = one | other | {name: all_of([one[name]], other[name]) for name in both}
    return merged


def _names(listed: object) -> list[str]:
    return [name for name in _listed(listed) if isinstance(name, str)]


def _listed(value: object) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]
