"""What has come of tests, each by itself and all together."""

from collections.abc import Sequence
from enum import Enum
from statistics import fmean
from typing import NamedTuple

from gptstudio.saved_runs.model import Test


class Replies(Enum):
    """Where the replies of models come from."""

    REPLAYED = "replayed"
    LIVE = "live"
    RECORDED = "recorded"


class Verdict(NamedTuple):
    """The verdict on a test with one model. If it has run several times, its seconds and tokens are their means."""

    test: Test
    seconds: float = 0
    fault: str = ""
    """Why the test has failed, the first time that it has. It is empty for a pass."""
    detail: str = ""
    model: str = ""
    """The model that was chosen in place of the file's."""
    replies: Replies | None = None
    """None if no model had a part."""
    tokens: int = 0
    runs: int = 1
    other_passes: int = 0
    """How many runs have passed, of a test that has also failed."""

    @classmethod
    def of_all(cls, verdicts: Sequence["Verdict"]) -> "Verdict":
        failed = [each for each in verdicts if each.fault]
        return (failed or verdicts)[0]._replace(
            seconds=fmean(each.seconds for each in verdicts),
            tokens=round(fmean(each.tokens for each in verdicts)),
            runs=len(verdicts),
            other_passes=len(verdicts) - len(failed) if failed else 0,
        )

    @property
    def title(self) -> str:
        return f"{self.test.title} [{self.model}]" if self.model else self.test.title

    @property
    def passes(self) -> int:
        return self.other_passes if self.fault else self.runs

    @property
    def status(self) -> str:
        if self.runs > 1:
            return pass_rate([self])
        return "failed" if self.fault else "passed"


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
