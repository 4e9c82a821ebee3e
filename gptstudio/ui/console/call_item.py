"""One call in the console's tree."""

import time
from functools import cached_property
from operator import add

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QTreeWidgetItem

from gptstudio.runtime.events import Call, CallFinished, Role, Tokens
from gptstudio.runtime.outcome import Ending, Outcome
from gptstudio.runtime.spool import Spool, Stream
from gptstudio.ui.console.transcript import Transcript
from gptstudio.ui.icons import icon
from gptstudio.ui.widgets.basic import counted, tooltip


class CallItem(QTreeWidgetItem):
    def __init__(self, call: Call) -> None:
        super().__init__()
        self.call = call
        self.transcript = Transcript(call.spool)
        self.outcome: Outcome | None = None
        self._started = time.monotonic()
        self._seconds = 0.0
        self._tokens: Tokens | None = None
        self.setText(
            0, call.name if call.role in (Role.RUN, Role.SET_UP, Role.MODEL) else f"{call.name} · {call.role.value}"
        )
        self.setToolTip(0, tooltip(f"{self.text(0)}\nStarted at {time.strftime('%X')}"))
        self.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.refresh()

    @property
    def state(self) -> str:
        return str(self.outcome or "running")

    @property
    def duration(self) -> str:
        seconds = self._seconds if self.outcome else time.monotonic() - self._started
        if seconds >= 60:
            return f"{seconds // 60:.0f} min {int(seconds % 60)} s"
        return f"{seconds * 1000:.0f} ms" if seconds < 1 and self.outcome else f"{seconds:.1f} s"

    @property
    def amount(self) -> str:
        if tokens := self._tokens:
            return f"{tokens.sent:,} tokens in, {tokens.received:,} out"
        return counted(self.transcript.end, "line")

    @property
    def picture(self) -> QIcon:
        if not self.outcome:
            return icon("running", "accent")
        if self.outcome.is_success:
            return icon("success", "green")
        others = {Ending.STOPPED: icon("stopped"), Ending.TIMED_OUT: icon("clock", "amber")}
        return others.get(self.outcome.ending) or icon("failure", "error")

    @cached_property
    def input(self) -> Transcript:
        """To be read in the same view as output is."""
        spool = Spool()
        spool.append(Stream.STDOUT, self.call.input.encode(errors="replace"))
        return Transcript(spool)

    def discard(self) -> None:
        if "input" in vars(self):
            self.input.spool.close()

    def finish(self, event: CallFinished) -> None:
        self.outcome, self._seconds = event.outcome, event.seconds
        item: QTreeWidgetItem | None = self
        while event.tokens and isinstance(item, CallItem):
            item._tokens = Tokens(*map(add, item._tokens or (0, 0), event.tokens))
            item = item.parent()
        self.refresh()

    def refresh(self) -> None:
        self.setIcon(0, self.picture)
        self.setText(
            1,
            f"{sum(self._tokens):,} tok · {self.duration}"
            if self._tokens and self.call.role is Role.MODEL
            else self.duration,
        )
        self.setData(0, Qt.ItemDataRole.AccessibleDescriptionRole, self.state)
