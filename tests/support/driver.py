from PySide6.QtCore import QEvent, QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QLabel, QLineEdit, QTreeWidget

from gptstudio.ui.actions import Command
from gptstudio.ui.console.transcript import Position
from gptstudio.ui.tree.view import children_of
from gptstudio.ui.window import MainWindow
from tests.support.runs import gpt

LEFT = Qt.MouseButton.LeftButton


def text_of(transcript):
    return "".join(transcript.text(Position(0), Position(transcript.end)))


class Driver:
    """Uses the window as a person does: by keys, clicks and drops."""

    def __init__(self, qtbot, wait, write):
        self.qtbot = qtbot
        self.wait = wait
        self._write = write
        self.window = MainWindow()
        self.window.show()
        self.window.restore()
        self.activate(self.window)
        self.until(self.window.commands[Command.SETTINGS].isEnabled)
        self.settle()

    def dispose(self):
        self.wait(self.window.shut_down())
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        self.qtbot.wait(1)

    def activate(self, window):
        window.activateWindow()
        self.until(window.isActiveWindow)

    def until(self, condition, seconds=20):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=seconds * 1000)
        return condition()

    def settle(self):
        """Wait for scanning and parsing."""
        self.until(lambda: all(self.window.shelf.collections.values()))
        self.until(lambda: not any(page.buffer.is_stale for page in self.window.editors.pages))

    def open(self, *paths):
        self.window.navigation.open(list(paths))
        self.settle()

    def open_text(self, *blocks, name="tool.gpt"):
        self.open(path := self._write(name, gpt(*blocks)))
        return path

    @property
    def page(self):
        return self.window.editors.current

    @property
    def fields(self):
        return self.window.bench.run_pane.form.fields

    @property
    def output(self):
        return text_of(self.window.bench.console.panel.view.transcript)

    @property
    def status(self):
        return self.window.bench.console.panel.status.text()

    def press(self, *keys):
        for key in keys:
            combination = QKeySequence(key)[0]
            QTest.keyClick(
                QApplication.activeWindow().windowHandle(), combination.key(), combination.keyboardModifiers()
            )

    def type(self, text):
        for index, line in enumerate(text.split("\n")):
            if index:
                self.press("Return")
            for character in line:
                assert QApplication.focusWidget()
                QTest.keyClicks(QApplication.focusWidget(), character)

    def fill(self, widget, text):
        widget.setFocus()
        self.press("Ctrl+A", "Delete")
        self.type(text)

    def click(self, widget):
        assert widget.isVisible()
        assert widget.isEnabled()
        QTest.mouseClick(widget, LEFT)

    def click_button(self, name, within=None):
        buttons = (within or self.window).findChildren(QAbstractButton)
        named = (each for each in buttons if name in (each.text().replace("&", "").strip(), each.accessibleName()))
        self.click(next(each for each in named if each.isVisible()))

    def item(self, *labels):
        """An item of the tree, reached by opening each branch above it."""
        item = self.window.tree.view.invisibleRootItem()
        for label in labels:
            item.setExpanded(True)
            item = next(child for child in children_of(item) if child.text(0) == label)
        return item

    def labels(self, *labels):
        (item := self.item(*labels)).setExpanded(True)
        return [child.text(0) for child in children_of(item)]

    def click_item(self, item):
        view = item.treeWidget()
        view.scrollToItem(item)
        QTest.mouseClick(view.viewport(), LEFT, pos=view.visualItemRect(item).center())

    def pick(self, *labels):
        self.click_item(self.item(*labels))

    def pick_from_menu(self, item, *labels):
        view = self.window.tree.view
        view.scrollToItem(item)
        view.customContextMenuRequested.emit(view.visualItemRect(item).center())
        popup = menu = QApplication.activePopupWidget()
        for label in labels:
            action = next(action for action in menu.actions() if action.text() == label)
            menu = action.menu() if label != labels[-1] else menu
        action.trigger()
        popup.close()

    @property
    def selected(self):
        return [item.text(0) for item in self.window.tree.view.selectedItems()]

    def run(self):
        self.press("Ctrl+Return")
        return self.finish()

    def finish(self, seconds=60, read=True):
        console = self.window.bench.console
        self.until(lambda: console.runs and not console.running, seconds)
        self.until(lambda: not console.panel.view.transcript.is_behind, seconds)
        return self.output if read else None

    def dialog(self):
        dialog = self.until(QApplication.activeModalWidget)
        self.activate(dialog)
        return dialog

    def answer(self, button):
        """Click a button of the open dialog, and give what the dialog said."""
        dialog = self.dialog()
        said = " ".join(label.text() for label in dialog.findChildren(QLabel))
        self.click_button(button, dialog)
        self._return_from(dialog)
        return said

    def choose_path(self, path):
        dialog = self.dialog()
        assert isinstance(dialog, QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
        self._return_from(dialog)

    def _return_from(self, dialog):
        owner = dialog.parentWidget().window()
        self.qtbot.wait(20)
        if owner.isVisible() and not QApplication.activeModalWidget():
            owner.activateWindow()
            self.until(lambda: owner.isActiveWindow() or QApplication.activeModalWidget())  # Another may follow.

    def drop(self, widget, *paths):
        """Through the native window, so that Qt itself decides which widget takes it."""
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        data.setText("\n".join(url.toString() for url in data.urls()))
        point = QPointF(widget.mapTo(self.window, widget.rect().center()))
        rest = (Qt.DropAction.CopyAction | Qt.DropAction.MoveAction, data, LEFT, Qt.KeyboardModifier.NoModifier)
        QApplication.sendEvent(self.window.windowHandle(), QDragEnterEvent(point, *rest))
        QApplication.sendEvent(self.window.windowHandle(), drop := QDropEvent(point, *rest))
        assert drop.dropAction() is Qt.DropAction.CopyAction
        self.settle()

    def everything_shown(self):
        """The text of every label, line, list and call."""
        texts = [widget.text() for kind in (QLabel, QLineEdit) for widget in self.window.findChildren(kind)]
        for tree in self.window.findChildren(QTreeWidget):
            for item in tree.findItems("", Qt.MatchFlag.MatchContains | Qt.MatchFlag.MatchRecursive):
                texts += [item.text(column) + item.toolTip(column) for column in range(tree.columnCount())]
                for transcript in filter(None, (getattr(item, name, None) for name in ("transcript", "input"))):
                    transcript.catch_up(10)
                    texts.append(text_of(transcript))
        return "\n".join(texts)
