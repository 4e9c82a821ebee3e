"""The views beside a call's output: of its result, and of what a model has thought."""

from collections.abc import Sequence
from functools import partial
from io import BytesIO

from PySide6.QtGui import QTextCursor

from gptstudio.results.reading import SIZE_LIMIT, Form, Reading, read
from gptstudio.results.slicing import in_slices
from gptstudio.runtime.events import WARNINGS
from gptstudio.runtime.spool import Stream
from gptstudio.ui.calls.call_item import CallItem
from gptstudio.ui.calls.call_views import CallPage, CallView
from gptstudio.ui.widgets.basic import column
from gptstudio.ui.widgets.foldout import Foldout
from gptstudio.ui.widgets.notices import Banner
from gptstudio.ui.widgets.plain_text import ReadOnlyText

_LONGEST = 200_000
_HEIGHT = 110


async def read_result(item: CallItem) -> Reading:
    """A chat has no one result, and nor has a call that has lost the start of its output."""
    spool, data = item.call.spool, BytesIO()
    if spool.start or item.is_cut or spool.has(Stream.MESSAGE) or spool.size > 2 * SIZE_LIMIT:
        return Reading()
    async for stream, piece in in_slices(spool.read(0, spool.end)):
        if stream is Stream.STDOUT:
            data.write(piece)
    if data.tell() > SIZE_LIMIT:
        return Reading()
    request = item.root.request
    workspace = request.folder / request.workspace if request and request.workspace else None
    return await read(data.getvalue(), Form.MARKDOWN if item.requests else None, workspace)


class _FormPage(CallPage):
    def __init__(self, form: Form) -> None:
        from gptstudio.ui.results.forms import VIEWS

        super().__init__()
        self._view = VIEWS[form]()
        self.tools, self.find_bar = self._view.tools, self._view.find_bar
        self._warnings = Banner(margins=(8, 8, 8, 2))
        self.setLayout(column(self._warnings, self._view, spacing=0))
        self.setFocusProxy(self._view)

    def show_call(self, item: CallItem) -> None:
        self._warnings.say("\n".join(item.call.details.get(WARNINGS, {}).get("lines", ())))
        self._view.show_reading(item.reading or Reading())

    def let_go(self) -> None:
        self._view.show_reading(Reading())


def _can_take(form: Form, item: CallItem) -> object:
    return item.reading and item.reading.has(form)


def _is_best(form: Form, item: CallItem) -> object:
    """Of a call that has failed, the user needs standard error too."""
    return item.reading and item.reading.best is form and item.outcome and item.outcome.is_success


RESULT_VIEWS = [
    CallView(form.value, partial(_can_take, form), partial(_FormPage, form), partial(_is_best, form)) for form in Form
]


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
