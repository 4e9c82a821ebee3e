"""The welcome page stands in the editor's place while no file is open."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout, QWidget

from gptstudio.library.examples import EXAMPLES
from gptstudio.ui.app.app import App
from gptstudio.ui.shell.commands import Command, Commands, Intent, Menu
from gptstudio.ui.shell.panes import Area
from gptstudio.ui.style.icons import app_icon, icon
from gptstudio.ui.widgets.basic import STRETCH, button, column, label, row, scrolling, styled
from gptstudio.ui.widgets.notices import Picture

_KEYS = {
    Intent.RUN: "Run the tool under the cursor",
    Intent.STOP: "Stop it",
    Intent.FOCUS_FORM: "Go to its form",
    Intent.PALETTE: "Find any command",
}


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


class WelcomePage(QFrame):
    def __init__(self, commands: Commands, try_example: Callable[[], None]) -> None:
        super().__init__()
        self.example_button = button("Try an Example", try_example, icon("run", "on_button"), "primary")
        buttons = [
            button("Open Folder…", lambda: commands.trigger(Intent.OPEN_FOLDER), icon("folder")),
            button("New Tool", lambda: commands.trigger(Intent.NEW), icon("new")),
            button("Tutorial", lambda: commands.trigger(Intent.TUTORIAL), icon("info")),
        ]
        keys = QGridLayout()
        keys.setHorizontalSpacing(14)
        for index, (intent, meaning) in enumerate(_KEYS.items()):
            keys.addWidget(label(commands[intent].key_text), index, 0, Qt.AlignmentFlag.AlignRight)
            keys.addWidget(label(meaning, "muted"), index, 1)
        lines: tuple[Sequence[QWidget | QGridLayout], ...] = (
            [Picture(app_icon(), 56)],
            [label("Welcome to GPT Studio", "headline")],
            [label("Drop a .gpt file, a registry's folder or an OpenAPI document here.", "muted")],
            [self.example_button],
            buttons,
            [keys],
        )
        centred = (
            row(STRETCH, *line, STRETCH, margins=(0, 0, 0, 8 * (index in (2, 4)))) for index, line in enumerate(lines)
        )
        area = scrolling(column(STRETCH, *centred, STRETCH, margins=8, spacing=8))
        styled(area.widget() or area, "page")
        self.setLayout(column(area))
        self.setFocusProxy(self.example_button)
