"""A chat as a list of entries, and the rows that show them."""

from collections.abc import Callable, Iterator
from itertools import groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from gptstudio.agent.chat_marks import Mark, is_input_withdrawn, marks_of
from gptstudio.formats.problems import cut
from gptstudio.runtime.events import Role
from gptstudio.runtime.questions.messages import OPENING
from gptstudio.runtime.spool import Spool, Stream
from gptstudio.ui.calls.call_item import CallItem
from gptstudio.ui.results.markdown import MarkdownView
from gptstudio.ui.widgets.basic import (
    caption,
    column,
    counted,
    framed,
    icon_button,
    label,
    row,
    sentence,
    show_text,
    styled,
)
from gptstudio.ui.widgets.foldout import Foldout
from gptstudio.ui.widgets.notices import Picture

SIZE_LIMIT = 2**20
_USER = "You"
# A prompt notes each call that it makes, and below that, indented, why it has failed.
_NOTES_OF_CALLS = ("→ ", "  ")
CALL_LIMIT = 20
_SHOWN_OF_A_CALL = 400
_LONGEST_NAMES = 48


class ChatItem(NamedTuple):
    place: int
    """Where it starts in the output, or the id of its first call."""
    stream: Stream | None
    """None stands for calls."""
    speaker: str
    text: str = ""
    calls: tuple[CallItem, ...] = ()

    @property
    def key(self) -> tuple[int, object]:
        """What tells it from the others, and stays while it grows."""
        return self.place, self.stream


def entries_of(run: CallItem) -> list[ChatItem]:
    start = max(run.call.spool.end - SIZE_LIMIT, 0)
    return [each for each in _entries(run, start) if each.text or each.calls]


def _entries(run: CallItem, start: int) -> Iterator[ChatItem]:
    calls = sorted(_with_callees(run), key=lambda item: item.call.id)
    spool = run.call.spool
    marks = [Mark(0, run.call.name, 0), *marks_of(run.call), Mark(spool.end, "", len(calls))]
    if not start and run.call.input.strip() != "{}" and not is_input_withdrawn(run.call):
        yield ChatItem(OPENING, Stream.MESSAGE, _USER, run.call.input.strip())
    for mark, following in pairwise(marks):
        if mark.is_withdrawn:
            continue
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


class Row(QWidget):
    """An entry, below its speaker's name if the one above is another's."""

    def __init__(self, content: QWidget) -> None:
        super().__init__()
        self._speaker = label(role="speaker", wraps=True)
        self.setLayout(column(self._speaker, content, spacing=2))

    def show_entry(self, entry: ChatItem, *, is_named: bool) -> None:
        show_text(self._speaker, entry.speaker * is_named)
        self._fill(entry)

    def _fill(self, entry: ChatItem) -> None:
        raise NotImplementedError


class _Reply(Row):
    def __init__(self) -> None:
        self._text = ""
        self._view = MarkdownView("Reply", fits_text=True)
        super().__init__(self._view)

    def _fill(self, entry: ChatItem) -> None:
        if entry.text != self._text:
            self._text = entry.text
            self._view.show_markdown(entry.text)


class MessageRow(Row):
    """What the user has written stands as it was typed."""

    def __init__(self, edit: Callable[[], object]) -> None:
        self._text = label(wraps=True)
        self.edit_button = icon_button("edit", "Edit this message and send it again", edit)
        # Or each row would change its height whenever a reply begins or ends.
        (policy := self.edit_button.sizePolicy()).setRetainSizeWhenHidden(True)
        self.edit_button.setSizePolicy(policy)
        line = row(self._text, self.edit_button, margins=(10, 2, 2, 2))
        line.setAlignment(self.edit_button, Qt.AlignmentFlag.AlignTop)
        super().__init__(framed(line, "info"))

    def _fill(self, entry: ChatItem) -> None:
        show_text(self._text, entry.text)


class _Note(Row):
    def __init__(self) -> None:
        self._text = label(wraps=True)
        super().__init__(self._text)

    def _fill(self, entry: ChatItem) -> None:
        show_text(styled(self._text, "error" if entry.stream is Stream.STDERR else "muted"), sentence(entry.text))


class _Calls(Row):
    def __init__(self) -> None:
        self._calls: tuple[CallItem, ...] = ()
        self._lines: list[_CallLine] = []
        self._list = column(margins=(8, 2, 0, 2))
        self._more = label(role="muted", wraps=True)
        self._list.addWidget(self._more)
        self._fold = Foldout("", column(framed(self._list, "nested"), margins=(10, 0, 0, 4)))
        self._fold.heading.toggled.connect(self._list_calls)
        super().__init__(self._fold)

    def _fill(self, entry: ChatItem) -> None:
        self._calls = entry.calls
        self._fold.heading.setText(caption(_summary(entry.calls)))
        self._list_calls()

    def _list_calls(self) -> None:
        if not self._fold.heading.isChecked():
            return
        for item in self._calls[len(self._lines) : CALL_LIMIT]:
            self._list.insertWidget(len(self._lines), line := _CallLine(item))
            self._lines.append(line)
        for line in self._lines:
            line.refresh()
        more = len(self._calls) - CALL_LIMIT
        show_text(self._more, f"The list of calls has {more:,} more." if more > 0 else "")


class _CallLine(QWidget):
    def __init__(self, item: CallItem) -> None:
        super().__init__()
        self._item = item
        self._picture = Picture()
        self._result = label(role="muted", wraps=True)
        asked = label(cut(f"{item.call.name} {item.call.input}".removesuffix(" {}"), _SHOWN_OF_A_CALL), wraps=True)
        self.setLayout(layout := row(self._picture, column(asked, self._result, spacing=1)))
        layout.setAlignment(self._picture, Qt.AlignmentFlag.AlignTop)

    def refresh(self) -> None:
        item, spool = self._item, self._item.call.spool
        self._picture.show_icon(item.picture)
        said = spool.text(spool.start, spool.start + 4 * _SHOWN_OF_A_CALL, (Stream.STDOUT, Stream.STDERR))
        output = cut(said.strip(), _SHOWN_OF_A_CALL)
        why = f"It {item.outcome.predicate}" if item.outcome and not item.outcome.is_success else ""
        show_text(self._result, "\n".join(filter(None, [why, output])))


def row_for(entry: ChatItem, edit: Callable[[int], object]) -> Row:
    kinds: dict[Stream | None, Callable[[], Row]] = {
        Stream.STDOUT: _Reply,
        Stream.MESSAGE: lambda: MessageRow(lambda: edit(entry.place)),
        None: _Calls,
    }
    return kinds.get(entry.stream, _Note)()


def _summary(calls: tuple[CallItem, ...]) -> str:
    names = cut(", ".join(dict.fromkeys(item.call.name for item in calls)), _LONGEST_NAMES)
    failed = sum(not item.outcome.is_success for item in calls if item.outcome)
    verb = "Called" if all(item.outcome for item in calls) else "Calling"
    notes = [counted(len(calls), "call") * (len(calls) > 1), f"{failed:,} failed" * bool(failed)]
    return " · ".join(filter(None, [f"{verb} {names}", *notes]))
