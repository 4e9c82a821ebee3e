"""A document's schemas as plain JSON Schema, with each `$ref` put in its place."""

import re
from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple

from gptstudio.formats.json_values import is_container, is_number
from gptstudio.formats.schema_size import Named
from gptstudio.formats.shapes import Overlapping, Schema, Shape, all_of
from gptstudio.kinds.openapi.parts import DocumentError, Members, Part, as_text
from gptstudio.kinds.openapi.refs import REF, REF_DEPTH_LIMIT, Refs

NODE_LIMIT = 50_000
_NESTING_LIMIT = 100
_TYPES = ("string", "number", "integer", "boolean", "array", "object", "null")
_ONE_SCHEMA = {"items", "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames"}
_ONE_SCHEMA |= {"unevaluatedItems", "unevaluatedProperties", "contentSchema"}
_SCHEMA_LISTS = {"anyOf", "oneOf", "prefixItems"}
_SCHEMA_MAPS = {"properties", "patternProperties", "dependentSchemas"}
_BOUNDS = {"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"}
_COUNTS = (bound + what for bound in ("min", "max") for what in ("Length", "Items", "Properties", "Contains"))
_TEXTS = ("title", "description", "format", "pattern", "contentMediaType", "contentEncoding")
_VALUES: dict[str, Callable[[Any], bool]] = {
    **dict.fromkeys(_TEXTS, lambda value: isinstance(value, str)),
    **dict.fromkeys(("readOnly", "writeOnly", "deprecated", "uniqueItems"), lambda value: isinstance(value, bool)),
    **dict.fromkeys(("examples", "required"), lambda value: isinstance(value, list)),
    "enum": lambda value: isinstance(value, list) and bool(value),  # A generator may leave it empty.
    **dict.fromkeys(("default", "const"), lambda _: True),
    **dict.fromkeys(_BOUNDS, lambda value: isinstance(value, int | float)),
    **dict.fromkeys(_BOUNDS.values(), is_number),
    **dict.fromkeys(_COUNTS, lambda value: type(value) is int and value >= 0),
    "multipleOf": lambda value: is_number(value) and value > 0,
    "dependentRequired": lambda value: (
        isinstance(value, dict) and all(isinstance(each, list) for each in value.values())
    ),
}
"""The keywords that hold no schema, with a test of their values. Any other keyword or value is left out."""
_RULES = {key for key in _VALUES if key.startswith(("min", "max", "exclusive", "multiple", "pattern"))}
_NO_INPUT_SCHEMA = ("example", "examples", "enum", "const", "default", "responses", "links", "mapping", "scopes")
_NUMBER = Shape({"type": "number"})


class _Made(NamedTuple):
    value: Any
    nodes: int = 1
    """How many values it would take to write it out."""
    refs: int = 0
    """The longest chain of `$ref`s within it."""
    depth: int = 0
    is_cut: bool = False
    """Whether a `$ref` within it became `{}`, which depends on the way that led here."""
    hidden: frozenset[str] = frozenset()
    """The read-only properties that it has lost."""


