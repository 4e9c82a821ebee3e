"""Making a JSON Schema small enough for a model: writing what repeats once, and leaving out detail if it must."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from gptstudio.formats.shapes import Schema

NAMED_PARTS = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")
OTHER_PARTS = (
    *("items", "prefixItems", "contains", "additionalProperties", "propertyNames", "unevaluatedItems"),
    *("unevaluatedProperties", "allOf", "anyOf", "oneOf", "not", "if", "then", "else"),
)
_HOLDERS = frozenset(("enum", *NAMED_PARTS, *OTHER_PARTS))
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
        if key not in _HOLDERS:
            continue
        if key in NAMED_PARTS and isinstance(value, dict):
            result[key] = {name: changed(each) for name, each in value.items()}
        elif key in OTHER_PARTS:
            result[key] = changed(value)
    return result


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


class _Outline:
    """What equal parts have in common. Of an object or a list of choices, each use may have its own description."""

    def __init__(self, size: int, inner: list["_Outline"]) -> None:
        self.size: int = size + sum(each.size for each in inner)
        self.inner = inner


class _Part(NamedTuple):
    schema: Schema
    """It is kept, so that no other gets its id."""
    outline: _Outline
    inner: list["_Part"]


class Sharer:
    """It compares each part only once, since the schemas of one document have most of theirs in common."""

    def __init__(self) -> None:
        self._parts: dict[int, _Part] = {}
        self._outlines: dict[str, _Outline] = {}

    def with_definitions(self, schema: Schema) -> Schema:
        """A schema that has no `$ref`, with each part that it repeats under `$defs`. Its own properties stay put."""
        # A property that is a plain value, as most parameters are, holds nothing to share.
        nested: list[_Part] = []
        mapped(schema, lambda each: nested.append(self._part(each)) if _has_parts(each) else None)
        uses, descriptions = Counter(each.outline for each in nested), defaultdict[_Outline, set[str]](set)
        seen = {id(each): each for each in nested}
        for part in (waiting := list(seen.values())):
            if part.outline not in descriptions:
                uses.update(part.outline.inner)
            descriptions[part.outline].add(part.schema.get("description", ""))
            for each in part.inner:
                if id(each) not in seen:
                    seen[id(each)] = each
                    waiting.append(each)
        if not (shared := {each for each, count in uses.items() if count > 1 and each.size > _WORTH_A_REFERENCE}):
            return schema
        names: dict[_Outline, str] = {}
        definitions: Schema = {}

        def written(part: Schema) -> Schema:
            _, outline, inner = self._parts[id(part)]
            if outline not in shared:
                return mapped(part, written) if inner else part
            is_alike = len(descriptions[outline]) == 1
            if outline not in names:
                name = re.sub(r"[^A-Za-z0-9_.-]", "", part.name if isinstance(part, Named) else "") or "part"
                name = names[outline] = f"{name}-{len(names)}" if name in definitions else name
                definitions[name] = {}
                definitions[name] = mapped(part if is_alike else _bare(part), written)
            own = {"description": part["description"]} if "description" in part and not is_alike else {}
            return {"$ref": f"#/$defs/{names[outline]}"} | own

        result = mapped(schema, lambda part: mapped(part, written) if _has_parts(part) else part)
        return result | {"$defs": definitions} if definitions else result

    def _part(self, schema: Schema) -> _Part:
        if known := self._parts.get(id(schema)):
            return known
        inner: list[_Part] = []

        def outlined(each: Schema) -> object:
            inner.append(self._part(each))
            return each.get("description") if _has_parts(each) else None

        text = repr(mapped(_bare(schema), outlined) if _has_parts(schema) else schema)
        outlines = [each.outline for each in inner]
        outline = self._outlines.setdefault(f"{text}{[*map(id, outlines)]}", _Outline(len(text), outlines))
        return self._parts.setdefault(id(schema), _Part(schema, outline, inner))


def _has_parts(schema: Schema) -> bool:
    return not _HOLDERS.isdisjoint(schema)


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
