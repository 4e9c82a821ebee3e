"""What differs between two runs of the tests, and between the tools that rows expect and those that were called."""

import json
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from math import exp, lgamma
from typing import NamedTuple

from gptstudio.saved_runs.differences import diff
from gptstudio.saved_runs.reports import Definition, Definitions
from gptstudio.saved_runs.verdicts import Verdict, pass_rate

_SIGNIFICANCE = 0.05
_WIDTH = 100


class Change(NamedTuple):
    """One row with one model, in both runs."""

    before: Verdict
    after: Verdict

    @property
    def gain(self) -> int:
        return self.after.passes * self.before.runs - self.before.passes * self.after.runs

    @property
    def is_within_chance(self) -> bool:
        return is_within_chance([self.before], [self.after])

    @property
    def word(self) -> str:
        if self.gain > 0:
            return "better" if self.after.fault else "fixed"
        return "worse" if self.before.fault else "broke"


class Comparison(NamedTuple):
    pairs: list[Change]
    unpaired: int
    """The rows that only one of the runs has."""

    @classmethod
    def of(cls, before: Sequence[Verdict], after: Sequence[Verdict]) -> "Comparison":
        """Two runs with one model each are compared whichever those are."""
        before, after = ([each for each in run if each.attempts] for run in (before, after))
        by_model = any(len({each.model for each in run}) > 1 for run in (before, after))
        old = {(each.test.identity, each.model * by_model): each for each in before}
        pairs = [Change(then, now) for now in after if (then := old.get((now.test.identity, now.model * by_model)))]
        return cls(pairs, len(before) + len(after) - 2 * len(pairs))

    @property
    def changes(self) -> list[Change]:
        """What has got worse comes first."""
        return sorted((each for each in self.pairs if each.gain), key=lambda each: each.gain > 0)

    def sentences(self) -> Iterator[str]:
        counts = Counter(each.word for each in self.changes)
        changed = ", ".join(
            f"{counts[word]:,} {word}" for word in ("fixed", "better", "worse", "broke") if counts[word]
        )
        others = f"; {self.unpaired:,} in only one of the two runs" * bool(self.unpaired)
        yield f"{changed or 'No verdict has changed'}{others}."
        for model in dict.fromkeys(each.after.model for each in self.pairs):
            before, after = zip(*(each for each in self.pairs if each.after.model == model), strict=True)
            rates = pass_rate(before), pass_rate(after)
            has_repeats = max(before[0].runs, after[0].runs) > 1 and any(
                each.gain for each in map(Change, before, after)
            )
            chance = f", which is {'within' if is_within_chance(before, after) else 'more than'} chance" * has_repeats
            yield f"{model}{': ' * bool(model)}{rates[0]} → {rates[1]}{chance}."


def is_within_chance(before: Sequence[Verdict], after: Sequence[Verdict]) -> bool:
    """Whether repeats leave a difference in doubt, by Fisher's exact test, two-sided. Single runs cannot tell."""
    (old_runs, old_passes), (new_runs, new_passes) = (
        (sum(each.runs for each in run), sum(each.passes for each in run)) for run in (before, after)
    )
    if (old_runs, new_runs) == (len(before), len(after)):
        return False
    passes = old_passes + new_passes

    def likelihood(own: int) -> float:
        return exp(_ways(old_runs, own) + _ways(new_runs, passes - own) - _ways(old_runs + new_runs, passes))

    seen, possible = likelihood(old_passes), range(max(passes - new_runs, 0), min(passes, old_runs) + 1)
    return sum(each for each in map(likelihood, possible) if each <= seen * (1 + 1e-7)) > _SIGNIFICANCE


def _ways(count: int, chosen: int) -> float:
    """The logarithm of a binomial coefficient."""
    return lgamma(count + 1) - lgamma(chosen + 1) - lgamma(count - chosen + 1)


def definition_changes(before: Definitions, after: Definitions) -> str:
    """A diff for each prompt, description and schema that the models saw differently."""
    diffs = []
    for key, either in (before | after).items():
        old, new = (_parts(each.get(key)) for each in (before, after))
        # A prompt that one run never came to has not changed.
        parts = (part for part in old if old[part] != new[part] and (part != "text" or (old[part] and new[part])))
        diffs += [diff(f"{either.title}: {part}, before", old[part], new[part], "after") for part in parts]
    return "\n\n".join(diffs)


def _parts(definition: Definition | None) -> dict[str, str]:
    _, _, _, description, parameters, prompt = definition or Definition("", "", None)
    schema = parameters and json.dumps(json.loads(parameters), indent=2, ensure_ascii=False)
    texts = {"text": prompt, "description": description, "parameters": schema}
    return {part: "".join(f"{each}\n" for each in _wrapped(text)) for part, text in texts.items()}


def _wrapped(text: str) -> Iterator[str]:
    for line in text.splitlines():
        yield from textwrap.wrap(line, _WIDTH) if len(line) > _WIDTH else [line]


class Pick(NamedTuple):
    """A tool that runs expected, with the one that they called in its place. That is empty if they called none."""

    expected: str
    called: str
    verdicts: Sequence[Verdict]
    """One for each run, so a test that was repeated may recur."""

    @property
    def is_right(self) -> bool:
        return self.expected == self.called


def picks(verdicts: Sequence[Verdict]) -> list[Pick]:
    """The most frequent confusion comes first, and the right picks last."""
    found: defaultdict[tuple[str, str], list[Verdict]] = defaultdict(list)
    for verdict in verdicts:
        # A run that never came to a reply has picked nothing.
        for attempt in (each for each in verdict.attempts if each.replies and (each.calls or each.output)):
            expected, called = dict.fromkeys(attempt.expected), dict.fromkeys(call.tool for call in attempt.calls)
            missing, others = (
                [each for each in expected if each not in called],
                [each for each in called if each not in expected],
            )
            wrong = zip_longest(missing, others[: len(missing)], fillvalue="")
            for pair in (*((each, each) for each in expected if each in called), *wrong):
                found[pair].append(verdict)
    every = (Pick(*pair, own) for pair, own in found.items())
    return sorted(every, key=lambda each: (each.is_right, not each.called, -len(each.verdicts)))
