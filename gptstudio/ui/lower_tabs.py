"""The panes below the tree and the editor."""

from PySide6.QtWidgets import QTabWidget, QWidget


class LowerTabs(QTabWidget):
    def __init__(self, panes: dict[QWidget, str]) -> None:
        super().__init__()
        self._titles = panes
        self.tabBar().setAccessibleName("Panes about runs and problems")
        for pane, title in panes.items():
            self.addTab(pane, title)

    def count_in(self, pane: QWidget, count: int) -> None:
        title = self._titles[pane]
        self.setTabText(self.indexOf(pane), f"{title} ({count:,})" if count else title)

    def reveal(self, pane: QWidget, *, focuses: bool = False) -> None:
        self.setTabVisible(self.indexOf(pane), True)
        self.setCurrentWidget(pane)
        if focuses:
            pane.setFocus()
