"""The pages that features add to the Settings dialog, and the rows that they add to its first page."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QCheckBox, QLayout, QWidget

from gptstudio.config.settings import Setting, Settings
from gptstudio.ui.widgets.basic import STRETCH, column, framed, label

if TYPE_CHECKING:
    from gptstudio.ui.shell.settings_dialog import SettingsDialog

_GENERAL = "General"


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

    def add(self, title: str, icon: str, position: int, build: Callable[[], QWidget]) -> Callable[[], None]:
        """The result opens the dialog at the new page."""
        self._pages.append((position, title, icon, build))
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
    def _dialog(self) -> "SettingsDialog":
        from gptstudio.ui.shell.settings_dialog import SettingsDialog

        dialog = SettingsDialog(self._window)
        for _, title, icon, build in sorted(self._pages, key=lambda page: page[0]):
            dialog.add_page(title, icon, build())
        return dialog

    def _general_page(self) -> QWidget:
        rows = (build() for _, build in sorted(self._general_rows, key=lambda each: each[0]))
        return framed(column(label(_GENERAL, "title"), *rows, STRETCH, margins=18, spacing=14))
