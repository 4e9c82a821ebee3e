"""The panes below the tree and the editor."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QTabWidget, QWidget

from gptstudio.ui.actions import Command
from gptstudio.ui.widgets.berth import Berth
from gptstudio.ui.widgets.notices import Hint

if TYPE_CHECKING:
    from gptstudio.ui.console.pane import ConsolePane
    from gptstudio.ui.console.services import ServicesPane
    from gptstudio.ui.history.pane import HistoryPane
    from gptstudio.ui.problems.pane import ProblemsPane
    from gptstudio.ui.testing.pane import TestsPane
    from gptstudio.ui.widgets.place_list import PlaceList


class LowerTabs(QTabWidget):
    def __init__(self) -> None:
        super().__init__()
        hint = Hint("command", f"Run a tool with {Command.RUN.key_text}, and its output appears here.")
        self.console: Berth[ConsolePane] = Berth(hint)
        self.services: Berth[ServicesPane] = Berth()
        self.problems: Berth[ProblemsPane] = Berth()
        self.tests: Berth[TestsPane] = Berth()
        self.history: Berth[HistoryPane] = Berth()
        self.usages: Berth[PlaceList] = Berth()
        self._titles: dict[QWidget, str] = {
            self.console: "Console",
            self.services: "Services",
            self.problems: "Problems",
            self.tests: "Tests",
            self.history: "History",
            self.usages: "Usages",
        }
        self.tabBar().setAccessibleName("Panes about runs and problems")
        for berth, title in self._titles.items():
            self.setTabVisible(self.addTab(berth, title), berth is not self.usages)

    def count_in(self, berth: QWidget, count: int) -> None:
        title = self._titles[berth]
        self.setTabText(self.indexOf(berth), f"{title} ({count:,})" if count else title)

    def reveal(self, berth: QWidget, *, focuses: bool = False) -> None:
        self.setTabVisible(self.indexOf(berth), True)
        self.setCurrentWidget(berth)
        if focuses:
            berth.setFocus()
