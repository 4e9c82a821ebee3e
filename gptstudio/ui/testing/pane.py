"""The Tests pane: each test of a registry with its verdict, beside the diff of the selected one."""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QStackedWidget

from gptstudio.formats.edits import EditError
from gptstudio.library.examples import is_example
from gptstudio.library.files import TESTS_SUFFIX
from gptstudio.library.outline import FileOutline
from gptstudio.saved_runs.finding import find_tests
from gptstudio.saved_runs.model import Test
from gptstudio.saved_runs.replay import REMEDY
from gptstudio.saved_runs.running import FORCE_ADVICE, Plan, Suite
from gptstudio.saved_runs.verdicts import Replies, Verdict, summary
from gptstudio.ui.app.backend import Backend
from gptstudio.ui.app.tree_rows import Tally
from gptstudio.ui.background import Tasks
from gptstudio.ui.place import Place
from gptstudio.ui.results.diff_view import DiffView
from gptstudio.ui.style.icons import icon
from gptstudio.ui.testing.plan_dialog import PlanDialog
from gptstudio.ui.testing.table import Cell, VerdictTable
from gptstudio.ui.widgets.basic import ElidedLabel, button, column, framed, home_relative, row, splitter
from gptstudio.ui.widgets.notices import Banner, Hint

_HOW = "Run a tool and choose Save as Test. It can then be checked here, and with “gptstudio test” in CI."
_PASSES = {
    None: "It did all that was expected.",
    Replies.LIVE: "It did all that was expected. Record it, and it will need no model.",
    Replies.REPLAYED: "It did all that was expected. The model's replies came from its recording.",
    Replies.RECORDED: "It did all that was expected. Its replies are recorded, so it needs no model from now on.",
}
_READ_ONLY = "the installed examples cannot be recorded; save one to get a copy of your own"


