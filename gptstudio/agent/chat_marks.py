"""What a chat's output does not show by itself: who speaks where, and where the run's calls fall."""

from typing import Any, NamedTuple

from gptstudio.runtime.events import CHAT, Call
from gptstudio.runtime.run import Run


class Mark(NamedTuple):
    offset: int
    """A place in the output of the run's first call."""
    speaker: str
    calls: int
    """How many of the run's calls had begun by then."""
    is_withdrawn: bool = False
    """Whether an edit or a retry has replaced what follows, up to the next mark."""


def marks_of(call: Call) -> list[Mark]:
    """A number that reads like a secret has been masked, and its mark is lost."""
    marks = (Mark(*each) for each in call.details.get(CHAT, {}).get("marks", ()))
    return [each for each in marks if type(each.offset) is type(each.calls) is int]


def mark(run: Run, speaker: str, *, is_waiting: bool = False, anew: bool = False) -> None:
    """Note that what the chat shows next is this speaker's, and comes after the calls so far."""
    marks = _marks(run)
    news = [run.secrets.mask(speaker), len(run.calls)]
    if anew or not marks or marks[-1][1:] != news or is_waiting != run.call.is_waiting:
        _update(run, marks=[*marks, [run.call.spool.end, *news]], isWaiting=is_waiting)


def last_mark(run: Run) -> int:
    return len(_marks(run)) - 1


def withdraw(run: Run, first: int) -> None:
    """Withdraw all that lies between that mark and the last one."""
    marks = _marks(run)
    _update(run, marks=[*marks[:first], *([*each[:3], True] for each in marks[first:-1]), *marks[-1:]], isAltered=True)


def note_altered(run: Run, *, withdraws_input: bool = False) -> None:
    """The texts of the user's messages would not lead to this chat again."""
    _update(run, isAltered=True, isInputWithdrawn=withdraws_input or is_input_withdrawn(run.call))


def is_input_withdrawn(call: Call) -> bool:
    return bool(call.details.get(CHAT, {}).get("isInputWithdrawn"))


def _marks(run: Run) -> list[Any]:
    return list(run.call.details.get(CHAT, {}).get("marks", ()))


def _update(run: Run, **details: object) -> None:
    run.output.attach(CHAT, run.call.details.get(CHAT, {}) | details)
