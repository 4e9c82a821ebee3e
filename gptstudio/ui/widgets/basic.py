"""Labels, buttons and layouts as this app wants them. A user's text is never read as markup."""

import html
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QDir, QEvent, QMimeData, QSize, Qt
from PySide6.QtGui import QIcon, QKeyEvent, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSplitter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from gptstudio.formats.problems import cut
from gptstudio.ui.style.icons import icon

STRETCH = None
_LONGEST_LABEL = 5000
W = TypeVar("W", bound=QWidget)
Margins = int | tuple[int, int, int, int]


def styled(widget: W, role: str) -> W:
    """Pick the widget's rule in resources/style.qss."""
    if (before := widget.property("role")) != role:
        widget.setProperty("role", role)
        if before is not None:
            widget.style().unpolish(widget)
            widget.style().polish(widget)
    return widget


def label(text: str = "", role: str = "", *, wraps: bool = False) -> QLabel:
    widget = styled(QLabel(), role)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    if wraps:
        widget.setWordWrap(True)
        widget.setMinimumWidth(40)  # Or one long word would widen its pane.
        widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return widget


def show_text(widget: QLabel, text: str) -> None:
    """An empty label takes no room. A very long one is cut, since Qt would take minutes to wrap it."""
    if widget.textFormat() is Qt.TextFormat.PlainText:
        text = cut(text, _LONGEST_LABEL)
    widget.setText(text)
    if widget.parent() or not text:  # Shown before it has a parent, it would flash up as a window.
        widget.setVisible(bool(text))


def tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is markup, so make it markup that shows this very text."""
    return f"<p style='white-space: pre-wrap'>{html.escape(text[:2000])}</p>" if text else ""


def caption(text: str) -> str:
    """Escape a text for a tab, button or menu, where `&` would mark a shortcut."""
    return text.replace("&", "&&")


def home_relative(path: Path) -> str:
    """A path with ~ for the home folder. This works on strings, since the tree asks for thousands."""
    home, text = os.path.expanduser("~"), str(path)  # noqa: PTH111
    return f"~{text.removeprefix(home)}" if f"{text}{os.sep}".startswith(home + os.sep) else text


def sentence(text: str) -> str:
    """Messages are written to follow a colon. One that starts with a file's name keeps it as it is."""
    return text[:1].upper() + text[1:] if text.partition(" ")[0].isalpha() else text


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def size_text(size: int) -> str:
    if size < 1000:
        return counted(size, "byte")
    return f"{size / 1e3:.1f} kB" if size < 10**6 else f"{size / 1e6:,.1f} MB"


def button(text: str, action: Callable[[], object], picture: QIcon | None = None, role: str = "") -> QPushButton:
    widget = styled(QPushButton(f" {text}" if picture else text), role)
    widget.setIcon(picture or QIcon())
    widget.setAutoDefault(False)
    widget.clicked.connect(lambda: action())
    return widget


def icon_button(name: str, purpose: str, action: Callable[[], object], *, checkable: bool = False) -> QToolButton:
    widget = QToolButton()
    widget.setIcon(icon(name))
    widget.setAccessibleName(purpose)
    widget.setToolTip(tooltip(purpose))
    widget.setCheckable(checkable)
    widget.clicked.connect(lambda: action())
    return widget


def line_edit(name: str, placeholder: str = "", text: str = "") -> QLineEdit:
    widget = _LineEdit()
    widget.setMaxLength(2**30)
    widget.setText(text)
    widget.setAccessibleName(name)
    widget.setPlaceholderText(placeholder)
    widget.setAcceptDrops(False)  # A dropped file is the window's to open.
    return widget


def search_edit(name: str, placeholder: str) -> QLineEdit:
    widget = line_edit(name, placeholder)
    # Qt's own clear button has an icon whose loading takes a fifth of a launch.
    clear = widget.addAction(icon("close"), QLineEdit.ActionPosition.TrailingPosition)
    clear.setText("Clear")
    clear.setVisible(False)
    clear.triggered.connect(widget.clear)
    widget.textChanged.connect(lambda text: clear.setVisible(bool(text)))
    widget.addAction(icon("search", "faint"), QLineEdit.ActionPosition.LeadingPosition)
    return widget


