"""History in the window: finding a past run, reading it, and running it again."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from gptstudio.ui.app.app import App
from gptstudio.ui.shell.commands import Command, Intent, Menu
from gptstudio.ui.shell.panes import Area

if TYPE_CHECKING:
    from gptstudio.ui.history.pane import HistoryPane


def contribute(app: App) -> None:
    def build() -> "HistoryPane":
        from gptstudio.ui.history.pane import HistoryPane
        from gptstudio.ui.history.repeater import RunRepeater

        history = HistoryPane(app.backend.history, app.call_views)
        repeater = RunRepeater(app.window, app.runs, app.documents, app.navigation, app.selection)
        history.run_requested.connect(repeater.run_again)
        history.edit_requested.connect(repeater.open_in_form)
        history.comparison_requested.connect(app.runs.comparison_requested)
        app.quitting.connect(history.shut_down)
        return history

    def build_size_setting() -> QWidget:
        from gptstudio.ui.history.size_setting import SizeSetting

        return SizeSetting(app.backend.history)

    pane = app.window.add_pane(Area.BOTTOM, "History", build)
    app.commands.add(Command("History", pane.focus, (Menu.VIEW, 350), keys=("Ctrl+7",)))
    app.commands.take_over(Intent.COMPARE_RUNS, lambda: pane.content().compare(), when=lambda: pane.is_in_front)
    app.settings_pages.add_to_general(20, build_size_setting)
