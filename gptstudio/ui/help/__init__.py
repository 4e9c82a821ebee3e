"""The Help menu."""

import platform
from functools import partial

import PySide6
from PySide6.QtGui import QGuiApplication

from gptstudio import __version__
from gptstudio.ui.app.app import App
from gptstudio.ui.shell.commands import Command, Menu
from gptstudio.ui.shell.shortcuts import show_shortcuts
from gptstudio.ui.style.icons import app_icon
from gptstudio.ui.widgets.basic import column, label, row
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

    shortcuts = partial(show_shortcuts, app.window, app.commands)
    app.commands.add(
        Command("Keyboard Shortcuts", shortcuts, (Menu.HELP, 120), keys=("Ctrl+Shift+K",)),
        Command("Copy Diagnostics", copy_diagnostics, (Menu.HELP, 210)),
        Command("About GPT Studio", about, (Menu.HELP, 220)),
    )