class Inliner:
    """An inliner makes the schemas of one operation. `made` is shared by all of a document's.

    What has been made once is used again, and only counted. So aliases or `$ref`s that double at each step are
    refused after as many steps as they have lines.
    """

    _hiding = "readOnly"
    """The keyword of the properties that are left out."""

    def __init__(self, refs: Refs, made: dict[Hashable, Any], operation: Members) -> None:
        self._refs = refs
        self._made: dict[Hashable, tuple[Any, _Made]] = made
        self._operation = operation
        self._entered: list[int] = []
        self._nodes = 0
        self._within: list[list[_Made]] = [[]]
        """For each value that is being made, what has been made for it so far."""

    def schema(self, written: Any) -> Schema:
        if isinstance(written, Members) and REF not in written and not any(map(is_container, written.values())):
            # A large document spells out the same few parameters thousands of times.
            if (key := repr(dict(written))) not in self._made:
                self._made[key] = written, self._make(written, is_schema=True)
            value = self._made[key][1].value
        else:
            value = self._make(written, is_schema=True).value
        return value if isinstance(value, dict) else {}

    def _make(self, written: Any, *, is_schema: bool) -> _Made:
        if not isinstance(written, Members | list):
            made = _Made(written if not is_schema or isinstance(written, bool) else {})
            self._count(1, 0)
        elif (known := self._made.get((id(written), is_schema))) and len(self._entered) + known[
            1
        ].refs <= REF_DEPTH_LIMIT:
            made = known[1]
            self._count(made.nodes, made.depth)
        else:
            made = self._make_anew(written, is_schema=is_schema)
        self._within[-1].append(made)
        return made

    def _make_anew(self, written: Members | list[Any], *, is_schema: bool) -> _Made:
        before = self._nodes
        self._count(1, 0)
        self._within.append(inner := list[_Made]())
        value: Any
        hidden = frozenset[str]()
        if is_schema:
            value, hidden = self._schema(written) if isinstance(written, Members) else ({}, hidden)
        elif isinstance(written, Members):
            value = {key: self._value(item) for key, item in written.items()}
        else:
            value = list(map(self._value, written))
        self._within.pop()
        refs = max((each.refs for each in inner), default=0) + (is_schema and REF in written)
        depth = max((each.depth for each in inner), default=0) + 1
        made = _Made(value, self._nodes - before, refs, depth, any(each.is_cut for each in inner), hidden)
        if not made.is_cut:
            self._made[id(written), is_schema] = written, made  # It is kept, so that no other gets its id.
        return made

    def _count(self, nodes: int, depth: int) -> None:
        self._nodes += nodes
        if self._nodes > NODE_LIMIT:
            cause = f"with each $ref and alias expanded, its schema has more than the limit of {NODE_LIMIT:,} values"
            raise self._operation.fault(cause)
        if len(self._within) + depth > _NESTING_LIMIT:
            raise self._operation.fault(f"its schema is nested deeper than the limit of {_NESTING_LIMIT}")

    def _value(self, written: Any) -> Any:
        return self._make(written, is_schema=False).value

    def _inner(self, written: Any) -> Any:
        return self._make(written, is_schema=True).value

    def _schema(self, written: Members) -> tuple[Schema, frozenset[str]]:
        parts = [self._target(written)] if REF in written else []
        parts += [self._make(each, is_schema=True) for each in written.sequence("allOf")]
        schema = all_of([part.value for part in parts if isinstance(part.value, dict)], self._keywords(written))
        schema, hidden = _without(self._hiding, schema, frozenset[str]().union(*(part.hidden for part in parts)))
        schema = _or_null(schema) if True in (written.get("nullable"), written.get("x-nullable")) else schema
        # Authors write oneOf for "any of these kinds". Only among bare lists of names is "just one" surely meant.
        if any(not isinstance(each, dict) or each.keys() != {"required"} for each in schema.get("oneOf", ())):
            schema["oneOf"] = Overlapping(schema["oneOf"])
        return Named(schema, written.text(REF).rpartition("/")[2]) if REF in written else schema, hidden

    def _target(self, written: Members) -> _Made:
        target = self._refs.target(written)
        if id(target) in self._entered or len(self._entered) == REF_DEPTH_LIMIT:
            self._within[-1].append(cut := _Made({}, is_cut=True))
            return cut
        if not isinstance(target, Members | bool):
            raise written.fault(f"the $ref '{written[REF]}' leads to something that is no schema", REF)
        self._entered.append(id(target))
        made = self._make(target, is_schema=True)
        self._entered.pop()
        return made

    def _keywords(self, written: Members) -> Schema:
        schema = _type_of(written)
        for key, value in written.items():
            if key in _SCHEMA_MAPS and isinstance(value, Members):
                schema[key] = {name: self._inner(each) for name, each in value.items()}
            elif isinstance(value, list) and value and (key in _SCHEMA_LISTS or key == "items"):
                schema["prefixItems" if key == "items" else key] = list(map(self._inner, value))
            elif key in _ONE_SCHEMA:
                schema[key] = self._inner(value)
            elif key == "example":
                schema.setdefault("examples", [self._value(value)])
            elif key in _VALUES and _VALUES[key](meant := _unquoted(key, value)):
                schema[key] = self._value(meant)
        return _normalised(schema)


def unusable_rules(part: Part) -> Iterator[DocumentError]:
    """The bounds and patterns that no input is checked by, so that only the API can enforce them."""
    from gptstudio.formats.patterns import is_usable

    for holder in part.mappings(lambda key: key not in _NO_INPUT_SCHEMA and not key.startswith("x-")):
        for key in _RULES.intersection(holder):
            if isinstance(value := holder[key], Members | list) or value is None:
                continue  # It is a property of that name.
            if not _VALUES[key](_unquoted(key, value)) or (key == "pattern" and not is_usable(value)):
                wanted = "a regular expression as JavaScript has them" if key == "pattern" else "a fitting number"
                yield holder.fault(f"this {key} is not {wanted}, so no input is checked by it", key)


