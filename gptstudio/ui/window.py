"""The main window, which only wires the panes together."""

import asyncio
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from gptstudio.agent import new_engine
from gptstudio.history.store import History
from gptstudio.runtime.process_tree import GRACE_SECONDS
from gptstudio.storage.settings import Settings
from gptstudio.ui import later_panes
from gptstudio.ui.actions import Actions, Command
from gptstudio.ui.appearance import Appearance
from gptstudio.ui.background import Tasks
from gptstudio.ui.bindings import Bindings
from gptstudio.ui.console.chat_box import ChatBox
from gptstudio.ui.console.pane import ConsolePane
from gptstudio.ui.editor.drafting import Drafting
from gptstudio.ui.editor.file_edits import FileEdits
from gptstudio.ui.editor.tabs import EditorTabs
from gptstudio.ui.form.run_pane import RunPane
from gptstudio.ui.guidance.guide import Guide
from gptstudio.ui.lower_tabs import LowerTabs
from gptstudio.ui.navigation import Navigation
from gptstudio.ui.problems.checking import Checking
from gptstudio.ui.problems.pane import ProblemsPane
from gptstudio.ui.provider.states import ProviderBadges
from gptstudio.ui.recent import RecentMenu
from gptstudio.ui.registries.upkeep import Upkeep
from gptstudio.ui.registry_commands import RegistryCommands
from gptstudio.ui.restoring import Restoring
from gptstudio.ui.running import Running
from gptstudio.ui.tool_tabs import ToolTabs
from gptstudio.ui.tree.pane import TreePane
from gptstudio.ui.tree.shelf import Shelf
from gptstudio.ui.user import WindowUser
from gptstudio.ui.watching import Watching
from gptstudio.ui.welcome import Welcome
from gptstudio.ui.widgets.basic import column, dropped_paths, framed, label, splitter
from gptstudio.ui.widgets.deferred import Deferred
from gptstudio.ui.widgets.focus import step_focus
from gptstudio.ui.widgets.notices import Banner

if TYPE_CHECKING:
    from gptstudio.ui.settings.dialog import SettingsDialog

