"""Keeping the list of needs up with the current tool, and doing what its buttons ask."""

from pathlib import Path

from PySide6.QtCore import QObject

from gptstudio.config.providers import ProviderId
from gptstudio.formats.problems import FileError, Problem
from gptstudio.language.body import BodyKind
from gptstudio.language.directives import Directive
from gptstudio.library.resolver import NotFetchedError
from gptstudio.runtime.needs import Need, Remedy
from gptstudio.ui.app.app import App
from gptstudio.ui.app.selection import CurrentTool
from gptstudio.ui.background import Tasks, timer
from gptstudio.ui.needs.surveyor import Surveyor
from gptstudio.ui.needs.view import NeedsView
from gptstudio.ui.place import Place
from gptstudio.ui.shell.commands import Intent

_AFTER_A_MOVE_MS = 80
_AFTER_AN_EDIT_MS = 700
_AT_LAUNCH_MS = 300
"""The tree comes first, and the end of its scan cuts this wait short."""
_COMMANDS = {
    Remedy.MODEL_SETTINGS: Intent.MODEL_SETTINGS,
    Remedy.REGISTRY_SETTINGS: Intent.VARIABLES,
    Remedy.ENVIRONMENT: Intent.VARIABLES,
}


class CurrentNeeds(QObject):
    def __init__(self, app: App, surveyor: Surveyor) -> None:
        super().__init__(app)
        self._app = app
        self._surveyor = surveyor
        self._tasks = Tasks(self)
        self._place: tuple[Path, int] | None = None
        self.view = NeedsView()
        self.view.fix_requested.connect(self._fix)
        self.view.show_requested.connect(self._show_problem)
        self.view.unlock_requested.connect(lambda: self._tasks.start(self._unlock(), replacing="unlock"))
        self._timer = timer(self, lambda: self._tasks.start(self._read(), replacing="read"))
        app.selection.tool_changed.connect(self._follow)
        # An edit waits for its check: two threads at work on a long file would stall the window.
        app.documents.checked.connect(lambda: self._read_after(_AFTER_A_MOVE_MS))
        app.runs.form_options_changed.connect(lambda: self._read_after(_AFTER_AN_EDIT_MS))
        app.quitting.connect(lambda: self._timer.blockSignals(True))
        surveyor.outdated.connect(lambda: self._read_after(_AFTER_A_MOVE_MS))
        self._follow()
        self._read_after(_AT_LAUNCH_MS)

    def _follow(self) -> None:
        """The tools of one file mostly lack the same, so the list stays until the next is known."""
        tool = self._app.selection.tool
        before, self._place = self._place, (tool.path, tool.number) if tool else None
        if before != self._place:
            self.view.mark_read()
            self._read_after(_AFTER_A_MOVE_MS)
        if not (before and self._place and before[0] == self._place[0]):
            self.view.show_report(None)

    def _read_after(self, milliseconds: int) -> None:
        self._tasks.cancel("read")
        self._timer.start(milliseconds)

    async def _read(self, *, may_unlock: bool = False) -> None:
        survey = await self._surveyor.survey(may_unlock=may_unlock)
        if not (request := self._app.runs.form_draft()):
            return
        environment = self._app.environments.name_for(Path(request.tool.source))
        try:
            report = await survey.of_tool(
                request._replace(unsaved=self._app.documents.texts(), environment=environment)
            )
        except (FileError, NotFetchedError):  # The form itself tells of a fault in its file.
            report = None
        if not may_unlock:
            tool = self._app.selection.tool
            self.view.show_report(report, lists_all=bool(tool and _is_a_bundle(tool)))

    async def _unlock(self) -> None:
        await self._read(may_unlock=True)
        self._surveyor.outdated.emit()

    def _fix(self, need: Need) -> None:
        if need.remedy in _COMMANDS:
            self._app.commands.trigger(_COMMANDS[need.remedy])
        elif isinstance(provider := need.identity, ProviderId):
            self._app.navigation.go(Place(provider.path, provider.neighbours.index(provider.name)))
            self._app.commands.trigger(Intent.CONFIGURE_PROVIDER)
        else:
            from gptstudio.needs.survey import fixing

            if run := self._app.runs.perform(fixing(need)):
                self._app.runs.tool_started.emit()
                self.view.show_busy(need, is_busy=True)
                run.finished.add_done_callback(lambda _: self.view.show_busy(need, is_busy=False))

    def _show_problem(self, problem: Problem) -> None:
        self._app.navigation.go(Place(Path(problem.path), line=problem.line))


def _is_a_bundle(current: CurrentTool) -> bool:
    tool = current.tool
    shares = tool.references(Directive.SHARE_TOOLS) or tool.references(Directive.SHARE_CONTEXT)
    return tool.body.kind is BodyKind.BUNDLE and bool(shares)
