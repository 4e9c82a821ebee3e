"""Saved runs in the window: saving one, and running them as tests."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu

from gptstudio.ui.app.app import App
from gptstudio.ui.app.tree_rows import TreeRow
from gptstudio.ui.background import Tasks
from gptstudio.ui.calls.call_views import CallAction
from gptstudio.ui.place import Place
from gptstudio.ui.shell.commands import Command, Intent, Menu
from gptstudio.ui.shell.panes import Area

if TYPE_CHECKING:
    from gptstudio.saved_runs.reports import Definition
    from gptstudio.saved_runs.running import Plan
    from gptstudio.ui.calls.call_item import CallItem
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

    pane = app.window.add_pane(Area.BOTTOM, "Tests", partial(_build, app))
    pane.revealed.connect(app.window.make_room_below)
    app.commands.add(
        Command("Tests", pane.focus, (Menu.VIEW, 340), keys=("Ctrl+6",)),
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
    _add_saving(app)


def _add_saving(app: App) -> None:
    async def save_test() -> None:
        from gptstudio.ui.testing.saving import save_run

        if finished := app.runs.selected_result:
            await save_run(app, *finished)

    def save_past_test(item: "CallItem") -> None:
        from gptstudio.ui.testing.saving import save_past_run

        tasks.start(save_past_run(app, item))

    def is_a_past_run(item: "CallItem") -> bool:
        return bool(item.request and item.outcome and item.call not in app.runs.kept and not item.call.is_preview)

    async def add_table() -> None:
        from gptstudio.ui.testing.table_dialog import add_table

        if current := app.selection.tool:
            await add_table(app.window, app.files, current.path, current.definition)

    def has_tool_on_disk() -> bool:
        current = app.selection.tool
        return bool(
            current and not current.is_builtin and (buffer := app.documents.find(current.path)) and buffer.is_on_disk
        )

    tasks = Tasks(app)
    app.call_views.actions.append(CallAction("Save as Test…", is_a_past_run, save_past_test))
    app.commands.add(
        Command(
            "Save as Test…",
            save_test,
            (Menu.RUN, 210),
            keys=("Ctrl+Shift+T",),
            icon="add",
            when=lambda: app.runs.selected_result,
            intent=Intent.SAVE_TEST,
        ),
        Command("Test with a Table…", add_table, (Menu.RUN, 215), when=has_tool_on_disk),
    )


def _build(app: App) -> "TestsPane":
    from gptstudio.ui.testing.pane import TestsPane
    from gptstudio.ui.testing.totals import tallies

    def in_window(plan: "Plan") -> "Plan":
        return plan._replace(unsaved=app.documents.texts(), environment_for=app.environments.name_for)

    def go_to(tool: "Definition") -> None:
        if (path := Path(tool.source)).is_absolute():
            app.navigation.go(Place(path, app.documents.open(path).document.index_named(tool.name or "") or 0))
        else:
            app.window.say(f"“{tool.title}” is not in a file of yours.")

    tests = TestsPane(app.backend, app.call_views, in_window)
    tests.place_requested.connect(app.navigation.go)
    tests.tool_requested.connect(go_to)
    tests.show_latest(app.selection.root)
    app.selection.changed.connect(lambda: tests.show_latest(app.selection.root))
    tests.run_requested.connect(partial(app.commands.trigger, Intent.RUN_TESTS))
    tests.starting.connect(app.documents.about_to_run)
    tests.changed.connect(app.commands.refresh)
    for changed in (tests.changed, app.registries.changed):
        changed.connect(lambda: app.tree_rows.show_tallies(tallies(tests.fresh, app.registries.outlines())))
    app.quitting.connect(tests.shut_down)
    return tests
