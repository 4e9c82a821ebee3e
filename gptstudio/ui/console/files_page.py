"""The Files tab of a run: what it made or changed in its workspace, beside a preview."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTreeWidgetItem

from gptstudio.formats.problems import printable
from gptstudio.library.files import is_file
from gptstudio.results.workspace import CHANGE_LIMIT, FILE_LIMIT, Change, ChangedFile
from gptstudio.runtime.events import Call
from gptstudio.ui.calls.call_item import CallItem, CallTree
from gptstudio.ui.calls.call_views import CallPage
from gptstudio.ui.console.file_preview import FilePreview
from gptstudio.ui.console.workspace_watch import RunFiles
from gptstudio.ui.place import Place
from gptstudio.ui.shell.desktop import open_document, reveal
from gptstudio.ui.style.icons import icon
from gptstudio.ui.widgets.basic import STRETCH, button, column, framed, row, size_text, splitter, styled, tooltip
from gptstudio.ui.widgets.tree import AT_END

# The desktop might run a file of any other kind, so that opens in the editor.
_DOCUMENTS = {
    *(".csv", ".tsv", ".xlsx", ".ods", ".docx", ".odt", ".pptx", ".odp", ".pdf", ".html"),
    *(".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".svg", ".mp3", ".wav", ".mp4", ".zip"),
}
_TINTS = {Change.MADE: "green", Change.CHANGED: "amber", Change.WRITTEN: "amber", Change.DELETED: "faint"}


class FilesPage(CallPage):
    def __init__(self, files: Mapping[Call, RunFiles], go: Callable[[Place], None]) -> None:
        super().__init__()
        self._files = files
        self._go = go
        self._shown: RunFiles | None = None
        self._list = styled(CallTree("Files of the run", is_flat=True), "result")
        self._list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self._list.currentItemChanged.connect(self._show_current)
        self._list.itemActivated.connect(self._open)
        self._preview = FilePreview()
        self._preview.currentChanged.connect(self._follow_preview)
        self._open_button = button("Open", self._open, role="quiet")
        buttons = row(self._open_button, button("Reveal", self._reveal, role="quiet"), STRETCH, margins=(6, 1, 6, 1))
        left = framed(column(self._list, framed(buttons, "footer"), spacing=0))
        parts = splitter(Qt.Orientation.Horizontal, {left: 210, self._preview: 330}, self._preview)
        self.tools = [framed(row(*(tool for view in self._preview.views.values() for tool in view.tools), spacing=2))]
        rows = column(self.banner, parts, spacing=0)
        rows.setStretchFactor(parts, 1)
        self.setLayout(rows)
        self.setFocusProxy(self._list)
        self._follow_preview()

    def show_call(self, item: CallItem) -> None:
        if (found := self._files[item.call]) is self._shown:
            return
        self.let_go()
        self._shown = found
        self._list.addTopLevelItems([_row_of(file, found) for file in found.changes.files])
        self._list.setCurrentIndex(self._list.model().index(0, 0))
        limits = f"There may be more: at most {CHANGE_LIMIT:,} are listed, and {FILE_LIMIT:,} looked at."
        self.banner.say("" if found.changes.is_complete else limits)

    def let_go(self) -> None:
        self._shown = None
        self._list.clear()
        self._preview.clear()

    @property
    def _current(self) -> ChangedFile | None:
        number = self._list.currentIndex().row()
        return self._shown.changes.files[number] if self._shown and number >= 0 else None

    def _show_current(self) -> None:
        if self._shown and (file := self._current):
            self._open_button.setEnabled(file.change is not Change.DELETED)
            self._preview.show_file(file, self._shown.secrets)

    def _follow_preview(self) -> None:
        self.find_bar = None
        for view in self._preview.views.values():
            if is_shown := view is self._preview.currentWidget():
                self.find_bar = view.find_bar
            for tool in view.tools:
                tool.setVisible(is_shown)

    def _open(self) -> None:
        if not (file := self._current):
            return
        if not is_file(file.path):
            self._warn(f"{file.name} is no longer in the workspace.")
        elif file.path.suffix.lower() in _DOCUMENTS:
            open_document(file.path, self, self._warn)
        else:
            self._go(Place(file.path))

    def _reveal(self) -> None:
        if file := self._current:
            reveal(file.path, self, self._warn)

    def _warn(self, message: str) -> None:
        self.banner.say(message, is_error=True, actions={"Dismiss": self.banner.hide})


def _row_of(file: ChangedFile, found: RunFiles) -> QTreeWidgetItem:
    name = found.secrets.mask(printable(file.dataset_id or file.name))
    item = QTreeWidgetItem([name, file.change.value])
    item.setIcon(0, icon("section" if file.dataset_id else "file", _TINTS[file.change]))
    item.setToolTip(0, tooltip(name if file.change is Change.DELETED else f"{name}\n{size_text(file.size)}"))
    item.setTextAlignment(1, AT_END)
    return item
