"""The editor's tabs mirror the open documents."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QGuiApplication, QMouseEvent
from PySide6.QtWidgets import QMenu, QTabBar, QTabWidget

from gptstudio.ui.app.buffer import Buffer
from gptstudio.ui.app.documents import MODIFIED_MARK, OpenDocuments
from gptstudio.ui.background import Tasks
from gptstudio.ui.widgets.basic import caption, home_relative, icon_button, popup_menu, styled, tooltip

if TYPE_CHECKING:
    from gptstudio.ui.editor.page import EditorPage
    from gptstudio.ui.editor.views import TextView


class EditorTabs(QTabWidget):
    menu_opening = Signal(QMenu, Buffer)
    """A tab's menu may be added to."""

    def __init__(self, documents: OpenDocuments, new_view: Callable[[Buffer], "TextView"]) -> None:
        super().__init__()
        self._documents = documents
        self._new_view = new_view
        self._tasks = Tasks(self)
        self._pages: dict[Buffer, EditorPage] = {}
        self.setMovable(True)
        self.setElideMode(Qt.TextElideMode.ElideNone)
        bar = self.tabBar()
        bar.setAccessibleName("Open files")
        bar.tabMoved.connect(documents.reorder)
        bar.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        bar.customContextMenuRequested.connect(self._show_menu)
        bar.installEventFilter(self)
        self.currentChanged.connect(self._tell_current)
        documents.added.connect(self._add)
        documents.closed.connect(self._remove)

    @property
    def current(self) -> "EditorPage | None":
        shown = self.currentWidget()
        return next((page for page in self._pages.values() if page is shown), None)

    def page_of(self, buffer: Buffer) -> "EditorPage":
        return self._pages[buffer]

    async def save(self, buffers: list[Buffer], *, elsewhere: bool = False) -> None:
        """The first file that is not saved comes to the front, since its page says why."""
        for page in map(self.page_of, buffers):
            if not await page.save(elsewhere=elsewhere):
                self.setCurrentWidget(page)
                return

    def close_files(self, buffers: list[Buffer]) -> None:
        async def close() -> None:
            for buffer in filter(self._pages.__contains__, buffers):
                if not await self._may_close(buffer):
                    return
                self._documents.close(buffer, may_reopen=True)

        self._tasks.start(close(), replacing=tuple(buffers))

    async def may_close_all(self) -> bool:
        for buffer in list(self._documents.buffers):
            if not await self._may_close(buffer):
                return False
        return True

    def step(self, offset: int) -> None:
        self.setCurrentIndex((self.currentIndex() + offset) % max(self.count(), 1))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The middle button closes a tab."""
        if isinstance(event, QMouseEvent) and event.type() is QEvent.Type.MouseButtonRelease:
            index = self.tabBar().tabAt(event.position().toPoint())
            if index >= 0 and event.button() is Qt.MouseButton.MiddleButton:
                self.close_files([self._documents.buffers[index]])
        return False

    async def _may_close(self, buffer: Buffer) -> bool:
        if buffer.is_modified:
            self.setCurrentWidget(self._pages[buffer])
        return await self._pages[buffer].may_close()

    def _add(self, buffer: Buffer) -> None:
        from gptstudio.ui.editor.page import EditorPage

        page = self._pages[buffer] = EditorPage(self._new_view(buffer), self._documents)
        buffer.state_changed.connect(self._label_tabs)
        index = self.addTab(page, "")
        close = icon_button("close", "Close this file", lambda: self.close_files([buffer]))
        close.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.tabBar().setTabButton(index, QTabBar.ButtonPosition.RightSide, styled(close, "close"))
        self._label_tabs()

    def _remove(self, buffer: Buffer) -> None:
        page = self._pages.pop(buffer)
        had_focus = page.isAncestorOf(self.window().focusWidget() or self)
        self.removeTab(self.indexOf(page))
        if had_focus and self.current:
            self.current.setFocus()
        page.deleteLater()
        self._label_tabs()

    def _tell_current(self) -> None:
        self._documents.make_current(self.current.buffer if self.current else None)

    def _label_tabs(self) -> None:
        for buffer, page in self._pages.items():
            index, name = self.indexOf(page), self._documents.name_of(buffer)
            self.setTabText(index, caption(name) + (MODIFIED_MARK if buffer.is_modified else ""))
            self.setTabToolTip(index, tooltip(home_relative(buffer.path)))

    def _show_menu(self, point: QPoint) -> None:
        if (index := self.tabBar().tabAt(point)) < 0:
            return
        buffers = list(self._documents.buffers)
        buffer, menu = buffers[index], popup_menu(self, {})
        for title, closed in {
            "Close": [buffer],
            "Close Others": [each for each in buffers if each is not buffer],
            "Close to the Right": buffers[index + 1 :],
            "Close All": buffers,
        }.items():
            menu.addAction(title, partial(self.close_files, closed)).setEnabled(bool(closed))
        menu.addSeparator()
        menu.addAction("Copy Path", partial(QGuiApplication.clipboard().setText, str(buffer.path)))
        self.menu_opening.emit(menu, buffer)
        menu.popup(self.tabBar().mapToGlobal(point))
