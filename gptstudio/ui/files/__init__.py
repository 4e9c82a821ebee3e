"""Files and folders: opening and managing them, their rows in the tree, and saving scripts for a run."""

import sys
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu

from gptstudio.library.templates import template_text
from gptstudio.ui.app.app import App
from gptstudio.ui.files.managing import add_file_management
from gptstudio.ui.shell.commands import Command, Intent, Menu
from gptstudio.ui.widgets.basic import caption, home_relative
from gptstudio.ui.widgets.dialogs import choose_files, choose_folder

if TYPE_CHECKING:
    from gptstudio.ui.files.rows import FileRows

_FILE_KINDS = "Tools, registries, OpenAPI documents and MCP servers (*.gpt *.yaml *.yml *.json);;All files (*)"


def contribute(app: App) -> None:
    def new() -> None:
        language = "Python" if sys.platform == "win32" else "Shell"  # Windows comes with no Unix shell.
        app.documents.new(template_text(language), app.selection.folder)

    async def open_files() -> None:
        app.navigation.open(await choose_files(app.window, "Open", app.selection.folder, _FILE_KINDS, several=True))

    async def open_folder() -> None:
        if folder := await choose_folder(app.window, "Open a Registry or Folder", app.selection.folder):
            app.navigation.open([folder])

    @cache
    def rows() -> "FileRows":
        from gptstudio.ui.files.rows import FileRows

        return FileRows(app.registries, app.tree_rows)

    def save_scripts(path: Path) -> None:
        if app.documents.has_unsaved():
            from gptstudio.ui.files.scripts import save_scripts

            save_scripts(app, path)

    app.commands.add(
        Command("New", new, (Menu.FILE, 110), keys=("Ctrl+N",), icon="new", toolbar=110, intent=Intent.NEW),
        Command("Open…", open_files, (Menu.FILE, 210), keys=("Ctrl+O",), icon="open", toolbar=120),
        Command(
            "Open Folder…",
            open_folder,
            (Menu.FILE, 220),
            keys=("Ctrl+Shift+O",),
            icon="folder",
            toolbar=130,
            intent=Intent.OPEN_FOLDER,
        ),
        Command("Quit", app.window.close, (Menu.FILE, 510), keys=("Ctrl+Q",)),
    )
    recent = QMenu("Open Recent", app.window)
    recent.aboutToShow.connect(partial(_list_recent, app, recent))
    app.commands.add_submenu(recent, Menu.FILE, 230)
    app.navigation.opened.connect(app.session.note_recent)
    app.tree_rows.add_rows(lambda row: rows().below(row))
    app.documents.about_to_run.connect(save_scripts)
    add_file_management(app)


def _list_recent(app: App, menu: QMenu) -> None:
    menu.clear()
    paths = [path for path in app.session.recent if path.exists()]
    for path in paths:
        menu.addAction(caption(home_relative(path)), partial(app.navigation.open, [path]))
    menu.addSeparator()
    menu.addAction("Clear This List", app.session.clear_recent).setEnabled(bool(paths))
