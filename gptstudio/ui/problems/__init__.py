"""Checks in the window: running them in the background, and the Problems pane."""

from functools import cache
from typing import TYPE_CHECKING

from gptstudio.config.general import CHECK_FOR_GPTSCRIPT
from gptstudio.ui.app.app import App
from gptstudio.ui.shell.commands import Command, Menu
from gptstudio.ui.shell.panes import Area

if TYPE_CHECKING:
    from gptstudio.ui.problems.checker import BackgroundChecker
    from gptstudio.ui.problems.pane import ProblemsPane


def contribute(app: App) -> None:
    @cache
    def checker() -> "BackgroundChecker":
        from gptstudio.config.registries import REPOSITORIES
        from gptstudio.ui.problems.checker import BackgroundChecker

        checker = BackgroundChecker(
            app.registries, app.documents, app.reports, lambda: app.settings.get(CHECK_FOR_GPTSCRIPT)
        )
        checker.changed.connect(lambda: pane.show_count(len(checker.findings)))
        app.settings.watch(CHECK_FOR_GPTSCRIPT, checker.check_all)
        app.settings.watch(REPOSITORIES, checker.check_all)
        return checker

    def build() -> "ProblemsPane":
        from gptstudio.ui.problems.pane import ProblemsPane

        return ProblemsPane(checker(), app.documents, app.navigation.go, app.window.say)

    pane = app.window.add_pane(Area.BOTTOM, "Problems", build)
    app.started.connect(checker)
    app.commands.add(
        Command(
            "Fix This Line",
            lambda: pane.content().fix_here(),
            (Menu.EDIT, 420),
            keys=("Alt+Return",),
            when=app.documents.can_edit,
        ),
        Command("Problems", pane.focus, (Menu.VIEW, 330), keys=("Ctrl+5",)),
    )
    app.settings_pages.add_switch(50, CHECK_FOR_GPTSCRIPT, "Warn of what works here but not under gptscript")
