"""The base of every list and tree of rows."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget

Index = QModelIndex | QPersistentModelIndex
AT_END = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Tree(QTreeWidget):
    def __init__(self, name: str, columns: int | list[str] = 1, *, is_flat: bool = False) -> None:
        """Columns are given by their headings, or by their number if they have none."""
        super().__init__()
        self.setAccessibleName(name)
        self.setRootIsDecorated(not is_flat)
        self.setUniformRowHeights(True)
        self.setIndentation(14)
        if isinstance(columns, int):
            self.setColumnCount(columns)
            self.setHeaderHidden(True)
        else:
            self.setHeaderLabels(columns)

    def stretch(self, column: int, others: QHeaderView.ResizeMode = QHeaderView.ResizeMode.ResizeToContents) -> None:
        """Give one column all the room that the others leave."""
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(others)
        self.header().setSectionResizeMode(column, QHeaderView.ResizeMode.Stretch)
