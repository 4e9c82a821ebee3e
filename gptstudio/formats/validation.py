"""What is wrong with a value by its JSON Schema, in plain words. This module is slow to import.

No message quotes the value, which may be a secret, and no reference is ever fetched.
"""

import datetime
import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from itertools import count, islice, product
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, ValidationError, validators
from referencing import Registry
from referencing.exceptions import Unresolvable
from regress import RegressError

from gptstudio.formats.json_values import ValueFault, as_text, dumps
from gptstudio.formats.patterns import Searcher
from gptstudio.formats.shapes import Overlapping, Schema, SchemaError, Shape
from gptstudio.formats.spelling import Speller, did_you_mean

Errors = Iterator[ValidationError]

_MOST_FAULTS = 100
_MOST_REFERENCES = 200_000
_PATTERN_SECONDS = 2
_MOST_LISTED = 20
_TYPES = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list in [brackets]",
    "object": "an object in {braces}",
    "null": "null",
}
_FORMATS = {
    "date": "a date such as 2030-12-31",
    "time": "a time such as 18:30:00Z",
    "date-time": "a date and time such as 2030-12-31T18:30:00Z",
    "email": "an e-mail address",
    "uri": "a whole address such as https://example.com",
    "uuid": "a UUID",
    "regex": "a regular expression as JavaScript has them",
    "ipv4": "an IPv4 address",
    "ipv6": "an IPv6 address",
}
_RULES = {
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "exclusiveMinimum": "must be more than {}",
    "exclusiveMaximum": "must be less than {}",
    "multipleOf": "must be a multiple of {}",
    "minLength": "must have at least {} character{s}",
    "maxLength": "must have at most {} character{s}",
    "minItems": "must have at least {} item{s}",
    "maxItems": "must have at most {} item{s}",
    "minProperties": "must have at least {} member{s}",
    "maxProperties": "must have at most {} member{s}",
    "uniqueItems": "must not have the same item twice",
    "pattern": "must match the pattern {}",
    "const": "must be {}",
}
_TIME = r"([01]\d|2[0-3]):[0-5]\d:([0-5]\d|60)(\.\d+)?([Zz]|[+-]([01]\d|2[0-3]):[0-5]\d)"


def faults_in(schema: Schema, value: Any, part: Schema | None = None) -> list[ValueFault]:
    """The first faults of a value, by a schema or by a part of it. Raises `SchemaError`."""
    try:
        with Searcher(_PATTERN_SECONDS) as searcher:
            validator = _validator(schema, searcher)
            return explained((validator if part is None else validator.evolve(schema=part)).iter_errors(value), schema)
    except Unresolvable as error:
        raise SchemaError(f"the $ref '{error.ref}' leads nowhere within the schema") from None
    except RecursionError:
        raise SchemaError("its $refs lead in a circle") from None
    except TimeoutError:
        raise SchemaError(f"its patterns took longer than the limit of {_PATTERN_SECONDS} s") from None
    except SchemaError:
        raise
    except Exception as error:  # The library trusts its schema, so a faulty one can make it raise anything.
        raise SchemaError("it is not a valid JSON Schema") from error


def explained(errors: Iterable[ValidationError], root: Schema) -> list[ValueFault]:
    return list(dict.fromkeys(fault for error in islice(errors, _MOST_FAULTS) for fault in _explained(error, root)))


def dialect_of(schema: Schema) -> Any:
    is_named = isinstance(schema.get("$schema"), str)
    return validators.validator_for(schema, default=Draft202012Validator) if is_named else Draft202012Validator


def _validator(schema: Schema, searcher: Searcher) -> Any:
    dialect = dialect_of(schema)
    own = _Keywords(dialect.VALIDATORS, searcher)
    keywords = {
        "$ref": own.reference,
        "type": own.type,
        "oneOf": own.one_of,
        "pattern": own.pattern,
        "patternProperties": own.pattern_properties,
        "additionalProperties": own.additional_properties,
        "multipleOf": _multiple,
    }
    # With `$schema` at the top, a reference to the top would go back to the library's own class.
    plain = {key: value for key, value in schema.items() if key != "$schema"}
    kind = validators.extend(dialect, keywords)  # type: ignore[no-untyped-call]
    return kind(plain, format_checker=_format_checker(), registry=Registry())


