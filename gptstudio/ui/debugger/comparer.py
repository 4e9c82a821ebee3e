"""Getting runs into the Compare pane: those that the user has picked, or new ones on several models."""

import asyncio
from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QDialogButtonBox, QWidget

from gptstudio.history.comparison import MOST_COMPARED, as_past
from gptstudio.history.records import PastRun
from gptstudio.runtime.run import Run
from gptstudio.ui.app.app import App
from gptstudio.ui.background import Tasks
from gptstudio.ui.debugger.comparison_pane import ComparisonPane
from gptstudio.ui.forms.dialog import FormDialog
from gptstudio.ui.forms.model_input import ModelList
from gptstudio.ui.shell.panes import LazyPane

_PURPOSE = "The input in the form runs on each of these at once, and the runs are then shown side by side."


class Comparer:
    def __init__(self, app: App, pane: LazyPane[ComparisonPane]) -> None:
        self._app = app
        self._pane = pane
        self._tasks = Tasks(app)
        self._models: list[str] = []

    def show(self, runs: Sequence[PastRun]) -> None:
        if len(runs) < 2:
            self._app.window.say("There is no earlier run of this tool here. To compare others, Ctrl+click both.")
        elif len(runs) > MOST_COMPARED:
            self._app.window.say(f"At most {MOST_COMPARED} runs can be compared at once.")
        else:
            self._tasks.start(self._pane.content().show_runs(runs), replacing="show")
            self._pane.focus()

    async def run_on_models(self) -> None:
        app = self._app
        if not (request := app.runs.form_request()):
            return
        services = app.backend.config.models
        first = self._models or [request.model or services.default_model()]
        if models := await ModelsDialog(app.window, first, services.listed).models():
            self._models = models
            runs = [app.runs.run_tool(request._replace(model=model, may_chat=False)) for model in models]
            self._tasks.start(self._show_when_finished(runs), replacing="show")
            self._pane.focus()

    async def _show_when_finished(self, runs: list[Run]) -> None:
        def stop() -> None:
            for run in runs:
                run.stop()

        # Each is read as soon as it ends, since the console may be cleared before the others have.
        finished: dict[Run, PastRun] = {}
        while waiting := [run for run in runs if run not in finished]:
            self._pane.content().show_waiting([run.request.model for run in waiting], stop)
            await asyncio.wait([run.finished for run in waiting], return_when=asyncio.FIRST_COMPLETED)
            finished |= {run: as_past(run) for run in waiting if run.finished.done()}
        await self._pane.content().show_runs([finished[run] for run in runs])


class ModelsDialog(FormDialog):
    def __init__(self, parent: QWidget, models: Sequence[str], listed: Callable[[], list[str]]) -> None:
        self._list = ModelList(models, listed, "Type or pick a model")
        super().__init__(parent, "Run on Several Models", _PURPOSE, {}, self._list)
        self.buttons.button(QDialogButtonBox.StandardButton.Ok).setText("Run and Compare")
        self._list.grew.connect(self.fit)
        self._list.setFocus()

    async def models(self) -> list[str]:
        """There are none if the user cancels."""
        chosen: list[str] = []
        await self.until_done(lambda _: chosen.extend(self._list.values()))
        return chosen

    def accept(self) -> None:
        if 2 <= len(self._list.values()) <= MOST_COMPARED:
            super().accept()
        else:
            self.banner.say(f"Name at least two models, and at most {MOST_COMPARED}.", is_error=True)
            self.fit()
