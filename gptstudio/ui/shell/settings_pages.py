"""The Settings dialog, the pages that features add to it, and the rows that they add to its first page."""

from collections.abc import Callable
from functools import cached_property

from PySide6.QtCore import QObject, QSize, Signal
from PySide6.QtWidgets import QCheckBox, QLayout, QListWidget, QListWidgetItem, QStackedWidget, QWidget

from gptstudio.config.settings import Setting, Settings
from gptstudio.ui.style.icons import icon
from gptstudio.ui.widgets.basic import STRETCH, button, column, framed, label, row, styled
from gptstudio.ui.widgets.focus import Dialog

_GENERAL = "General"


class _Dialog(Dialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Settings")
        self._titles: list[str] = []
        self._pages = QStackedWidget()
        self._list = styled(QListWidget(), "pages")
        self._list.setAccessibleName("Pages")
        self._list.setFixedWidth(170)
        self._list.setIconSize(QSize(16, 16))
        self._list.ensurePolished()  # Its rows are measured once, and must have their padding by then.
        self._list.currentRowChanged.connect(self._pages.setCurrentIndex)
        footer = framed(row(STRETCH, button("Close", self.accept), margins=(14, 8, 14, 8)), "footer")
        self.setLayout(
            column(row(column(self._list, margins=(0, 12, 0, 0)), self._pages, spacing=0), footer, spacing=0)
        )
        self.resize(800, 560)

    def add_page(self, title: str, picture: str, page: QWidget) -> None:
        self._titles.append(title)
        self._pages.addWidget(page)
        self._list.addItem(QListWidgetItem(icon(picture), title))

    def present(self, title: str) -> None:
        self._list.setCurrentRow(self._titles.index(title))
        self.show()
        self.raise_()
        self.activateWindow()


class SettingsPages(QObject):
    """Pages and rows are built when the dialog is first opened, in the order of their positions."""

    opening = Signal()
    """The dialog is about to show, or to come to the front again."""

    def __init__(self, window: QWidget, settings: Settings) -> None:
        super().__init__(window)
        self._window = window
        self._settings = settings
        self._pages: list[tuple[int, str, str, Callable[[], QWidget]]] = []
        self._general_rows: list[tuple[int, Callable[[], QWidget | QLayout]]] = []
        self.open_general = self.add(_GENERAL, "settings", 0, self._general_page)

    def add(self, title: str, picture: str, position: int, build: Callable[[], QWidget]) -> Callable[[], None]:
        """The result opens the dialog at the new page."""
        self._pages.append((position, title, picture, build))
        return lambda: self._open(title)

    def add_to_general(self, position: int, build: Callable[[], QWidget | QLayout]) -> None:
        self._general_rows.append((position, build))

    def add_switch(self, position: int, setting: Setting[bool], text: str) -> None:
        """Add a check box to the General page."""

        def build() -> QCheckBox:
            box = QCheckBox(text)
            box.setChecked(self._settings.get(setting))
            box.toggled.connect(lambda is_on: self._settings.set(setting, is_on))
            return box

        self.add_to_general(position, build)

    def _open(self, title: str) -> None:
        dialog = self._dialog
        self.opening.emit()
        dialog.present(title)

    @cached_property
    def _dialog(self) -> _Dialog:
        dialog = _Dialog(self._window)
        for _, title, picture, build in sorted(self._pages, key=lambda page: page[0]):
            dialog.add_page(title, picture, build())
        return dialog

    def _general_page(self) -> QWidget:
        rows = (build() for _, build in sorted(self._general_rows, key=lambda each: each[0]))
        return framed(column(label(_GENERAL, "title"), *rows, STRETCH, margins=18, spacing=14))
