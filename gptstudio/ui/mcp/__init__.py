"""Offering a registry's tools to MCP clients."""

from pathlib import Path

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu

from gptstudio.ui.app.app import App
from gptstudio.ui.app.tree_rows import TreeRow
from gptstudio.ui.background import Tasks
from gptstudio.ui.shell.commands import Command, Intent, Menu
from gptstudio.ui.widgets.basic import home_relative

_TITLE = "Copy MCP Configuration"
_SERVE = "Serve over HTTP"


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
            (Menu.SHARE, 210),
            icon="plug",
            when=lambda: app.registries.collections,
        ),
        Command(f"{_SERVE}…", lambda: _serve(app), (Menu.SHARE, 220), intent=Intent.SERVE_OVER_HTTP),
    )
    app.tree_rows.add_to_menu(220, extend_menu)


async def _copy_configuration(app: App, path: Path) -> None:
    from gptstudio.mcp_server.configuration import client_configuration
    from gptstudio.ui.mcp.choice_dialog import choose_entries

    if choice := await choose_entries(app, _TITLE, path, "Copy"):
        QGuiApplication.clipboard().setText(client_configuration(choice))
        app.window.say(f"Copied. Paste it into an MCP client's settings, to offer the tools of {home_relative(path)}.")


async def _serve(app: App) -> None:
    from gptstudio.ui.mcp.serving import serve

    if path := app.selection.root:
        await serve(app, _SERVE, path)
    else:
        app.window.say("Open the registry or the file that you want to serve first.")
