"""A form in a dialog."""

from collections.abc import Callable, Mapping

from PySide6.QtGui import QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QDialogButtonBox, QLineEdit, QPlainTextEdit, QWidget

from gptstudio.formats.edits import EditError
from gptstudio.formats.encoding import EncodingError
from gptstudio.formats.problems import FileError, cause_of
from gptstudio.ui.forms.schema_form import SchemaForm
from gptstudio.ui.widgets.basic import STRETCH, column, label, row, scrolling
from gptstudio.ui.widgets.dialogs import shown
from gptstudio.ui.widgets.focus import Dialog
from gptstudio.ui.widgets.names import name_label
from gptstudio.ui.widgets.notices import Banner

_TEXT = {"type": "string"}
"""What a field is, unless its own schema says otherwise."""


class FormDialog(Dialog):
    def __init__(
        self, parent: QWidget, title: str, message: str | QWidget, properties: Mapping[str, object], *more: QWidget
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self._act: Callable[[dict[str, str]], None] = lambda _: None
        self.banner = Banner(margins=(18, 0, 18, 6))
        self.form = SchemaForm(for_arguments=False)
        self.form.show_schema({"properties": {name: {"allOf": [_TEXT, each]} for name, each in properties.items()}}, {})
        choices = QDialogButtonBox.StandardButton
        self.buttons = QDialogButtonBox(choices.Ok | choices.Cancel)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        QShortcut(QKeySequence("Ctrl+Return"), self, self.accept)
        self._content = column(
            name_label(title, "title"),
            label(message, wraps=True) if isinstance(message, str) else message,
            self.form,
            *more,
            STRETCH,
            margins=18,
            spacing=12,
        )
        self._scroller = scrolling(self._content)
        self.setLayout(column(self._scroller, self.banner, row(self.buttons, margins=(18, 0, 18, 14))))
        self.fit()
        next(iter(self.form.fields.values()), self.buttons).setFocus()

    def fit(self) -> None:
        """Be as tall as the content, up to what fits a small screen."""
        width = self.width() if self.isVisible() else 460
        self._content.invalidate()
        banner = 0 if self.banner.isHidden() else self.banner.heightForWidth(width) + 6
        self.resize(width, min(self._content.totalHeightForWidth(width) + banner + 60, 600, self.room.height()))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if event.spontaneous():
            return
        if self._scroller.verticalScrollBar().maximum():  # A text box knows its height only once it has its width.
            self.fit()
        box = self.focusWidget()
        if isinstance(box, QLineEdit) or (isinstance(box, QPlainTextEdit) and box.blockCount() == 1):
            box.selectAll()  # What the user types takes the place of a suggestion.

    def values(self) -> dict[str, str]:
        return {name: field.value or "" for name, field in self.form.fields.items()}

    async def answers(self) -> dict[str, str] | None:
        return await shown(self, lambda: self.values() if self.result() else None)

    async def until_done(self, act: Callable[[dict[str, str]], None]) -> None:
        """Act on the answers. If that fails, the dialog stays open and says why."""
        self._act = act
        await self.answers()

    def accept(self) -> None:
        try:
            self._act(self.values())
        except (EditError, EncodingError, FileError) as error:
            self.banner.say(str(error), is_error=True)
        except OSError as error:
            self.banner.say(f"{error.filename}: {cause_of(error)}", is_error=True)
        else:
            super().accept()
