"""Saved runs in the window: saving one, and running them as tests."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu

from gptstudio.ui.app.app import App
from gptstudio.ui.app.tree_rows import TreeRow
from gptstudio.ui.shell.commands import Command, Intent, Menu
from gptstudio.ui.shell.panes import Area

if TYPE_CHECKING:
    from gptstudio.saved_runs.running import Plan
    from gptstudio.ui.testing.pane import TestsPane


def contribute(app: App) -> None:
    def run_tests(root: Path | None = None) -> None:
        if root := root or app.selection.root:
            pane.reveal()
            pane.content().run(root)

    async def run_tests_with() -> None:
        if root := app.selection.root:
            pane.reveal()
            await pane.content().ask_and_run(root)

    def can_test() -> bool:
        return bool(app.registries.collections) and not is_testing()

    def is_testing() -> bool:
        return bool(pane.if_built and pane.if_built.is_running)

    def extend_menu(menu: QMenu, row: TreeRow) -> None:
        if row.tools_path:
            menu.addAction("Run Tests", partial(run_tests, row.tools_path))

    async def save_test() -> None:
        from gptstudio.ui.testing.saving import save_as_test

        if finished := app.runs.selected_result:
            await save_as_test(app.window, app.files, *finished)

    pane = app.window.add_pane(Area.BOTTOM, "Tests", partial(_build, app))
    app.commands.add(
        Command("Tests", pane.focus, (Menu.VIEW, 340), keys=("Ctrl+6",)),
        Command(
            "Save as Test…",
            save_test,
            (Menu.RUN, 210),
            keys=("Ctrl+Shift+T",),
            icon="add",
            when=lambda: app.runs.selected_result,
            intent=Intent.SAVE_TEST,
        ),
        Command(
            "Run Tests",
            run_tests,
            (Menu.RUN, 220),
            keys=("Ctrl+T",),
            icon="test",
            when=can_test,
            toolbar=310,
            intent=Intent.RUN_TESTS,
        ),
        Command("Run Tests With…", run_tests_with, (Menu.RUN, 225), when=can_test),
    )
    app.commands.take_over(
        Intent.STOP,
        lambda: pane.content().stop(),
        when=lambda: is_testing() and (pane.is_in_front or not app.runs.running),
    )
    app.tree_rows.add_to_menu(210, extend_menu)


def _build(app: App) -> "TestsPane":
    from gptstudio.ui.testing.pane import TestsPane, tallies

    def in_window(plan: "Plan") -> "Plan":
        return plan._replace(unsaved=app.documents.texts(), environment_for=app.environments.name_for)

    tests = TestsPane(app.backend, in_window, app.navigation.go)
    tests.run_requested.connect(partial(app.commands.trigger, Intent.RUN_TESTS))
    tests.starting.connect(app.documents.about_to_run)
    tests.changed.connect(app.commands.refresh)
    for changed in (tests.changed, app.registries.changed):
        changed.connect(lambda: app.tree_rows.show_tallies(tallies(tests.verdicts, app.registries.outlines())))
    app.quitting.connect(tests.stop)
    return tests
