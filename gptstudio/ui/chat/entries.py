"""A chat as what it shows from top to bottom: messages, replies, notes and the calls between them."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

from gptstudio.agent.chat_marks import Mark, marks_of
from gptstudio.runtime.events import Role
from gptstudio.runtime.spool import Spool, Stream
from gptstudio.ui.calls.call_item import CallItem

SIZE_LIMIT = 2**20
_USER = "You"
# A prompt notes each call that it makes, and below that, indented, why it has failed.
_NOTES_OF_CALLS = ("→ ", "  ")


class ChatItem(NamedTuple):
    place: int
    """Where it starts in the output, or the id of its first call."""
    stream: Stream | None
    """None stands for calls."""
    speaker: str
    text: str = ""
    calls: tuple[CallItem, ...] = ()

    @property
    def key(self) -> object:
        """What tells it from the others, and stays while it grows."""
        return self.place, self.stream


def entries_of(run: CallItem) -> list[ChatItem]:
    start = max(run.call.spool.end - SIZE_LIMIT, 0)
    return [each for each in _entries(run, start) if each.text or each.calls]


def _entries(run: CallItem, start: int) -> Iterator[ChatItem]:
    calls = sorted(_with_callees(run), key=lambda item: item.call.id)
    spool = run.call.spool
    marks = [Mark(0, run.call.name, 0), *marks_of(run.call), Mark(spool.end, "", len(calls))]
    if not start and run.call.input.strip() != "{}":
        yield ChatItem(-1, Stream.MESSAGE, _USER, run.call.input.strip())
    for mark, following in pairwise(marks):
        yield from _texts(spool, max(mark.offset, start), following.offset, mark.speaker)
        called = tuple(each for each in calls[mark.calls : following.calls] if each.call.role is Role.CALLED)
        if called and following.offset >= start:
            yield ChatItem(called[0].call.id, None, mark.speaker, calls=called)


def _texts(spool: Spool, start: int, end: int, speaker: str) -> Iterator[ChatItem]:
    for stream, pieces in groupby(spool.read(start, end), itemgetter(0)):
        data = b"".join(piece for _, piece in pieces)
        lines = data.decode(errors="replace").split("\n")
        kept = (line for line in lines if not (stream is Stream.NOTE and line.startswith(_NOTES_OF_CALLS)))
        yield ChatItem(start, stream, _USER if stream is Stream.MESSAGE else speaker, "\n".join(kept).strip("\n"))
        start += len(data)


def _with_callees(item: CallItem) -> Iterator[CallItem]:
    yield item
    for callee in item.callees:
        yield from _with_callees(callee)
