"""Notices changes on disk, such as a checkout, and tells the tree and the editors."""

import os
import sys
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer

from gptstudio.library.files import INDEX_NAME, is_folder
from gptstudio.ui.editor.tabs import EditorTabs
from gptstudio.ui.tree.shelf import Shelf

# Each watch costs the system a handle, of which macOS allows few. Open files come first, then folders.
WATCH_LIMIT = 200 if sys.platform == "darwin" else 4000


class Watching(QObject):
    def __init__(self, shelf: Shelf, editors: EditorTabs) -> None:
        super().__init__(editors)
        self._shelf = shelf
        self._editors = editors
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
        opened = [page.buffer.path for page in self._editors.pages if not page.buffer.is_builtin]
        folders, files = [path.parent for path in opened], []
        for root, collection in self._shelf.collections.items():
            files += [root / INDEX_NAME, *(collection.files if collection else ())]
            folders += [root, *(collection.folders if collection else ())]
        # What is missing can only be noticed from above.
        folders[:0] = [
            _nearest_existing(path) for path in (*opened, *self._shelf.collections) if not os.path.lexists(path)
        ]
        wanted = set(list(dict.fromkeys(map(str, [*opened, *folders, *files])))[:WATCH_LIMIT])
        watched = {*self._watcher.files(), *self._watcher.directories()}
        if stale := watched - wanted:
            self._watcher.removePaths(list(stale))
        if fresh := [path for path in wanted - watched if os.access(path, os.R_OK)]:
            self._watcher.addPaths(fresh)


def _nearest_existing(path: Path) -> Path:
    return next((folder for folder in path.parents if is_folder(folder)), path)
