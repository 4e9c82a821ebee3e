"""The Search pane: what is sought and what replaces it, above the matches as they come."""

import asyncio
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from gptstudio.formats.edits import EditError
from gptstudio.formats.problems import FileError, limit_in_words
from gptstudio.guidance.text_search import FILE_SIZE_LIMIT, MATCH_LIMIT, FileMatches, Match, Query, Search, SearchError
from gptstudio.library.examples import is_example
from gptstudio.ui.app.documents import OpenDocuments
from gptstudio.ui.app.file_edits import FileEdits
from gptstudio.ui.app.navigation import Navigation
from gptstudio.ui.app.registries import OpenRegistries
from gptstudio.ui.background import Tasks
from gptstudio.ui.place import Place
from gptstudio.ui.results.diff_view import confirm_changes
from gptstudio.ui.search.match_list import MatchItem, MatchList
from gptstudio.ui.widgets.basic import (
    ElidedLabel,
    button,
    column,
    counted,
    framed,
    home_relative,
    icon_button,
    line_edit,
    row,
    search_edit,
    tooltip,
)
from gptstudio.ui.widgets.notices import Banner
from gptstudio.ui.widgets.plain_text import is_return

_TYPING_SECONDS = 0.12
_ROWS_AT_ONCE = 200


class SearchPane(QWidget):
    def __init__(
        self, registries: OpenRegistries, documents: OpenDocuments, files: FileEdits, navigation: Navigation
    ) -> None:
        super().__init__()
        self._registries = registries
        self._documents = documents
        self._files = files
        self._navigation = navigation
        self._tasks = Tasks(self)
        self._sought = search_edit("Find in files", "Find in all files")
        self._only_in = line_edit("Only in", "Only in, such as *.py")
        self._replacement = line_edit("Replace in files with", "Replace with")
        self._case = icon_button("case", "Match case", self._start, checkable=True)
        self._word = icon_button("word", "Whole words", self._start, checkable=True)
        self._pattern = icon_button("pattern", "Regular expression", self._start, checkable=True)
        self._replace_all = button("Replace All…", self._begin_replacing)
        self._tally = ElidedLabel()
        self._banner = Banner(margins=(8, 8, 8, 2))
        self._list = MatchList()
        self._list.chosen.connect(self._go)
        finding = row(self._sought, self._case, self._word, self._pattern, spacing=2)
        upper, lower = row(finding, self._only_in), row(row(self._replacement, self._replace_all), self._tally)
        for layout in (upper, lower):
            layout.setSpacing(10)
            layout.setStretch(0, 3)
            layout.setStretch(1, 2)
        header = framed(column(upper, lower, margins=8), "header")
        self.setLayout(column(header, self._banner, self._list, spacing=0))
        self.setFocusProxy(self._sought)
        for field in (self._sought, self._only_in):
            field.textChanged.connect(lambda: self._start(after=_TYPING_SECONDS))
        for changed in (files.changed, documents.saved):
            changed.connect(self._follow_change)
        self._start()

    def begin(self, text: str, *, replacing: bool) -> None:
        if text and text.isprintable():
            self._sought.setText(text)
        field = self._replacement if replacing and self._sought.text() else self._sought
        field.selectAll()
        field.setFocus()
        self._start()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Handle the keys that the fields and the list pass on."""
        if event.key() == Qt.Key.Key_Escape:
            self._documents.focus_requested.emit()
        elif event.key() == Qt.Key.Key_Down:
            self._list.focus_first()
        elif is_return(event) and self._replacement.hasFocus():
            self._replace_all.click()
        elif is_return(event):
            self._start()
        else:
            super().keyPressEvent(event)

    def _follow_change(self) -> None:
        self._banner.say("")  # Its Undo would now take back another change.
        if self.isVisible():
            self._start()

    def _new_search(self) -> Search:
        switches = self._case.isChecked(), self._word.isChecked(), self._pattern.isChecked()
        query = Query(self._sought.text(), *switches, self._only_in.text())
        return Search(query, sorted(self._registries.collections, key=is_example), self._documents.texts())

    def _start(self, *, after: float = 0) -> None:
        self._banner.say("")
        self._replace_all.setEnabled(bool(self._sought.text()))
        self._replacement.setPlaceholderText(
            "Replace with; \\1 is a group" if self._pattern.isChecked() else "Replace with"
        )
        self._tasks.start(self._search(after), replacing="search")

    async def _search(self, delay: float) -> None:
        await asyncio.sleep(delay)
        self._list.clear()
        self._tally.setText("Searching…" if self._sought.text() else "")
        if not self._sought.text():
            return
        search = self._new_search()
        try:
            while not search.is_done:
                for found in await asyncio.to_thread(search.more):
                    await self._add(found)
                self._show_tally(search)
        except SearchError as error:
            self._tally.clear()
            self._banner.say(f"{error}.", is_error=True)

    async def _add(self, found: FileMatches) -> None:
        path, matches = found
        root = next((root for root in self._registries.collections if root in path.parents), None)
        file = self._list.add_file(path, path.relative_to(root.parent).as_posix() if root else home_relative(path))
        for start in range(0, len(matches), _ROWS_AT_ONCE):
            if start:
                await asyncio.sleep(0.001)
            file.addChildren([MatchItem(path, match) for match in matches[start : start + _ROWS_AT_ONCE]])

    def _show_tally(self, search: Search) -> None:
        text = f"Over {MATCH_LIMIT:,}" if search.is_cut else f"{search.match_count:,}"
        text += f" in {counted(self._list.topLevelItemCount(), 'file')}"
        if not search.is_done:
            text = f"{text} so far" if search.match_count else "Searching…"
        elif not search.match_count:
            text = "No matches"
        self._tally.setText(f"{text}; {counted(len(search.unread), 'file')} not read" if search.unread else text)
        why = f"Larger than {limit_in_words(FILE_SIZE_LIMIT)}, or unreadable:"
        self._tally.setToolTip(
            tooltip("\n".join([why, *map(home_relative, search.unread[:20])]) if search.unread else "")
        )

    def _go(self, path: Path, match: Match, in_passing: bool) -> None:
        self._navigation.go(Place(path, line=match.line), in_passing=in_passing)
        if buffer := self._documents.current:
            buffer.parse_now()
            if match.span.of(buffer.document.text).startswith(match.found):  # Unless it has been edited since.
                buffer.select(match.span)

    def _begin_replacing(self) -> None:
        async def replace() -> None:
            try:
                await self._replace(self._new_search(), self._replacement.text())
            except (SearchError, EditError, FileError) as error:
                self._banner.say(f"{error}.", is_error=True)

        self._tasks.start(replace(), replacing="replace")

    async def _replace(self, search: Search, replacement: str) -> None:
        """The files are searched again, so that the preview is of their text as it is now."""
        changes = await asyncio.to_thread(search.changes, replacement)
        count = sum(len(change.edits) for change in changes)
        extent = f"{counted(count, 'place')} in {counted(len(changes), 'file')}"
        aside = " The installed examples stay as they are." if count < search.match_count else ""
        if not changes:
            self._banner.say(f"There is nothing to replace.{aside}")
        elif await confirm_changes(self.window(), "Replace", f"{extent} will change.{aside}", changes):
            self._files.apply_together("the replacement", changes)
            self._banner.say(f"Replaced {extent}.", actions={"Undo": self._files.undo})
