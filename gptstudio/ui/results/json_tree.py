"""A JSON value as a tree, with search and Copy Path. A row is made only when the one above it is opened."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QPalette
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QTreeWidgetItem

from gptstudio.formats.json_values import Key, as_text, is_container, is_number, pieces
from gptstudio.results.json_values import Trail, json_path, preview, walk
from gptstudio.results.reading import Reading
from gptstudio.results.slicing import in_slices
from gptstudio.ui.results.page import Page, give_menu
from gptstudio.ui.style.theme import colour
from gptstudio.ui.widgets.basic import ElidedLabel, button, column, counted, framed, icon_button, row, styled, tooltip
from gptstudio.ui.widgets.find_bar import FindBar
from gptstudio.ui.widgets.tree import Index, Tree

MATCH_LIMIT = 10_000
_GROUP = 100
"""A container with more members shows them in ranges of this many, and those in ranges of their own."""
_OPENED_ROWS = 40
_TINT = Qt.ItemDataRole.UserRole


class _Node:
    def __init__(self, value: Any, keys: tuple[Key, ...]) -> None:
        self.value = value
        self.keys = keys

    @cached_property
    def _member_keys(self) -> Sequence[Key]:
        return list(self.value) if isinstance(self.value, dict) else range(len(self.value))

    def member(self, position: int) -> "_Node":
        key = self._member_keys[position]
        return _Node(self.value[key], (*self.keys, key))


class _Row(QTreeWidgetItem):
    """A value, or a range of the members of one."""

    def __init__(self, node: _Node, part: range | None = None) -> None:
        super().__init__()
        self.node = node
        self.is_range = part is not None
        value = node.value
        self.positions = part or range(len(value) if is_container(value) else 0)
        if self.positions:
            self.setChildIndicatorPolicy(self.ChildIndicatorPolicy.ShowIndicator)
        if part:
            self.setText(0, f"{part[0]:,} … {part[-1]:,}")
        else:
            self.setText(0, preview(str(node.keys[-1]), 100) if node.keys else "")
            self.setText(1, _summary(value))
            self.setToolTip(1, tooltip(value) if isinstance(value, str) and len(value) > 40 else "")
        self.setData(0, _TINT, "muted" if part or not node.keys or isinstance(node.keys[-1], int) else "text")
        self.setData(1, _TINT, _tint_of(value))

    def rows_below(self) -> "list[_Row]":
        step = 1
        while len(self.positions) > step * _GROUP:
            step *= _GROUP
        if step == 1:
            return [_Row(self.node.member(position)) for position in self.positions]
        return [_Row(self.node, self.positions[at : at + step]) for at in range(0, len(self.positions), step)]


class _Tinted(QStyledItemDelegate):
    """A row holds the name of its colour, so that it follows the theme."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        option.palette.setColor(QPalette.ColorRole.Text, colour(index.data(_TINT)))


class _Tree(Tree):
    def __init__(self, name: str, copy: Callable[[], None]) -> None:
        super().__init__(name, 2)
        self.copy = copy
        """The Edit menu calls this, as it does in Qt's text widgets."""
        self.setItemDelegate(_Tinted(self))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif event.key() != Qt.Key.Key_Asterisk:  # Qt would open every row below, and there may be millions.
            super().keyPressEvent(event)


