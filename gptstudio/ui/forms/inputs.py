"""The widgets that take one value."""

import math
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QRegularExpression, QSignalBlocker, Qt, Signal
from PySide6.QtGui import (
    QDragEnterEvent,
    QDropEvent,
    QFontMetricsF,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QRegularExpressionValidator,
    QResizeEvent,
    QTextCursor,
    QWheelEvent,
)
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from gptstudio.ui.background import Tasks
from gptstudio.ui.widgets.basic import dropped_paths, icon_button, line_edit, row, styled
from gptstudio.ui.widgets.dialogs import choose_files, choose_folder
from gptstudio.ui.widgets.plain_text import PlainText, is_return

_MOST_LINES = 8


class Input(QWidget):
    changed = Signal()
    holds_json = False
    """Whether the text is the value's JSON, and not what `--arg` would take for it."""
    is_group = False
    """Whether it is made of fields. What is said of it then stands above it, where it cannot pass for theirs."""

    def __init__(self, editor: QWidget, *buttons: QWidget) -> None:
        super().__init__()
        self.editor = editor
        self.setFocusProxy(editor)
        self._row = row(editor, *buttons, spacing=2)
        for button in buttons:
            self._row.setAlignment(button, Qt.AlignmentFlag.AlignTop)
            button.setFixedSize(28, 28)
        self.setLayout(self._row)

    def value(self) -> str:
        raise NotImplementedError

    def set_value(self, value: str) -> None:
        raise NotImplementedError

    def set_placeholder(self, text: str) -> None:
        raise NotImplementedError

    def show_value(self, value: str) -> None:
        """Set the value without the signal, as when the value comes from the very file that the signal would change."""
        with QSignalBlocker(self):
            self.set_value(value)

    def show_trimmed(self, value: str) -> None:
        """The file holds a value without the space that the user has just typed. Leave that in the field."""
        if self.value().strip() != value:
            self.show_value(value)

    def begin_typing(self) -> None:
        self.setFocus()
        if isinstance(self.editor, QLineEdit | PlainText):
            self.editor.selectAll()


