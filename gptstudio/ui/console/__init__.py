"""The console: the runs of this window and of history, with their calls and their output."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from gptstudio.ui.app.app import App
from gptstudio.ui.calls.call_views import CallView
from gptstudio.ui.shell.commands import Command, Intent, Menu
from gptstudio.ui.shell.panes import Area
from gptstudio.ui.widgets.notices import Hint

if TYPE_CHECKING:
    from gptstudio.ui.calls.call_views import CallPage
    from gptstudio.ui.calls.panel import OutputPanel
    from gptstudio.ui.console.pane import RunsPane

_AFTER_THE_TREE_MS = 300


def contribute(app: App) -> None:
    runs = app.runs

    def build() -> "RunsPane":
        from gptstudio.ui.console.pane import RunsPane
        from gptstudio.ui.console.repeater import RunRepeater

        _add_files_view(app)
        hint = Hint("command", f"Run a tool with {app.commands[Intent.RUN].key_text}, and its output appears here.")
        content = RunsPane(runs, app.backend.history, app.call_views, hint)
        repeater = RunRepeater(app.window, runs, app.documents, app.navigation, app.selection)
        content.run_requested.connect(repeater.run_again)
        content.edit_requested.connect(repeater.open_in_form)
        content.test_requested.connect(partial(app.commands.trigger, Intent.SAVE_TEST))
        content.models_requested.connect(partial(app.commands.trigger, Intent.MODEL_SETTINGS))
        content.refused.connect(app.window.say)
        app.quitting.connect(content.browser.shut_down)
        return content

    def build_size_setting() -> QWidget:
        from gptstudio.ui.console.size_setting import SizeSetting

        return SizeSetting(app.backend.history)

    def search() -> None:
        pane.reveal()
        pane.content().browser.show_earlier()

    pane = app.window.add_pane(Area.BOTTOM, "Runs", build)
    # It must hear a run's first event. The tree should not wait for it, and nor should the first output.
    app.documents.about_to_run.connect(lambda: pane.content())
    app.started.connect(lambda: QTimer.singleShot(_AFTER_THE_TREE_MS, pane, pane.content))
    runs.tool_started.connect(pane.reveal)
    app.settings_pages.add_to_general(20, build_size_setting)
    app.commands.add(
        Command("Runs", pane.focus, (Menu.VIEW, 310), keys=("Ctrl+3",)),
        Command("Search Runs", search, (Menu.GO, 190), keys=("Ctrl+7",)),
        Command("Compare Runs", lambda: pane.content().compare(), (Menu.DEBUG, 330), keys=("Ctrl+8",), icon="compare"),
        Command(
            "Stop",
            runs.stop,
            (Menu.RUN, 120),
            keys=("Ctrl+.",),
            icon="stop",
            tint="error",
            when=lambda: runs.running,
            toolbar=220,
            intent=Intent.STOP,
        ),
        Command("Clear Finished Runs", lambda: pane.content().clear(), (Menu.RUN, 140), keys=("Ctrl+L",), icon="trash"),
    )
    _find_in_output(app)


def _add_files_view(app: App) -> None:
    from gptstudio.ui.console.workspace_watch import WorkspaceWatch

    def build() -> "CallPage":
        from gptstudio.ui.console.files_page import FilesPage

        return FilesPage(watch.files, app.navigation.go)

    watch = WorkspaceWatch(app.runs)
    watch.changed.connect(app.call_views.changed)
    app.call_views.add(CallView("Files", lambda item: item.call in watch.files, build))


def _find_in_output(app: App) -> None:
    """While the focus is in a pane that shows output, Find searches that."""
    dock = app.window.docks[Area.BOTTOM]

    def shown_output() -> "OutputPanel | None":
        if not dock.isAncestorOf(app.window.focusWidget() or app.window):
            return None
        from gptstudio.ui.calls.panel import OutputPanel

        return next((panel for panel in dock.findChildren(OutputPanel) if panel.isVisible()), None)

    def find() -> None:
        if panel := shown_output():
            panel.begin_find()

    app.commands.take_over(Intent.FIND, find, when=shown_output)
