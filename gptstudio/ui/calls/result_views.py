"""The tabs for the forms that a call's result can take."""

from functools import partial
from io import BytesIO

from gptstudio.results.reading import SIZE_LIMIT, Form, Reading, read
from gptstudio.results.slicing import in_slices
from gptstudio.runtime.spool import Stream
from gptstudio.ui.calls.call_item import CallItem
from gptstudio.ui.calls.call_page import CallPage
from gptstudio.ui.calls.call_views import CallView
from gptstudio.ui.widgets.basic import column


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
        self.setLayout(column(self._view))
        self.setFocusProxy(self._view)

    def show_call(self, item: CallItem) -> None:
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
