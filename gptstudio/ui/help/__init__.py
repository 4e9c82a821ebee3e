"""The Help menu."""

import platform
from functools import partial

import PySide6
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QGridLayout, QLayout, QWidget

from gptstudio import __version__
from gptstudio.ui.app.app import App
from gptstudio.ui.shell.commands import Command, Commands, Menu
from gptstudio.ui.style.icons import app_icon
from gptstudio.ui.widgets.basic import STRETCH, column, label, row, scrolling
from gptstudio.ui.widgets.dialogs import inform
from gptstudio.ui.widgets.notices import Picture


def contribute(app: App) -> None:
    async def copy_diagnostics() -> None:
        from gptstudio.ui.help.diagnostics import diagnostics

        QGuiApplication.clipboard().setText(await diagnostics(app.backend.config, app.backend.history))
        app.window.say("Copied versions and paths for a bug report. They hold no secret.")

    async def about() -> None:
        versions = f"Python {platform.python_version()}, and Qt {PySide6.__version__} under the LGPL, version 3"
        words = column(
            label(f"GPT Studio {__version__}", "title"),
            label("Write and run GPTScript tools."),
            label(versions, "muted"),
        )
        await inform(app.window, "About GPT Studio", row(Picture(app_icon(), 64), words, spacing=18))

    shortcuts = partial(_show_shortcuts, app.window, app.commands)
    app.commands.add(
        Command("Keyboard Shortcuts", shortcuts, (Menu.HELP, 120), keys=("Ctrl+Shift+K",)),
        Command("Copy Diagnostics", copy_diagnostics, (Menu.HELP, 210)),
        Command("About GPT Studio", about, (Menu.HELP, 220)),
    )


async def _show_shortcuts(parent: QWidget, commands: Commands) -> None:
    parts: list[QLayout] = []
    for menu in Menu:
        if with_keys := [command for command in commands.in_menu(menu) if command.keys]:
            grid = QGridLayout()
            grid.setHorizontalSpacing(18)
            grid.setVerticalSpacing(5)
            grid.setColumnStretch(0, 1)
            grid.addWidget(label(menu.title, "name"), 0, 0)
            for index, command in enumerate(with_keys, 1):
                grid.addWidget(label(command.short_title, wraps=True), index, 0)
                grid.addWidget(label(command.key_text, "muted"), index, 1, Qt.AlignmentFlag.AlignRight)
            parts.append(grid)
    columns = (column(*group, STRETCH, spacing=18) for group in (parts[:2], parts[2:4], parts[4:]))
    keys = scrolling(row(*columns, margins=(0, 0, 8, 0), spacing=32))
    await inform(parent, "Keyboard Shortcuts", column(keys), size=QSize(880, 680))
