"""The panes about the current tool. Those that do not apply to it are hidden."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QTabWidget, QWidget

from gptstudio.ui.form.run_pane import CurrentTool, RunPane
from gptstudio.ui.widgets.deferred import Deferred

if TYPE_CHECKING:
    from gptstudio.ui.guidance.graph_pane import GraphPane
    from gptstudio.ui.provider.metadata_pane import MetadataPane
    from gptstudio.ui.provider.pane import ProviderPane


class ToolTabs(QTabWidget):
    def __init__(
        self,
        run: RunPane,
        provider: Deferred["ProviderPane"],
        metadata: Deferred["MetadataPane"],
        graph: Deferred["GraphPane"],
    ) -> None:
        super().__init__()
        self._run = run
        self._provider = provider
        self._metadata = metadata
        self._graph = graph
        self._shown: CurrentTool | None = None
        self.tabBar().setAccessibleName("Panes about the tool")
        for pane, title in ((run, "Run"), (provider, "Provider"), (metadata, "Metadata"), (graph, "Graph")):
            self.addTab(pane, title)

    def show_tool(self, current: CurrentTool | None, *, is_file_open: bool, is_provider: bool) -> None:
        self._run.show_tool(current, is_file_open=is_file_open)
        previous, self._shown = self._shown, current
        had_provider = self.isTabVisible(self.indexOf(self._provider))
        if current and current.is_same_as(previous) and had_provider == is_provider:
            return
        self._offer(self._provider, is_provider)
        self._offer(self._metadata, bool(current and not current.is_builtin))
        self._offer(self._graph, bool(current and not current.is_builtin))
        if current and is_provider:
            self._provider.pane.show_tool(current)
            if self.currentWidget() is not self._graph and not (
                had_provider and previous and previous.path == current.path
            ):
                self.setCurrentWidget(self._provider)
        for pane in (self._metadata.if_built, self._graph.if_built):
            if current and pane:
                pane.show_tool(current)

    def focus_first_field(self) -> None:
        if self.currentWidget() is self._provider:
            self._provider.pane.focus_first_field()
        else:
            self.show_form()

    def show_form(self) -> None:
        self.setCurrentWidget(self._run)
        self._run.focus_first_field()

    def _offer(self, pane: QWidget, is_offered: bool) -> None:
        if not is_offered and self.currentWidget() is pane:
            self.setCurrentWidget(self._run)
        self.setTabVisible(self.indexOf(pane), is_offered)