class JsonTree(Page):
    def __init__(self, name: str = "JSON tree") -> None:
        super().__init__()
        self._top = _Row(_Node(None, ()))
        self._matches: list[Trail] = []
        self._match = 0
        self._is_searching = False
        self.tree = styled(_Tree(name, self.copy), "result")
        self.tree.itemExpanded.connect(self._fill)
        self.tree.currentItemChanged.connect(self._show_path)
        self.find_bar = self._find_bar = FindBar(self.tree)
        self._find_bar.changed.connect(lambda: self.tasks.start(self._search(), replacing="find"))
        self._find_bar.stepped.connect(lambda back: self._go_to_match(self._match + (-1 if back else 1)))
        give_menu(self.tree, {"Copy Value": self.copy, "Copy Path": self.copy_path, "Find…": self._find_bar.begin})
        self._path = ElidedLabel()
        copiers = button("Copy Path", self.copy_path, role="quiet"), button("Copy Value", self.copy, role="quiet")
        self._footer = framed(row(self._path, *copiers, margins=(12, 1, 6, 1), spacing=2), "footer")
        self._footer.hide()
        self.tools = [
            icon_button("search", "Find in the tree", self._find_bar.begin),
            icon_button("copy", "Copy all of it as JSON", lambda: self._copy_value(self._top.node.value)),
        ]
        self.setLayout(column(self.tree, self._footer, self._find_bar, spacing=0))
        self.setFocusProxy(self.tree)

    def show_reading(self, reading: Reading) -> None:
        self.show_value(reading.tree)

    def show_value(self, value: Any) -> None:
        """Show dictionaries, lists and plain values, as `json.loads` gives them."""
        if value is self._top.node.value:
            return
        self.tree.clear()
        self._top = _Row(_Node(value, ()))
        self.tree.addTopLevelItems(self._top.rows_below() or [_Row(self._top.node)])
        self._open_first_rows()
        self._fit_keys()
        self._find_bar.changed.emit()

    def copy(self) -> None:
        self._copy_value(self._current.node.value)

    def copy_path(self) -> None:
        self.copy_text([json_path(self._current.node.keys)])

    @property
    def _current(self) -> _Row:
        item = self.tree.currentItem()
        return item if isinstance(item, _Row) else self._top

    def _copy_value(self, value: Any) -> None:
        self.copy_text([value] if isinstance(value, str) else pieces(value, "  "))

    def _rows_below(self, above: _Row) -> list[_Row]:
        parent = self.tree.invisibleRootItem() if above is self._top else above
        return [each for each in map(parent.child, range(parent.childCount())) if isinstance(each, _Row)]

    def _open_first_rows(self) -> None:
        """Open rows from the top level down, while they would fit on a screen."""
        waiting = deque(self._rows_below(self._top))
        room = _OPENED_ROWS - len(waiting)
        while waiting:
            if 0 < len((first := waiting.popleft()).positions) <= room:
                room -= len(first.positions)
                first.setExpanded(True)
                waiting += self._rows_below(first)

    def _fill(self, opened: _Row) -> None:
        if not opened.childCount():
            opened.addChildren(opened.rows_below())
            self._fit_keys()

    def _fit_keys(self) -> None:
        self.tree.setColumnWidth(0, min(self.tree.sizeHintForColumn(0) + 16, 420))

    def _show_path(self) -> None:
        self._path.setText(json_path(self._current.node.keys))
        self._footer.setVisible(self._current is not self._top)

    async def _search(self) -> None:
        self._matches, pattern = [], self._find_bar.pattern
        self._is_searching = bool(pattern)
        self._show_tally()
        if not pattern:
            return
        async for trail, key, value in in_slices(walk(self._top.node.value)):
            is_in_key = isinstance(key, str) and pattern.search(key)
            if is_in_key or (not is_container(value) and pattern.search(as_text(value))):
                self._matches.append(trail)
                if len(self._matches) == 1:
                    self._go_to_match(0)
                elif len(self._matches) == MATCH_LIMIT:
                    break
        self._is_searching = False
        self._show_tally()

    def _go_to_match(self, number: int) -> None:
        if not self._matches:
            return
        self._match, found = number % len(self._matches), self._top
        for position in self._matches[self._match]:
            found = self._member_row(found, position)
        self.tree.setCurrentItem(found)
        self._show_tally()

    def _member_row(self, above: _Row, position: int) -> _Row:
        above.setExpanded(True)
        rows = self._rows_below(above)
        if rows[0].is_range:
            return self._member_row(next(each for each in rows if position in each.positions), position)
        return rows[position - above.positions.start]

    def _show_tally(self) -> None:
        count = len(self._matches)
        if count:
            text = f"{self._match + 1:,} of {count:,}{'+' if self._is_searching or count == MATCH_LIMIT else ''}"
        else:
            text = "Searching…" if self._is_searching else "No matches" if self._find_bar.pattern else ""
        self._find_bar.tally.setText(text)


def _summary(value: Any) -> str:
    if isinstance(value, str):
        return f'"{preview(value)}"'
    if isinstance(value, list) and value and is_container(value[0]):
        return counted(len(value), "item")
    return preview(value, 120)


def _tint_of(value: Any) -> str:
    if is_container(value):
        return "muted"
    return "green" if isinstance(value, str) else "blue" if is_number(value) else "purple"