class _Keywords:
    """The keywords that differ from the library's, for one value."""

    def __init__(self, usual: dict[str, Callable[..., Errors]], searcher: Searcher) -> None:
        self._usual = usual
        self._searcher = searcher
        self._followed = count()

    def reference(self, validator: Any, target: str, value: Any, part: Schema) -> Errors:
        if next(self._followed) > _MOST_REFERENCES:
            raise SchemaError(f"it takes more than the limit of {_MOST_REFERENCES:,} $refs to check this input")
        yield from self._usual["$ref"](validator, target, value, part)

    def type(self, validator: Any, types: Any, value: Any, part: Schema) -> Errors:
        if value is not None or part.get("nullable") is not True:  # OpenAPI 3.0 has its own word for null.
            yield from self._usual["type"](validator, types, value, part)

    def one_of(self, validator: Any, options: Any, value: Any, part: Schema) -> Errors:
        return self._usual["anyOf" if isinstance(options, Overlapping) else "oneOf"](validator, options, value, part)

    def pattern(self, _validator: Any, wanted: str, value: Any, _part: Schema) -> Errors:
        if isinstance(value, str) and not self._finds(wanted, value):
            yield ValidationError("")

    def pattern_properties(self, validator: Any, patterns: Schema, value: Any, _part: Schema) -> Errors:
        for name, wanted in product(value if isinstance(value, dict) else (), patterns):
            if self._finds(wanted, name):
                yield from validator.descend(value[name], patterns[wanted], path=name, schema_path=wanted)

    def additional_properties(self, validator: Any, rule: Any, value: Any, part: Schema) -> Errors:
        known, patterns, speller = part.get("properties", {}), part.get("patternProperties", {}), Speller()
        for name in value if isinstance(value, dict) else ():
            if name in known or any(self._finds(wanted, name) for wanted in patterns):
                continue
            if rule is False:
                yield ValidationError(did_you_mean(speller.closest_match(name, known)), path=[name])
            else:
                yield from validator.descend(value[name], rule, path=name)

    def _finds(self, pattern: str, text: str) -> bool:
        try:
            return self._searcher.finds(pattern, text)
        except RegressError:  # An API's pattern may be in its own language. Then only the API can check it.
            return True


def _multiple(validator: Any, step: float, value: Any, _part: Schema) -> Errors:
    """In floats, 19.99 is no multiple of 0.01."""
    if validator.is_type(value, "number"):
        number = Decimal(str(value))
        if not number.is_finite() or Fraction(number) % Fraction(str(step)):
            yield ValidationError("")


def _format_checker() -> FormatChecker:
    """The library's checks of times and addresses depend on what else is installed, so these stand in for them."""
    checker = FormatChecker(("date", "email", "uuid", "ipv4", "ipv6"))
    checks: dict[str, Callable[[str], object]] = {
        "time": lambda text: re.fullmatch(_TIME, text),
        "date-time": lambda text: (
            re.fullmatch(rf"\d{{4}}-\d\d-\d\d[Tt]{_TIME}", text) and datetime.date.fromisoformat(text[:10])
        ),
        "uri": lambda text: re.fullmatch(r"[A-Za-z][A-Za-z0-9+.-]*:\S*", text),
    }
    for name, check in checks.items():
        checker.checks(name, ValueError)(lambda value, check=check: not isinstance(value, str) or bool(check(value)))
    return checker


def _explained(error: ValidationError, root: Schema) -> Iterator[ValueFault]:
    place, keyword = tuple(error.absolute_path), str(error.validator)
    rule: Any = error.validator_value
    value: Any = error.instance
    if keyword == "required":
        yield from (ValueFault((*place, name), "is required", is_absence=True) for name in rule if name not in value)
    elif keyword == "dependentRequired":
        for given in rule.keys() & value.keys():
            absent = (name for name in rule[given] if name not in value)
            yield from (ValueFault((*place, name), f"is required with '{given}'", is_absence=True) for name in absent)
    elif keyword == "additionalProperties":
        yield ValueFault(place, f"is not expected here{error.message}")
    elif keyword in ("oneOf", "anyOf"):
        yield from _among_alternatives(error, root)
    else:
        yield ValueFault(place, _predicate(keyword, rule))


def _among_alternatives(error: ValidationError, root: Schema) -> Iterator[ValueFault]:
    """The faults by the alternative that was most likely meant."""
    place = tuple(error.absolute_path)
    if choices := Shape(error.schema, root).choices:
        yield ValueFault(place, _predicate("enum", [choice.value for choice in choices]))
        return
    by_option: dict[object, list[ValidationError]] = {}
    for each in error.context or ():
        by_option.setdefault(each.relative_schema_path[0] if each.relative_schema_path else None, []).append(each)

    def distance(errors: list[ValidationError]) -> tuple[int, int]:
        return sum(each.validator in ("const", "enum") and len(each.relative_path) == 1 for each in errors), len(errors)

    def wrong_types(errors: Iterable[ValidationError]) -> list[Any]:
        return [each.validator_value for each in errors if each.validator == "type" and not each.relative_path]

    if of_its_type := [errors for errors in by_option.values() if not wrong_types(errors)]:
        yield from (fault for each in min(of_its_type, key=distance) for fault in _explained(each, root))
    elif types := wrong_types(error.context or ()):
        yield ValueFault(place, _predicate("type", [name for each in types for name in _names(each)]))
    else:
        yield ValueFault(place, "fits more than one of its alternatives, and must fit exactly one")


def _predicate(keyword: str, rule: Any) -> str:
    if keyword == "type":
        return "must be " + " or ".join(dict.fromkeys(_TYPES[name] for name in _names(rule)))
    if keyword == "enum":
        more = f" and {len(rule) - _MOST_LISTED:,} more" if len(rule) > _MOST_LISTED else ""
        return "must be one of: " + ", ".join(as_text(each) or dumps(each) for each in rule[:_MOST_LISTED]) + more
    if keyword == "format":
        return f"must be {_FORMATS.get(rule, f'a valid {rule}')}"
    if keyword in _RULES:
        return _RULES[keyword].format(as_text(rule), s="" if rule == 1 else "s")
    return "is not allowed" if rule is None else f"breaks the schema's rule '{keyword}'"


def _names(types: str | list[str]) -> list[str]:
    return [types] if isinstance(types, str) else types
