"""The manual, in a window of its own."""

from functools import cache
from typing import TYPE_CHECKING

from gptstudio.ui.app.app import App
from gptstudio.ui.shell.commands import Command, Intent, Menu

if TYPE_CHECKING:
    from gptstudio.ui.manual.window import ManualWindow


def contribute(app: App) -> None:
    @cache
    def manual() -> "ManualWindow":
        from gptstudio.ui.manual.window import ManualWindow

        return ManualWindow(app.window)

    app.commands.add(
        Command("Manual", lambda: manual().bring_up(), (Menu.HELP, 101), keys=("F1",)),
        Command("Tutorial", lambda: manual().bring_up("tutorial.md"), (Menu.HELP, 102), intent=Intent.TUTORIAL),
    )
