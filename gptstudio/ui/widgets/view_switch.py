"""The row of buttons that chooses a view."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QToolButton, QWidget

from gptstudio.ui.widgets.basic import caption, row, styled


class ViewSwitch(QWidget):
    clicked = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.titles: Sequence[str] = ()
        self._buttons: dict[str, QToolButton] = {}
        self._row = row(spacing=2)
        self.setLayout(self._row)

    def show_titles(self, titles: Sequence[str], current: str) -> None:
        if titles != self.titles:
            self.titles = titles
            for position, title in enumerate(titles):
                self._row.insertWidget(position, self._buttons.get(title) or self._new_button(title))
            for title, button in self._buttons.items():
                button.setVisible(title in titles)
        for title, button in self._buttons.items():
            button.setChecked(title == current)

    def _new_button(self, title: str) -> QToolButton:
        button = self._buttons[title] = styled(QToolButton(), "view")
        button.setText(caption(title))
        button.setCheckable(True)
        button.clicked.connect(lambda: self.clicked.emit(title))
        return button
