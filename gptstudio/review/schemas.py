"""How two schemas of an input differ. That is breaking if a call that was valid may now fail or act otherwise."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from gptstudio.formats.json_values import dumps, is_number, is_same
from gptstudio.formats.problems import cut
from gptstudio.formats.shapes import Schema, Shape
from gptstudio.review.pairing import name_likeness, overlap, paired_names

_LOWER_LIMITS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_UPPER_LIMITS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_RULES = ("pattern", "format", "multipleOf", "uniqueItems", "prefixItems", "contains", "propertyNames", "not")
_CONDITIONS = ("dependentRequired", "dependentSchemas", "if", "then", "else", "patternProperties")
_WIDER_FORMATS = [("int32", "int64"), ("float", "double")]
_LONGEST_QUOTE = 200


class Difference(NamedTuple):
    text: str
    is_breaking: bool = False


def quoted(text: str) -> str:
    return f"'{cut(' '.join(text.split()), _LONGEST_QUOTE)}'"


def reworded(subject: str, old: str, new: str) -> Iterator[Difference]:
    if old.split() != new.split():
        yield Difference(f"{subject} is now described as {quoted(new)}" if new else f"{subject} lost its description")


def schema_differences(old: Schema, new: Schema) -> Iterator[Difference]:
    return _Comparison().of(Shape(old), Shape(new), "")


class _Comparison:
    def __init__(self) -> None:
        self._entered: dict[tuple[int, ...], object] = {}
        """Each part is compared once, which ends a recursive schema. It is kept here so that its id stays its own."""

    def of(self, old: Shape, new: Shape, path: str) -> Iterator[Difference]:
        subject = f"parameter '{path}'" if path else "the input"
        if path:
            yield from reworded(subject, old.get("description", ""), new.get("description", ""))
            yield from _default(subject, old, new)
        if old.is_nullable != new.is_nullable and not new.takes_any_type:
            yield Difference(f"{subject} {'no longer' if old.is_nullable else 'now'} takes null", old.is_nullable)
        if old.variants or new.variants:
            yield from self._variants(subject, old, new, path)
            return
        if old.type != new.type:
            is_wider = not new.type or (old.type, new.type) == ("integer", "number")
            yield Difference(f"{subject} changed type from {old.type or 'any'} to {new.type or 'any'}", not is_wider)
            if not is_wider:
                return
        yield from _choices(subject, old, new)
        yield from _constraints(subject, old, new)
        yield from self._members(old, new, path)
        yield from self._others(subject, old, new, path)

    def _is_first_visit(self, *parts: object) -> bool:
        is_first = (key := tuple(map(id, parts))) not in self._entered
        self._entered[key] = parts
        return is_first

    def _members(self, old: Shape, new: Shape, path: str) -> Iterator[Difference]:
        def likeness(one: str, other: str) -> float:
            return name_likeness(
                one, other, *(each.get("description", "") for each in (old.member(one), new.member(other)))
            )

        def subject(name: str) -> str:
            return f"parameter '{within}{name}'"

        within = f"{path}." if path else ""
        before, after = (dict.fromkeys([*shape.properties, *sorted(shape.required)]) for shape in (old, new))
        pairs = paired_names(before, after, likeness)
        for name in before:
            if (now := pairs.get(name)) is None:
                yield Difference(f"{subject(name)} was removed", True)
                continue
            if now != name:
                yield Difference(f"{subject(name)} was renamed to '{now}'", True)
            if (was_required := name in old.required) != (now in new.required):
                mark = "optional" if was_required else "required"
                yield Difference(f"{subject(now)} is now {mark}", _must_be_given(new, now))
            if name not in old.properties or self._is_first_visit(old.properties[name], new.properties.get(now)):
                yield from self.of(old.member(name), new.member(now), within + now)
        kept = set(pairs.values())
        for name in (each for each in after if each not in kept):
            mark = "required" if name in new.required else "optional"
            yield Difference(f"{mark} {subject(name)} was added", _must_be_given(new, name))

    def _others(self, subject: str, old: Shape, new: Shape, path: str) -> Iterator[Difference]:
        """An array's items, and the members that an object does not name."""
        for keyword, suffix in (("items", "[]"), ("additionalProperties", ".*")):
            before, after = old.keywords.get(keyword), new.keywords.get(keyword)
            if (before is False) != (after is False):
                yield Difference(f"{subject} {'no longer' if after is False else 'now'} takes others", after is False)
            elif (before or after) and self._is_first_visit(before, after):
                yield from self.of(Shape(before, old.root), Shape(after, new.root), path + suffix)

    def _variants(self, subject: str, old: Shape, new: Shape, path: str) -> Iterator[Difference]:
        before, after = old.variants or [old], new.variants or [new]
        kept = set()
        for variant in before:
            match = max(after, key=lambda other: _variant_likeness(variant, other))
            if _variant_likeness(variant, match)[0]:
                kept.add(match)
                yield from (each for each in self.of(variant, match, path) if each.is_breaking or variant.properties)
            else:
                yield Difference(f"{subject} no longer takes {variant.title or variant.type or 'any type'}", True)
        yield from (Difference(f"{subject} now takes {each.title or each.type}") for each in after if each not in kept)


