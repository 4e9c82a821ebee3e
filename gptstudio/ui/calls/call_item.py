"""Calls as the rows of a tree."""

import time
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from functools import cached_property
from operator import add
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QItemSelectionModel, Qt
from PySide6.QtGui import QContextMenuEvent, QIcon
from PySide6.QtWidgets import QTreeWidgetItem

from gptstudio.formats.json_values import as_text
from gptstudio.results.reading import Reading
from gptstudio.runtime.events import CHAT, FIXING, PAUSE, SERVER, Call, CallFinished, Role, Tokens
from gptstudio.runtime.inputs import json_object
from gptstudio.runtime.outcome import Ending, Outcome
from gptstudio.runtime.request import RunRequest
from gptstudio.runtime.spool import Spool, Stream
from gptstudio.ui.calls.transcript import Transcript
from gptstudio.ui.style.icons import icon
from gptstudio.ui.widgets.basic import counted, popup_menu
from gptstudio.ui.widgets.tree import Index, Tree

if TYPE_CHECKING:
    from gptstudio.history.records import PastRun
    from gptstudio.history.requests import Gap

_PLAIN_ROLES = (Role.RUN, Role.SET_UP, Role.MODEL, Role.CALLED)
_LONGEST_INPUT = 20_000
_LONGEST_ARGUMENTS = 300


class CallTree(Tree):
    """A tree in which each row has a name, and a time at its end."""

    def __init__(self, name: str, *, is_flat: bool = False) -> None:
        super().__init__(name, 2, is_flat=is_flat)
        self.stretch(0)
        self.setSelectionMode(self.SelectionMode.ExtendedSelection)
        self.menu_entries: Callable[[], Mapping[str, Callable[[], object]]] = dict
        """What the menu offers for the selected rows."""

    def selectionCommand(self, index: Index, event: QEvent | None = None) -> QItemSelectionModel.SelectionFlag:
        """Qt would add a new run's row to the selection, since Ctrl is still down from Ctrl+Return."""
        flags = QItemSelectionModel.SelectionFlag
        return super().selectionCommand(index, event) if event else flags.ClearAndSelect | flags.Rows

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if (item := self.itemAt(event.pos())) and not item.isSelected():
            self.setCurrentItem(item)
        if entries := self.menu_entries():
            popup_menu(self, entries).popup(event.globalPos())


class CallRow(QTreeWidgetItem):
    def __init__(self, input_: str, started: float) -> None:
        super().__init__()
        self._input = input_
        self.started = started

    @cached_property
    def arguments(self) -> str:
        """The start of the input, on one line."""
        return input_line(self._input[:_LONGEST_INPUT])[:_LONGEST_ARGUMENTS]

    def particulars(self) -> str:
        """What its tooltip says beyond the row's own text."""
        raise NotImplementedError