class TestsPane(QStackedWidget):
    run_requested = Signal()
    starting = Signal(Path)
    changed = Signal()
    """There is a new verdict, or the tests have begun or ended."""

    def __init__(self, backend: Backend, in_window: Callable[[Plan], Plan], go: Callable[[Place], None]) -> None:
        """`in_window` adds to a plan what the window knows, such as the text of its editors."""
        super().__init__()
        self._backend = backend
        self._in_window = in_window
        self._go = go
        self._tasks = Tasks(self)
        self._root = Path()
        self._chosen = Plan()
        """What the dialog was last told."""
        self._shown = Plan()
        """The plan that the table was made for."""
        self.is_running = False
        self.table = VerdictTable()
        self.table.selectionModel().currentChanged.connect(self._show_current)
        self.table.itemActivated.connect(self._edit)
        self.tally = ElidedLabel("")
        self._where = ElidedLabel()
        self.banner = Banner(margins=(8, 8, 8, 2))
        self.detail = DiffView(role="code")
        self._starters = run_all, run_with, record, again = (
            button("Run All", lambda: self.run(self._root), icon("run", "green"), "quiet"),
            button("Run With…", lambda: self._tasks.start(self.ask_and_run(self._root)), icon("settings"), "quiet"),
            button("Record", self._record_current, icon("save"), "quiet"),
            button("Run Again", self._run_current, icon("restart"), "quiet"),
        )
        run_with.setToolTip("Ask live models, record, compare models, or repeat for a pass rate")
        record.setToolTip("Ask the model, and keep its replies for this test")
        self._record_button = record
        heading = framed(row(self.tally, run_all, run_with, margins=(12, 3, 6, 3), spacing=2), "header")
        edit = button("Edit", self._edit, icon("edit"), "quiet")
        tools = framed(row(self._where, record, again, edit, margins=(12, 3, 6, 3), spacing=2), "header")
        left = framed(column(heading, self.table, spacing=0))
        right = framed(column(tools, self.banner, self.detail, spacing=0), "page")
        start = button("Run Tests", self.run_requested.emit, icon("test"))
        self._hint = Hint("test", _HOW, start)
        self._halves = splitter(Qt.Orientation.Horizontal, {left: 420, right: 480}, right)
        self.addWidget(self._hint)
        self.addWidget(self._halves)
        self.setFocusProxy(start)

    @property
    def verdicts(self) -> list[Verdict]:
        return [verdict for each in self.table.rows for verdict in each.verdicts.values()]

    def run(self, root: Path, plan: Plan | None = None) -> None:
        """Run all the tests of a registry, a folder or a file. A choice that could cost money holds only once."""
        if not self.is_running:
            self._root, self._shown = root, plan or Plan(jobs=self._chosen.jobs)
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

    def _run_current(self) -> None:
        replies = Replies.REPLAYED if self._shown.replies is Replies.RECORDED else self._shown.replies
        if cell := self.table.current:
            self._start(self._shown._replace(replies=replies), cell)

    def _record_current(self) -> None:
        if cell := self.table.current:
            self._start(Plan(Replies.RECORDED), cell)

    def _record_anyway(self) -> None:
        if cell := self.table.current:
            self._start(Plan(Replies.RECORDED, (cell.model,) if cell.model else (), force=True), cell)

    def _start(self, plan: Plan, only: Cell | None) -> None:
        async def work() -> None:
            self._set_running(True)
            try:
                self.starting.emit(self._root)
                await self._run(self._in_window(plan), only)
            finally:
                self._set_running(False)

        self._tasks.start(work(), replacing="run")

    async def _run(self, plan: Plan, only: Cell | None) -> None:
        # They are read afresh, since the usual reason to run one again is that it has been edited.
        tests = await asyncio.to_thread(find_tests, [self._root], plan.unsaved)
        if only and (same := [each for each in tests if _identity(each) == _identity(only.row.test)]):
            only.row.test, waiting = same[0], [only]
        else:
            self._list_tests(tests)
            waiting = [] if only else self.table.cells
        suite = Suite(self._backend.engine, self._backend.user, plan, tests)
        async with asyncio.TaskGroup() as group:
            for cell in waiting:
                cell.show_state(icon("clock", "faint"), "waiting")
                group.create_task(self._run_cell(suite, cell))
            self._show_progress()

    async def _run_cell(self, suite: Suite, cell: Cell) -> None:
        on_start = partial(cell.show_state, icon("running", "accent"), "running")
        cell.show_verdict(verdict := await suite.verdict(cell.row.test, cell.model, on_start))
        if verdict.fault and sum(bool(each.fault) for each in self.verdicts) == 1:
            self.table.select(cell)
        self._show_progress()

    def _list_tests(self, tests: list[Test]) -> None:
        self.table.show_tests(tests, self._shown.models)
        self._hint.label.setText(f"There is no test in {home_relative(self._root)} yet. {_HOW}")
        self.setCurrentIndex(int(bool(tests)))
        if tests:
            self.setFocusProxy(self.table)

    def _set_running(self, is_running: bool) -> None:
        self.is_running = is_running
        for each in self._starters:
            each.setEnabled(not is_running)
        for cell in () if is_running else self.table.cells:
            if not cell.verdict:
                cell.show_state(icon("stopped"), "not run")
        self._show_progress()
        if self._shown.models and not is_running:
            self._make_room_for_models()

    def _make_room_for_models(self) -> None:
        width = self._halves.width()
        if (wanted := min(self.table.wanted_width, width * 2 // 3)) > self._halves.sizes()[0]:
            self._halves.setSizes([wanted, width - wanted])

    def _show_progress(self) -> None:
        left = len(self.table.cells) - len(verdicts := self.verdicts)
        rest = f"{left:,} {'to go' if self.is_running else 'not run'}" if left else ""
        self.tally.setText(", ".join(filter(None, [summary(verdicts), rest])))
        self.table.show_totals()
        self._show_current()
        self.changed.emit()

    def _show_current(self) -> None:
        if not (cell := self.table.current):
            return
        test, verdict = cell.row.test, cell.verdict or Verdict(cell.row.test)
        self._where.setText(f"{'/'.join(test.file.parts[-2:])}:{test.line}")
        can_record = bool(verdict.replies) and not is_example(test.file)
        self._record_button.setVisible(can_record)
        fault, actions = verdict.fault, {}
        for advice, title, action in (
            (REMEDY, "Record Again", self._record_current),
            (FORCE_ADVICE, "Record Anyway", self._record_anyway),
        ):
            if fault.endswith(advice):  # A button takes the place of the command line's option.
                fault, actions = fault.removesuffix(advice), {title: action}
        self.banner.say(fault, is_error=True, actions=actions if can_record and not self.is_running else {})
        self.detail.show_text(verdict.detail)
        self.detail.setPlaceholderText(_PASSES[verdict.replies] if cell.verdict and not verdict.fault else "")

    def _edit(self) -> None:
        if cell := self.table.current:
            self._go(Place(cell.row.test.file, line=cell.row.test.line))


def _identity(test: Test) -> object:
    return test.file, test.run.identity


def tallies(verdicts: Iterable[Verdict], outlines: Mapping[Path, FileOutline]) -> dict[Place, Tally]:
    found: dict[Place, Tally] = {}
    for test, _, fault, *_ in verdicts:
        path = test.tool_file if test.file.name.endswith(TESTS_SUFFIX) else test.file
        names = [tool.name.lower() for tool in outlines.get(path, FileOutline()).tools]
        wanted = (number for number, name in enumerate(names) if test.run.tool.lower() in ("", name))
        for place in {Place(path), Place(path, None if test.fault else next(wanted, None))}:
            found.setdefault(place, Tally())[not fault] += 1
    return found
