"""A view of an open file, of which there may be two: one under its tab, and one beside the tabs."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from gptstudio.library.files import TABLE_SUFFIXES
from gptstudio.ui.app.buffer import Buffer
from gptstudio.ui.app.documents import MODIFIED_MARK
from gptstudio.ui.app.file_edits import FileEdits
from gptstudio.ui.app.gutter_marks import GutterMarks
from gptstudio.ui.editor.code_edit import CodeEdit
from gptstudio.ui.editor.picture import PictureView
from gptstudio.ui.editor.search import SearchBar
from gptstudio.ui.place import file_label
from gptstudio.ui.widgets.basic import ElidedLabel, column, framed, icon_button, row, styled


class TextView(QFrame):
    """An image takes the text's place. One that is text too, as an SVG is, stands above it."""

    used = Signal()
    """The keyboard has come to this view."""

    def __init__(self, buffer: Buffer, marks: GutterMarks, files: FileEdits) -> None:
        super().__init__()
        self.buffer = buffer
        self.edit = CodeEdit(buffer, marks, files)
        self.search = SearchBar(self.edit)
        self.edit.focused.connect(self.used)
        self._forms = None
        styled(self, "page").setLayout(parts := column(self.edit, self.search, spacing=0))
        self.setFocusProxy(self.edit)
        if buffer.is_image or buffer.path.suffix.lower() == ".svg":
            parts.insertWidget(0, picture := PictureView(buffer))
            if buffer.is_image:
                picture.focused.connect(self.used)
                self.edit.hide()
                self.setFocusProxy(picture)
        elif buffer.path.suffix.lower() in TABLE_SUFFIXES and not buffer.read_error:
            from gptstudio.ui.editor.grid import GridOrText

            self._forms = GridOrText(self, self.edit, buffer)
            self._forms.grid.focused.connect(self.used)
            parts.insertWidget(0, self._forms)
            parts.insertWidget(1, self._forms.grid)
            self._forms.begin()

    def show_text(self) -> None:
        """Put the text in the place of a grid."""
        if self._forms:
            self._forms.show_text()


class SideView(QFrame):
    def __init__(self, view: TextView, close: Callable[[], None], header_height: int) -> None:
        super().__init__()
        self.view = view
        self._title = ElidedLabel()
        header = row(self._title, icon_button("close", "Close the second view", close), margins=(12, 0, 4, 0))
        (frame := framed(header, "header")).setFixedHeight(header_height)
        self.setLayout(column(frame, view, spacing=0))
        self.setAccessibleName("Second view")
        view.buffer.state_changed.connect(self._name)
        self._name()

    def show_as_current(self, is_current: bool) -> None:
        styled(self._title, "name" if is_current else "muted")

    def _name(self) -> None:
        buffer = self.view.buffer
        self._title.setText(file_label(buffer.path) + (MODIFIED_MARK if buffer.is_modified else ""))