class CallItem(CallRow):
    def __init__(self, call: Call, caller: "CallItem | None") -> None:
        super().__init__("" if call.role is Role.MODEL else call.input, time.time())
        self.call = call
        self._caller = caller
        self.request: RunRequest | None = None
        """What the run was asked for. Only a run's own item has it."""
        self.gaps: tuple[Gap, ...] = ()
        """The values that history has not kept of that request."""
        self.callees: list[CallItem] = []
        if caller:
            caller.callees.append(self)
        self.transcript = Transcript(call.spool)
        self.outcome: Outcome | None = None
        self.reading: Reading | None = None
        """The forms that the result can take. A panel works them out, and they last while it shows this call."""
        self.is_timed = True
        """Whether the start is known. The first version of history did not keep it."""
        self.is_cut = False
        """Whether history has dropped the start of the output."""
        self._seconds = 0.0
        self.tokens: Tokens | None = None
        self.requests: list[CallItem] = []
        """The requests to models that this call is or holds, at any depth."""
        for item in self.lineage() if call.role is Role.MODEL else ():
            item.requests.append(self)
        self.setText(0, call.name if call.role in _PLAIN_ROLES else f"{call.name} · {call.role.value}")
        self.refresh()

    @property
    def root(self) -> "CallItem":
        """The item of the run's own call."""
        return self._caller.root if self._caller else self

    @property
    def tool_key(self) -> str:
        """The same text for this call in every run of its tool."""
        request = self.root.request
        source, name = request.tool.key if request else ("", self.root.call.name)
        part = f"#{self.call.role.value}#{self.call.name}" if self._caller else "#preview" * self.call.is_preview
        return f"{source}#{name}{part}"

    @property
    def state(self) -> str:
        if self.outcome and self.outcome.is_success and (self.call.role is Role.MODEL or self.call.is_preview):
            return "not sent" if self.call.is_preview else "replied"
        if self.outcome and self.outcome.is_success and self._is_no_program:
            return "ended" if CHAT in self.call.details else "done"
        if self.call.is_paused:
            return "paused"
        return str(self.outcome or ("waiting for you" if self.call.is_waiting else "running"))

    @property
    def _is_no_program(self) -> bool:
        """A chat, a prompt or a request to an API has no exit code to tell of."""
        return bool(self.requests) or not self.call.details.keys().isdisjoint((CHAT, SERVER, FIXING))

    @property
    def seconds(self) -> float:
        return self._seconds if self.outcome else max(time.time() - self.started, 0)

    @property
    def start(self) -> float:
        """In seconds after that of its run."""
        return max(self.started - self.root.started, 0)

    @property
    def duration(self) -> str:
        return duration_text(self.seconds, is_final=bool(self.outcome))

    @property
    def amount(self) -> str:
        if tokens := self.tokens:
            return f"{tokens.sent:,} tokens in, {tokens.received:,} out"
        return counted(self.transcript.line_count, "line")

    @property
    def picture(self) -> QIcon:
        if self.call.is_paused:
            return icon("paused", "amber")
        if self.call.is_waiting:
            return icon("chat", "accent")
        return outcome_icon(self.outcome) if self.outcome else icon("running", "accent")

    @cached_property
    def input(self) -> Transcript:
        """The call's input, to be read in the same view as output is."""
        spool = Spool()
        spool.append(Stream.STDOUT, self.call.input.encode(errors="replace"))
        return Transcript(spool)

    def particulars(self) -> str:
        if not self._caller:
            return f"Started at {time.strftime('%X', time.localtime(self.started))}"
        paused = self.call.details.get(PAUSE, {}).get("seconds")
        pause = f", and was paused for the first {duration_text(paused)}" if paused else ""
        return f"Started {duration_text(self.start)} into the run{pause}" if self.is_timed else ""

    def discard(self) -> None:
        if "input" in vars(self):
            self.input.spool.close()

    def finish(self, event: CallFinished) -> None:
        self.outcome, self.started, self._seconds = event.outcome, event.started, event.seconds
        if self.call.is_preview:
            self.setText(0, f"{self.call.name} · preview")
        elif self.call.is_fixing:
            self.setText(0, f"{self.call.name} · {Role.SET_UP.value}")
        if event.tokens:
            for item in self.lineage():
                item.tokens = Tokens(*map(add, item.tokens or (0, 0), event.tokens))
        self.refresh()

    def lineage(self) -> Iterator["CallItem"]:
        """This item, and those of its callers."""
        item: CallItem | None = self
        while item:
            yield item
            item = item._caller

    def refresh(self) -> None:
        self.setIcon(0, self.picture)
        self.setText(
            1,
            f"{sum(self.tokens):,} tok · {self.duration}"
            if self.tokens and self.call.role is Role.MODEL
            else self.duration,
        )
        self.setData(0, Qt.ItemDataRole.AccessibleDescriptionRole, self.state)


def items_of(past: "PastRun", top: QTreeWidgetItem | None = None) -> list[CallItem]:
    """The calls of a past run, its own first. The others hang under `top`, if that stands for the run."""
    items: dict[Call, CallItem] = {}
    for stored, event in zip(past.calls, past.replayed(), strict=True):
        item = items[event.call] = CallItem(event.call, items[parent] if (parent := event.call.parent) else None)
        if parent:
            (top if top and not parent.parent else items[parent]).addChild(item)
            item.setExpanded(True)
        else:
            item.request, item.gaps = past.request
        item.finish(event)
        item.is_timed, item.is_cut = stored.start is not None, stored.is_cut
    return list(items.values())


def input_line(input_: str) -> str:
    if (arguments := json_object(input_)) is not None:
        input_ = ", ".join(f"{name}: {as_text(value)}" for name, value in arguments.items())
    return " ".join(input_.split())


def moment_text(started: float, *, with_seconds: bool = False) -> str:
    moment = datetime.fromtimestamp(started).astimezone()
    day = "" if moment.date() == datetime.now(moment.tzinfo).date() else f"{moment:%b} {moment.day}, "
    return f"{day}{moment:%H:%M}" + f":{moment:%S}" * with_seconds


def outcome_icon(outcome: Outcome) -> QIcon:
    if outcome.is_success:
        return icon("success", "green")
    others = {Ending.STOPPED: icon("stopped"), Ending.TIMED_OUT: icon("clock", "amber")}
    return others.get(outcome.ending) or icon("failure", "error")


def duration_text(seconds: float, *, is_final: bool = True) -> str:
    if seconds >= 60:
        return f"{seconds // 60:.0f} min {int(seconds % 60)} s"
    return f"{seconds * 1000:.0f} ms" if seconds < 1 and is_final else f"{seconds:.1f} s"
