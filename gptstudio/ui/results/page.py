"""What the views of a result have in common."""

from collections.abc import Callable, Iterable, Mapping

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QMenu, QWidget

from gptstudio.results.slicing import in_slices
from gptstudio.ui.background import Tasks
from gptstudio.ui.results.saving import save_pieces
from gptstudio.ui.widgets.basic import styled
from gptstudio.ui.widgets.find_bar import FindBar
from gptstudio.ui.widgets.notices import Banner


class Page(QFrame):
    def __init__(self) -> None:
        super().__init__()
        styled(self, "page")
        self.tasks = Tasks(self)
        self.tools: list[QWidget] = []
        """Buttons for the header of whatever holds the page."""
        self.find_bar: FindBar | None = None
        self.banner = Banner(margins=(8, 8, 8, 2))
        """A page that saves, or has anything else to report, puts this in its layout."""

    def save_as(self, title: str, name: str, pieces: Iterable[bytes]) -> None:
        self.tasks.start(save_pieces(self.banner, title, name, pieces))

    def copy_text(self, pieces: Iterable[str]) -> None:
        async def copy() -> None:
            QGuiApplication.clipboard().setText("".join([piece async for piece in in_slices(pieces)]))

        self.tasks.start(copy(), replacing="copy")


def give_menu(view: QAbstractScrollArea, actions: Mapping[str, Callable[[], object]]) -> None:
    def show(point: QPoint) -> None:
        menu = QMenu(view)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for title, action in actions.items():
            menu.addAction(title, action)
        menu.popup(view.viewport().mapToGlobal(point))

    view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
    view.customContextMenuRequested.connect(show)
