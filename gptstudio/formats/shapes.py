"""What a JSON Schema says of one value, once its `$ref`, `allOf` and ways of allowing null are seen through.

A shape reads only its own level, and makes those below on demand, so a recursive schema costs nothing. It takes any
schema, however faulty: what it cannot understand allows any value. `language.validation` is the judge of a value.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple, TypeVar
from urllib.parse import unquote

from gptstudio.formats.json_values import as_text, is_same, loads, type_of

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
_MOST_PARTS = 1000
# People write +3, 007 and .5, which JSON does not.
_LOOSE_NUMBER = r"(?P<sign>[-+]?)(?=\.?\d)0*+(?P<whole>\d*+)(?P<part>\.\d*+|)"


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
        self.keywords: Schema = {}
        """The keywords of the schema, and of all that it refers to or is made of. The outermost wins."""
        self.is_nullable = False
        self._name = ""
        self._options: list[Schema] = []
        for part in self._parts(schema):
            self._merge(part)

    def get(self, keyword: str, otherwise: T) -> T:
        """A keyword's value, if that has the type of `otherwise`."""
        value = self.keywords.get(keyword)
        return value if isinstance(value, type(otherwise)) else otherwise

    @cached_property
    def type(self) -> str:
        """The one type that is allowed beside null. It is blank if several are."""
        return self._types[0] if len(self._types) == 1 else ""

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
        elif values := self.get("enum", list[Any]()):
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
        return [Shape({"allOf": [option, shared]}, self.root, self._decided) for option in options]

    @cached_property
    def properties(self) -> Schema:
        """The schemas of an object's members, as written. `member` gives their shapes."""
        return self.get("properties", Schema())

    @cached_property
    def required(self) -> frozenset[str]:
        return frozenset(self.get("required", list[str]()))

    @property
    def constants(self) -> dict[str, Any]:
        """The members that can have only one value, as does one that tells an object from its alternatives."""
        members = {name: self.member(name).choices for name in self.properties}
        return {name: choices[0].value for name, choices in members.items() if len(choices) == 1}

    def member(self, name: str) -> "Shape":
        return Shape(self.properties.get(name, self.keywords.get("additionalProperties")), self.root)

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

    def with_defaults(self, value: Any) -> Any:
        """The value, with a default in each gap of the objects that it has."""
        if self.variants and self.fits(value):
            return self.variants[self.variant_for(value)]._filled(value)
        return self._filled(value)

    def _filled(self, value: Any) -> Any:
        if isinstance(value, list):
            return value if self.item.says_nothing else [self.item.with_defaults(item) for item in value]
        if not isinstance(value, dict):
            return value
        filled = dict(value)
        for name in self.properties:
            member = self.member(name)
            if name in value:
                filled[name] = member.with_defaults(value[name])
            elif "default" in member.keywords:
                filled[name] = member.keywords["default"]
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
        """The schemas that all apply. Each comes once, which also ends a ring of references."""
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
            self.is_nullable |= len(others) < len(options)
            if len(others) < 2:
                inner += others
            elif not (self._options or id(part) in self._decided):
                self._options, self._decided = others, self._decided | {id(part)}
            waiting += reversed(inner)

    def _referred(self, reference: object) -> object:
        if not isinstance(reference, str) or not (reference == "#" or reference.startswith("#/")):
            return None
        found: Any = self.root
        steps = [unquote(step).replace("~1", "/").replace("~0", "~") for step in reference.split("/")[1:]]
        try:
            for step in steps:
                found = found[int(step)] if isinstance(found, list) else found[step]
        except (LookupError, TypeError, ValueError):
            return None
        self._name = self._name or "".join(steps[-1:])
        return found

    def _merge(self, part: Schema) -> None:
        self.is_nullable |= (
            part.get("nullable") is True or "null" in _listed(part.get("type")) or None in _listed(part.get("enum"))
        )
        for key, value in part.items():
            if key == "properties" and isinstance(value, dict):
                known = self.get(key, Schema())
                both = {name: {"allOf": [known[name], value[name]]} for name in known.keys() & value.keys()}
                self.keywords[key] = known | value | both
            elif key == "required":
                names = [name for name in _listed(value) if isinstance(name, str)]
                self.keywords[key] = [*self.get(key, list[str]()), *names]
            elif key == "enum":
                self.keywords.setdefault(key, _listed(value))
            elif key not in ("$ref", "allOf", *_ALTERNATIVES):
                self.keywords.setdefault(key, value)


def _listed(value: object) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]
