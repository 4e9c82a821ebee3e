"""What models have thought within a call, folded away above its output."""

from collections.abc import Sequence

from PySide6.QtGui import QTextCursor

from gptstudio.runtime.spool import Stream
from gptstudio.ui.calls.call_item import CallItem
from gptstudio.ui.widgets.basic import column
from gptstudio.ui.widgets.foldout import Foldout
from gptstudio.ui.widgets.plain_text import ReadOnlyText

_LONGEST = 200_000
_HEIGHT = 110


class ReasoningFoldout(Foldout):
    def __init__(self) -> None:
        self._requests: Sequence[CallItem] = ()
        self._shown = ""
        self._size = -1
        self._text = ReadOnlyText("The model's reasoning", "field")
        self._text.setMinimumHeight(40)
        self._text.setMaximumHeight(_HEIGHT)
        super().__init__("Reasoning", column(self._text, margins=(0, 0, 0, 4)))
        self.setContentsMargins(8, 2, 8, 0)
        self.heading.toggled.connect(self._fill)
        self.hide()

    def show_requests(self, requests: Sequence[CallItem]) -> None:
        """Show the reasoning of these requests, or go away if they have none."""
        if requests is not self._requests:
            self._requests, self._size = requests, -1
        self.setVisible(any(each.call.spool.has(Stream.REASONING) for each in requests))
        self._fill()

    def _fill(self) -> None:
        size = sum(each.call.spool.end for each in self._requests)
        if self.isHidden() or not self.heading.isChecked() or size == self._size:
            return
        self._size = size
        thoughts = (each.call.spool.tail(_LONGEST, (Stream.REASONING,)) for each in self._requests)
        text = "\n\n".join(filter(None, thoughts))[-_LONGEST:]
        if self._shown and text.startswith(self._shown):  # Adding keeps the reader's place and selection.
            end = QTextCursor(self._text.document())
            end.movePosition(QTextCursor.MoveOperation.End)
            end.insertText(text.removeprefix(self._shown))
        else:
            self._text.setPlainText(text)
        self._shown = text
