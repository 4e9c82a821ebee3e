"""The panes about the current tool. Those that do not apply to it are hidden."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QTabWidget, QWidget

from gptstudio.ui.current_tool import CurrentTool
from gptstudio.ui.widgets.berth import Berth
from gptstudio.ui.widgets.notices import Hint

if TYPE_CHECKING:
    from gptstudio.ui.form.run_pane import RunPane
    from gptstudio.ui.guidance.graph_pane import GraphPane
    from gptstudio.ui.provider.metadata_pane import MetadataPane
    from gptstudio.ui.provider.pane import ProviderPane

_NO_FILE = "Pick a tool in the tree, and its form appears here."
_NO_TOOL = "There is no tool in this file. A tool starts with a line such as “Name: greet”."


class ToolTabs(QTabWidget):
    def __init__(self) -> None:
        super().__init__()
        self._hint = Hint("run", _NO_FILE)
        self._shown: CurrentTool | None = None
        self.run: Berth[RunPane] = Berth(self._hint)
        self.provider: Berth[ProviderPane] = Berth()
        self.metadata: Berth[MetadataPane] = Berth()
        self.graph: Berth[GraphPane] = Berth()
        self.run.setMinimumWidth(290)
        self.tabBar().setAccessibleName("Panes about the tool")
        self.addTab(self.run, "Run")
        for berth, title in ((self.provider, "Provider"), (self.metadata, "Metadata"), (self.graph, "Graph")):
            self.setTabVisible(self.addTab(berth, title), False)

    def show_tool(self, current: CurrentTool | None, *, is_file_open: bool, is_provider: bool) -> None:
        self.run.pane.show_tool(current)
        self.run.show_pane(bool(current))
        self._hint.label.setText(_NO_TOOL if is_file_open else _NO_FILE)
        previous, self._shown = self._shown, current
        had_provider = self.isTabVisible(self.indexOf(self.provider))
        if current and current.is_same_as(previous) and had_provider == is_provider:
            return
        self._offer(self.provider, is_provider)
        self._offer(self.metadata, bool(current and not current.is_builtin))
        self._offer(self.graph, bool(current and not current.is_builtin))
        if current and is_provider:
            self.provider.pane.show_tool(current)
            is_same_file = had_provider and previous and previous.path == current.path
            if self.currentWidget() is not self.graph and not is_same_file:
                self.setCurrentWidget(self.provider)
        for pane in (self.metadata.if_built, self.graph.if_built):
            if current and pane:
                pane.show_tool(current)

    def focus_first_field(self) -> None:
        if self.currentWidget() is self.provider:
            self.provider.pane.focus_first_field()
        else:
            self.show_form()

    def show_form(self) -> None:
        self.setCurrentWidget(self.run)
        self.run.pane.focus_first_field()

    def _offer(self, berth: QWidget, is_offered: bool) -> None:
        if not is_offered and self.currentWidget() is berth:
            self.setCurrentWidget(self.run)
        self.setTabVisible(self.indexOf(berth), is_offered)
