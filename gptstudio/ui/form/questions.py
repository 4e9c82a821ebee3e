"""The engine's questions, as dialogs."""

import asyncio
from collections.abc import Mapping

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QDialogButtonBox, QWidget

from gptstudio.runtime.user import Permission, Question, unanswered
from gptstudio.ui.form.schema_form import SchemaForm
from gptstudio.ui.widgets.basic import STRETCH, column, label, row, scrolling
from gptstudio.ui.widgets.dialogs import choose, shown
from gptstudio.ui.widgets.focus import Dialog


class FormDialog(Dialog):
    def __init__(self, parent: QWidget, title: str, message: str, properties: Mapping[str, object]) -> None:
        super().__init__(parent)
        self.setWindowTitle("GPT Studio")
        self.form = SchemaForm(for_arguments=False)
        self.form.show_schema({"properties": properties}, {})
        choices = QDialogButtonBox.StandardButton
        self.buttons = QDialogButtonBox(choices.Ok | choices.Cancel)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        QShortcut(QKeySequence("Ctrl+Return"), self, self.accept)
        content = column(
            label(title, "title", wraps=True), label(message, wraps=True), self.form, STRETCH, margins=18, spacing=12
        )
        self.setLayout(column(scrolling(content), row(self.buttons, margins=(18, 0, 18, 14))))
        self.resize(460, min(content.totalHeightForWidth(460) + 60, 600))
        next(iter(self.form.fields.values()), self.buttons).setFocus()

    async def answers(self) -> dict[str, str] | None:
        def read() -> dict[str, str] | None:
            return {name: field.value or "" for name, field in self.form.fields.items()} if self.result() else None

        return await shown(self, read)


class WindowUser:
    """Asks one thing at a time, since several runs may have questions at once."""

    def __init__(self, window: QWidget) -> None:
        self._window = window
        self._turn = asyncio.Lock()

    async def answer(self, question: Question) -> Mapping[str, str]:
        properties = {
            field.name: {"description": field.description, "writeOnly": field.sensitive, "enum": field.options}
            for field in question.fields
        }
        async with self._turn:
            answers = await FormDialog(
                self._window, f"A question from “{question.asker}”", question.message, properties
            ).answers()
        if answers is None:
            raise unanswered()
        return answers

    async def permit(self, permission: Permission) -> bool:
        detail = f"{permission.detail} You are asked once for each registry."
        async with self._turn:
            return await choose(self._window, permission.question, detail, permission.action) is not None
