"""Where the user finds what can be done to a file: in the File menu, and in the menu of its row."""

from collections.abc import Callable, Coroutine
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu

from gptstudio.library.examples import is_example
from gptstudio.library.files import FOLDER_DEFAULTS, INDEX_NAME, is_file
from gptstudio.storage.folders import cache_folder
from gptstudio.ui.app.app import App
from gptstudio.ui.app.tree_rows import TreeRow
from gptstudio.ui.background import Tasks
from gptstudio.ui.shell.commands import Command, Intent, Menu

if TYPE_CHECKING:
    from gptstudio.ui.files.operations import FileOperations

_Operation = Callable[[Path], Coroutine[None, None, None]]


def add_file_management(app: App) -> None:
    @cache
    def operations() -> "FileOperations":
        from gptstudio.ui.files.operations import FileOperations

        return FileOperations(app)

    def has_own_file() -> bool:
        buffer = app.documents.current
        return bool(buffer and buffer.is_on_disk and is_own(buffer.path))

    def is_own(path: Path) -> bool:
        return path.is_absolute() and not is_example(path) and not path.is_relative_to(fetched)

    def add(title: str, position: int, act: _Operation, *keys: str, intent: Intent | None = None) -> None:
        def run() -> object:
            return app.documents.current and act(app.documents.current.path)

        app.commands.add(Command(title, run, (Menu.THIS_FILE, position), keys=keys, when=has_own_file, intent=intent))

    def extend_menu(menu: QMenu, row: TreeRow) -> None:
        def offer(title: str, act: _Operation, path: Path) -> None:
            menu.addAction(title, lambda: tasks.start(act(path)))

        file = row.place.path if row.place and row.place.tool is None and not row.place.line else None
        if not (path := file or row.folder) or not is_own(path):
            return
        does, folder = operations(), path.parent if file else path
        stands_for_folder = path.name in FOLDER_DEFAULTS and not is_file(path.with_name(INDEX_NAME))
        offer("New File…", does.new_file, folder)
        offer("New Folder…", does.new_folder, folder)
        offer("Rename or Move…", does.move, path)
        if stands_for_folder:
            offer("Rename or Move Its Folder…", does.move, folder)
        offer("Duplicate…", does.duplicate, folder if stands_for_folder and row.entry else path)
        offer("Move to Trash…", does.trash, path)

    tasks, fetched = Tasks(app), cache_folder()
    add("New File in This Folder…", 310, lambda path: operations().new_file(path.parent), "Ctrl+Alt+N")
    add("Rename or Move File…", 410, lambda path: operations().move(path), intent=Intent.MOVE_FILE)
    add("Rename or Move Its Folder…", 420, lambda path: operations().move(path.parent))
    add("Duplicate File…", 430, lambda path: operations().duplicate(path))
    add("Move File to Trash…", 440, lambda path: operations().trash(path))
    app.commands.add(
        Command(
            "Undo the Last Change Across Files",
            app.files.undo,
            (Menu.EDIT, 130),
            when=lambda: app.files.last_title,
        )
    )
    app.files.changed.connect(app.commands.refresh)
    app.files.moved.connect(lambda source, target: operations().follow_move(source, target))
    app.tree_rows.add_to_menu(410, extend_menu)
