"""How far a call has come, by its own account."""

from PySide6.QtWidgets import QProgressBar, QWidget

from gptstudio.runtime.events import Progressed
from gptstudio.ui.widgets.basic import ElidedLabel, row

_STEPS = 1000


class ProgressStrip(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._bar = QProgressBar()
        self._bar.setAccessibleName("Progress")
        self._bar.setTextVisible(False)
        self._bar.setFixedWidth(160)
        self._words = ElidedLabel()
        self.setLayout(row(self._bar, self._words, margins=(12, 8, 12, 2), spacing=10))
        self.hide()

    def show_progress(self, progress: Progressed | None) -> None:
        self.setVisible(bool(progress))
        if progress:
            share = progress.share
            self._bar.setMaximum(0 if share is None else _STEPS)  # With no maximum, the bar only keeps moving.
            self._bar.setValue(round((share or 0) * _STEPS))
            self._words.setText(progress.in_words)
