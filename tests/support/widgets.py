"""Finds and reads widgets as a person or a screen reader does: by name, by text and by place."""

import re

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QTextDocumentFragment
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QTreeWidget,
    QWidget,
)

LEFT = Qt.MouseButton.LeftButton
INPUTS = QLineEdit | QPlainTextEdit | QComboBox


def as_html(text):
    return QTextDocumentFragment.fromHtml(text).toPlainText()


def as_caption(text):
    return re.sub("&(.)", r"\1", text)


def names_of(widget):
    caption = as_caption(widget.text()).strip() if isinstance(widget, QAbstractButton) else ""
    return {widget.accessibleName(), caption} - {""}


def shown(within, kind=QWidget):
    """The visible widgets of a class, or of a union of classes, in reading order."""
    found = within.findChildren(kind if isinstance(kind, type) else QWidget)
    return sorted((each for each in found if isinstance(each, kind) and each.isVisible()), key=_place)


def named(within, name, kind=QWidget):
    """The first visible widget with that accessible name or caption, or None."""
    found = within.findChildren(kind if isinstance(kind, type) else QWidget)
    alike = (each for each in found if isinstance(each, kind) and each.isVisible() and name in names_of(each))
    return min(alike, key=_place, default=None)


def texts(within):
    return [label.text().replace("\N{ZERO WIDTH SPACE}", "") for label in shown(within, QLabel) if label.text()]


def value_of(field):
    if isinstance(field, QPlainTextEdit):
        return field.document().toRawText().replace("\u2029", "\n")
    return field.currentText() if isinstance(field, QComboBox) else field.text()


def rows_of(parent):
    """The rows directly below a row, or at the top of a tree."""
    parent = parent.invisibleRootItem() if isinstance(parent, QTreeWidget) else parent
    return [parent.child(index) for index in range(parent.childCount())]


def all_rows_of(parent):
    return [each for row in rows_of(parent) for each in (row, *all_rows_of(row))]


def cells_of(table):
    model = table.model()
    return [[model.index(row, at).data() for at in range(model.columnCount())] for row in range(model.rowCount())]


def state_of(row):
    """What a screen reader says of a run or a test, where others see an icon."""
    return row.data(0, Qt.ItemDataRole.AccessibleDescriptionRole)


def is_reading(tree):
    """Whether the tree of tools still waits for the first scan of something."""
    return any(root.childCount() == 1 and root.child(0).text(0) == "Reading…" for root in rows_of(tree))


def menu_item(menu, *path):
    """The action that these titles lead to, from a menu or a menu bar."""
    for title in path[:-1]:
        menu = menu_item(menu, title).menu()
        menu.aboutToShow.emit()
    action = next((each for each in menu.actions() if as_caption(each.text()) == path[-1]), None)
    assert action, f"{path[-1]!r} is not among {[each.text() for each in menu.actions()]}"
    return action


def drop(widget, *paths):
    """Through the native window, so that Qt itself decides which widget takes it."""
    window, data = widget.window(), QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    data.setText("\n".join(url.toString() for url in data.urls()))
    point = QPointF(widget.mapTo(window, widget.rect().center()))
    rest = (Qt.DropAction.CopyAction | Qt.DropAction.MoveAction, data, LEFT, Qt.KeyboardModifier.NoModifier)
    QApplication.sendEvent(window.windowHandle(), QDragEnterEvent(point, *rest))
    QApplication.sendEvent(window.windowHandle(), event := QDropEvent(point, *rest))
    assert event.dropAction() is Qt.DropAction.CopyAction


def open_paths(window, *paths):
    drop(window.statusBar(), *paths)


def pixels_of(image, step=1):
    return [image.pixelColor(x, y) for x in range(0, image.width(), step) for y in range(0, image.height(), step)]


def _place(widget):
    corner = widget.mapToGlobal(QPoint())
    return corner.y(), corner.x()
