"""What has come of tests, each by itself and all together."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import Enum
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from gptstudio.saved_runs.model import Test
from gptstudio.saved_runs.prices import Usage


class Replies(Enum):
    """Where the replies of models come from."""

    REPLAYED = "replayed"
    LIVE = "live"
    RECORDED = "recorded"


class CallSummary(NamedTuple):
    tool: str
    input: str
    has_failed: bool

    def __str__(self) -> str:
        return " ".join([self.tool, *[self.input] * (self.input not in ("", "{}")), *["(fails)"] * self.has_failed])


class Attempt(NamedTuple):
    """One run of a test. It holds no secret."""

    fault: str = ""
    """Why it has failed. It is empty for a pass."""
    detail: str = ""
    input: str = ""
    output: str = ""
    calls: tuple[CallSummary, ...] = ()
    expected: tuple[str, ...] = ()
    """The titles of the tools whose calls the test expects."""
    reasons: tuple[str, ...] = ()
    """What its judges and scorers have said."""
    score: float | None = None
    seconds: float = 0
    usage: Usage = Usage()
    judges_usage: Usage = Usage()
    replies: Replies | None = None
    """None if no model had a part."""
    kept: tuple[int, int] | None = None
    """Where history has its calls: the report, and its seat there."""

    @property
    def reason(self) -> str:
        return self.fault or "; ".join(self.reasons)


class Verdict(NamedTuple):
    """The verdict on a test with one model. If it has run several times, its seconds and usage are their means."""

    test: Test
    model: str = ""
    """The model that was chosen in place of the file's."""
    attempts: tuple[Attempt, ...] = ()
    """There are none until it has run."""

    @property
    def title(self) -> str:
        return f"{self.test.title} [{self.model}]" if self.model else self.test.title

    @property
    def shown(self) -> Attempt:
        """The run that stands for all: the first that has failed, or else the first."""
        return min(self.attempts, key=lambda each: not each.fault, default=_STOPPED)

    @property
    def fault(self) -> str:
        return self.shown.fault

    @property
    def runs(self) -> int:
        return len(self.attempts) or 1

    @property
    def passes(self) -> int:
        return sum(not each.fault for each in self.attempts)

    @property
    def seconds(self) -> float:
        return sum(each.seconds for each in self.attempts) / self.runs

    @property
    def usage(self) -> Usage:
        if len(self.attempts) == 1:
            return self.attempts[0].usage
        return Usage.total(each.usage for each in self.attempts).divided(self.runs)

    @property
    def status(self) -> str:
        if self.runs > 1:
            return pass_rate([self])
        return "failed" if self.fault else "passed"


_STOPPED = Attempt("stopped")


class Rate(NamedTuple):
    """All the rows and repeats of a test that has a `pass_rate`, with one model."""

    title: str
    wanted: Fraction
    verdicts: Sequence[Verdict]

    @property
    def is_reached(self) -> bool:
        """A row that cannot be read, or has not run, is no bad luck."""
        if any(each.test.fault or not each.attempts for each in self.verdicts):
            return False
        return sum(each.passes for each in self.verdicts) >= self.wanted * sum(each.runs for each in self.verdicts)

    @property
    def outcome(self) -> str:
        how = "reaches" if self.is_reached else "misses"
        return f"{pass_rate(self.verdicts)}, which {how} its pass rate of {float(self.wanted * 100):g}%"

    def __str__(self) -> str:
        return f"{self.title}: {self.outcome}"


def rates(verdicts: Iterable[Verdict]) -> list[Rate]:
    groups: defaultdict[tuple[Path, str, str, Fraction], list[Verdict]] = defaultdict(list)
    for each in verdicts:
        if (wanted := each.test.run.pass_rate) is not None:
            title = each.test.row.test_title if each.test.row else each.test.title
            groups[each.test.file, title, each.model, wanted].append(each)
    return [
        Rate(f"{title} [{model}]" if model else title, wanted, own) for (_, title, model, wanted), own in groups.items()
    ]


def tolerated(verdicts: Iterable[Verdict]) -> set[int]:
    """The identities of the failed verdicts that a pass rate allows for."""
    return {id(each) for rate in rates(verdicts) if rate.is_reached for each in rate.verdicts if each.fault}


def has_passed(verdicts: Sequence[Verdict]) -> bool:
    return sum(bool(each.fault) for each in verdicts) == len(tolerated(verdicts))


def summary(verdicts: Sequence[Verdict]) -> str:
    failed = sum(bool(verdict.fault) for verdict in verdicts)
    counts = {"failed": failed, "passed": len(verdicts) - failed}
    return ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)


def pass_rate(verdicts: Sequence[Verdict]) -> str:
    passes, runs = sum(each.passes for each in verdicts), sum(each.runs for each in verdicts)
    return f"{passes:,}/{runs:,} passed ({percent_passed(verdicts)}%)"


def percent_passed(verdicts: Sequence[Verdict]) -> int:
    """It is rounded down, so that 100 means every run."""
    return 100 * sum(each.passes for each in verdicts) // sum(each.runs for each in verdicts)
