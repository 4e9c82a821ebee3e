"""The Tests pane: it runs tests, and shows this run or any that history has kept."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStackedWidget, QWidget

from gptstudio.formats.edits import EditError
from gptstudio.formats.problems import cause_of
from gptstudio.library.examples import is_example
from gptstudio.runtime.questions.user import User
from gptstudio.runtime.run import Run
from gptstudio.saved_runs.exports import as_csv, as_json
from gptstudio.saved_runs.finding import find_tests
from gptstudio.saved_runs.replay import REMEDY
from gptstudio.saved_runs.reports import Definition, Definitions, Heading, ReportWriter, find_reports, read_report
from gptstudio.saved_runs.running import FORCE_ADVICE, Plan, Suite
from gptstudio.saved_runs.verdicts import Replies, Verdict, summary
from gptstudio.storage.atomic import write_atomically
from gptstudio.ui.app.backend import Backend
from gptstudio.ui.background import Tasks, timer
from gptstudio.ui.calls.call_views import CallViews
from gptstudio.ui.place import Place, file_label
from gptstudio.ui.results.diff_view import DiffView
from gptstudio.ui.results.page import give_menu
from gptstudio.ui.style.icons import icon
from gptstudio.ui.testing.plan_dialog import PlanDialog
from gptstudio.ui.testing.results import ResultsGrid, described
from gptstudio.ui.testing.totals import totals
from gptstudio.ui.testing.views import CallsView, ChangesView, PicksView, ReportBox
from gptstudio.ui.widgets.basic import (
    ElidedLabel,
    button,
    column,
    framed,
    home_relative,
    icon_button,
    label,
    row,
    show_text,
    splitter,
)
from gptstudio.ui.widgets.dialogs import choose_new_file
from gptstudio.ui.widgets.notices import Banner, Hint
from gptstudio.ui.widgets.view_switch import ViewSwitch

RESULTS, CALLS, PICKS, CHANGES = "Results", "Calls", "Tools Picked", "Changes"
_HOW = "Run a tool and choose Save as Test. It can then be checked here, and with “gptstudio test” in CI."
_READ_ONLY = "the installed examples cannot be recorded; save one to get a copy of your own"


class TestsPane(QStackedWidget):
    run_requested = Signal()
    starting = Signal(Path)
    place_requested = Signal(Place)
    tool_requested = Signal(Definition)
    changed = Signal()
    """There are new verdicts, or the tests have begun or ended."""

    def __init__(self, backend: Backend, views: CallViews, in_window: Callable[[Plan], Plan]) -> None:
        """`in_window` adds to a plan what the window knows, such as the text of its editors."""
        super().__init__()
        self._backend = backend
        self._in_window = in_window
        self._tasks = Tasks(self)
        self._root = Path()
        self._looked_at: Path | None = None
        self._chosen = Plan()
        """What the dialog was last told."""
        self._shown = Plan()
        """The plan that the rows were made for."""
        self._heading: Heading | None = None
        self._definitions: Definitions = {}
        self._view = RESULTS
        self.is_running = False
        self.fresh: list[Verdict] = []
        """The verdicts of the last run in this window. Those from history may no longer hold."""
        self._refresh = timer(self, self._show_progress)
        self.grid = ResultsGrid()
        self.grid.picked.connect(self._show_current)
        self.grid.opened.connect(lambda: self._choose(CALLS))
        give_menu(self.grid, {"Inspect": lambda: self._choose(CALLS), "Edit": self._edit, "Copy": self.grid.copy})
        self._calls = CallsView(backend.history, views)
        self._picks, self._changes = PicksView(self.tool_requested.emit), ChangesView(backend.history)
        self._pages = {RESULTS: self._results_page(), CALLS: self._calls, PICKS: self._picks, CHANGES: self._changes}
        self._stack = QStackedWidget()
        # The views that are not in front must not keep the pane from being made small.
        self._stack.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        for page in self._pages.values():
            self._stack.addWidget(page)
        start = button("Run Tests", self.run_requested.emit, icon("test"))
        self._hint = Hint("test", _HOW, start)
        self.addWidget(self._hint)
        self.addWidget(framed(column(self._header(), self._stack, spacing=0)))
        self.setFocusProxy(start)

    def _header(self) -> QWidget:
        self._switch = ViewSwitch()
        self._switch.clicked.connect(self._choose)
        self._tally = ElidedLabel("")
        self._tally.setContentsMargins(10, 0, 4, 0)
        self._progress = QProgressBar(textVisible=False)
        self._progress.setAccessibleName("Progress of the tests")
        self._progress.setFixedWidth(120)
        self._reports = ReportBox("Runs of the tests")
        self._reports.activated.connect(lambda: self._tasks.start(self._read(self._reports.number), replacing="read"))
        self._stop = button("Stop", self.stop, icon("stop", "error"), "quiet")
        self._run_all = button("Run All", lambda: self.run(self._root), icon("run", "green"), "quiet")
        self._run_with = button(
            "Run With…", lambda: self._tasks.start(self.ask_and_run(self._root)), icon("settings"), "quiet"
        )
        self._run_with.setToolTip("Ask live models, record, compare models, or repeat for a pass rate")
        self._failures = icon_button(
            "filter",
            "Show only failures",
            lambda: self.grid.show_only_failures(self._failures.isChecked()),
            checkable=True,
        )
        export = icon_button(
            "save", "Save as CSV or JSON", lambda: self._tasks.start(self._export(), replacing="export")
        )
        parts = self._switch, self._tally, self._progress, self._reports, self._failures, export
        return framed(row(*parts, self._stop, self._run_all, self._run_with, margins=(8, 3, 6, 3), spacing=2), "header")

    def _results_page(self) -> QWidget:
        self._totals = label(role="muted", wraps=True)
        self._totals.setContentsMargins(12, 5, 12, 3)
        self._where = ElidedLabel()
        self.banner = Banner(margins=(8, 8, 8, 2))
        self.detail = DiffView(role="code")
        self._record_button = button("Record", self._record_current, icon("save"), "quiet")
        self._record_button.setToolTip("Ask the model, and keep its replies for this test")
        self._again = button("Run Again", self._run_current, icon("restart"), "quiet")
        edit = button("Edit", self._edit, icon("edit"), "quiet")
        tools = row(self._where, self._record_button, self._again, edit, margins=(12, 3, 6, 0), spacing=2)
        left = framed(column(self._totals, self.grid, spacing=0))
        right = framed(column(tools, self.banner, self.detail, spacing=0), "page")
        page = splitter(Qt.Orientation.Horizontal, {left: 540, right: 360})
        page.setFocusProxy(self.grid)
        return page

    @property
    def _current(self) -> Verdict | None:
        return None if (place := self.grid.place) is None else self.grid.verdicts[place]

    def show_latest(self, root: Path | None) -> None:
        """Until tests are run here, show their last run, from whichever day or program."""

        async def show(root: Path) -> None:
            if headings := await find_reports(self._backend.history, root):
                self._root = root
                await self._read(headings[0].number)

        if root and root != self._looked_at and not (self.fresh or self.is_running):
            self._looked_at = root
            self._tasks.start(show(root), replacing="read")

    def run(self, root: Path, plan: Plan | None = None) -> None:
        """Run all the tests of a registry, a folder or a file. A choice that could cost money holds only once."""
        if not self.is_running:
            self._root, self._shown = root, plan or Plan(jobs=self._chosen.jobs, judge_model=self._chosen.judge_model)
            self._start(self._shown, None)

    async def ask_and_run(self, root: Path) -> None:
        def run(_values: object) -> None:
            if (plan := dialog.plan()).replies is Replies.RECORDED and is_example(root):
                raise EditError(_READ_ONLY)
            self._chosen = plan
            self.run(root, plan)

        dialog = PlanDialog(self, home_relative(root), self._chosen, self._backend.config.models.listed)
        await dialog.until_done(run)

    def stop(self) -> None:
        self._tasks.cancel("run")

    def shut_down(self) -> None:
        self._tasks.cancel_all()
        self._calls.let_go()

    def _run_current(self) -> None:
        replies = Replies.REPLAYED if self._shown.replies is Replies.RECORDED else self._shown.replies
        self._start_current(self._shown._replace(replies=replies))

    def _record_current(self, *, force: bool = False) -> None:
        self._start_current(Plan(Replies.RECORDED, force=force, judge_model=self._chosen.judge_model))

    def _start_current(self, plan: Plan) -> None:
        if current := self._current:
            self._start(plan._replace(models=(current.model,) if current.model else ()), self.grid.place)

    def _start(self, plan: Plan, only: int | None) -> None:
        async def work() -> None:
            self._set_running(True)
            try:
                self.starting.emit(self._root)
                while await self._moves_to_sandbox(self._in_window(plan), only):
                    pass
            finally:
                self._set_running(False)

        self._tasks.cancel("read")
        self._tasks.start(work(), replacing="run")

    async def _moves_to_sandbox(self, plan: Plan, only: int | None) -> bool:
        """Run the tests, unless the user answers a question with the sandbox. They must then begin again."""

        def move(run: Run, action: str) -> None:
            run.choose_sandbox(action)
            if not scope.expired():
                scope.reschedule(0)

        try:
            async with asyncio.timeout(None) as scope:
                await self._run(plan, only, self._backend.user.for_runs_of(self._backend.engine, move))
        except TimeoutError:
            if not scope.expired():
                raise
        return scope.expired()

    async def _run(self, plan: Plan, only: int | None, user: User) -> None:
        grid, has_failed = self.grid, False

        def take(place: int, verdict: Verdict) -> None:
            nonlocal has_failed
            grid.show_verdict(places[place], verdict)
            if verdict.fault and not has_failed:
                has_failed = True
                grid.select(places[place])
            if not self._refresh.isActive():
                self._refresh.start(100 + len(grid.verdicts) // 10)

        # They are read afresh, since the usual reason to run one again is that it has been edited.
        tests = await asyncio.to_thread(find_tests, [self._root], plan.unsaved)
        wanted = None if only is None else grid.verdicts[only].test.identity
        if only is not None and (same := [each for each in tests if each.identity == wanted]):
            grid.verdicts[only], places = grid.verdicts[only]._replace(test=same[0]), [only]
        else:
            self._show_verdicts(self._shown.verdicts_for(tests))
            places = list(range(len(grid.verdicts))) if only is None else []
        report = ReportWriter(self._backend.history, [self._root], plan.models, plan.repeat, len(places))
        if only is None:
            self._heading, self._definitions, self.fresh = report.heading, report.definitions, grid.verdicts
        for place in places:
            grid.show_state(place, "waiting")
        self._show_progress()
        suite = Suite(self._backend.engine, user, plan, tests, report)
        await suite.run(
            [grid.verdicts[each] for each in places], take, lambda at: grid.show_state(places[at], "running")
        )
        self._definitions = self._definitions | report.definitions

    async def _read(self, number: int | None) -> None:
        if number and (report := await read_report(self._backend.history, number)):
            self._heading, verdicts, self._definitions = report
            self._shown = Plan(models=tuple(report.heading.models), repeat=report.heading.repeat)
            self._show_verdicts(verdicts)
        self._set_running(False)

    async def _list_reports(self) -> None:
        headings = await find_reports(self._backend.history, self._root)
        self._reports.show_headings(headings, self._heading.number if self._heading else None)
        self._reports.setVisible(bool(headings) and not self.is_running)
        self._choose(self._view, takes_focus=False)

    def _show_verdicts(self, verdicts: list[Verdict]) -> None:
        self.grid.show_verdicts(verdicts, self._shown.models)
        self._hint.label.setText(f"There is no test in {home_relative(self._root)} yet. {_HOW}")
        self.setCurrentIndex(int(bool(verdicts)))
        if verdicts:
            self.setFocusProxy(self.grid)

    def _set_running(self, is_running: bool) -> None:
        self.is_running = is_running
        for each in (self._run_all, self._run_with, self._record_button, self._again):
            each.setEnabled(not is_running)
        for part in (self._stop, self._progress):
            part.setVisible(is_running)
        if is_running:
            self._reports.hide()
            self._choose(RESULTS, takes_focus=False)
        else:
            self.grid.end_states()
            self._tasks.start(self._list_reports(), replacing="list")
        self._show_progress()

    def _choose(self, view: str, *, takes_focus: bool = True) -> None:
        verdicts, is_done = self.grid.verdicts, not self.is_running
        has_picks = any(each.shown.expected and each.shown.replies for each in verdicts)
        offered = {RESULTS: True, CALLS: True, PICKS: has_picks, CHANGES: is_done and len(self._reports.headings) > 1}
        self._view = view = view if offered[view] else RESULTS
        self._switch.show_titles([title for title, is_offered in offered.items() if is_offered], view)
        self._stack.setCurrentWidget(self._pages[view])
        self._failures.setVisible(view == RESULTS)
        self._calls.let_go()
        if view == CALLS:
            self._calls.show_verdict(self._current)
        elif view == PICKS:
            self._picks.show_verdicts(verdicts, self._definitions)
        elif view == CHANGES and self._heading:
            self._changes.show_run(self._heading, verdicts, self._definitions, self._reports.headings)
        if takes_focus:
            self._pages[view].setFocus()

    def _show_progress(self) -> None:
        self._refresh.stop()
        every, planned = self.grid.verdicts, self._heading.planned // self._heading.repeat if self._heading else 0
        done = [each for each in every if each.attempts]
        left = max(len(every), planned) - len(done)
        rest = f"{left:,} {'to go' if self.is_running else 'not run'}" if left else ""
        self._tally.setText(", ".join(filter(None, [summary(done), rest])))
        self._progress.setRange(0, len(every))
        self._progress.setValue(len(done))
        show_text(self._totals, "\n".join(totals(done, [] if left else every)))
        self.grid.arrange()
        self._show_current()
        self.changed.emit()

    def _show_current(self) -> None:
        verdict = self._current
        attempt, test = verdict.shown if verdict and verdict.attempts else None, verdict and verdict.test
        place = self._place_to_edit()
        self._where.setText(f"{file_label(place.path)}:{place.line}" if place else "")
        can_record = bool(attempt and attempt.replies and test and not is_example(test.file))
        self._record_button.setVisible(can_record)
        fault, actions = attempt.fault if attempt else "", dict[str, Callable[[], object]]()
        for advice, title, action in (
            (REMEDY, "Record Again", self._record_current),
            (FORCE_ADVICE, "Record Anyway", lambda: self._record_current(force=True)),
        ):
            if fault.endswith(advice):  # A button takes the place of the command line's option.
                fault, actions = fault.removesuffix(advice), {title: action}
        self.banner.say(fault, is_error=True, actions=actions if can_record and not self.is_running else {})
        self.detail.show_pieces(described(attempt) if attempt else [])
        self.detail.setPlaceholderText("It did all that was expected." * bool(attempt and not fault))

    def _place_to_edit(self) -> Place | None:
        if not (verdict := self._current):
            return None
        test = verdict.test
        return Place(test.row.table, line=test.row.line) if test.row else Place(test.file, line=test.line)

    def _edit(self) -> None:
        if place := self._place_to_edit():
            self.place_requested.emit(place)

    async def _export(self) -> None:
        if path := await choose_new_file(self, "Save the results, as .csv or .json", Path.home() / "results.csv"):
            data = await asyncio.to_thread(
                as_json if path.suffix.lower() == ".json" else as_csv, list(self.grid.verdicts)
            )
            try:
                await asyncio.to_thread(write_atomically, path, data)
            except OSError as error:
                self._choose(RESULTS)
                self.banner.say(f"{path.name}: not saved: {cause_of(error)}", is_error=True)
