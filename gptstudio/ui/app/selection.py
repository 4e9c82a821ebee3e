"""What the user is working on. The cursor decides which tool that is; in a script, it is the tool that uses it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, Signal

from gptstudio.formats.problems import FileError
from gptstudio.language.document import Document, Tool
from gptstudio.language.parser import parse
from gptstudio.language.provider_meta import is_provider
from gptstudio.library.examples import is_example
from gptstudio.library.files import INDEX_NAME, is_file, is_folder, is_tool_file, read_text, registry_of
from gptstudio.library.tool_folders import FileUser, user_of
from gptstudio.library.tool_ref import ToolRef
from gptstudio.ui.app.buffer import Buffer
from gptstudio.ui.app.documents import OpenDocuments
from gptstudio.ui.app.registries import OpenRegistries
from gptstudio.ui.place import Place

if TYPE_CHECKING:
    from gptstudio.library.program import LoadedTool
    from gptstudio.library.server_tools import BlockKey, ListedTool, Listing


class CurrentTool(NamedTuple):
    path: Path
    document: Document
    number: int
    is_provider: bool
    member: "ListedTool | None" = None
    """The tool that is picked among those of the block's server. `tool` is then the `#!mcp` block."""

    @property
    def tool(self) -> Tool:
        return self.document.tools[self.number]

    @property
    def is_builtin(self) -> bool:
        return not self.path.is_absolute()

    @property
    def ref(self) -> ToolRef:
        if self.member:
            from gptstudio.library.server_tools import name_in_file

            return ToolRef(str(self.path), name_in_file(self.member.name, self.tool, self.path, self.document))
        return ToolRef(str(self.path)) if self.is_builtin else ToolRef.of(self.path, self.tool)

    @property
    def loaded(self) -> "LoadedTool":
        from gptstudio.library.program import LoadedTool, ToolFile

        return LoadedTool(self.tool, ToolFile(self.path, self.document))

    @property
    def definition(self) -> Tool:
        """The tool as it runs. A built-in's text in the editor only describes it, and lacks its schema."""
        from gptstudio.kinds.builtins import builtin_tools
        from gptstudio.library.server_tools import as_tool

        if self.member:
            return as_tool(self.member, self.tool)
        return builtin_tools()[self.tool.name] if self.is_builtin else self.tool

    def is_same_as(self, other: "CurrentTool | None") -> bool:
        """This test is cheaper than `==`, which would compare the documents."""
        # A tuple takes two items that are the same object for equal, without looking into them.
        return bool(other and other.document is self.document and other == self)


