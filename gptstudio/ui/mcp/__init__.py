"""Offering a registry's tools to MCP clients."""

import asyncio
from pathlib import Path

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu

from gptstudio.library.files import INDEX_NAME, is_folder
from gptstudio.ui.app.app import App
from gptstudio.ui.app.tree_rows import TreeRow
from gptstudio.ui.background import Tasks
from gptstudio.ui.shell.commands import Command, Menu
from gptstudio.ui.widgets.basic import home_relative

_TITLE = "Copy MCP Configuration"


def contribute(app: App) -> None:
    tasks = Tasks(app)

    def copy(path: Path | None) -> None:
        if path:
            tasks.start(_copy_configuration(app, path), replacing="copy")

    def extend_menu(menu: QMenu, row: TreeRow) -> None:
        if row.tools_path:
            menu.addAction(f"{_TITLE}…", lambda: copy(row.tools_path))

    app.commands.add(
        Command(
            f"{_TITLE}…",
            lambda: copy(app.selection.root),
            (Menu.RUN, 330),
            icon="plug",
            when=lambda: app.registries.collections,
        )
    )
    app.tree_rows.add_to_menu(220, extend_menu)


async def _copy_configuration(app: App, path: Path) -> None:
    from gptstudio.mcp_server.scope import Scope
    from gptstudio.ui.mcp.configuration_dialog import ConfigurationDialog

    environment = app.environments.name_for(path / INDEX_NAME if is_folder(path) else path)
    if not (entries := await asyncio.to_thread(Scope([path]).entries)):
        app.window.say(f"There is no tool to offer in {home_relative(path)}.")
    elif configuration := await ConfigurationDialog(app.window, _TITLE, path, entries, environment).configuration():
        QGuiApplication.clipboard().setText(configuration)
        app.window.say(f"Copied. Paste it into an MCP client's settings, to offer the tools of {home_relative(path)}.")