def _variant_likeness(old: Shape, new: Shape) -> tuple[bool, bool, bool, float]:
    """The first member says whether the new one can stand for the old one at all."""
    takes_type = new.type in (old.type, "") or (old.type, new.type) == ("integer", "number")
    agrees = all(is_same(value, new.constants.get(name, value)) for name, value in old.constants.items())
    is_same_one = old.keywords == new.keywords
    return (
        takes_type and agrees,
        is_same_one,
        old.title == new.title,
        overlap(old.properties.keys(), new.properties.keys()),
    )


def _must_be_given(parent: Shape, name: str) -> bool:
    return name in parent.required and "default" not in parent.member(name).keywords


def _default(subject: str, old: Shape, new: Shape) -> Iterator[Difference]:
    before, after = old.keywords.get("default"), new.keywords.get("default")
    if not is_same(before, after):
        yield Difference(_changed(f"the default of {subject}", before, after), before is not None)
    if new.get("deprecated", False) and not old.get("deprecated", False):
        yield Difference(f"{subject} is now deprecated")


def _choices(subject: str, old: Shape, new: Shape) -> Iterator[Difference]:
    before, after = (dict.fromkeys(dumps(choice.value) for choice in shape.choices) for shape in (old, new))
    if before and after:
        if gone := [each for each in before if each not in after]:
            yield Difference(f"{subject} no longer takes {', '.join(gone)}", True)
        if come := [each for each in after if each not in before]:
            yield Difference(f"{subject} now also takes {', '.join(come)}")
    elif after:
        yield Difference(f"{subject} now takes only {', '.join(after)}", True)
    elif before:
        yield Difference(f"{subject} is no longer limited to its choices")


def _constraints(subject: str, old: Shape, new: Shape) -> Iterator[Difference]:
    for keyword in (*_LOWER_LIMITS, *_UPPER_LIMITS, *_RULES, *_CONDITIONS):
        if not is_same(before := old.keywords.get(keyword), after := new.keywords.get(keyword)):
            yield Difference(
                _changed(f"the {keyword} of {subject}", before, after), _is_tighter(keyword, before, after)
            )


def _is_tighter(keyword: str, before: Any, after: Any) -> bool:
    if after is None or after is False or (before, after) in _WIDER_FORMATS:
        return False
    if keyword in (*_LOWER_LIMITS, *_UPPER_LIMITS) and is_number(before) and is_number(after):
        return (float(str(after)) > float(str(before))) == (keyword in _LOWER_LIMITS)
    return not (keyword in ("minLength", "minItems", "minProperties") and after == 0)


def _changed(subject: str, before: Any, after: Any) -> str:
    old, new = (cut(dumps(value), _LONGEST_QUOTE) for value in (before, after))
    if before is None or after is None:
        return f"{subject} was removed" if after is None else f"{subject} is now {new}"
    return f"{subject} changed from {old} to {new}"