class Selection(QObject):
    changed = Signal()
    """Anything about the documents or the registries has changed, if only the cursor's column."""
    tool_changed = Signal()
    """`tool` is another, or has new text. This comes first when the app starts, and so after the first paint."""

    def __init__(self, documents: OpenDocuments, registries: OpenRegistries) -> None:
        super().__init__(documents)
        self._documents = documents
        self._registries = registries
        self._is_held = False
        self._has_begun = False
        self.tool: CurrentTool | None = None
        self._picked_root: Path | None = None
        self.listings: dict[BlockKey, Listing] = {}
        """The tools of the servers that have been connected."""
        self._picked: Place | None = None
        """The server's tool that is current while the cursor stays in its block."""
        self._user_of: tuple[Buffer, FileUser | None] | None = None
        """The current buffer, if it has no tools, and the tool that uses it. Finding that takes a look at the disk."""
        for changed in (registries.changed, documents.moved, documents.closed):
            changed.connect(self._forget_user)
        documents.parsed.connect(lambda buffer: self._forget_user() if is_tool_file(buffer.path) else None)
        documents.changed.connect(self.refresh)
        registries.changed.connect(self.refresh)

    @property
    def place(self) -> Place | None:
        buffer = self._documents.current
        if not buffer:
            return None
        is_picked = self._member_at(buffer.path, buffer.document, buffer.tool_index)
        return self._picked if is_picked else Place(buffer.path, buffer.tool_index)

    @property
    def is_on_own_tool(self) -> bool:
        """Whether the current tool is in a file, and so not a built-in."""
        return bool(self.tool and not self.tool.is_builtin)

    @property
    def folder(self) -> Path:
        """The folder where dialogs and new files start."""
        buffer = self._documents.current
        return buffer.path.parent if buffer and not (buffer.is_builtin or is_example(buffer.path)) else Path.home()

    @property
    def root(self) -> Path | None:
        """What a command for a whole registry acts on: the picked one, or the current file's, or else the first."""
        roots, buffer = self._registries.collections, self._documents.current
        around = (root for root in roots if buffer and buffer.path.is_relative_to(root))
        root = self._picked_root if self._picked_root in roots else next(around, None) or next(iter(roots), None)
        is_part_of_one = root and not is_folder(root) and is_file(registry_of(root) / INDEX_NAME)
        return registry_of(root) if root and is_part_of_one else root

    @property
    def registries(self) -> list[Path]:
        """The registries of all that is open, with the current file's first."""
        buffers = filter(None, [self._documents.current, *self._documents.buffers])
        files = [buffer.path for buffer in buffers if not buffer.is_builtin]
        files += [root / INDEX_NAME if is_folder(root) else root for root in self._registries.collections]
        return list(dict.fromkeys(map(registry_of, files)))

    def begin(self) -> None:
        self._has_begun = True
        self.tool_changed.emit()

    def pick(self, place: Place) -> None:
        """Note a place that the cursor is going to. The server's script can be edited with its tool still current."""
        if place.member or (self._picked and self._picked.path == place.path):
            self._picked = place if place.member else None

    def pick_root(self, root: Path | None) -> None:
        """Note the open registry, folder or file in which the user has selected a row."""
        self._picked_root = root

    def list_server(self, key: "BlockKey", listing: "Listing | None") -> None:
        if listing is None:
            self.listings.pop(key, None)
        else:
            self.listings[key] = listing
        self.refresh()

    @contextmanager
    def held(self) -> Iterator[None]:
        """Announce several moves as one, so that no pane shows a tool that was only on the way."""
        self._is_held = True
        try:
            yield
        finally:
            self._is_held = False
        self.refresh()

    def refresh(self) -> None:
        if self._is_held:
            return
        before, self.tool = self.tool, self._tool_at_cursor()
        if not (self.tool and self._picked and self._picked[:2] == (self.tool.path, self.tool.number)):
            self._picked = None
        if self._has_begun and not (self.tool.is_same_as(before) if self.tool else before is None):
            self.tool_changed.emit()
        self.changed.emit()

    def _tool_at_cursor(self) -> CurrentTool | None:
        buffer = self._documents.current
        if not buffer:
            return None
        if user := self._user(buffer):
            path, document, number = user
        elif (index := buffer.tool_index) is not None:
            path, document, number = buffer.path, buffer.document, index
        else:
            return None
        provides = is_provider(document.tools[number]) or (number == 0 and self._registries.is_auth_provider(path))
        return CurrentTool(path, document, number, provides, self._member_at(path, document, number))

    def _member_at(self, path: Path, document: Document, number: int | None) -> "ListedTool | None":
        if number is None or not self._picked or self._picked[:2] != (path, number):
            return None
        tool = document.tools[number]
        listing = self.listings.get((path, tool.name.lower())) if tool.body.is_block else None
        return next((each for each in listing.tools if each.name == self._picked.member), None) if listing else None

    def _user(self, buffer: Buffer) -> FileUser | None:
        """A file without a suffix reads as a tool of its own, unless another names it as its script."""
        if buffer.is_builtin or (buffer.is_tool_source and buffer.path.suffix) or buffer.path.name == INDEX_NAME:
            self._user_of = None
            return None
        if not self._user_of or self._user_of[0] is not buffer:
            last = None
            if self.tool and self.is_on_own_tool and self.tool.number < len((now := self._read(self.tool.path)).tools):
                last = FileUser(self.tool.path, now, self.tool.number)
            user = user_of(buffer.path, self._read, last)
            self._user_of = buffer, user if user and (not buffer.is_tool_source or user.names(buffer.path)) else None
        return self._user_of[1]

    def _forget_user(self) -> None:
        self._user_of = None

    def _read(self, path: Path) -> Document:
        if buffer := self._documents.find(path):
            return buffer.document
        try:
            return _parsed(read_text(path).text)
        except FileError:
            return Document("")


_parsed = lru_cache(8)(parse)
