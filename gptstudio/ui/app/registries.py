"""The registries, folders and files that are open, scanned in the background."""

import asyncio
import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from gptstudio.config.settings import Settings
from gptstudio.kinds import SOURCES
from gptstudio.library.collection import Collection, CollectionKind, cached_scan
from gptstudio.library.files import INDEX_NAME, is_file, registry_of
from gptstudio.library.index import AUTH_PROVIDERS
from gptstudio.library.outline import FileOutline, ToolOutline, as_auth_provider, outline_tool
from gptstudio.library.walking import is_within_walk
from gptstudio.ui.app.buffer import Buffer
from gptstudio.ui.app.documents import OpenDocuments
from gptstudio.ui.app.session import Session
from gptstudio.ui.background import Tasks

if TYPE_CHECKING:
    from gptstudio.guidance.links import Links
    from gptstudio.library.local_copies import LocalCopies


class OpenRegistries(QObject):
    changed = Signal()
    scanned = Signal(Path)
    removed = Signal()
    folders_changed = Signal(object)
    """Files may have come or gone in this set of folders, whether or not that bears on any tool."""
    variables_changed = Signal()
    """A registry's saved variables have changed. The secret ones are in the keyring, which cannot be observed."""

    def __init__(self, session: Session, documents: OpenDocuments, settings: Settings) -> None:
        super().__init__(documents)
        self._session = session
        self._settings = settings
        self._documents = documents
        self._tasks = Tasks(self)
        self._has_begun = False
        self._scan_starts: dict[Path, float] = {}
        self.collections: dict[Path, Collection | None] = dict.fromkeys(session.roots)
        """What each root holds. That is None until its first scan is done."""
        self.edited: dict[Path, FileOutline] = {}
        """The outlines of open documents, which lie over the scanned ones."""
        self.builtins: list[ToolOutline] = []
        documents.parsed.connect(self.show_edits)
        documents.saved.connect(self._follow_save)
        documents.moved.connect(lambda before, _: self._show_outline(before, None))
        documents.closed.connect(lambda buffer: self._show_outline(buffer.path, None))

    def begin(self) -> None:
        """Start scanning. Any earlier, a thread at work would hold up the window's launch."""
        self._has_begun = True
        self.rescan()
        self._tasks.start(self._list_builtins())

    def outlines(self) -> dict[Path, FileOutline]:
        scanned = {path: file for each in filter(None, self.collections.values()) for path, file in each.files.items()}
        return scanned | self.edited

    def outline_of(self, file: Path) -> FileOutline:
        return self.edited.get(file) or self._scanned(file) or FileOutline()

    def builtin_outlines(self) -> dict[Path, FileOutline]:
        return {Path(tool.title): FileOutline((tool,)) for tool in self.builtins}

    def local_copies(self) -> "LocalCopies":
        from gptstudio.library.local_copies import LocalCopies

        return LocalCopies(self._settings)

    def links(self) -> "Links":
        """The references among all that is open, with the text of now."""
        from gptstudio.guidance.links import Links

        return Links(self._documents.texts(), list(self.collections), self.local_copies())

    def is_auth_provider(self, file: Path) -> bool:
        """Whether an index lists the file as an auth provider."""
        sections = (section for each in filter(None, self.collections.values()) for section in each.sections)
        return any(
            entry.file == file for section in sections if section.key == AUTH_PROVIDERS for entry in section.entries
        )

    def holds(self, file: Path) -> bool:
        """Whether the file is in the tree, or may be once a scan is done."""
        return any(
            (collection and file in collection.files)
            or file in (root, root / INDEX_NAME)
            or ((SOURCES.is_listed(file) or not collection) and is_within_walk(file, root))
            for root, collection in self.collections.items()
        )

    def add(self, root: Path) -> None:
        self.collections.setdefault(root, None)
        self._keep_roots()
        self._scan(root)

    def remove(self, root: Path) -> None:
        self._tasks.cancel(root)
        del self.collections[root]
        self._scan_starts.pop(root, None)
        self.removed.emit()
        self._keep_roots()

    def rescan(self, *changed: Path) -> bool:
        """Read again what changes at these paths touch, or with no path, all. The result is whether they touch any."""
        touched = [root for root in self.collections if not changed or any(self.touches(root, p) for p in changed)]
        for root in touched:
            self._scan(root)
        return bool(touched)

    def catch_up(self, change_times: Mapping[Path, float]) -> None:
        """Read again each root in which one of these paths has changed since its latest scan began."""
        for root, start in list(self._scan_starts.items()):
            if any(moment >= start and self.touches(root, path) for path, moment in change_times.items()):
                self._scan(root)

    def touches(self, root: Path, path: Path) -> bool:
        if path.is_relative_to(root):
            return True
        if not (collection := self.collections[root]):
            return False
        # A root that is missing is taken for a file, and can come back only by a change above it.
        return path in collection.files or (collection.kind is CollectionKind.FILE and root.is_relative_to(path))

    def show_edits(self, buffer: Buffer) -> None:
        has_tools = buffer.holds_tools or buffer.document.tools
        if has_tools and not buffer.is_read_only and buffer in self._documents.buffers:
            self._show_outline(buffer.path, buffer.outline)

    def _show_outline(self, file: Path, outline: FileOutline | None) -> None:
        """Show a file as the editor has it, or with None as it is on disk."""
        outline = as_auth_provider(outline) if outline and self.is_auth_provider(file) else outline
        on_disk = self._scanned(file)
        before = self.edited.pop(file, on_disk)
        self.edited |= {file: outline} if outline else {}
        if before != (outline or on_disk):
            self.changed.emit()

    def _scanned(self, file: Path) -> FileOutline | None:
        return next(filter(None, (each.files.get(file) for each in filter(None, self.collections.values()))), None)

    def _follow_save(self, _before: Path, path: Path) -> None:
        if not self.rescan(path) and (buffer := self._documents.find(path)) and buffer.is_tool_source:
            self.add(registry_of(path) if is_file(registry_of(path) / INDEX_NAME) else path)

    def _keep_roots(self) -> None:
        self._session.keep_roots(list(self.collections))
        self.changed.emit()

    def _scan(self, root: Path) -> None:
        async def read() -> None:
            self.collections[root] = await asyncio.to_thread(cached_scan, SOURCES, root, self.collections.get(root))
            self.scanned.emit(root)
            self.changed.emit()

        if self._has_begun:
            self._scan_starts[root] = time.time()
            self._tasks.start(read(), replacing=root)

    async def _list_builtins(self) -> None:
        from gptstudio.kinds.builtins import builtin_tools

        await asyncio.sleep(0.2)  # Importing them is slow, and the user's own tools come first.
        tools = await asyncio.to_thread(builtin_tools)
        self.builtins = [outline_tool(tool, Path(name)) for name, tool in tools.items()]
        self.changed.emit()
