"""What is wrong with a JSON Schema that a person has written. This module is slow to import."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from jsonschema import FormatChecker
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012, specification_with
from regress import RegressError

from gptstudio.formats.json_values import Place, ValueFault, dumps, leaves, loads
from gptstudio.formats.patterns import compiled
from gptstudio.formats.shapes import Schema, SchemaError, Shape
from gptstudio.formats.validation import dialect_of, explained, faults_in

_ANNOTATIONS = (
    *("title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly", "nullable", "enumNames"),
    *("$schema", "$id", "$anchor", "$comment", "$defs", "definitions", "then", "else", "minContains", "maxContains"),
    *("example", "exclusiveMinimum", "exclusiveMaximum"),
)
_NAMED_PARTS = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")
_OTHER_PARTS = (
    *("items", "prefixItems", "contains", "additionalProperties", "propertyNames"),
    *("allOf", "anyOf", "oneOf", "not", "if", "then", "else"),
)


def faults_of_schema(schema: Schema, *, is_of_input: bool = True) -> tuple[ValueFault, ...]:
    """What keeps a schema from validating a tool's input, or else its result. The places are within the schema."""
    return _faults_of(dumps(schema), is_of_input)


def faults_of_defaults(schema: Schema) -> Iterator[ValueFault]:
    for place, part in _parts(schema):
        if "default" in part:
            with suppress(SchemaError):
                for fault in faults_in(schema, Shape(part, schema).with_defaults(part["default"]), part)[:1]:
                    yield fault._replace(place=(*place, "default", *fault.place))


def unknown_keywords(schema: Schema) -> Iterator[tuple[Place, list[str]]]:
    """Where a keyword means nothing, with those that it may have been meant as."""
    known = [*dialect_of(schema).VALIDATORS, *_ANNOTATIONS]
    return (((*place, key), known) for place, part in _parts(schema) for key in part if key not in known)


@lru_cache(64)
def _faults_of(text: str, is_of_input: bool) -> tuple[ValueFault, ...]:
    """This takes a millisecond for each property, and is asked at each call of the tool."""
    schema = loads(text)
    dialect, formats = dialect_of(schema), FormatChecker(())
    formats.checks("regex", (RegressError, ValueError))(lambda pattern: bool(compiled(str(pattern))))
    validator = dialect(dialect.META_SCHEMA, format_checker=formats, registry=Registry())
    try:
        return tuple(explained(validator.iter_errors(schema), {}) or _misfits(schema, is_of_input))
    except RecursionError:
        return (ValueFault(("properties",), "is nested too deep to be checked"),)


def _misfits(schema: Schema, is_of_input: bool) -> Iterator[ValueFault]:
    """What JSON Schema allows, but a tool cannot use."""
    if is_of_input and "type" in schema and Shape(schema).type != "object":
        yield ValueFault(("type",), "must be object, since the parameters belong under 'properties'")
    for place, leaf in leaves(schema):
        if isinstance(leaf, float) and math.isinf(leaf):
            yield ValueFault(place, "is too large a number")
    resource = specification_with(str(schema.get("$schema")), default=DRAFT202012).create_resource(schema)
    resolver = Registry[Schema]().resolver_with_root(resource)
    for place, part in _parts(schema):
        try:
            resolver.lookup(part.get("$ref", "#"))
        except (Unresolvable, ValueError, TypeError, AttributeError):
            yield ValueFault((*place, "$ref"), "leads nowhere within the schema, and nothing is fetched")


def _parts(schema: object, place: Place = ()) -> Iterator[tuple[Place, Schema]]:
    if isinstance(schema, list):
        for index, each in enumerate(schema):
            yield from _parts(each, (*place, index))
    elif isinstance(schema, dict):
        yield place, schema
        for key, value in schema.items():
            if key in _NAMED_PARTS and isinstance(value, dict):
                yield from (part for name, each in value.items() for part in _parts(each, (*place, key, name)))
            elif key in _OTHER_PARTS:
                yield from _parts(value, (*place, key))
