"""The setting for how much history is kept."""

from PySide6.QtWidgets import QComboBox, QWidget

from gptstudio.history.store import History
from gptstudio.ui.background import Tasks
from gptstudio.ui.widgets.basic import STRETCH, column, label, row, titled
from gptstudio.ui.widgets.dialogs import choose

_SIZES = (0, 10, 100, 1000)


class SizeSetting(QWidget):
    def __init__(self, history: History) -> None:
        super().__init__()
        self._history = history
        self._tasks = Tasks(self)
        self._box = QComboBox()
        for size in sorted({*_SIZES, history.megabytes}):
            self._box.addItem(f"Up to {size:,} MB" if size else "Off", size)
        self._show_size()
        self._box.activated.connect(lambda: self._tasks.start(self._limit(), replacing="limit"))
        about = label("Past this size the oldest runs go. The menu of the Runs pane clears it.", "muted", wraps=True)
        self.setLayout(column(row(titled("History", self._box), STRETCH), about, spacing=4))

    async def _limit(self) -> None:
        size, history = self._box.currentData(), self._history
        question = "Remove the runs that no longer fit?" if size else "Turn history off, and remove every past run?"
        loses_runs = history.file_size > size << 20
        if not loses_runs or await choose(self, question, "This cannot be undone.", "Remove", destructive="Remove"):
            await history.set_megabytes(size)
        self._show_size()

    def _show_size(self) -> None:
        self._box.setCurrentIndex(self._box.findData(self._history.megabytes))
