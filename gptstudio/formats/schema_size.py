"""Making a JSON Schema small enough for a model: writing what repeats once, and leaving out detail if it must."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

from gptstudio.formats.shapes import Schema

NAMED_PARTS = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")
OTHER_PARTS = (
    *("items", "prefixItems", "contains", "additionalProperties", "propertyNames", "unevaluatedItems"),
    *("unevaluatedProperties", "allOf", "anyOf", "oneOf", "not", "if", "then", "else"),
)
_WORTH_A_REFERENCE = 100
_NOTES = ("description", "examples", "title")
_SHORTENED = "This schema is shortened to fit, so nested values may have rules and members that it does not show."
_DEEPEST = 6


class Named(dict[str, Any]):
    """A schema that was put in the place of a reference, and remembers its name."""

    def __init__(self, schema: Schema, name: str) -> None:
        super().__init__(schema)
        self.name = name


def mapped(schema: Schema, change: Callable[[Schema], Any]) -> Schema:
    """A schema with each of those directly within it changed."""

    def changed(part: Any) -> Any:
        if isinstance(part, list):
            return type(part)(map(changed, part))
        return change(part) if isinstance(part, dict) else part

    result = dict(schema)
    for key, value in schema.items():
        if key in NAMED_PARTS and isinstance(value, dict):
            result[key] = {name: changed(each) for name, each in value.items()}
        elif key in OTHER_PARTS:
            result[key] = changed(value)
    return result


def with_definitions(schema: Schema) -> Schema:
    """A schema that has no `$ref`, with each part that it repeats under `$defs`. Its own properties stay in place."""
    return _Sharer().shared(schema)


def shortened(schema: Schema, limit: int) -> Schema:
    """What nested values say of themselves goes first, and then the deepest of them. The result says so."""
    if _size(schema) <= limit:
        return schema
    note = {"description": f"{schema.get('description', '')} {_SHORTENED}".lstrip()}
    for length in (120, 0):
        if _size(smaller := mapped(schema, partial(_with_short_notes, length=length, depth=0)) | note) <= limit:
            return smaller
    whole = smaller
    for depth in reversed(range(_DEEPEST)):
        if _size(smaller := _down_to(whole, depth)) <= limit:
            break
    return smaller


class _Sharer:
    """Equal parts get one number. Of an object or a list of choices, each use may have its own description."""

    def __init__(self) -> None:
        self._by_id: dict[int, int] = {}
        self._by_outline: dict[str, int] = {}
        self._sizes: list[int] = []
        self._uses = Counter[int]()
        self._descriptions: dict[int, set[str]] = defaultdict(set)
        self._names: dict[int, str] = {}
        self._definitions: Schema = {}

    def shared(self, schema: Schema) -> Schema:
        self._number(schema)
        if not any(map(self._is_shared, self._uses)):
            return schema
        result = mapped(schema, lambda part: mapped(part, self._written) if _has_parts(part) else part)
        return result | {"$defs": self._definitions} if self._definitions else result

    def _number(self, part: Schema) -> int:
        if (number := self._by_id.get(id(part))) is not None:
            return number
        inner: list[int] = []

        def outlined(each: Schema) -> object:
            inner.append(self._number(each))
            return inner[-1], each.get("description") if _has_parts(each) else None

        outline = repr(mapped(_bare(part), outlined))
        number = self._by_id[id(part)] = self._by_outline.setdefault(outline, len(self._sizes))
        if number == len(self._sizes):
            self._sizes.append(len(outline) + sum(self._sizes[each] for each in inner))
            self._uses.update(inner)
        self._descriptions[number].add(part.get("description", ""))
        return number

    def _is_shared(self, number: int) -> bool:
        return self._uses[number] > 1 and self._sizes[number] > _WORTH_A_REFERENCE

    def _written(self, part: Schema) -> Schema:
        if not self._is_shared(number := self._by_id[id(part)]):
            return mapped(part, self._written)
        is_alike = len(self._descriptions[number]) == 1
        if number not in self._names:
            name = re.sub(r"[^A-Za-z0-9_.-]", "", part.name if isinstance(part, Named) else "") or "part"
            name = self._names[number] = f"{name}-{len(self._names)}" if name in self._definitions else name
            self._definitions[name] = {}
            self._definitions[name] = mapped(part if is_alike else _bare(part), self._written)
        own = {"description": part["description"]} if "description" in part and not is_alike else {}
        return {"$ref": f"#/$defs/{self._names[number]}"} | own


def _has_parts(schema: Schema) -> bool:
    return "enum" in schema or any(key in NAMED_PARTS or key in OTHER_PARTS for key in schema)


def _bare(schema: Schema) -> Schema:
    return {key: value for key, value in schema.items() if key != "description"} if _has_parts(schema) else schema


def _size(schema: Schema) -> int:
    return len(json.dumps(schema, default=str))


def _with_short_notes(schema: Schema, length: int, depth: int) -> Schema:
    inner = mapped(schema, partial(_with_short_notes, length=length, depth=depth + 1))
    if not depth:
        return inner
    start = re.split(r"(?<=\.)\s|\n", str(schema.get("description", "")), maxsplit=1)[0][:length]
    return {key: value for key, value in inner.items() if key not in _NOTES} | ({"description": start} if start else {})


def _down_to(schema: Schema, depth: int) -> Schema:
    """Below that depth a value has only its type. With no depth left, the definitions go too."""

    def within(part: Schema, left: int) -> Schema:
        if not left:
            return {key: part[key] for key in ("type", *(["$ref"] if depth else [])) if key in part}
        # A looser alternative could overlap another, and a looser condition could forbid more.
        loose = {key: value for key, value in part.items() if key not in ("not", "if", "then", "else")}
        if "oneOf" in loose:
            loose["anyOf"] = loose.pop("oneOf")
        return mapped(loose, partial(within, left=left - 1))

    kept = {key: value for key, value in schema.items() if depth or key not in ("$defs", "definitions")}
    return mapped(kept, partial(within, left=depth))
