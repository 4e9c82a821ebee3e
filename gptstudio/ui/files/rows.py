"""The tree's rows for files that hold no tools. A folder is read only once its row has been opened."""

import asyncio
import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QIcon

from gptstudio.guidance.search import companions_of
from gptstudio.library.collection import CollectionKind
from gptstudio.library.files import FOLDER_DEFAULTS, INDEX_NAME, SUFFIX, TESTS_SUFFIX, is_file
from gptstudio.library.walking import Listing, listing_of
from gptstudio.ui.app.registries import OpenRegistries
from gptstudio.ui.app.tree_rows import AddedRow, TreeRow, TreeRows
from gptstudio.ui.background import Tasks
from gptstudio.ui.place import Place
from gptstudio.ui.style.icons import icon
from gptstudio.ui.widgets.basic import home_relative

ROW_LIMIT = 1000


class FileRows(QObject):
    def __init__(self, registries: OpenRegistries, rows: TreeRows) -> None:
        super().__init__(rows)
        self._registries = registries
        self._rows = rows
        self._tasks = Tasks(self)
        self._listings: dict[Path, Listing] = {}
        self._companions: dict[Path, list[Path]] = {}
        self._shown = _Shown(registries)
        registries.scanned.connect(self._follow_scan)
        registries.removed.connect(self._forget)
        registries.folders_changed.connect(self._look_again)

    def below(self, row: TreeRow) -> list[AddedRow]:
        if row.folder:
            return self._in_folder(row.folder)
        if not row.place or row.place.tool is not None or self._is_in_plain_folder(file := row.place.path):
            return []
        if file.name in FOLDER_DEFAULTS and not is_file(file.with_name(INDEX_NAME)):
            return self._in_folder(file.parent)
        if file not in self._companions:
            self._companions[file] = companions_of(file)
        return [_file_row(each) for each in self._companions[file] if str(each) not in self._shown.files]

    def _in_folder(self, folder: Path) -> list[AddedRow]:
        """What is in a folder, but for what the tree has rows of its own for."""
        listing, shown, start = self._listing(folder), self._shown, f"{folder}{os.sep}"
        folders = [name for name in listing.folders if start + name not in shown.tool_folders]
        folders = [name for name in folders if start + name not in shown.on_the_way or self._has_more(folder / name)]
        files = self._other_files(folder)
        rows = [_folder_row(folder / name) for name in folders[:ROW_LIMIT]]
        rows += [_file_row(folder / name) for name in files[: ROW_LIMIT - len(rows)]]
        if len(folders) + len(files) > ROW_LIMIT or listing.is_cut:
            rows.append(AddedRow("There are more; Ctrl+P finds them", QIcon(), is_faint=True))
        return rows

    def _has_more(self, folder: Path) -> bool:
        """Whether a folder holds more than tools and the ways to them. To be quick, this looks no further down."""
        below = (f"{folder}{os.sep}{name}" for name in self._listing(folder).folders)
        return bool(self._other_files(folder)) or not self._shown.on_the_way.issuperset(below)

    def _other_files(self, folder: Path) -> list[str]:
        names = (name for name in self._listing(folder).files if not name.lower().endswith(SUFFIX))
        return [name for name in names if f"{folder}{os.sep}{name}" not in self._shown.files]

    def _listing(self, folder: Path) -> Listing:
        if folder not in self._listings:
            self._listings[folder] = listing_of(folder)
        return self._listings[folder]

    def _is_in_plain_folder(self, file: Path) -> bool:
        """There, a file's neighbours stand beside it."""
        collections = filter(None, self._registries.collections.values())
        return any(each.kind is CollectionKind.FOLDER and file in each.files for each in collections)

    def _forget(self) -> None:
        self._shown = _Shown(self._registries)
        self._rows.added_changed.emit()

    def _follow_scan(self, root: Path) -> None:
        self._shown = _Shown(self._registries)
        start = root.parent if is_file(root) else root
        folders = {*self._listings, *(file.parent for file in self._companions)}
        self._look_again({folder for folder in folders if folder.is_relative_to(start)})

    def _look_again(self, folders: set[Path]) -> None:
        def read() -> tuple[dict[Path, Listing], dict[Path, list[Path]]]:
            return {each: listing_of(each) for each in listed}, {each: companions_of(each) for each in files}

        async def look() -> None:
            listings, companions = await asyncio.to_thread(read)
            before = self._listings, self._companions
            self._listings, self._companions = self._listings | listings, self._companions | companions
            if before != (self._listings, self._companions):
                self._rows.added_changed.emit()

        listed = [folder for folder in folders if folder in self._listings]
        if (files := [file for file in self._companions if file.parent in folders]) or listed:
            self._tasks.start(look(), replacing=frozenset(folders))


class _Shown:
    """What the tree shows of its own accord. These are strings, since paths are slow to make and to compare."""

    def __init__(self, registries: OpenRegistries) -> None:
        self._collections = list(filter(None, registries.collections.values()))

    @cached_property
    def files(self) -> set[str]:
        indexes = (each.path / INDEX_NAME for each in self._collections if each.kind is CollectionKind.REGISTRY)
        return {str(file) for each in self._collections for file in each.files} | set(map(str, indexes))

    @cached_property
    def tool_folders(self) -> set[str]:
        endings = tuple(os.sep + name for name in FOLDER_DEFAULTS)
        return _folders_of(file for file in self.files if file.endswith(endings))

    @cached_property
    def on_the_way(self) -> set[str]:
        """The folders that have tools somewhere below them."""
        folders: set[str] = set()
        level: Iterable[str] = self.files
        while level := _folders_of(level) - folders:
            folders |= level
        return folders


def _folders_of(paths: Iterable[str]) -> set[str]:
    return {path.rpartition(os.sep)[0] for path in paths}


def _file_row(path: Path) -> AddedRow:
    return AddedRow(
        path.name, icon("test" if path.name.endswith(TESTS_SUFFIX) else "file"), home_relative(path), Place(path)
    )


def _folder_row(path: Path) -> AddedRow:
    return AddedRow(path.name, icon("folder"), home_relative(path), folder=path)
