"""The watcher notices changes on disk, such as a checkout, and tells the registries and the documents."""

import asyncio
import math
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QFileSystemWatcher, QObject

from gptstudio.library.collection import CollectionKind
from gptstudio.library.files import INDEX_NAME, is_folder
from gptstudio.ui.app.change_filter import ChangeFilter, identity_of
from gptstudio.ui.app.documents import OpenDocuments
from gptstudio.ui.app.registries import OpenRegistries
from gptstudio.ui.background import Tasks, timer

T = TypeVar("T")

# Each watch costs the system a handle, of which macOS allows few. Open files come first, then folders.
WATCH_LIMIT = 200 if sys.platform == "darwin" else 4000
_AT_ONCE = 50
_SETTLING_SECONDS = 0.25
_LONGEST_SETTLING_SECONDS = 3
# However large a busy folder grows, listing it should take no more than this share of a core.
_SHARE_OF_A_CORE = 0.02
# A file's times come from a coarser clock than ours, and some file systems keep only even seconds.
_CLOCK_TICK_SECONDS = 0.02
_COARSEST_TICK_SECONDS = 2


class DiskWatcher(QObject):
    def __init__(self, registries: OpenRegistries, documents: OpenDocuments) -> None:
        super().__init__(documents)
        self._registries = registries
        self._documents = documents
        self._tasks = Tasks(self)
        self._changed_files: set[Path] = set()
        self._changed_folders: set[Path] = set()
        self._new_folders: set[Path] = set()
        """Those that have appeared with no tools in them, and so with no scan."""
        self._filters: dict[Path, ChangeFilter] = {}
        self._watched: dict[str, object] = {}
        """What each path led to when its watch began. A watch stays with that, wherever it is moved."""
        self._opened: dict[Path, object] = {}
        """What each root and open file led to when it was last read."""
        self._resting_until = 0.0
        self._watcher = QFileSystemWatcher(self)
        self._watcher.fileChanged.connect(lambda path: self._note(path, self._changed_files))
        self._watcher.directoryChanged.connect(lambda path: self._note(path, self._changed_folders))
        self._settling = timer(self, self._settle)
        self._renewal = timer(self, self._watch)
        for signal in (registries.scanned, documents.current_changed, documents.saved):
            signal.connect(lambda: self._renewal.start())
        registries.changed.connect(self._list_opened)
        # No event tells of a move of a folder above a path, or of a link on the way that is repointed.
        self._polling = timer(self, self._poll, 500, repeats=True)
        self._polling.start()

    def release(self, path: Path) -> None:
        """Windows does not move a folder while anything within it is watched. What stays is watched again."""
        for name in [name for name in self._watched if Path(name).is_relative_to(path)]:
            self._note(name, self._changed_folders if is_folder(Path(name)) else self._changed_files)

    def _poll(self) -> None:
        if self._replaced():
            self._settle_soon()

    def _note(self, path: str, changed: set[Path]) -> None:
        self._watcher.removePath(path)  # Until it is looked at, more events would only keep the window busy.
        changed.add(Path(path))
        self._settle_soon()

    def _settle_soon(self) -> None:
        if not self._settling.isActive():
            seconds = max(self._resting_until - time.monotonic(), _SETTLING_SECONDS)
            self._settling.start(round(1000 * seconds))

    def _settle(self) -> None:
        if self._tasks.is_running("tell") or time.monotonic() < self._resting_until:
            self._settle_soon()
        else:
            self._tasks.start(self._tell(), replacing="tell")

    async def _tell(self) -> None:
        replaced = self._replaced()
        self._opened |= replaced
        files, folders = self._changed_files | replaced.keys(), self._changed_folders.copy()
        self._begin_watching(self._changed_files | folders)
        self._changed_files.clear()
        self._changed_folders.clear()
        if self._filters.keys() - self._registries.collections.keys():
            roots = self._registries.collections
            self._new_folders = {path for path in self._new_folders if any(map(path.is_relative_to, roots))}
        self._filters = {root: self._filters.get(root) or ChangeFilter() for root in self._registries.collections}
        touched = [root for root in self._filters if await self._calls_for_scan(root, files, folders)]
        self._registries.folders_changed.emit(folders)
        if touched:
            self._registries.rescan(*touched)
        if touched or files:
            for buffer in self._documents.files:
                buffer.touched_on_disk.emit()
        if touched or replaced:
            self._stop_watching(await asyncio.to_thread(_led_astray, self._watched.copy()))
        self._watch()

    async def _calls_for_scan(self, root: Path, files: set[Path], folders: set[Path]) -> bool:
        if root not in self._registries.collections:
            return False
        files, folders = ({path for path in each if self._registries.touches(root, path)} for each in (files, folders))
        if not (files or folders):
            return False
        if not (collection := self._registries.collections[root]):  # In a busy folder, its first scan would never end.
            self._changed_files |= files
            self._changed_folders |= folders
            self._settle_soon()
            return False
        sift = partial(self._filters[root].sift, collection, files, folders, self._watched.copy())
        (matters, new), cost = await asyncio.to_thread(_with_cpu_time, sift)
        if not matters:
            self._resting_until = time.monotonic() + min(cost / _SHARE_OF_A_CORE, _LONGEST_SETTLING_SECONDS)
        for folder in new[: max(WATCH_LIMIT - len(self._watched), 0)]:
            self._new_folders.add(folder)
            self._note(str(folder), self._changed_folders)  # It is listed again once it is watched.
        return matters

    def _list_opened(self) -> None:
        paths = [*self._registries.collections, *(buffer.path for buffer in self._documents.files)]
        self._opened = {path: self._opened[path] if path in self._opened else identity_of(path) for path in paths}

    def _replaced(self) -> dict[Path, object]:
        return {path: now for path, before in self._opened.items() if (now := identity_of(path)) != before}

    def _watch(self) -> None:
        self._list_opened()
        wanted = {str(path): path for path in islice(self._wanted(), WATCH_LIMIT)}
        self._stop_watching(self._watched.keys() - wanted.keys())
        waiting = set(map(str, self._changed_files | self._changed_folders))
        missing = [path for name, path in wanted.items() if name not in self._watched and name not in waiting]
        self._tasks.start(self._add(missing), replacing="add")

    def _begin_watching(self, paths: Iterable[Path]) -> list[Path]:
        """The result has the paths that could be watched."""
        readable = []
        for path in paths:
            if os.access(path, os.R_OK):
                self._watched[str(path)] = identity_of(path)
                readable.append(path)
            else:
                self._watched.pop(str(path), None)
                self._new_folders.discard(path)
        if readable:
            self._watcher.addPaths(list(map(str, readable)))
        return readable

    def _stop_watching(self, paths: Iterable[str]) -> None:
        if names := list(paths):
            self._watcher.removePaths(names)
        for name in names:
            self._watched.pop(name, None)

    def _wanted(self) -> Iterator[Path]:
        opened = [buffer.path for buffer in self._documents.files]
        roots = self._registries.collections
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
        yield from self._new_folders

    async def _add(self, paths: list[Path]) -> None:
        for start in range(0, len(paths), _AT_ONCE):
            batch = paths[start : start + _AT_ONCE]
            self._catch_up(batch, self._begin_watching(batch))
            await asyncio.sleep(0.001)

    def _catch_up(self, paths: list[Path], watched: list[Path]) -> None:
        """A path is read before it is watched. No event tells of a change in between, so look for one."""
        times = {path: _latest_change(path) for path in watched}
        for root, collection in self._registries.collections.items():
            if collection and collection.kind is not CollectionKind.FILE and not is_folder(root):
                times[root] = math.inf
        self._registries.catch_up(times)
        for buffer in self._documents.files:
            if buffer.path in paths and not buffer.is_read_only:
                buffer.touched_on_disk.emit()


def _with_cpu_time(work: Callable[[], T]) -> tuple[T, float]:
    start = time.thread_time()
    return work(), time.thread_time() - start


def _led_astray(watched: dict[str, object]) -> list[str]:
    return [path for path, identity in watched.items() if identity_of(path) != identity]


def _latest_change(path: Path) -> float:
    """The latest moment, by our clock, at which a file or a folder's list may have changed."""
    try:
        status = path.stat()
    except OSError:
        return math.inf
    moment = max(status.st_mtime, status.st_ctime)
    return moment + (_COARSEST_TICK_SECONDS if moment.is_integer() else _CLOCK_TICK_SECONDS)


def _nearest_existing(path: Path) -> Path:
    return next((folder for folder in path.parents if is_folder(folder)), path)
