"""The Properties pane: the current tool's parameters, above its metadata."""

from PySide6.QtWidgets import QWidget

from gptstudio.ui.app.documents import OpenDocuments
from gptstudio.ui.app.selection import Selection
from gptstudio.ui.parameters.metadata import MetadataForm
from gptstudio.ui.parameters.parameter_list import ParameterList
from gptstudio.ui.widgets.basic import STRETCH, column, framed, label, scrolling


class PropertiesPane(QWidget):
    def __init__(self, selection: Selection, documents: OpenDocuments) -> None:
        super().__init__()
        self._selection = selection
        self.parameters = ParameterList(selection, documents)
        self._metadata = MetadataForm(selection, documents)
        self._upper = framed(column(label("Parameters", "title"), self.parameters, spacing=8))
        lower = column(label("Metadata", "title"), self._metadata, spacing=8)
        self.setLayout(column(scrolling(column(self._upper, lower, STRETCH, margins=(14, 10, 14, 10), spacing=24))))
        selection.tool_changed.connect(self._follow_tool)
        self._follow_tool()

    def _follow_tool(self) -> None:
        current = self._selection.tool
        has_parameters = bool(current and not (current.is_provider or current.tool.schema))
        self._upper.setVisible(has_parameters)
        self.setFocusProxy(self.parameters if has_parameters else self._metadata)
