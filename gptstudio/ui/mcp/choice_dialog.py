"""The dialog in which the user picks what an MCP client is offered."""

import asyncio
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QListWidget, QListWidgetItem, QWidget

from gptstudio.library.files import INDEX_NAME, is_folder
from gptstudio.mcp_server.configuration import Choice
from gptstudio.mcp_server.scope import Published, Scope
from gptstudio.ui.app.app import App
from gptstudio.ui.widgets.basic import STRETCH, button, column, home_relative, label, row, styled, tooltip
from gptstudio.ui.widgets.dialogs import shown
from gptstudio.ui.widgets.focus import Dialog

_TICKED, _CLEAR = Qt.CheckState.Checked, Qt.CheckState.Unchecked
_BY_ENTRY = "Such as mail_Search, so that a model can tell whose tool it is."


async def choose_entries(app: App, title: str, path: Path, verb: str, more: QWidget | None = None) -> Choice | None:
    """None if the user cancels. `more` has further options."""
    environment = app.environments.name_for(path / INDEX_NAME if is_folder(path) else path)
    if not (entries := await asyncio.to_thread(Scope([path]).entries)):
        app.window.say(f"There is no tool to offer in {home_relative(path)}.")
        return None
    dialog = ChoiceDialog(app.window, title, path, entries, environment, verb, more)
    return await shown(dialog, lambda: dialog.choice() if dialog.result() else None)


class ChoiceDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        title: str,
        path: Path,
        entries: list[Published],
        environment: str,
        verb: str,
        more: QWidget | None,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self._path = path
        self._environment = environment
        where = f" Its tools will run in the environment “{environment}”." if environment else ""
        self._list = styled(QListWidget(), "table")
        self._list.setAccessibleName("Entries to serve")
        self._list.setUniformItemSizes(True)
        self._list.ensurePolished()  # A row is measured once, and must have its padding by then.
        self._items = {entry.key: _item_for(entry) for entry in entries}
        for item in self._items.values():
            self._list.addItem(item)
        self._list.itemChanged.connect(self._show_count)
        self._count = label(role="muted")
        self._by_entry = QCheckBox("Put the entry in front of each tool's name")
        self._agree = button(verb, self.accept, role="primary")
        every = button("All", lambda: self._tick_all(_TICKED), role="quiet")
        none = button("None", lambda: self._tick_all(_CLEAR), role="quiet")
        self.setLayout(
            column(
                label(title, "title"),
                label(f"Tick what an MCP client is to get from “{path.name}”.{where}", wraps=True),
                column(row(self._count, STRETCH, every, none, spacing=2), self._list, spacing=2),
                column(self._by_entry, label(_BY_ENTRY, "muted", wraps=True), spacing=2),
                *([more] if more else []),
                row(STRETCH, button("Cancel", self.reject), self._agree),
                margins=18,
                spacing=12,
            )
        )
        self._agree.setDefault(True)
        self._list.setFocus()
        self._show_count()
        self.resize(
            460,
            min(240 + len(self._items) * self._list.sizeHintForRow(0), 560)
            + (more.sizeHint().height() + 24 if more else 0),
        )

    def choice(self) -> Choice:
        """With all ticked, entries that are added later are served too."""
        only = [] if len(ticked := self._ticked()) == len(self._items) else ticked
        return Choice([self._path], only, self._by_entry.isChecked(), self._environment)

    def _ticked(self) -> list[str]:
        return [key for key, item in self._items.items() if item.checkState() is _TICKED]

    def _tick_all(self, state: Qt.CheckState) -> None:
        with QSignalBlocker(self._list):
            for item in self._items.values():
                item.setCheckState(state)
        self._show_count()

    def _show_count(self) -> None:
        count = len(self._ticked())
        self._count.setText(f"{count:,} of {len(self._items):,} ticked")
        self._agree.setEnabled(count > 0)


def _item_for(entry: Published) -> QListWidgetItem:
    item = QListWidgetItem(entry.key)
    item.setToolTip(tooltip(home_relative(entry.file)))
    item.setCheckState(_TICKED)
    return item
