"""One group of a provider's variables, and the fields of the selected one."""

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QIcon, QResizeEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QHeaderView,
    QSizePolicy,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidgetItem,
    QWidget,
)

from gptstudio.language.provider_meta import (
    REQUIRED,
    VARIABLE_FLAGS,
    VARIABLE_TEXT_KEYS,
    ProviderMeta,
    ProviderVariable,
)
from gptstudio.ui.forms.inputs import LineInput, TextInput
from gptstudio.ui.forms.schema_form import Field
from gptstudio.ui.style.icons import icon
from gptstudio.ui.widgets.basic import STRETCH, column, framed, icon_button, label, row, styled, tooltip
from gptstudio.ui.widgets.tree import Index, Tree

_FLAG_ICONS = dict(zip(VARIABLE_FLAGS, ("credential", "hidden", "text"), strict=True))
_FLAG_WIDTH = 22
_FLAG_HELP = {
    "sensitive": "Its value is masked",
    "hidden": "A hosting platform fills it in",
    "multiline": "Its value may have several lines",
}


class VariableTable(QWidget):
    edited = Signal(int, str, object)
    """The variable in this row has a new value for this key."""
    added = Signal()
    removed = Signal(int)
    swapped = Signal(int, int)
    moved = Signal(int)
    selected = Signal()

    def __init__(self, group: str) -> None:
        super().__init__()
        self.group = group
        self._meta = ProviderMeta({})
        kind, other = ("required", "optional") if group == REQUIRED else ("optional", "required")
        self.table = _table(f"{kind.capitalize()} variables")
        self.table.itemSelectionChanged.connect(self._show_selected)
        self.table.itemSelectionChanged.connect(self.selected)
        self.buttons = {
            "add": icon_button("add", f"Add a variable that is {kind}", self.added.emit),
            "up": icon_button("up", "Move up", lambda: self.swapped.emit(self.place, self.place - 1)),
            "down": icon_button("down", "Move down", lambda: self.swapped.emit(self.place, self.place + 1)),
            "move": icon_button("move", f"Make it {other}", lambda: self.moved.emit(self.place)),
            "remove": icon_button("trash", "Remove it", lambda: self.removed.emit(self.place)),
        }
        fields = Field("Name", LineInput()), Field("Friendly name", LineInput()), Field("Description", TextInput())
        self.fields = dict(zip(VARIABLE_TEXT_KEYS, fields, strict=True))
        self.flags = {key: QCheckBox(key.capitalize()) for key in VARIABLE_FLAGS}
        for key, field in self.fields.items():
            field.input.changed.connect(
                lambda key=key, field=field: self.edited.emit(self.place, key, field.input.value())
            )
        for key, box in self.flags.items():
            box.setToolTip(_FLAG_HELP[key])
            box.clicked.connect(lambda is_on, key=key: self.edited.emit(self.place, key, is_on))
        self._details = framed(
            column(*fields, row(*self.flags.values(), STRETCH, spacing=12), margins=10, spacing=10), "card"
        )
        self._none = label("None. Add one with +.", "muted")
        heading = row(label(f"{kind.capitalize()} variables", "name"), STRETCH, *self.buttons.values(), spacing=0)
        self.setLayout(column(heading, self._none, self.table, self._details))

    @property
    def place(self) -> int:
        """The row of the selected variable, or -1 if there is none."""
        return next((index.row() for index in self.table.selectedIndexes()), -1)

    def select(self, place: int) -> None:
        if item := self.table.topLevelItem(place):
            self.table.setCurrentItem(item)
            item.setSelected(True)
        else:
            self.table.selectionModel().clear()

    def show_meta(self, meta: ProviderMeta) -> None:
        self._meta = meta
        variables, faults = meta.group(self.group), meta.name_faults()
        with QSignalBlocker(self.table):
            while self.table.topLevelItemCount() > len(variables):
                self.table.takeTopLevelItem(len(variables))
            for place, variable in enumerate(variables):
                item = self.table.topLevelItem(place) or QTreeWidgetItem(self.table)
                _fill(item, variable, faults.get(variable.name, ""))
        self.table.updateGeometry()
        self.table.fit_names()
        self.table.setVisible(bool(variables))
        self._none.setVisible(not variables)
        self._show_selected()

    def _show_selected(self) -> None:
        place, variables = self.place, self._meta.group(self.group)
        usable = {"up": place > 0, "down": 0 <= place < len(variables) - 1, "move": place >= 0, "remove": place >= 0}
        for name, is_usable in usable.items():
            self.buttons[name].setEnabled(is_usable)
        self._details.setVisible(place >= 0)
        if place >= 0:
            variable = variables[place]
            for field, text in zip(self.fields.values(), variable[:3], strict=True):
                field.input.show_value(text)
            for key, box in self.flags.items():
                box.setChecked(getattr(variable, key))
            self.fields["name"].flag(self._meta.name_faults().get(variable.name, ""))


class _KeepsTheEnd(QStyledItemDelegate):
    """A provider's variables share their beginnings."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        option.textElideMode = Qt.TextElideMode.ElideLeft


class _WholeTable(Tree):
    """A table that is as tall as all its rows, since the page around it does the scrolling."""

    def sizeHint(self) -> QSize:
        rows = sum(self.sizeHintForRow(place) for place in range(self.topLevelItemCount()))
        return QSize(0, self.header().sizeHint().height() + rows + 2 * self.frameWidth() + 2)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.fit_names()

    def fit_names(self) -> None:
        """The friendly names have what the names leave."""
        room = self.viewport().width() - _FLAG_WIDTH * (len(VARIABLE_FLAGS) + 1)
        self.setColumnWidth(0, min(max(self.sizeHintForColumn(0) + 8, room // 2), room))


def _table(name: str) -> _WholeTable:
    table = styled(_WholeTable(name, ["Name", "Friendly name", *[""] * len(VARIABLE_FLAGS)], is_flat=True), "table")
    table.setItemDelegateForColumn(0, _KeepsTheEnd(table))
    table.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    table.setAutoScroll(False)
    table.setUniformRowHeights(False)  # A row with an icon is taller.
    table.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    table.stretch(1, QHeaderView.ResizeMode.Fixed)
    header = table.header()
    header.setMinimumSectionSize(20)
    for section in range(2, header.count()):
        header.resizeSection(section, _FLAG_WIDTH)
    return table


def _fill(item: QTreeWidgetItem, variable: ProviderVariable, fault: str) -> None:
    item.setText(0, variable.name)
    item.setIcon(0, icon("warning", "error") if fault else QIcon())
    item.setToolTip(0, tooltip(fault or f"{variable.name}\n{variable.description}".strip()))
    item.setText(1, variable.friendly_name)
    item.setToolTip(1, tooltip(variable.friendly_name))
    for section, (key, picture) in enumerate(_FLAG_ICONS.items(), 2):
        is_on = getattr(variable, key)
        item.setIcon(section, icon(picture) if is_on else QIcon())
        item.setToolTip(section, key.capitalize() if is_on else "")
