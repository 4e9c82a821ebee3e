"""Notices say things in place: a banner where something happened, and a hint in a pane that is empty."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QPainter, QPaintEvent
from PySide6.QtWidgets import QLayout, QPushButton, QSizePolicy, QWidget

from gptstudio.formats.problems import cut
from gptstudio.ui.style.icons import icon
from gptstudio.ui.widgets.basic import STRETCH, Margins, button, column, discard, framed, label, row, sentence, styled

_LONGEST_BANNER = 500


class Picture(QWidget):
    """An icon that follows the theme, which a label's pixmap would not."""

    def __init__(self, picture: QIcon | None = None, size: int = 16) -> None:
        super().__init__()
        self._picture = picture or QIcon()
        self.setFixedSize(size, size)

    def show_icon(self, picture: QIcon) -> None:
        if picture is not self._picture:
            self._picture = picture
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._picture.paint(painter, self.rect())


class Banner(QWidget):
    def __init__(self, margins: Margins = 0) -> None:
        super().__init__()
        self._picture = Picture()
        self._label = label(wraps=True)
        self._label.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self._buttons: list[QPushButton] = []
        self._button_row = row()
        self._frame = framed(row(self._picture, self._label, self._button_row, margins=(10, 7, 8, 7), spacing=8))
        self.setLayout(row(self._frame, margins=margins))
        self.hide()

    @property
    def text(self) -> str:
        return "" if self.isHidden() else self._label.text()

    def say(self, text: str, *, is_error: bool = False, actions: Mapping[str, Callable[[], object]] = {}) -> None:
        """Show a message, or with no text go away."""
        self._label.setText(sentence(cut(text, _LONGEST_BANNER)))
        self._picture.show_icon(icon("warning", "error") if is_error else icon("info", "accent"))
        styled(self._frame, "error" if is_error else "info")
        for old in self._buttons:
            discard(old)
        self._buttons = [button(name, action) for name, action in actions.items()]
        for new in self._buttons:
            self._button_row.addWidget(new)
        self.setVisible(bool(text))


class Hint(QWidget):
    """A hint says what to do next in an empty pane."""

    def __init__(self, picture: str, text: str, *buttons: QWidget) -> None:
        super().__init__()
        self.label = label(text, "muted", wraps=True)
        self.label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        centred: list[QWidget | QLayout] = [
            row(STRETCH, Picture(icon(picture, "faint"), 28), STRETCH),
            self.label,
            row(STRETCH, *buttons, STRETCH),
        ]
        self.setLayout(column(STRETCH, *centred, STRETCH, margins=20, spacing=10))
