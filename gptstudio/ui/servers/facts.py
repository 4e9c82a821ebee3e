"""What the form adds for a server's tool: its hints, its output schema, and completion of arguments."""

import asyncio
from collections.abc import Mapping

from PySide6.QtCore import QEvent, QObject, QStringListModel, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QCompleter, QLineEdit, QWidget

from gptstudio.formats.json_values import as_text, dumps
from gptstudio.kinds.mcp.block import PROMPT, SERVER_TOOL, TEMPLATE
from gptstudio.runtime.inputs import arguments_of
from gptstudio.ui.app.app import App
from gptstudio.ui.background import Tasks
from gptstudio.ui.servers.connections import Connections
from gptstudio.ui.shell.commands import Intent
from gptstudio.ui.widgets.basic import column, label, show_text, styled
from gptstudio.ui.widgets.foldout import Foldout
from gptstudio.ui.widgets.plain_text import PlainText, ReadOnlyText, is_return

_Editor = PlainText | QLineEdit
_TYPING_SECONDS = 0.15
# Each hint as it reads when false, and when true.
_HINTS = {
    "readOnlyHint": ("Makes changes", "Read-only"),
    "destructiveHint": ("Not destructive", "Destructive"),
    "idempotentHint": ("Not idempotent", "Idempotent"),
    "openWorldHint": ("Closed world", "Open world"),
}


class ToolFacts(QWidget):
    def __init__(self, app: App, connections: Connections) -> None:
        super().__init__()
        self._selection = app.selection
        self._hints = label(role="muted", wraps=True)
        self._schema = ReadOnlyText("Output schema", "code")
        self._schema.setFixedHeight(180)
        self._foldout = Foldout("Output schema", column(self._schema))
        self.setLayout(column(self._hints, self._foldout, spacing=4))
        self._completer = _ArgumentCompleter(app, connections, self)
        self._selection.tool_changed.connect(self._follow)
        self.hide()

    def _follow(self) -> None:
        member = self._selection.tool and self._selection.tool.member
        self.setVisible(member is not None)
        if member:
            is_tool = member.kind == SERVER_TOOL
            show_text(self._hints, _in_words(member.hints) if is_tool else member.target * (member.kind != PROMPT))
            self._foldout.setVisible(member.output_schema is not None)
            self._schema.setPlainText(dumps(member.output_schema, "  "))


def _in_words(hints: Mapping[str, bool]) -> str:
    unsaid = ("destructiveHint", "idempotentHint") if hints.get("readOnlyHint") else ()  # They are about changes.
    words = [_HINTS[name][hints[name]] for name in _HINTS if name in hints and name not in unsaid]
    is_presumed = not hints.get("readOnlyHint") and "destructiveHint" not in hints
    return " · ".join([*words, *["Presumed destructive"] * is_presumed])


class _ArgumentCompleter(QObject):
    """It follows the focus through the fields beside a widget of the form."""

    def __init__(self, app: App, connections: Connections, beside: QWidget) -> None:
        super().__init__(beside)
        self._app, self._connections, self._beside = app, connections, beside
        self._tasks = Tasks(self)
        self._choices = QStringListModel(self)
        self._completer = QCompleter(self._choices, self)
        self._completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self._completer.activated.connect(self._take)
        self._editor: _Editor | None = None
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._follow_focus)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The list has the keys while it is open, and would pass Return on to the field as a new line."""
        popup = self._completer.popup()
        if not (popup and isinstance(event, QKeyEvent) and event.type() is QEvent.Type.KeyPress and is_return(event)):
            return False
        popup.hide()
        if popup.currentIndex().isValid():
            self._take(popup.currentIndex().data())
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._app.commands.trigger(Intent.RUN)
        return True

    def _follow_focus(self, _before: QWidget | None, now: QWidget | None) -> None:
        member, form = self._app.selection.tool and self._app.selection.tool.member, self._beside.parentWidget()
        if not (member and member.kind in (PROMPT, TEMPLATE) and isinstance(now, _Editor)) or now is self._editor:
            return
        if form and form.isAncestorOf(now) and now.accessibleName() in member.schema["properties"]:
            self._editor = now
            now.textChanged.connect(self._ask_soon, Qt.ConnectionType.UniqueConnection)
            self._ask_soon()

    def _ask_soon(self) -> None:
        self._tasks.start(self._ask(), replacing="ask")

    async def _ask(self) -> None:
        from gptstudio.kinds.mcp.asking import completions

        await asyncio.sleep(_TYPING_SECONDS)
        editor, current, block = self._editor, self._app.selection.tool, self._connections.current
        draft = self._app.runs.form_draft()
        if not (editor and editor is QApplication.focusWidget() and draft and block and block.server):
            return
        if not (current and current.member and current.member.kind in (PROMPT, TEMPLATE)):
            return
        name, typed = editor.accessibleName(), editor.text()
        others = {key: as_text(value) for key, value in arguments_of(draft.whole_input()).items() if key != name}
        choices = await completions(block.server, current.member, name, typed, others)
        if editor is QApplication.focusWidget():
            self._offer(editor, [] if choices == [typed] else choices)

    def _offer(self, editor: _Editor, choices: list[str]) -> None:
        self._completer.setWidget(editor)
        self._choices.setStringList(choices)
        if popup := self._completer.popup():
            styled(popup, "popup").setAccessibleName("Suggestions")
            popup.installEventFilter(self)
            if choices:
                self._completer.complete()
                popup.selectionModel().clear()
            else:
                popup.hide()

    def _take(self, choice: str) -> None:
        if self._editor:
            self._editor.selectAll()
            (self._editor.insert if isinstance(self._editor, QLineEdit) else self._editor.insertPlainText)(choice)
            self._tasks.cancel("ask")
