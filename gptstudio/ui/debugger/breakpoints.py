"""The tools before which runs pause. A breakpoint belongs to a tool, so it needs no line."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from gptstudio.library.tool_ref import title_of
from gptstudio.ui.app.buffer import Buffer
from gptstudio.ui.app.documents import OpenDocuments
from gptstudio.ui.app.gutter_marks import Mark

if TYPE_CHECKING:
    from gptstudio.library.program import LoadedTool


class Breakpoints(QObject):
    changed = Signal()

    def __init__(self, documents: OpenDocuments, say: Callable[[str], None]) -> None:
        super().__init__(documents)
        self._say = say
        self._marked: dict[str, set[str]] = {}
        """The names of the tools that have one, by their files."""
        self._names: dict[str, list[str]] = {}
        """The names of all the tools of those files, as they were before the last edit."""
        self.stops_models = False
        documents.parsed.connect(self._follow_renaming)
        documents.moved.connect(self._follow_move)

    def has_any(self) -> bool:
        return any(self._marked.values())

    def stops_at(self, tool: "LoadedTool") -> bool:
        """The breakpoint of an `#!mcp` block is for all the tools of its server."""
        written = tool.block or tool
        return written.tool.name.lower() in self._marked_in(written.file.path)

    def marks(self, buffer: Buffer) -> dict[int, Mark]:
        document = buffer.document
        indexes = (document.index_named(name) for name in self._marked_in(buffer.path))
        mark = Mark("breakpoint", "error", "Runs pause before this tool is called. Click to remove the breakpoint.")
        return {document.line_of(document.tools[index].start): mark for index in indexes if index is not None}

    def toggle(self, buffer: Buffer, line: int) -> None:
        buffer.parse_now()
        if (index := buffer.document.index_at(line)) is None:
            return
        tool, file = buffer.document.tools[index], _key(buffer.path)
        marked = self._marked.setdefault(file, set())
        marked ^= {tool.name.lower()}
        self._names[file] = _names_in(buffer)
        verb = "will pause" if tool.name.lower() in marked else "no longer pause"
        self._say(f"Runs {verb} before “{title_of(tool, buffer.path)}” is called.")
        self.changed.emit()

    def toggle_for_models(self) -> None:
        self.stops_models = not self.stops_models
        self._say(f"Runs {'will' if self.stops_models else 'no longer'} pause before every call that a model makes.")
        self.changed.emit()

    def clear(self) -> None:
        self._marked.clear()
        self.changed.emit()

    def _marked_in(self, path: Path) -> set[str]:
        return self._marked.get(_key(path), set()) if self.has_any() else set()

    def _follow_renaming(self, buffer: Buffer) -> None:
        if not (marked := self._marked_in(buffer.path)):
            return
        file = _key(buffer.path)
        before, now = self._names[file], _names_in(buffer)
        if len(before) == len(now):
            renamed = {old: new for old, new in zip(before, now, strict=True) if old not in now}
            self._marked[file] = {renamed.get(name, name) for name in marked}
        self._names[file] = now
        self.changed.emit()

    def _follow_move(self, before: Path, after: Path) -> None:
        if marked := self._marked.pop(_key(before), None):
            self._marked[_key(after)], self._names[_key(after)] = marked, self._names[_key(before)]


def _key(path: Path) -> str:
    """A run may reach a file through another link than the editor has. A built-in's path is its bare name."""
    return os.path.realpath(path) if path.is_absolute() else str(path)


def _names_in(buffer: Buffer) -> list[str]:
    return [tool.name.lower() for tool in buffer.document.tools]
