"""What the editor's place shows while no file is open."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QFrame, QGridLayout, QWidget

from gptstudio.storage.folders import resource
from gptstudio.ui.actions import Actions, Command
from gptstudio.ui.icons import icon
from gptstudio.ui.widgets.basic import STRETCH, button, column, label, row, styled
from gptstudio.ui.widgets.notices import Picture

_KEYS = {
    Command.RUN: "Run the tool under the cursor",
    Command.STOP: "Stop it",
    Command.FOCUS_FORM: "Go to its form",
    Command.FOCUS_TREE: "Filter the tree",
}


def app_icon() -> QIcon:
    return QIcon(str(resource("icons", "gptstudio.svg")))


class Welcome(QFrame):
    def __init__(self, actions: Actions, try_example: Callable[[], None]) -> None:
        super().__init__()
        self.example_button = button("Try an Example", try_example, icon("run", "on_button"), "primary")
        buttons = [
            self.example_button,
            button("Open Folder…", actions[Command.OPEN_FOLDER].trigger, icon("folder")),
            button("New Tool", actions[Command.NEW].trigger, icon("new")),
        ]
        keys = QGridLayout()
        keys.setHorizontalSpacing(14)
        for index, (command, meaning) in enumerate(_KEYS.items()):
            keys.addWidget(label(command.key_text), index, 0, Qt.AlignmentFlag.AlignRight)
            keys.addWidget(label(meaning, "muted"), index, 1)
        lines: tuple[Sequence[QWidget | QGridLayout], ...] = (
            [Picture(app_icon(), 56)],
            [label("Welcome to GPT Studio", "headline")],
            [label("Drop a .gpt file or a registry's folder anywhere on this window.", "muted")],
            buttons,
            [keys],
        )
        centred = (row(STRETCH, *line, STRETCH, margins=(0, 0, 0, 8 * (index > 1))) for index, line in enumerate(lines))
        styled(self, "page").setLayout(column(STRETCH, *centred, STRETCH, margins=12, spacing=10))
        self.setFocusProxy(self.example_button)
