"""The main window: four areas for panes, the commands, a banner and a status bar."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from PySide6.QtCore import QByteArray, QEvent, QObject, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QTabWidget

from gptstudio.ui.background import Tasks
from gptstudio.ui.shell.commands import Command, Commands, Menu
from gptstudio.ui.shell.maximiser import Maximiser
from gptstudio.ui.shell.panes import Area, Dock, LazyPane, W
from gptstudio.ui.widgets.basic import column, dropped_paths, framed, icon_button, row, splitter
from gptstudio.ui.widgets.focus import step_focus
from gptstudio.ui.widgets.notices import Banner, Hint

_TITLE = "GPT Studio"


@dataclass(frozen=True)
class Layout:
    geometry: str
    widths: list[int]
    """Those of the left, centre and right areas."""
    heights: list[int]
    """Those of the centre and bottom areas."""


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
        self.docks: dict[Area, Dock] = {
            Area.LEFT: QStackedWidget(),
            Area.CENTRE: QStackedWidget(),
            Area.BOTTOM: _tabs("Panes about runs and problems"),
            Area.RIGHT: _tabs("Panes about the tool"),
        }
        self._lay_out()
        self._maximiser = Maximiser(self, self.docks.values(), self._splitters)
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
        pane.revealed.connect(lambda: self._maximiser.uncover(self.docks[area]))
        return pane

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
        upper, heights, whole = map(self._maximiser.sizes_of, self._splitters)
        return Layout(bytes(self.saveGeometry().toBase64().data()).decode(), [whole[0], *upper], heights)

    def restore_layout(self, layout: Layout) -> None:
        self.restoreGeometry(QByteArray.fromBase64(layout.geometry.encode(errors="replace")))
        widths, heights = layout.widths, layout.heights
        if (len(widths), len(heights)) == (3, 2) and all(0 < size < 10**5 for size in (*widths, *heights)):
            sizes = widths[1:], heights, [widths[0], sum(widths[1:]) + self._splitters[0].handleWidth()]
            for part, each in zip(self._splitters, sizes, strict=True):
                part.setSizes(each)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Paint:
            QTimer.singleShot(0, self, self._become_ready)
        return False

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

    def _offer_maximising(self) -> None:
        maximiser, bottom = self._maximiser, self.docks[Area.BOTTOM]
        command = Command(
            "Maximise the Pane",
            maximiser.toggle,
            (Menu.VIEW, 490),
            keys=("Ctrl+Shift+M",),
            repeats=False,
            is_on=lambda: maximiser.dock,
        )
        self.commands.add(command)
        purpose = f"Maximise this pane, or bring the others back ({command.key_text})"
        switch = icon_button("maximise", purpose, lambda: maximiser.toggle(bottom), checkable=True)
        switch.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        assert isinstance(bottom, QTabWidget)
        bottom.setCornerWidget(framed(row(switch, margins=(0, 0, 6, 3))))

        def show_state() -> None:
            switch.setChecked(maximiser.dock is bottom)
            self.statusBar().showMessage(f"{command.key_text} brings the other panes back." if maximiser.dock else "")
            self.commands.refresh()

        maximiser.changed.connect(show_state)

    def _lay_out(self) -> None:
        left, centre, bottom, right = (self.docks[area] for area in Area)
        across, down = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        upper = splitter(across, {centre: 660, right: 380}, centre)
        beside_left = splitter(down, {upper: 410, bottom: 320}, upper)
        beside_left.setStretchFactor(1, 1)
        whole = splitter(across, {left: 240, beside_left: 1040}, beside_left)
        whole.setStretchFactor(0, 1)
        self._splitters = (upper, beside_left, whole)
        layout = column(self.banner, whole, spacing=0)
        layout.setStretchFactor(whole, 1)
        self.setCentralWidget(framed(layout))
        self.statusBar().setSizeGripEnabled(False)
        self.resize(self.screen().availableSize().boundedTo(QSize(1280, 820)).expandedTo(QSize(1024, 640)))


def _tabs(name: str) -> QTabWidget:
    tabs = QTabWidget()
    tabs.tabBar().setAccessibleName(name)
    return tabs