def popup_menu(parent: QWidget, actions: Mapping[str, Callable[[], object]]) -> QMenu:
    """A menu that is shown once."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for title, action in actions.items():
        menu.addAction(title, action)
    return menu


def discard(widget: QWidget) -> None:
    """Take a widget out of its layout now, and delete it once its own signals are done."""
    if (parent := widget.parentWidget()) and (layout := parent.layout()):
        for each in (layout, *layout.findChildren(QLayout)):
            each.removeWidget(widget)
    widget.hide()
    widget.deleteLater()


def dropped_paths(data: QMimeData) -> list[Path]:
    return [Path(QDir.cleanPath(url.toLocalFile())).absolute() for url in data.urls() if url.isLocalFile()]


def row(*items: QWidget | QLayout | None, margins: Margins = 0, spacing: int = 6) -> QBoxLayout:
    return _filled(QHBoxLayout(), items, margins, spacing)


def column(*items: QWidget | QLayout | None, margins: Margins = 0, spacing: int = 6) -> QBoxLayout:
    return _filled(QVBoxLayout(), items, margins, spacing)


def titled(name: str, control: QWidget) -> QBoxLayout:
    """A control under its name, which is its accessible name too."""
    control.setAccessibleName(name)
    return column(label(name, "name"), control, spacing=4)


def framed(layout: QLayout, role: str = "") -> QFrame:
    frame = styled(QFrame(), role)
    frame.setLayout(layout)
    return frame


def scrolling(layout: QLayout) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(framed(layout))
    return area


def splitter(orientation: Qt.Orientation, sizes: dict[QWidget, int], stretched: QWidget | None = None) -> QSplitter:
    """With no part to stretch, all keep their proportions."""
    widget = _Splitter(orientation)
    widget.setHandleWidth(1)
    widget.setChildrenCollapsible(False)
    for part in sizes:
        widget.addWidget(part)
        widget.setStretchFactor(widget.indexOf(part), int(stretched in (part, None)))
    widget.setSizes(list(sizes.values()))
    return widget


class _Splitter(QSplitter):
    _needs: list[tuple[bool, QSize]] | None = None

    def event(self, event: QEvent) -> bool:
        """Any new text in a pane asks for a new layout, and Qt would go on to lay out and paint the whole window."""
        if event.type() is QEvent.Type.LayoutRequest:
            parts = filter(None, map(self.widget, range(self.count())))
            before, self._needs = self._needs, [(part.isHidden(), part.minimumSizeHint()) for part in parts]
            if before == self._needs:
                return True
        return super().event(event)


class _LineEdit(QLineEdit):
    def event(self, event: QEvent) -> bool:
        """On X11 a line edit would take Ctrl+E for the end of the line, and so keep it from the window."""
        is_asked = event.type() is QEvent.Type.ShortcutOverride
        if is_asked and isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.MoveToEndOfLine):
            return False
        return super().event(event)


class ElidedLabel(QLabel):
    """A label of one line that gives way to its neighbours."""

    def __init__(
        self, role: str = "muted", mode: Qt.TextElideMode = Qt.TextElideMode.ElideMiddle, shortest: int = 8
    ) -> None:
        """A text that would be cut to fewer than `shortest` characters is left out, since a stump tells nothing."""
        super().__init__()
        self._shortest = shortest
        self._mode = mode
        styled(self, role).setTextFormat(Qt.TextFormat.PlainText)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        text = self.fontMetrics().elidedText(self.text(), self._mode, area.width())
        if len(text) < min(len(self.text()), self._shortest):
            return
        with QPainter(self) as painter:
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text)


def _filled(
    layout: QBoxLayout, items: tuple[QWidget | QLayout | None, ...], margins: Margins, spacing: int
) -> QBoxLayout:
    layout.setContentsMargins(*(margins if isinstance(margins, tuple) else (margins,) * 4))
    layout.setSpacing(spacing)
    for item in items:
        if item is STRETCH:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item, 1 if isinstance(item, ElidedLabel) else 0)
    return layout
