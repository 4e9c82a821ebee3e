"""Telling which of the things that are gone have most likely become which of those that are new."""

import re
from collections.abc import Callable, Collection, Iterable, Set
from difflib import SequenceMatcher
from functools import lru_cache
from typing import TypeVar

T = TypeVar("T")

_LIKELY = 0.55
# Past this, a rename shows as a removal and an addition, which is just as breaking.
_MOST_PAIRS = 250_000


def likely_pairs(gone: Collection[T], new: Collection[T], likeness: Callable[[T, T], float]) -> dict[T, T]:
    """Each is in one pair at most, and the most alike are paired first. A likeness is from 0 to 1."""
    if len(gone) * len(new) > _MOST_PAIRS:
        return {}
    scored = [(score, one, other) for one in gone for other in new if (score := likeness(one, other)) >= _LIKELY]
    pairs: dict[T, T] = {}
    taken = set[T]()
    for _, one, other in sorted(scored, key=lambda each: -each[0]):
        if one not in pairs and other not in taken:
            pairs[one] = other
            taken.add(other)
    return pairs


def paired_names(old: Iterable[str], new: Iterable[str], likeness: Callable[[str, str], float]) -> dict[str, str]:
    """The new name of each old one that has stayed or was likely renamed."""
    before, after = dict.fromkeys(old), dict.fromkeys(new)
    gone, come = [name for name in before if name not in after], [name for name in after if name not in before]
    return {name: name for name in before if name in after} | likely_pairs(gone, come, likeness)


def overlap(one: Set[object], other: Set[object]) -> float:
    return len(one & other) / len(one | other) if one and other else 0


def shared_words(one: str, other: str) -> float:
    return overlap(_words(one), _words(other))


def name_likeness(one: str, other: str, about_one: str, about_other: str) -> float:
    """For two names that have nothing but a description each. Either may tell."""
    spelling = SequenceMatcher(None, one.lower(), other.lower()).ratio()
    about = shared_words(about_one, about_other)
    return max(about, spelling - 0.2, (about + spelling) / 2 + 0.1)


@lru_cache(4096)
def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()))