class GrowingText(PlainText):
    """A text box as tall as its text, up to a point."""

    takes_return = True
    """Whether Return starts a line. Otherwise it goes to the dialog or pane around the box."""

    def __init__(self, least_lines: int = 1, most_lines: int = _MOST_LINES) -> None:
        super().__init__()
        self._most_lines = most_lines
        self._least_lines = least_lines
        styled(self, "field").setTabChangesFocus(True)
        self.document().setDocumentMargin(1)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if is_return(event) and not self.takes_return:
            event.ignore()
        else:
            super().keyPressEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() in (QEvent.Type.StyleChange, QEvent.Type.FontChange):
            self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Qt wraps a paragraph only once it is painted, and then tells nobody of its new height."""
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            for number in range(min(self.blockCount(), self._most_lines)):
                self.blockBoundingRect(self.document().findBlockByNumber(number))
            self._fit()

    def _fit(self) -> None:
        self.ensurePolished()
        lines = math.ceil(self.document().size().height())
        margins = self.contentsMargins()
        shown = min(max(lines, self._least_lines), self._most_lines)
        metrics = QFontMetricsF(self.font())
        line_height = math.ceil(metrics.height() + max(metrics.leading(), 0))
        self.setFixedHeight(shown * line_height + margins.top() + margins.bottom() + 3)
        policy = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(policy.ScrollBarAsNeeded if lines > shown else policy.ScrollBarAlwaysOff)
        if lines <= shown:  # It may have scrolled to its cursor while it was smaller.
            self.verticalScrollBar().setValue(0)


class TextInput(Input):
    def __init__(self, *buttons: QWidget, least_lines: int = 1, most_lines: int = _MOST_LINES) -> None:
        self._text = GrowingText(least_lines, most_lines)
        super().__init__(self._text, *buttons)
        self._text.textChanged.connect(self.changed)

    def value(self) -> str:
        return self._text.text()

    def set_value(self, value: str) -> None:
        if value.replace("\r\n", "\n") != self.value():
            self._text.setPlainText(value)
            self._text.moveCursor(QTextCursor.MoveOperation.End)

    def set_placeholder(self, text: str) -> None:
        self._text.setPlaceholderText(text)


def accept_files(event: QDropEvent) -> list[Path]:
    """The files that are dragged. They are taken as copies, or a file manager would delete them."""
    if paths := dropped_paths(event.mimeData()):
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
    return paths


class PathInput(TextInput):
    def __init__(self, start: Callable[[], Path], *, is_folder: bool) -> None:
        self.browse = icon_button("open", f"Choose a {'folder' if is_folder else 'file'}", self._browse)
        super().__init__(self.browse)
        self._start = start
        self._is_folder = is_folder
        self._tasks = Tasks(self)
        self.setAcceptDrops(True)
        self._text.takes_return = False

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        accept_files(event)

    def dropEvent(self, event: QDropEvent) -> None:
        self.set_value(str(accept_files(event)[0]))

    def _browse(self) -> None:
        async def pick() -> None:
            if self._is_folder:
                path = await choose_folder(self, "Choose a Folder", self._start())
            else:
                path = next(iter(await choose_files(self, "Choose a File", self._start())), None)
            if path:
                self.set_value(str(path))

        self._tasks.start(pick(), replacing="browse")


class LineInput(Input):
    finished = Signal()
    """The user has pressed Return, or moved on from a changed text."""

    def __init__(self, *buttons: QWidget) -> None:
        self._line = line_edit("")
        super().__init__(self._line, *buttons)
        self._line.textChanged.connect(self.changed)
        self._line.editingFinished.connect(self.finished)

    def value(self) -> str:
        return self._line.text()

    def set_value(self, value: str) -> None:
        if value != self.value():
            self._line.setText(value)
            self._line.setCursorPosition(len(value) if self._line.hasFocus() else 0)

    def set_placeholder(self, text: str) -> None:
        self._line.setPlaceholderText(text)


class NumberInput(LineInput):
    """A number, unlike that of a spin box, can be left blank."""

    def __init__(self, *, is_whole: bool) -> None:
        super().__init__()
        pattern = r"-?\d*" if is_whole else r"-?\d*\.?\d*([eE][-+]?\d*)?"
        self._line.setValidator(QRegularExpressionValidator(QRegularExpression(pattern), self))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = {Qt.Key.Key_Up: 1, Qt.Key.Key_Down: -1}.get(Qt.Key(event.key()))
        number = self.value() or next(iter(re.findall(r"-?\d+", self._line.placeholderText())), "0")
        if step and number.removeprefix("-").isdecimal():
            self.set_value(str(int(number) + step))
        else:
            super().keyPressEvent(event)


class SecretInput(LineInput):
    def __init__(self) -> None:
        self.reveal = icon_button("eye", "Show what is typed", self._mask, checkable=True)
        super().__init__(self.reveal)
        self._mask()

    def _mask(self) -> None:
        self._line.setEchoMode(QLineEdit.EchoMode.Normal if self.reveal.isChecked() else QLineEdit.EchoMode.Password)


class SecretTextInput(SecretInput):
    """A secret of several lines, which show only while they are revealed."""

    def __init__(self) -> None:
        self._text = GrowingText(least_lines=3)
        super().__init__()
        self._row.insertWidget(0, self._text)
        self._text.hide()
        self._text.setAccessibleName("Revealed value")
        self._text.textChanged.connect(lambda: self._line.setText(self._text.text()))

    def set_value(self, value: str) -> None:
        if value != self._text.text():
            self._text.setPlainText(value)
        super().set_value(value)

    def _mask(self) -> None:
        self._line.setEchoMode(QLineEdit.EchoMode.Password)
        self.set_value(self.value())
        if self._text.parent():
            self._text.setVisible(self.reveal.isChecked())
            self._line.setVisible(not self.reveal.isChecked())


class SteadyBox(QComboBox):
    """A drop-down list that leaves the wheel to its page, so that scrolling past it changes nothing."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class ChoiceBox(SteadyBox):
    """A drop-down list that gives way to its pane, and shows a hint in place of a blank choice."""

    def __init__(self, titles: Sequence[str]) -> None:
        super().__init__()
        self._hint = ""
        self.addItems(titles)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)

    def set_hint(self, text: str) -> None:
        self._hint = text
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.currentText():
            with QPainter(self) as painter:
                painter.setPen(self.palette().placeholderText().color())
                painter.drawText(self.rect().adjusted(9, 0, -24, 0), Qt.AlignmentFlag.AlignVCenter, self._hint)
