"""Telling a slip of the fingers from another word."""

from collections.abc import Collection

from gptstudio.formats.edits import common_start

_LONG_WORD = 9
_LONGEST_WORD = 200
_COMPARISONS = 100_000


def closest_match(word: str, known: Collection[str]) -> str | None:
    """The known word that is a slip away, or two for a long word, in any letter case. None if several are as near."""
    word = word.lower()
    limit = 0 if not 3 <= len(word) <= _LONGEST_WORD else 1 if len(word) < _LONG_WORD else 2
    shortest, longest = max(len(word) - limit, 1), len(word) + limit
    names = [name for name in dict.fromkeys(known) if shortest <= len(name) <= longest]
    for slips in range(limit + 1):
        if near := [name for name in names if _within(word, name.lower(), slips)]:
            return near[0] if len(near) == 1 else None
    return None


class Speller:
    """A speller serves the mistakes of one file. It gives up where thousands would each be held against thousands."""

    def __init__(self) -> None:
        self._comparisons = 0

    @property
    def has_given_up(self) -> bool:
        return self._comparisons > _COMPARISONS

    def closest_match(self, word: str, known: Collection[str]) -> str | None:
        if self.has_given_up:
            return None
        self._comparisons += len(known)
        return closest_match(word, known)


def did_you_mean(word: str | None) -> str:
    """The words that end a message with a suggestion, or nothing if there is none."""
    return f"; did you mean '{word}'?" if word else ""


def _within(one: str, other: str, slips: int) -> bool:
    """Whether two words are at most so many slips apart. A slip adds, drops or changes a letter, or swaps two."""
    if one == other or not slips:
        return one == other
    same = common_start(one, other)
    one, other = one[same:], other[same:]
    rests = [(one[1:], other), (one, other[1:]), (one[1:], other[1:])]
    if one[:2] == other[:2][::-1]:
        rests.append((one[2:], other[2:]))
    return any(_within(*rest, slips - 1) for rest in rests)
