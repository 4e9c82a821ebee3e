"""The welcome page stands in the editor's place while no file is open."""

from functools import partial

from gptstudio.library.examples import EXAMPLES
from gptstudio.ui.app.app import App
from gptstudio.ui.shell.commands import Command, Menu
from gptstudio.ui.shell.panes import Area
from gptstudio.ui.welcome.page import WelcomePage


def contribute(app: App) -> None:
    def follow() -> None:
        if not app.documents.current:
            pane.reveal()

    try_example = partial(app.navigation.open, [EXAMPLES, EXAMPLES / "countdown" / "tool.gpt"])
    pane = app.window.add_pane(Area.CENTRE, "Welcome", partial(WelcomePage, app.commands, try_example))
    pane.content()
    app.documents.current_changed.connect(follow)
    follow()
    app.commands.add(Command("Open the Examples", partial(app.navigation.open, [EXAMPLES]), (Menu.HELP, 110)))
