"""What the views of a result have in common."""

import asyncio
import tempfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QWidget

from gptstudio.formats.problems import cause_of
from gptstudio.results.slicing import in_slices
from gptstudio.storage.atomic import write_atomically
from gptstudio.ui.background import Tasks
from gptstudio.ui.widgets.basic import popup_menu, styled
from gptstudio.ui.widgets.dialogs import choose_new_file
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
    view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
    view.customContextMenuRequested.connect(lambda at: popup_menu(view, actions).popup(view.viewport().mapToGlobal(at)))


async def save_pieces(banner: Banner, title: str, name: str, pieces: Iterable[bytes]) -> None:
    """Ask where, suggesting that name. The banner tells of a failure."""
    if not (path := await choose_new_file(banner.parentWidget() or banner, title, Path.home() / name)):
        return
    try:
        # A spool belongs to this thread, so the pieces are staged here and only then written out by another.
        with tempfile.TemporaryFile() as staged:
            async for piece in in_slices(pieces):
                staged.write(piece)
            staged.seek(0)
            await asyncio.to_thread(write_atomically, path, iter(lambda: staged.read(2**20), b""))
    except OSError as error:
        banner.say(f"{path.name}: not saved: {cause_of(error)}", is_error=True, actions={"Dismiss": banner.hide})
