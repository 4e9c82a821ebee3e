"""The runs of this window. Any feature may start one, and any pane may show them."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from gptstudio.library.files import registry_of
from gptstudio.ui.app.chats import Chats
from gptstudio.ui.app.documents import OpenDocuments
from gptstudio.ui.app.environments import ChosenEnvironments

if TYPE_CHECKING:
    from gptstudio.runtime.engine import Action
    from gptstudio.runtime.events import Call, Event
    from gptstudio.runtime.output.collector import Collector
    from gptstudio.runtime.request import RunRequest
    from gptstudio.runtime.run import Run
    from gptstudio.ui.app.backend import Backend

KEPT_RUNS = 50
_KEPT_RESULT = 256 * 2**10


class RunController(QObject):
    heard = Signal(object)
    """One of the runs has had this event."""
    tool_started = Signal()
    """A plain call of a tool has begun, which the user will want to watch."""
    discarding = Signal(object)
    """This run is about to lose its output."""
    changed = Signal()
    """A run has started, finished or gone, or another is selected."""
    form_requested = Signal(object)
    """The form should take the input of this request."""
    form_options_changed = Signal()
    form_changed = Signal()
    """The form has another tool, another input or other options."""
    comparison_requested = Signal(list)
    """These past runs should be shown side by side."""

    def __init__(
        self, backend: Callable[[], "Backend"], documents: OpenDocuments, environments: ChosenEnvironments
    ) -> None:
        super().__init__(documents)
        self._backend = backend
        self._documents = documents
        self._environments = environments
        self._results: dict[Call, Collector] = {}
        self._selected: Call | None = None
        self.chats = Chats(self, documents)
        self.kept: dict[Call, Run] = {}
        """The runs by their first calls, from the oldest to the newest."""
        self._with_pauses: Callable[[Action], Action] = lambda action: action
        self.move_to_sandbox: Callable[[Run, str], None] | None = None
        self._starters: dict[Call, Callable[[RunRequest], Run]] = {}
        self._read_form: Callable[[bool], RunRequest | None] = lambda _needs_input: None
        self._draft: Callable[[], RunRequest | None] = lambda: None
        self._form_options: list[Callable[[RunRequest], RunRequest]] = []

    def add_debugger(self, with_pauses: "Callable[[Action], Action]") -> None:
        self._with_pauses = with_pauses

    def add_sandbox(self, move_inside: "Callable[[Run, str], None]") -> None:
        """The function makes a run again in the sandbox, where the named action is permitted."""
        self.move_to_sandbox = move_inside

    def add_form(self, read: "Callable[[bool], RunRequest | None]", draft: "Callable[[], RunRequest | None]") -> None:
        """`read` shows a fault in what is needed, and then gives None. `draft` takes the input as it stands."""
        self._read_form, self._draft = read, draft

    def add_form_option(self, amend: "Callable[[RunRequest], RunRequest]") -> None:
        """Let a widget above the form add to what the form asks for."""
        self._form_options.append(amend)

    def form_draft(self) -> "RunRequest | None":
        return self._with_options(request) if (request := self._draft()) else None

    @property
    def running(self) -> list["Run"]:
        return [run for call, run in self.kept.items() if not run.calls[call]]

    @property
    def selected(self) -> "Run | None":
        return self.kept.get(self._selected) if self._selected else None

    @property
    def selected_result(self) -> "tuple[Run, Collector] | None":
        """The selected run and its result, if it was a plain call of its tool and has finished."""
        run = self.selected
        return (run, self._results[run.call]) if run and run.call in self._results and run.calls[run.call] else None

    def select(self, first_call: "Call | None") -> None:
        self._selected = first_call
        self.changed.emit()

    def form_request(self, *, needs_input: bool = True) -> "RunRequest | None":
        """What the form asks for, in the workspace and the environment of the tool's registry."""
        if buffer := self._documents.current:
            buffer.parse_now()
        if not (request := self._read_form(needs_input)):
            return None
        path = Path(request.tool.source)
        workspace = self._backend().config.registry(registry_of(path)).workspace if path.is_absolute() else None
        return self._with_options(request)._replace(workspace=workspace, environment=self._environments.name_for(path))

    def run_tool(self, request: "RunRequest", *, is_from_form: bool = False, action: "Action | None" = None) -> "Run":
        """Call a tool, plainly or by an action. The run stops at breakpoints, and is kept in history."""
        from gptstudio.runtime.engine import call_tool

        run = self.start(request, action or call_tool, may_pause=True)
        self._backend().history.follow(run, "window", is_from_form=is_from_form)
        self._starters[run.call] = partial(self.run_tool, is_from_form=is_from_form, action=action)
        self.tool_started.emit()
        return run

    def perform(self, action: "Action", *, in_environment: bool = True) -> "Run | None":
        """Do something with the current tool other than calling it."""
        if (request := self.form_request(needs_input=False)) and not in_environment:
            request = request._replace(environment="")
        return self.start(request._replace(input="", arguments={}), action) if request else None

    def start(
        self, request: "RunRequest", action: "Action", *, may_pause: bool = False, made_up: Mapping[Path, str] = {}
    ) -> "Run":
        """Begin a run on the text of the open documents, saved or not, and of any files that are `made_up` for it."""
        from gptstudio.runtime.engine import call_tool
        from gptstudio.runtime.output.collector import Collector

        self._documents.about_to_run.emit(Path(request.tool.source))
        self._discard(self._finished()[: max(len(self.kept) + 1 - KEPT_RUNS, 0)])
        backend, result = self._backend(), Collector(keeps=_KEPT_RESULT, limit=None)
        request = request._replace(unsaved={**self._documents.texts(), **made_up}, checks_replies=True)
        run = backend.engine.start(
            request,
            backend.user,
            backend.model_client,
            listener=self._hear,
            sink=result.add,
            action=self._with_pauses(action) if may_pause else action,
        )
        self.kept[run.call] = run
        self._starters[run.call] = partial(self.start, action=action, may_pause=may_pause)
        if action is call_tool:
            self._results[run.call] = result
        self.changed.emit()
        return run

    def repeat(self, run: "Run", request: "RunRequest") -> "Run":
        """Do what a kept run has done, with a changed request."""
        return self._starters[run.call](request)

    def stop(self) -> None:
        """Stop the selected run, or if that has finished, the newest that has not."""
        selected, running = self.selected, self.running
        for run in [selected] if selected and selected in running else running[-1:]:
            run.interrupt()

    def clear(self) -> None:
        """Discard the runs that have finished."""
        self._discard(self._finished())
        self.changed.emit()

    def _with_options(self, request: "RunRequest") -> "RunRequest":
        for amend in self._form_options:
            request = amend(request)
        return request

    def _finished(self) -> list["Run"]:
        return [run for call, run in self.kept.items() if run.calls[call]]

    def _hear(self, event: "Event") -> None:
        self.heard.emit(event)
        if (run := self.kept.get(event.call)) and run.calls[run.call]:
            self.chats.forget(run.call)
            self.changed.emit()

    def _discard(self, runs: list["Run"]) -> None:
        for run in runs:
            self.discarding.emit(run)
            self.kept.pop(run.call).discard()
            self._results.pop(run.call, None)
            del self._starters[run.call]
