"""The open files."""

import os
from collections import Counter
from itertools import count
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QTabBar, QTabWidget

from gptstudio.language.encoding import SavedText
from gptstudio.library.files import SUFFIX, is_gone
from gptstudio.storage.drafts import Draft
from gptstudio.ui.background import Tasks
from gptstudio.ui.editor.buffer import Buffer
from gptstudio.ui.editor.page import EditorPage
from gptstudio.ui.widgets.basic import caption, home_relative, icon_button, styled, tooltip

MODIFIED_MARK = " ●"


class EditorTabs(QTabWidget):
    changed = Signal()
    """The current page, its cursor, its document or its state is another."""
    parsed = Signal(Buffer)
    saved = Signal(Path, Path)
    moved = Signal(Path, Path)
    added = Signal(EditorPage)
    closed = Signal(Path)
    run_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._tasks = Tasks(self)
        self._passing: EditorPage | None = None
        self.setMovable(True)
        self.setElideMode(Qt.TextElideMode.ElideNone)
        self.tabBar().setAccessibleName("Open files")
        self.currentChanged.connect(self.changed)

    @property
    def current(self) -> EditorPage | None:
        page = self.currentWidget()
        return page if isinstance(page, EditorPage) else None

    @property
    def pages(self) -> list[EditorPage]:
        return [page for index in range(self.count()) if isinstance(page := self.widget(index), EditorPage)]

    def page_of(self, path: Path) -> EditorPage | None:
        """The same file may have been opened through a link."""
        real = os.path.realpath(path)
        return next((page for page in self.pages if os.path.realpath(page.buffer.path) == real), None)

    def texts(self) -> dict[Path, str]:
        return {page.buffer.path: page.buffer.text() for page in self.pages if not page.edit.isReadOnly()}

    def has_unsaved(self) -> bool:
        return any(page.buffer.is_modified or not page.buffer.is_on_disk for page in self.pages)

    def open(self, path: Path, *, in_passing: bool = False) -> EditorPage:
        """A file opened in passing gives up its tab to the next such one, unless it has been edited."""
        page = self.page_of(path)
        if not page:
            page, passed = self._add(EditorPage.of(path)), self._passing
            if in_passing:
                self._passing = page
                if passed and not passed.buffer.qt_document.availableUndoSteps():
                    self._remove(passed)
        elif page is self._passing and not in_passing:
            self._passing = None
        self.setCurrentWidget(page)
        return page

    def new(self, text: str, folder: Path) -> EditorPage:
        paths = (folder / f"Untitled{f' {number}' if number > 1 else ''}{SUFFIX}" for number in count(1))
        path = next(path for path in paths if not os.path.lexists(path) and not self.page_of(path))
        return self._add(EditorPage(Buffer(path, SavedText(text), is_on_disk=False)))

    def recover(self, draft: Draft) -> None:
        page = None if is_gone(draft.path) else self.open(draft.path)
        if not page or page.edit.isReadOnly():
            if page:
                self._remove(page)
            page = self._add(EditorPage(Buffer(draft.path, SavedText(), is_on_disk=False)))
        page.buffer.set_text(draft.text)
        if page.buffer.is_modified:
            page.buffer.base = page.buffer.base and (draft.base or "unknown")
            page.banner.say("This unsaved text was recovered. Undo goes back to the saved file.")
            page.notice_disk()

    def can_edit(self) -> bool:
        return bool(self.current and not self.current.edit.isReadOnly())

    def save(self, *, elsewhere: bool = False) -> None:
        if page := self.current:
            self._tasks.start(page.save(elsewhere=elsewhere))

    def find_text(self, *, replacing: bool) -> None:
        if page := self.current:
            page.search.open(replacing=replacing)

    def close_current(self) -> None:
        if page := self.current:
            self._close(page)

    async def may_close_all(self) -> bool:
        for page in self.pages:
            if not await self._may_close(page):
                return False
        return True

    def step(self, offset: int) -> None:
        self.setCurrentIndex((self.currentIndex() + offset) % max(self.count(), 1))

    def _close(self, page: EditorPage) -> None:
        async def close() -> None:
            if await self._may_close(page):
                self._remove(page)

        self._tasks.start(close(), replacing=page)

    async def _may_close(self, page: EditorPage) -> bool:
        if page.buffer.is_modified:
            self.setCurrentWidget(page)
        return await page.may_close()

    def _add(self, page: EditorPage) -> EditorPage:
        page.edit.cursorPositionChanged.connect(self.changed)
        page.edit.gutter.run_clicked.connect(lambda line: self._run_from(page, line))
        page.buffer.parsed.connect(lambda: self.parsed.emit(page.buffer))
        page.buffer.parsed.connect(self.changed)
        page.buffer.moved.connect(self.moved)
        page.buffer.state_changed.connect(self._label_tabs)
        page.is_unsaved_elsewhere = lambda path: bool(
            (other := self.page_of(path)) and other is not page and other.buffer.is_modified
        )
        page.saved.connect(lambda before, path: self._note_save(page, before, path))
        index = self.addTab(page, "")
        close = icon_button("close", "Close this file", lambda: self._close(page))
        close.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.tabBar().setTabButton(index, QTabBar.ButtonPosition.RightSide, styled(close, "close"))
        self.setCurrentIndex(index)
        self._label_tabs()
        self.added.emit(page)
        return page

    def _remove(self, page: EditorPage) -> None:
        if page is self._passing:
            self._passing = None
        had_focus = page.isAncestorOf(self.window().focusWidget() or self)
        self.removeTab(self.indexOf(page))
        if had_focus and self.current:
            self.current.setFocus()
        page.deleteLater()
        self._label_tabs()
        self.closed.emit(page.buffer.path)

    def _note_save(self, page: EditorPage, before: Path, path: Path) -> None:
        """Save As may have replaced a file that is open in another tab."""
        for other in self.pages:
            if other is not page and other.buffer.path == path:
                self._remove(other)
        self.saved.emit(before, path)

    def _run_from(self, page: EditorPage, line: int) -> None:
        page.edit.setTextCursor(QTextCursor(page.edit.document().findBlockByNumber(line - 1)))
        self.run_requested.emit()

    def _label_tabs(self) -> None:
        """Most files are called tool.gpt, so a name that occurs twice gains its folder."""
        names = Counter(page.buffer.path.name for page in self.pages)
        for index, page in enumerate(self.pages):
            path = page.buffer.path
            name = f"{path.parent.name}/{path.name}" if names[path.name] > 1 else path.name
            self.setTabText(index, caption(name) + (MODIFIED_MARK if page.buffer.is_modified else ""))
            self.setTabToolTip(index, tooltip(home_relative(path)))
        self.changed.emit()
