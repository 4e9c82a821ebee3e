"""How two schemas differ. Callers break if an input has become narrower, or a result wider."""

from collections import deque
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
_CONSTRAINTS = (*_LOWER_LIMITS, *_UPPER_LIMITS, *_RULES, *_CONDITIONS)
_WIDER_FORMATS = [("int32", "int64"), ("float", "double")]
_LONGEST_QUOTE = 200
# In some APIs every result leads to every schema. Past this, a shared part's change shows in one result only.
_MOST_VISITS = 20_000


class Difference(NamedTuple):
    text: str
    is_breaking: bool = False


def quoted(text: str) -> str:
    return f"'{cut(' '.join(text.split()), _LONGEST_QUOTE)}'"


def reworded(subject: str, old: str, new: str) -> Iterator[Difference]:
    if old.split() != new.split():
        yield Difference(f"{subject} is now described as {quoted(new)}" if new else f"{subject} lost its description")


class SchemaComparison:
    """It compares inputs, or else results."""

    def __init__(self, *, of_results: bool) -> None:
        self._of_results = of_results
        self._take = "give" if of_results else "take"
        self._whole = ""
        self._waiting = deque[tuple[Shape, Shape, str]]()
        self._entered: dict[tuple[int, ...], object] = {}
        """Each part is compared once, which ends a recursive schema. It is kept here so that its id stays its own."""
        self._visits = 0

    def differences(self, whole: str, old: Schema, new: Schema) -> Iterator[Difference]:
        """`whole` is what the two describe, such as "the input"."""
        if self._visits < _MOST_VISITS:
            self._entered.clear()
        self._whole = whole
        self._waiting.append((Shape(old), Shape(new), ""))
        while self._waiting:
            yield from self._of(*self._waiting.popleft())

    def _subject(self, path: str) -> str:
        if not path:
            return self._whole
        return f"'{path}' in {self._whole}" if self._of_results else f"parameter '{path}'"

    def _change(self, text: str, *, narrows: bool = False, widens: bool = False) -> Difference:
        return Difference(text, widens if self._of_results else narrows)

    def _gain(self, subject: str, what: str) -> Difference:
        return self._change(f"{subject} now {self._take}s {what}", widens=True)

    def _loss(self, subject: str, what: str) -> Difference:
        return self._change(f"{subject} no longer {self._take}s {what}", narrows=True)

    def _of(self, old: Shape, new: Shape, path: str) -> Iterator[Difference]:
        subject = self._subject(path)
        if path and not self._of_results:
            yield from reworded(subject, old.get("description", ""), new.get("description", ""))
            yield from _default(subject, old, new)
        if old.is_nullable and not (new.is_nullable or new.takes_any_type):
            yield self._loss(subject, "null")
        elif new.is_nullable and not (old.is_nullable or old.takes_any_type):
            yield self._gain(subject, "null")
        if old.variants or new.variants:
            yield from self._variants(subject, old, new, path)
            return
        if old.type != new.type:
            narrows, widens = not _takes_type(new, old), not _takes_type(old, new)
            text = f"{subject} changed type from {old.type or 'any'} to {new.type or 'any'}"
            yield (change := self._change(text, narrows=narrows, widens=widens))
            if change.is_breaking:
                return
        yield from self._choices(subject, old, new)
        yield from self._constraints(subject, old, new)
        yield from self._members(old, new, path)
        yield from self._others(subject, old, new, path)

    def _is_first_visit(self, *parts: object) -> bool:
        is_first = (key := tuple(map(id, parts))) not in self._entered
        self._entered[key] = parts
        self._visits += is_first
        return is_first

    def _members(self, old: Shape, new: Shape, path: str) -> Iterator[Difference]:
        def likeness(one: str, other: str) -> float:
            return name_likeness(
                one, other, *(each.get("description", "") for each in (old.member(one), new.member(other)))
            )

        def subject(name: str) -> str:
            return self._subject(within + name)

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
                text = f"{subject(now)} is now {'optional' if was_required else 'required'}"
                yield self._change(text, narrows=_must_be_given(new, now), widens=was_required)
            if name not in old.properties or self._is_first_visit(old.properties[name], new.properties.get(now)):
                self._waiting.append((old.member(name), new.member(now), within + now))
        kept = set(pairs.values())
        for name in (each for each in after if each not in kept):
            mark = "required" if name in new.required else "optional"
            yield self._change(f"{mark} {subject(name)} was added", narrows=_must_be_given(new, name))

    def _others(self, subject: str, old: Shape, new: Shape, path: str) -> Iterator[Difference]:
        """An array's items, and the members that an object does not name. Callers pass over those in a result."""
        for keyword, suffix in (("items", "[]"), ("additionalProperties", ".*")):
            before, after = old.keywords.get(keyword), new.keywords.get(keyword)
            if (before is False) != (after is False):
                text = f"{subject} {'no longer' if after is False else 'now'} {self._take}s others"
                yield self._change(text, narrows=after is False)
            elif (before or after) and self._is_first_visit(before, after):
                self._waiting.append((Shape(before, old.root), Shape(after, new.root), path + suffix))

    def _variants(self, subject: str, old: Shape, new: Shape, path: str) -> Iterator[Difference]:
        """Each input of before needs a match now, and each result of now needs one before."""
        sides = [old.variants or [old], new.variants or [new]]
        needed, offered = reversed(sides) if self._of_results else sides
        unmatched, spare = (self._gain, self._loss) if self._of_results else (self._loss, self._gain)
        kept = set()
        for variant in needed:
            match = max(offered, key=lambda other: _variant_likeness(variant, other))
            if _variant_likeness(variant, match)[0]:
                kept.add(match)
                found = self._of(match, variant, path) if self._of_results else self._of(variant, match, path)
                yield from (each for each in found if each.is_breaking or variant.properties)
            else:
                yield unmatched(subject, variant.title or variant.type or "any type")
        yield from (spare(subject, each.title or each.type or "any type") for each in offered if each not in kept)

    def _choices(self, subject: str, old: Shape, new: Shape) -> Iterator[Difference]:
        before, after = (dict.fromkeys(dumps(choice.value) for choice in shape.choices) for shape in (old, new))
        if before and after:
            if gone := [each for each in before if each not in after]:
                yield self._loss(subject, ", ".join(gone))
            if come := [each for each in after if each not in before]:
                yield self._change(f"{subject} now also {self._take}s {', '.join(come)}", widens=True)
        elif after:
            yield self._change(f"{subject} now {self._take}s only {', '.join(after)}", narrows=True)
        elif before:
            yield self._change(f"{subject} is no longer limited to its choices", widens=True)

    def _constraints(self, subject: str, old: Shape, new: Shape) -> Iterator[Difference]:
        for keyword in (each for each in _CONSTRAINTS if each in old.keywords or each in new.keywords):
            if not is_same(before := old.keywords.get(keyword), after := new.keywords.get(keyword)):
                narrows, widens = _is_tighter(keyword, before, after), _is_tighter(keyword, after, before)
                yield self._change(
                    _changed(f"the {keyword} of {subject}", before, after), narrows=narrows, widens=widens
                )


def _takes_type(shape: Shape, other: Shape) -> bool:
    return shape.type in (other.type, "") or (other.type, shape.type) == ("integer", "number")


def _variant_likeness(old: Shape, new: Shape) -> tuple[bool, bool, bool, float]:
    """The first member says whether the new one can stand for the old one at all."""
    agrees = all(is_same(value, new.constants.get(name, value)) for name, value in old.constants.items())
    is_same_one = old.keywords == new.keywords
    return (
        _takes_type(new, old) and agrees,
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