_TITLE = "GPT Studio"


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self._tasks = Tasks(self)
        self._may_close = False
        self.banner = Banner(margins=8)
        settings = Settings(self.warn)
        self.appearance = Appearance(settings, self)
        chat_box = ChatBox()
        self.engine = new_engine(WindowUser(self, chat_box), settings)
        self.history = History(settings, self.warn)
        self.commands = Actions(self)
        self.shelf = Shelf(self.engine.settings)
        self.shelf.setParent(self)
        self.tree = TreePane(self.shelf)
        self.editors = EditorTabs()
        self.run_pane = RunPane()
        self.console = ConsolePane(
            self.engine, chat_box, f"Run a tool with {Command.RUN.key_text}, and its output appears here."
        )
        self.navigation = Navigation(self.shelf, self.tree, self.editors)
        self.running = Running(self.engine, self.history, self.editors, self.run_pane, self.console)
        self.guide = Guide(self.shelf, self.editors, self.navigation)
        self.checking = Checking(self.shelf, self.editors, settings)
        self.problems = ProblemsPane(self.checking, self.editors, self.navigation.go)
        self.services = Deferred(partial(later_panes.services, self))
        self.tests = Deferred(partial(later_panes.tests, self))
        self.past_runs = Deferred(partial(later_panes.past_runs, self))
        self.provider = Deferred(partial(later_panes.provider, self))
        self.metadata = Deferred(partial(later_panes.metadata, self))
        self.graph = Deferred(partial(later_panes.graph, self))
        self.tool_tabs = ToolTabs(self.run_pane, self.provider, self.metadata, self.graph)
        self.registry_commands = RegistryCommands(self.shelf, self.tree, self.editors)
        self.provider_badges = ProviderBadges(self.engine, self.shelf)
        self._upkeep = Upkeep(self, self.shelf, FileEdits(self.editors), self.warn)
        self.welcome = Welcome(self.commands, self.navigation.try_example)
        self.recent = RecentMenu(settings, self.navigation.open, self)
        self._drafting = Drafting(self.editors, self.warn)
        self._restoring = Restoring(self, self.editors, settings)
        Watching(self.shelf, self.editors)
        self._lay_out()
        self.appearance.apply()  # Only now: under a style sheet, Qt restyles a widget each time that it gains a parent.
        self._connect()
        Bindings(self)
        self._follow()
        self.setAcceptDrops(True)
        self.welcome.setFocus()

    @cached_property
    def settings_dialog(self) -> "SettingsDialog":
        return later_panes.settings(self)

    def warn(self, message: str) -> None:
        self.banner.say(message, is_error=True, actions={"Dismiss": self.banner.hide})

    def say(self, message: str) -> None:
        self.statusBar().showMessage(message, 8000)

    def restore(self) -> None:
        """Bring back the tabs, the layout and any unsaved text of the last launch."""
        self._restoring.restore()
        self._drafting.recover()
        (self.editors.current or self.welcome).setFocus()

    async def shut_down(self) -> None:
        self._drafting.keep()
        self._restoring.keep()
        if tests := self.tests.if_built:
            tests.stop()
        await self.engine.close()
        await self.history.flush()
        self.console.clear()
        if past_runs := self.past_runs.if_built:
            past_runs.close_run()
        # A task that is still scanning or parsing would be reported as an error when it is collected.
        if others := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in others:
                task.cancel()
            await asyncio.wait(others, timeout=GRACE_SECONDS)

    def focusNextPrevChild(self, forwards: bool) -> bool:
        return step_focus(self.centralWidget() or self, forwards=forwards)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if dropped_paths(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        self.navigation.open(dropped_paths(event.mimeData()))
        event.setDropAction(Qt.DropAction.CopyAction)  # A move would invite the sender to delete the file.
        event.accept()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._may_close or not any(page.buffer.is_modified for page in self.editors.pages):
            event.accept()
        else:
            event.ignore()
            self._tasks.start(self._close_after_asking(), replacing="close")

    async def _close_after_asking(self) -> None:
        if await self.editors.may_close_all():
            self._drafting.discard()
            self._may_close = True
            self.close()

    def _lay_out(self) -> None:
        self._middle = QStackedWidget()
        self._middle.addWidget(self.welcome)
        self._middle.addWidget(self.editors)
        panes = {self.console: "Console", self.services: "Services", self.problems: "Problems", self.tests: "Tests"}
        self.bottom = LowerTabs({**panes, self.past_runs: "History", self.guide.usages: "Usages"})
        self.bottom.setTabVisible(self.bottom.indexOf(self.guide.usages), False)
        across, down = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        upper = splitter(across, {self.tree: 260, self._middle: 640}, self._middle)
        left = splitter(down, {upper: 480, self.bottom: 240}, upper)
        whole = splitter(across, {left: 900, self.tool_tabs: 380}, left)
        for name, part in (("splitTree", upper), ("splitConsole", left), ("splitForm", whole)):
            part.setObjectName(name)
        layout = column(self.banner, whole, spacing=0)
        layout.setStretchFactor(whole, 1)
        self.setCentralWidget(framed(layout))
        self._file_status = label()
        self.statusBar().addPermanentWidget(self._file_status)
        self.statusBar().setSizeGripEnabled(False)
        self.resize(self.screen().availableSize().boundedTo(QSize(1280, 820)).expandedTo(QSize(1100, 680)))

    def _connect(self) -> None:
        self.navigation.moved.connect(self._follow)
        self.navigation.opened.connect(self.recent.note)
        self.commands.insert_menu(self.recent, after=Command.OPEN_FOLDER)
        self.editors.moved.connect(self.run_pane.memory.move)
        self.editors.run_requested.connect(self.running.run)
        self.run_pane.run_requested.connect(self.running.run)
        self.run_pane.copy_requested.connect(self.running.copy_command)
        self.run_pane.line_requested.connect(self.navigation.go_to_line)
        self.running.started.connect(lambda: self.bottom.setCurrentWidget(self.console))
        for said in (self.running.said, self.guide.said, self.problems.said, self.registry_commands.said):
            said.connect(self.say)
        self.guide.usages_found.connect(partial(self.bottom.reveal, self.guide.usages))
        self.problems.counted.connect(partial(self.bottom.count_in, self.problems))
        self.tree.menu_opening.connect(lambda menu, node: self._upkeep.extend_menu(menu, node))
        self.registry_commands.tests_requested.connect(self._run_tests)
        for changed in (self.shelf.scanned, self.editors.saved):
            changed.connect(lambda: self.run_pane.presets.refresh())
        self.console.changed.connect(self.commands.refresh)
        self.console.test_requested.connect(self.commands[Command.SAVE_TEST].trigger)
        self.console.models_requested.connect(self.commands[Command.MODELS].trigger)
        self.engine.daemons.watchers.append(lambda daemon: self.services.pane.hear(daemon))

    def _follow(self) -> None:
        page = self.editors.current
        self._middle.setCurrentWidget(self.editors if page else self.welcome)
        self.tool_tabs.show_tool(
            self.navigation.tool, is_file_open=bool(page), is_provider=self.navigation.is_on_provider
        )
        self.setWindowTitle(f"{page.buffer.path.name.replace('[*]', '[*][*]')}[*] — {_TITLE}" if page else _TITLE)
        self.setWindowModified(bool(page and page.buffer.is_modified))
        self._file_status.setText(page.status if page else "")
        self.commands.refresh()

    def _run_tests(self, root: Path) -> None:
        self.bottom.reveal(self.tests)
        self.tests.pane.run(root)
