"""What the user can do with a request to a model: see it beforehand, make it again, or go to a part's source."""

from functools import partial
from pathlib import Path

from gptstudio.agent.actions import preview_request, resume
from gptstudio.agent.inspection import REQUEST, turns_of
from gptstudio.history.requests import VARIABLE, PastRequest
from gptstudio.kinds.builtins import builtin_tools
from gptstudio.library.files import is_file
from gptstudio.library.tool_ref import ToolRef
from gptstudio.runtime.events import Role, input_after_pause
from gptstudio.secrets.masking import MASK
from gptstudio.ui.app.app import App
from gptstudio.ui.background import Tasks
from gptstudio.ui.calls.call_item import CallItem
from gptstudio.ui.calls.questions import completed_by_user
from gptstudio.ui.place import Place


class Requests:
    def __init__(self, app: App) -> None:
        self._app = app
        self._tasks = Tasks(app)

    def preview(self) -> None:
        runs = self._app.runs
        if request := runs.form_request():
            runs.start(request, preview_request)
            runs.tool_started.emit()

    @staticmethod
    def can_repeat(item: CallItem) -> bool:
        root = item.root
        is_request = item.call.role is Role.MODEL and REQUEST in item.call.details
        return is_request and bool(root.request and root.request.needs_services) and not root.call.is_preview

    def repeat(self, item: CallItem) -> None:
        """Run the prompt that made a request, on its own if it was nested, from the turns of that request."""
        root, details = item.root, item.call.details[REQUEST]
        assert root.request
        past = PastRequest(root.request, root.gaps)
        title = details["prompt"]["title"]
        steps = list(item.lineage())[1:]
        while len(steps) > 1 and steps[0].call.role is Role.BODY and steps[1].call.name == title:
            del steps[0]  # With output filters, a prompt's body is a call of its own.
        prompt = steps[0]
        input_ = input_after_pause(prompt.call.input, prompt.call.details)
        if prompt is not root:
            tool = ToolRef(details["prompt"]["source"], details["prompt"]["name"])
            request = past.request._replace(tool=tool, input=input_, arguments={}, model="")
            request = request._replace(default_model=past.request.model or past.request.default_model)
            past = PastRequest(request, tuple(gap for gap in past.gaps if gap.kind == VARIABLE))
        elif input_ != root.call.input and MASK not in input_:
            past = past._replace(request=past.request._replace(input=input_, arguments={}))
        turns = turns_of(details)
        # From its first request, it is a run like any other, which can be saved as a test.
        is_whole = prompt is root and item is root.requests[0] and len(turns) <= 1

        async def run() -> None:
            if request := await completed_by_user(self._app.window, past):
                self._app.runs.run_tool(request, action=None if is_whole else partial(resume, turns))

        self._tasks.start(run())

    def open_tool(self, source: str, name: str) -> None:
        app, path = self._app, Path(source)
        if not (is_file(path) or app.documents.find(path) if path.is_absolute() else source in builtin_tools()):
            app.window.say(f"“{name or source}” is no longer there, or is not a file on this machine.")
            return
        app.navigation.go(Place(path))
        if (buffer := app.documents.current) and (index := buffer.document.index_named(name)) is not None:
            app.navigation.go(Place(path, index))
