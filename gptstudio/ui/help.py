"""The Help menu's dialogs."""

import platform

import PySide6
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLayout, QWidget

from gptstudio import __version__
from gptstudio.ui.actions import MENUS
from gptstudio.ui.welcome import app_icon
from gptstudio.ui.widgets.basic import STRETCH, column, label, row
from gptstudio.ui.widgets.dialogs import inform
from gptstudio.ui.widgets.notices import Picture


async def show_about(parent: QWidget) -> None:
    versions = f"Python {platform.python_version()}, and Qt {PySide6.__version__} under the LGPL, version 3"
    words = column(
        label(f"GPT Studio {__version__}", "title"),
        label("Write and run GPTScript tools."),
        label(versions, "muted"),
    )
    await inform(parent, "About GPT Studio", row(Picture(app_icon(), 64), words, spacing=18))


async def show_shortcuts(parent: QWidget) -> None:
    parts: list[QLayout] = []
    for title, groups in MENUS.items():
        if commands := [command for group in groups for command in group if command.keys]:
            grid = QGridLayout()
            grid.setHorizontalSpacing(18)
            grid.setVerticalSpacing(5)
            grid.setColumnStretch(0, 1)
            grid.addWidget(label(title.replace("&", ""), "name"), 0, 0)
            for index, command in enumerate(commands, 1):
                grid.addWidget(label(command.text.removesuffix("…")), index, 0)
                grid.addWidget(label(command.key_text, "muted"), index, 1, Qt.AlignmentFlag.AlignRight)
            parts.append(grid)
    columns = (column(*parts[start : start + 2], STRETCH, spacing=18) for start in range(0, len(parts), 2))
    await inform(parent, "Keyboard Shortcuts", row(*columns, spacing=40))
