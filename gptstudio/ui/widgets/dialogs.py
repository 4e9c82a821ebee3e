"""Dialogs that are awaited. `exec()` inside a task would wedge every other task."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QDir, QSize
from PySide6.QtWidgets import QDialog, QFileDialog, QLayout, QToolButton, QWidget
from shiboken6 import isValid

from gptstudio.ui.style.icons import icon
from gptstudio.ui.widgets.basic import STRETCH, button, column, row, scrolling
from gptstudio.ui.widgets.focus import Dialog
from gptstudio.ui.widgets.names import name_label

T = TypeVar("T")
_QUESTION_WIDTH = 460
_ARROWS = {"backButton": "left", "forwardButton": "right", "toParentButton": "up"}


async def shown(dialog: QDialog, read: Callable[[], T]) -> T:
    """Open a dialog, and give what `read` gives once it closes. Cancelling takes the dialog away."""
    closed = asyncio.Event()
    dialog.finished.connect(lambda: closed.set())
    dialog.open()
    try:
        await closed.wait()
        return read()
    finally:
        if isValid(dialog):
            dialog.hide()
            dialog.deleteLater()


async def choose(parent: QWidget, question: str, detail: str, *answers: str, destructive: str = "") -> str | None:
    """Ask a question. The result is one of the answers, of which the first is the default, or None for Cancel."""
    dialog = Dialog(parent)
    dialog.setWindowTitle(answers[0].removesuffix("…"))
    first, *others = (button(text, partial(dialog.done, number)) for number, text in enumerate(answers, 1))
    cancel = button("Cancel", dialog.reject)
    words = column(name_label(question, "name"), name_label(detail), STRETCH, margins=(18, 18, 18, 0), spacing=10)
    buttons = row(*others, STRETCH, cancel, first, margins=(18, 0, 18, 14))
    dialog.setLayout(column(scrolling(words), buttons, spacing=10))
    for each in (first, *others, cancel):
        each.setAutoDefault(True)
    (default := cancel if answers[0] == destructive else first).setDefault(True)
    default.setFocus()
    dialog.ensurePolished()
    width = max(_QUESTION_WIDTH, buttons.sizeHint().width())
    dialog.resize(width, words.totalHeightForWidth(width) + buttons.sizeHint().height() + 20)
    return await shown(dialog, lambda: (None, *answers)[dialog.result()])


async def inform(parent: QWidget, title: str, content: QLayout, agree: str = "", *, size: QSize | None = None) -> bool:
    """Show something. With `agree`, ask: True if the user presses that button."""
    dialog = Dialog(parent)
    dialog.setWindowTitle(title)
    buttons = (
        [button("Cancel", dialog.reject), button(agree, dialog.accept, role="primary")]
        if agree
        else [button("Close", dialog.reject)]
    )
    dialog.setLayout(column(content, row(STRETCH, *buttons), margins=18, spacing=14))
    buttons[-1].setDefault(True)
    if size:
        dialog.resize(size)
    return await shown(dialog, lambda: bool(dialog.result()))


async def choose_files(
    parent: QWidget, title: str, start: Path, kinds: str = "", *, several: bool = False, hidden_too: bool = False
) -> list[Path]:
    dialog = _file_dialog(parent, title, start, kinds)
    if hidden_too:
        dialog.setFilter(dialog.filter() | QDir.Filter.Hidden)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles if several else QFileDialog.FileMode.ExistingFile)
    return await shown(dialog, lambda: _chosen(dialog))


async def choose_folder(parent: QWidget, title: str, start: Path) -> Path | None:
    dialog = _file_dialog(parent, title, start)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    return next(iter(await shown(dialog, lambda: _chosen(dialog))), None)


async def choose_new_file(parent: QWidget, title: str, suggestion: Path) -> Path | None:
    dialog = _file_dialog(parent, title, suggestion)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suggestion.suffix)
    return next(iter(await shown(dialog, lambda: _chosen(dialog))), None)


def _file_dialog(parent: QWidget, title: str, start: Path, kinds: str = "") -> QFileDialog:
    """Where the desktop has no dialog of its own, Qt's has arrows that are black in any theme."""
    dialog = QFileDialog(parent, title, str(start), kinds)
    for each in dialog.findChildren(QToolButton):
        if arrow := _ARROWS.get(each.objectName()):
            each.setIcon(icon(arrow, "text"))
    return dialog


def _chosen(dialog: QFileDialog) -> list[Path]:
    return [Path(QDir.cleanPath(name)).absolute() for name in dialog.selectedFiles()] if dialog.result() else []
