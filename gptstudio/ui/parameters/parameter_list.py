"""The list of a tool's parameters, above the details of the one that is selected."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHeaderView, QTreeWidgetItem, QWidget

from gptstudio.formats.edits import EditError, TextEdit
from gptstudio.language.metadata import metadata_start
from gptstudio.language.parameters import add_parameter, move_parameter, remove_parameter, why_types_are_fixed
from gptstudio.language.schema import INPUT_SCHEMA
from gptstudio.ui.app.documents import Change, OpenDocuments
from gptstudio.ui.app.selection import Selection
from gptstudio.ui.parameters.details import ParameterDetails, WrittenParameter, parameters_of
from gptstudio.ui.style.icons import icon
from gptstudio.ui.widgets.basic import button, column, icon_button, label, line_edit, row, styled
from gptstudio.ui.widgets.notices import Banner
from gptstudio.ui.widgets.tree import Tree

_MOST_ROWS = 6


class ParameterList(QWidget):
    line_requested = Signal(int)

    def __init__(self, selection: Selection, documents: OpenDocuments) -> None:
        super().__init__()
        self._selection = selection
        self._documents = documents
        self._parameters: list[WrittenParameter] = []
        self._owner: object = None
        self._hint = label(
            "This tool has no parameters. Each that you add gets a field in its form.", "muted", wraps=True
        )
        self._banner = Banner()
        self._list = styled(Tree("Parameters", ["Name", "Type"], is_flat=True), "table")
        self._list.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self._list.currentItemChanged.connect(self._show_selected)
        self._new_name = line_edit("New parameter's name", "New parameter")
        self._new_name.returnPressed.connect(self._add)
        self._details = ParameterDetails(documents, self._actions())
        adding = row(self._new_name, button("Add", self._add, icon("add")))
        self.setLayout(column(self._hint, column(self._list, adding), self._banner, self._details, spacing=14))
        selection.tool_changed.connect(self._follow_tool)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_tool()

    def _actions(self) -> list[QWidget]:
        return [
            icon_button("up", "Move this parameter up", partial(self._move, -1)),
            icon_button("down", "Move this parameter down", partial(self._move, 1)),
            icon_button("trash", "Remove this parameter", lambda: self._change_selected(remove_parameter)),
        ]

    def _follow_tool(self) -> None:
        if not (self.isVisible() and (current := self._selection.tool)):
            return
        owner, self._owner = self._owner, (current.path, current.number)
        selected = self._selected() if owner == self._owner else None
        index = self._list.currentIndex().row() if selected else 0
        self._parameters = parameters_of(current.document, current.tool)
        with QSignalBlocker(self._list):
            self._fill_list()
            names = [each.name for each in self._parameters]
            index = names.index(selected.name) if selected and selected.name in names else min(index, len(names) - 1)
            self._select(index)
        self._show_selected()
        self._hint.setVisible(not names)
        self.setFocusProxy(self._list if names else self._new_name)
        line = current.document.line_of(metadata_start(current.document, current.tool, INPUT_SCHEMA))
        why = why_types_are_fixed(current.document, current.tool)
        self._banner.say(
            why and f"Types are changed in the text, since {why}.",
            actions={"Show": partial(self.line_requested.emit, line)},
        )

    def _fill_list(self) -> None:
        while self._list.topLevelItemCount() > len(self._parameters):
            self._list.takeTopLevelItem(len(self._parameters))
        for index, parameter in enumerate(self._parameters):
            item = self._list.topLevelItem(index) or QTreeWidgetItem(self._list)
            item.setText(0, f"{parameter.name} *" if parameter.is_required else parameter.name)
            item.setText(1, parameter.type.title)
        self._list.setVisible(bool(self._parameters))
        self._fit_list()

    def _fit_list(self) -> None:
        if self._parameters:
            height = self._list.sizeHintForRow(0)
            rows = min(len(self._parameters), _MOST_ROWS)
            self._list.setFixedHeight(rows * height + self._list.header().sizeHint().height() + 6)

    def _select(self, index: int) -> None:
        if item := self._list.topLevelItem(index):
            self._list.setCurrentItem(item)

    def _selected(self) -> WrittenParameter | None:
        index = self._list.currentIndex().row()
        return self._parameters[index] if 0 <= index < len(self._parameters) else None

    def _show_selected(self) -> None:
        self._details.setVisible(bool(selected := self._selected()))
        if selected:
            self._details.show_parameter(selected, self._owner)

    def _add(self) -> None:
        if self._write(partial(add_parameter, name=self._new_name.text())):
            self._new_name.clear()
            self._select(len(self._parameters) - 1)
            self._details.setFocus()

    def _move(self, step: int) -> None:
        self._change_selected(partial(move_parameter, step=step))

    def _change_selected(self, change: Callable[..., list[TextEdit]]) -> None:
        if selected := self._selected():
            self._write(partial(change, name=selected.name))

    def _write(self, change: Change) -> bool:
        try:
            self._documents.change_tool(change)
        except EditError as error:
            self._banner.say(f"{error}.", is_error=True)
            return False
        return True
