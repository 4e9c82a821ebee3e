"""Notices changes on disk, such as a checkout, and tells the tree and the editors."""

import asyncio
import os
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer

from gptstudio.library.files import INDEX_NAME, is_folder
from gptstudio.ui.background import Tasks
from gptstudio.ui.editor.tabs import EditorTabs
from gptstudio.ui.tree.shelf import Shelf

# Each watch costs the system a handle, of which macOS allows few. Open files come first, then folders.
WATCH_LIMIT = 200 if sys.platform == "darwin" else 4000
_AT_ONCE = 200


class Watching(QObject):
    def __init__(self, shelf: Shelf, editors: EditorTabs) -> None:
        super().__init__(editors)
        self._shelf = shelf
        self._editors = editors
        self._tasks = Tasks(self)
        self._changed: set[Path] = set()
        self._watcher = QFileSystemWatcher(self)
        self._watcher.fileChanged.connect(self._note)
        self._watcher.directoryChanged.connect(self._note)
        self._settling = QTimer(self, singleShot=True, interval=250)
        self._settling.timeout.connect(self._tell)
        self._renewal = QTimer(self, singleShot=True, interval=0)
        self._renewal.timeout.connect(self._watch)
        for signal in (shelf.scanned, editors.currentChanged, editors.saved):
            signal.connect(lambda: self._renewal.start())

    def _note(self, path: str) -> None:
        self._changed.add(Path(path))
        if not self._settling.isActive():
            self._settling.start()

    def _tell(self) -> None:
        changed, self._changed = self._changed, set()
        self._shelf.rescan(*changed)
        for page in self._editors.pages:
            page.notice_disk()
        self._watch()  # A file that was replaced has lost its watch.

    def _watch(self) -> None:
        wanted = list(dict.fromkeys(map(str, islice(self._wanted(), WATCH_LIMIT))))
        watched = {*self._watcher.files(), *self._watcher.directories()}
        if stale := watched.difference(wanted):
            self._watcher.removePaths(list(stale))
        self._tasks.start(self._add([path for path in wanted if path not in watched]), replacing="add")

    def _wanted(self) -> Iterator[Path]:
        opened = [page.buffer.path for page in self._editors.pages if not page.buffer.is_builtin]
        roots = self._shelf.collections
        yield from opened
        # What is missing can only be noticed from above.
        yield from (_nearest_existing(path) for path in (*opened, *roots) if not os.path.lexists(path))
        yield from (path.parent for path in opened)
        for root in roots:
            yield from (root, root / INDEX_NAME)
        for collection in filter(None, roots.values()):
            yield from collection.folders
        for collection in filter(None, roots.values()):
            yield from collection.files

    async def _add(self, paths: list[str]) -> None:
        for start in range(0, len(paths), _AT_ONCE):
            if readable := [path for path in paths[start : start + _AT_ONCE] if os.access(path, os.R_OK)]:
                self._watcher.addPaths(readable)
            await asyncio.sleep(0.001)


def _nearest_existing(path: Path) -> Path:
    return next((folder for folder in path.parents if is_folder(folder)), path)
