"""Dialogs that are awaited. `exec()` inside a task would wedge every other task."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QDir, Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QLayout, QMessageBox, QWidget
from shiboken6 import isValid

from gptstudio.ui.widgets.basic import STRETCH, button, column, row
from gptstudio.ui.widgets.focus import Dialog

T = TypeVar("T")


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
    box = QMessageBox(parent)
    box.setWindowTitle("GPT Studio")
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(f"{question}\n\n{detail}".strip())
    role = QMessageBox.ButtonRole
    buttons = {
        text: box.addButton(text, role.DestructiveRole if text == destructive else role.AcceptRole) for text in answers
    }
    cancel = box.addButton(QMessageBox.StandardButton.Cancel)
    box.setDefaultButton(cancel if answers[0] == destructive else buttons[answers[0]])
    return await shown(box, lambda: next((text for text, each in buttons.items() if each is box.clickedButton()), None))


async def inform(parent: QWidget, title: str, content: QLayout, agree: str = "") -> bool:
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
    return await shown(dialog, lambda: bool(dialog.result()))


async def choose_files(
    parent: QWidget, title: str, start: Path, kinds: str = "", *, several: bool = False, hidden_too: bool = False
) -> list[Path]:
    dialog = QFileDialog(parent, title, str(start), kinds)
    if hidden_too:
        dialog.setFilter(dialog.filter() | QDir.Filter.Hidden)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles if several else QFileDialog.FileMode.ExistingFile)
    return await shown(dialog, lambda: _chosen(dialog))


async def choose_folder(parent: QWidget, title: str, start: Path) -> Path | None:
    dialog = QFileDialog(parent, title, str(start))
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    return next(iter(await shown(dialog, lambda: _chosen(dialog))), None)


async def choose_new_file(parent: QWidget, title: str, suggestion: Path) -> Path | None:
    dialog = QFileDialog(parent, title, str(suggestion))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suggestion.suffix)
    return next(iter(await shown(dialog, lambda: _chosen(dialog))), None)


def _chosen(dialog: QFileDialog) -> list[Path]:
    return [Path(QDir.cleanPath(name)).absolute() for name in dialog.selectedFiles()] if dialog.result() else []
