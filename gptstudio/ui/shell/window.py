"""The main window: four areas for panes, the commands, a banner and a status bar."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from PySide6.QtCore import QByteArray, QEvent, QObject, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QResizeEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QTabWidget

from gptstudio.ui.background import Tasks
from gptstudio.ui.shell.commands import Command, Commands, Menu
from gptstudio.ui.shell.drawer import Drawer
from gptstudio.ui.shell.maximiser import Maximiser
from gptstudio.ui.shell.panes import Area, Dock, LazyPane, W
from gptstudio.ui.widgets.basic import column, dropped_paths, framed, splitter
from gptstudio.ui.widgets.focus import TITLE_BAR, step_focus
from gptstudio.ui.widgets.notices import Banner, Hint

_TITLE = "GPT Studio"
_FIRST_SIZE = QSize(1440, 900)
_NARROW = 1100
_SHORT = 600
_LEAST_EDITOR_WIDTH = 240


@dataclass(frozen=True)
class Layout:
    geometry: str
    widths: list[int]
    """Those of the left, centre and right areas."""
    heights: list[int]
    """Those of the centre and bottom areas, while that is unfolded. Only their ratio counts."""


class MainWindow(QMainWindow):
    ready = Signal()
    """The window has been painted for the first time, or a command has been even quicker."""
    dropped = Signal(list)
    """The user has dropped these paths on the window."""

    def __init__(self) -> None:
        super().__init__()
        self._tasks = Tasks(self)
        self._is_ready = False
        self._may_close = False
        self._closing_questions: list[tuple[Callable[[], object], Callable[[], Awaitable[bool]]]] = []
        self.banner = Banner(margins=8)
        self.commands = Commands(self)
        self.commands.about_to_run.connect(self._become_ready)
        self._drawer = Drawer(centre := QStackedWidget())
        self._usual_widths: list[int] = []
        """Those to go back to, while a wide pane is in front at the right."""
        self.docks: dict[Area, Dock] = {
            Area.LEFT: QStackedWidget(),
            Area.CENTRE: centre,
            Area.BOTTOM: _named(self._drawer, "Panes about runs and problems"),
            Area.RIGHT: _named(QTabWidget(), "Panes about the tool"),
        }
        self._lay_out()
        self._maximiser = Maximiser(self, self.docks.values(), (self._drawer.splitter, self._columns))
        self._offer_maximising()
        self.setWindowTitle(_TITLE)
        self.installEventFilter(self)
        self.setAcceptDrops(True)

    def add_pane(
        self, area: Area, title: str, build: Callable[[], W], *, hint: Hint | None = None, is_offered: bool = True
    ) -> LazyPane[W]:
        """`build` is called when the pane is first shown. A hint stands in its place until `show_hint(False)`."""
        pane = LazyPane(self.docks[area], title, build, hint)
        if not is_offered:
            pane.offer(False)
        pane.revealed.connect(lambda: self._uncover(area))
        return pane

    def make_room_below(self) -> None:
        """Give the bottom pane most of the editor's height, and in a short window all of it."""
        if self.height() >= _SHORT:
            self._drawer.grow()
        elif not self._maximiser.covered:
            self._toggle_main_area()

    def focus_area(self, area: Area) -> None:
        if pane := self.docks[area].currentWidget():
            pane.setFocus()

    def ask_before_closing(self, ask: Callable[[], Awaitable[bool]], *, when: Callable[[], object]) -> None:
        """While the condition holds, the window closes only if `ask` gives True."""
        self._closing_questions.append((when, ask))

    def show_title(self, name: str, *, is_modified: bool) -> None:
        self.setWindowTitle(f"{name.replace('[*]', '[*][*]')}[*] — {_TITLE}" if name else _TITLE)
        self.setWindowModified(is_modified)

    def warn(self, message: str) -> None:
        """Show a message above the panes, until the user dismisses it."""
        self.banner.say(message, is_error=True, actions={"Dismiss": self.banner.hide})

    def say(self, message: str) -> None:
        """Show a message in the status bar, for a moment."""
        self.statusBar().showMessage(message, 8000)

    def saved_layout(self) -> Layout:
        geometry, below = bytes(self.saveGeometry().toBase64().data()).decode(), round(1000 * self._drawer.share)
        return Layout(geometry, self._usual_widths or self._maximiser.sizes_of(self._columns), [1000 - below, below])

    def restore_layout(self, layout: Layout) -> None:
        self.restoreGeometry(QByteArray.fromBase64(layout.geometry.encode(errors="replace")))
        widths, heights = layout.widths, layout.heights
        if (len(widths), len(heights)) == (3, 2) and all(0 < size < 10**5 for size in (*widths, *heights)):
            self._columns.setSizes(widths)
            self._drawer.share = heights[1] / sum(heights)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Paint:
            QTimer.singleShot(0, self, self._become_ready)
        return False

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_right_pane()

    def focusNextPrevChild(self, forwards: bool) -> bool:
        return step_focus(self.centralWidget() or self, forwards=forwards)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if dropped_paths(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        self.dropped.emit(dropped_paths(event.mimeData()))
        event.setDropAction(Qt.DropAction.CopyAction)  # A move would invite the sender to delete the file.
        event.accept()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._may_close or not any(when() for when, _ in self._closing_questions):
            event.accept()
        else:
            event.ignore()
            self._tasks.start(self._close_after_asking(), replacing="close")

    async def _close_after_asking(self) -> None:
        for when, ask in self._closing_questions:
            if when() and not await ask():
                return
        self._may_close = True
        self.close()

    def _become_ready(self) -> None:
        if not self._is_ready:
            self._is_ready = True
            self.removeEventFilter(self)
            self.ready.emit()

    def _uncover(self, area: Area) -> None:
        self._maximiser.uncover(self.docks[area])
        if area is Area.BOTTOM:
            self._drawer.unfold()

    def _toggle_maximised(self) -> None:
        if self._is_maximised():
            self._maximiser.cover(())
        elif focused := self._maximiser.dock_of(self.focusWidget()):
            if focused is self._drawer:
                self._drawer.unfold()
            self._maximiser.cover([dock for dock in self.docks.values() if dock is not focused])

    def _is_maximised(self) -> bool:
        return len(self._maximiser.covered) == len(self.docks) - 1

    def _toggle_main_area(self) -> None:
        """The form stays, and so does the tree if there is room for it."""
        if self._maximiser.covered:
            self._maximiser.cover(())
            return
        self._drawer.unfold()
        if self._maximiser.dock_of(self.focusWidget()) is not self._drawer:
            self.focus_area(Area.BOTTOM)
        areas = [Area.CENTRE, Area.LEFT] if self.width() < _NARROW else [Area.CENTRE]
        left, middle, right = self._columns.sizes()
        self._maximiser.cover([self.docks[area] for area in areas])
        if Area.LEFT in areas:  # Or the form would get a part of the tree's width.
            self._columns.setSizes([0, left + middle, right])

    def _offer_maximising(self) -> None:
        command = Command(
            "Maximise the Pane",
            self._toggle_maximised,
            (Menu.VIEW, 490),
            keys=("Ctrl+Shift+M",),
            repeats=False,
            is_on=self._is_maximised,
        )
        self.commands.add(command)

        def show_state() -> None:
            self._drawer.main_area_button.setChecked(bool(self._maximiser.covered))
            way_back = f"{command.key_text} brings the other panes back."
            self.statusBar().showMessage(way_back if self._is_maximised() else "")
            self.commands.refresh()
            self._fit_right_pane()

        self._maximiser.changed.connect(show_state)
        self._drawer.main_area_toggled.connect(self._toggle_main_area)
        self._drawer.folding.connect(lambda: self._maximiser.cover(()))

    def _fit_right_pane(self) -> None:
        """A wide pane borrows from the editor for as long as it is in front."""
        pane, widths = self.docks[Area.RIGHT].currentWidget(), self._columns.sizes()
        if self._maximiser.covered or not self.isVisible():
            return
        if usual := self._usual_widths:
            widths = [width * sum(widths) // sum(usual) for width in usual]
        left, middle, right = widths
        more = min(pane.wanted_width - right, middle - _LEAST_EDITOR_WIDTH) if isinstance(pane, LazyPane) else 0
        if more > 0 or self._usual_widths:
            self._usual_widths, more = widths if more > 0 else [], max(more, 0)
            self._columns.setSizes([left, middle - more, right + more])

    def _lay_out(self) -> None:
        left, middle, right = self.docks[Area.LEFT], self._drawer.splitter, self.docks[Area.RIGHT]
        self.docks[Area.CENTRE].setMinimumSize(_LEAST_EDITOR_WIDTH, 80)
        self.resize((self.screen().availableSize() - TITLE_BAR).boundedTo(_FIRST_SIZE))
        self._columns = splitter(Qt.Orientation.Horizontal, {left: 250, middle: 790, right: 400})
        self._columns.splitterMoved.connect(lambda: self._usual_widths.clear())
        right.currentChanged.connect(self._fit_right_pane)
        layout = column(self.banner, self._columns, spacing=0)
        layout.setStretchFactor(self._columns, 1)
        self.setCentralWidget(framed(layout))
        self.statusBar().setSizeGripEnabled(False)


def _named(tabs: QTabWidget, name: str) -> QTabWidget:
    tabs.tabBar().setAccessibleName(name)
    return tabs