class _Referrer(Inliner):
    """It keeps each `$ref`, since the schemas of replies often lead to one another without end."""

    _hiding = "writeOnly"

    def __init__(self, refs: Refs, operation: Members, name_of: Callable[[Members], str]) -> None:
        super().__init__(refs, {}, operation)
        self._name_of = name_of

    def _target(self, written: Members) -> _Made:
        return _Made({REF: f"#/$defs/{self._name_of(written)}"})


class ReplySchemas:
    """The schemas that it makes share their `$defs`."""

    def __init__(self, refs: Refs) -> None:
        self._refs = refs
        self._names: dict[int, str] = {}
        self._definitions: dict[str, Schema] = {}
        self._waiting: list[tuple[str, Any]] = []

    def of(self, written: Any, operation: Members) -> Schema:
        schema = _Referrer(self._refs, operation, self._name_of).schema(written)
        while self._waiting:
            name, target = self._waiting.pop()
            self._definitions[name] = _Referrer(self._refs, operation, self._name_of).schema(target)
        return schema | {"$defs": self._definitions}

    def _name_of(self, reference: Members) -> str:
        if id(target := self._refs.target(reference)) not in self._names:
            name = re.sub(r"[^A-Za-z0-9.-]", "_", reference.text(REF).rpartition("/")[2])
            name += f"_{len(self._names)}" * (name in self._definitions)
            self._names[id(target)], self._definitions[name] = name, {}
            self._waiting.append((name, target))
        return self._names[id(target)]


def _type_of(written: Members) -> Schema:
    if written.get("type") == "file":
        return {"type": "string", "format": "binary"}
    listed = ["null" if each is None else each for each in written.sequence("type")] or [written.get("type")]
    types = list(dict.fromkeys(each for each in listed if each in _TYPES))
    return {"type": types[0] if len(types) == 1 else types} if types else {}


def _unquoted(key: str, value: Any) -> Any:
    """People put a number or a switch in quotes, as in `maximum: "100"`."""
    return _NUMBER.converted(value) if isinstance(value, str) and not _VALUES[key](value) else value


def _normalised(schema: Schema) -> Schema:
    """The keywords as JSON Schema has them, where OpenAPI 3.0 or YAML has them otherwise."""
    for exclusive, bound in _BOUNDS.items():
        if isinstance(schema.get(exclusive), bool) and schema.pop(exclusive) and bound in schema:
            schema[exclusive] = schema.pop(bound)
    if schema.get("type") == "string":
        if "enum" in schema:
            schema["enum"] = [as_text(each) or each for each in schema["enum"]]
        if "default" in schema:
            schema["default"] = as_text(schema["default"]) or schema["default"]
    elif schema.get("type") in ("integer", "number", "boolean"):
        shape = Shape({"type": schema["type"]})
        if "enum" in schema:
            schema["enum"] = [shape.converted(each) if isinstance(each, str) else each for each in schema["enum"]]
        if isinstance(schema.get("default"), str) and shape.fits(default := shape.converted(schema["default"])):
            schema["default"] = default
    elif schema.get("type") == "array" and not any(isinstance(each, list) for each in schema.get("enum", [[]])):
        # No list could be one of these, so they are the choices for its items.
        items = schema.get("items")
        schema["items"] = {"enum": schema.pop("enum")} | (items if isinstance(items, dict) else {})
    if "required" in schema:
        schema["required"] = _names(schema["required"])
    if "dependentRequired" in schema:
        schema["dependentRequired"] = {name: _names(others) for name, others in schema["dependentRequired"].items()}
    return schema


def _names(listed: list[Any]) -> list[str]:
    return list(dict.fromkeys(map(as_text, listed)))


def _without(keyword: str, schema: Schema, hidden: frozenset[str]) -> tuple[Schema, frozenset[str]]:
    properties = schema.get("properties", {})
    hidden |= {name for name, each in properties.items() if isinstance(each, dict) and each.get(keyword)}
    if hidden and properties:
        schema["properties"] = {name: each for name, each in properties.items() if name not in hidden}
    if hidden and "required" in schema:
        schema["required"] = [name for name in schema["required"] if name not in hidden]
    return schema, hidden


def _or_null(schema: Schema) -> Schema:
    if REF in schema or "allOf" in schema:
        return {"anyOf": [schema, {"type": "null"}]}
    if types := schema.get("type"):
        schema["type"] = list(dict.fromkeys([*([types] if isinstance(types, str) else types), "null"]))
    for key, null in (("enum", None), ("anyOf", {"type": "null"}), ("oneOf", {"type": "null"})):
        if key in schema and null not in schema[key]:
            schema[key] = [*schema[key], null]
    return schema
