"""Completion, hover help and Ctrl+click for one editor."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QStringListModel, Qt, QTimer, Signal
from PySide6.QtGui import QHelpEvent, QKeyEvent, QMouseEvent, QTextCursor
from PySide6.QtWidgets import QApplication, QCompleter, QToolTip

from gptstudio.guidance.completion import Completion, complete
from gptstudio.guidance.hover import help_at
from gptstudio.guidance.links import Links
from gptstudio.language.python_scripts import is_python_file
from gptstudio.library.files import is_own_yaml
from gptstudio.ui.app.python_help import PythonHelp
from gptstudio.ui.background import Tasks
from gptstudio.ui.editor.code_edit import CodeEdit
from gptstudio.ui.widgets.basic import styled, tooltip
from gptstudio.ui.widgets.plain_text import from_units, is_return, to_units


class EditorAssistant(QObject):
    definition_requested = Signal()

    def __init__(
        self,
        edit: CodeEdit,
        links: Callable[[], Links],
        models: Callable[[], list[str]],
        texts: Callable[[], Mapping[Path, str]],
        python: PythonHelp,
    ) -> None:
        super().__init__(edit)
        self._edit = edit
        self._links = links
        self._models = models
        self._texts = texts
        self._python = python
        self._tasks = Tasks(self)
        self._offer = Completion()
        self._offered_at = -1
        self._typed_at = -1
        self._choices = QStringListModel(self)
        self.completer = QCompleter(self._choices, self)
        self.completer.setWidget(edit)
        self.completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self.completer.activated.connect(self._insert)
        popup = self.completer.popup()
        assert popup
        self.popup = styled(popup, "popup")
        self.popup.setAccessibleName("Completions")
        edit.buffer.parsed.connect(self._follow_typing)
        edit.key_filter = self._takes_key
        edit.viewport().installEventFilter(self)

    def offer(self, *, only_if_likely: bool = False) -> None:
        buffer, cursor = self._edit.buffer, self._edit.textCursor()
        buffer.parse_now()
        offset = buffer.offset_of(cursor)
        if is_own_yaml(buffer.path):
            from gptstudio.guidance.own_yaml import complete_file

            offer = complete_file(buffer.path, buffer.document.text, offset, self._texts(), self._models)
        else:
            offer = complete(buffer.path, buffer.document, offset, self._models)
        # Unasked, only members are offered: any new name would begin like some known one.
        is_wanted = not only_if_likely or self.popup.isVisible() or _is_at_a_member(buffer.document.text, offset)
        if not offer.choices and is_wanted and self._python.covers(buffer):
            self._tasks.start(self._offer_python(), replacing="python")
        else:
            self._show(Completion() if only_if_likely and not offer.is_likely else offer)

    async def _offer_python(self) -> None:
        buffer, position = self._edit.buffer, self._edit.textCursor().position()
        document = buffer.document
        offer = await self._python.complete(buffer)
        is_current = buffer.document is document and position == self._edit.textCursor().position()
        if is_current and not buffer.is_stale and (self._edit.hasFocus() or self.popup.isVisible()):
            self._show(offer or Completion())

    def _show(self, offer: Completion) -> None:
        self._offer, self._offered_at = offer, self._edit.textCursor().position()
        if not offer.choices or self._edit.isReadOnly():
            self.popup.hide()
            return
        self._choices.setStringList(list(self._offer.choices))
        area = self._edit.cursorRect().translated(self._edit.viewport().pos())
        area.setWidth(self.popup.sizeHintForColumn(0) + 48)
        self.completer.complete(area)
        self.popup.setCurrentIndex(self.completer.completionModel().index(0, 0))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            QToolTip.showText(
                event.globalPos(), tooltip(self._help_at(self._edit.cursorForPosition(event.pos()))), self._edit
            )
            return True
        is_click = isinstance(event, QMouseEvent) and event.type() is QEvent.Type.MouseButtonRelease
        if is_click and QApplication.keyboardModifiers() & Qt.KeyboardModifier.ControlModifier:
            QTimer.singleShot(0, self, self.definition_requested.emit)
        return False

    def _help_at(self, cursor: QTextCursor) -> str:
        buffer = self._edit.buffer
        if buffer.is_stale or cursor.atBlockEnd():
            return ""
        offset = buffer.offset_of(cursor)
        problems = [each.message for each in self._edit.findings if each.span.start <= offset <= each.span.end]
        return "\n\n".join(filter(None, [*problems, help_at(self._links(), buffer.path, buffer.document, offset)]))

    def _takes_key(self, event: QKeyEvent) -> bool:
        """The completer acts on a key only if the editor ignores it."""
        self._tasks.cancel("python")
        is_current = self._offered_at == self._edit.textCursor().position()
        if self.popup.isVisible() and (is_return(event) or event.key() in (Qt.Key.Key_Tab, Qt.Key.Key_Escape)):
            if is_current or event.key() == Qt.Key.Key_Escape:
                event.ignore()
                return True
            self.popup.hide()
        elif event.text().isprintable() and event.text():
            self._typed_at = self._edit.textCursor().selectionStart() + to_units(event.text(), len(event.text()))
        elif event.key() != Qt.Key.Key_Shift:
            self._typed_at = -1
            self.popup.hide()
        return False

    def _follow_typing(self) -> None:
        typed_at, self._typed_at = self._typed_at, -1
        buffer = self._edit.buffer
        is_assisted = buffer.holds_tools or is_own_yaml(buffer.path) or is_python_file(buffer.path)
        if typed_at == self._edit.textCursor().position() and is_assisted and self._edit.hasFocus():
            self.offer(only_if_likely=True)

    def _insert(self, choice: str) -> None:
        cursor, typed = self._edit.textCursor(), self._offer.typed
        line, position = cursor.block().text(), cursor.position()
        rest = re.split(r"\W", line[from_units(line, cursor.positionInBlock()) :])[0]
        cursor.setPosition(position - to_units(typed, len(typed)))
        cursor.setPosition(position + to_units(rest, len(rest)), QTextCursor.MoveMode.KeepAnchor)
        cursor.insertText(choice)


def _is_at_a_member(text: str, offset: int) -> bool:
    before = text[max(offset - 200, 0) : offset].rpartition("\n")[2]
    is_member = re.search(r"""(?:\b[^\W\d]\w*|[])"'])\.\w*$""", before)
    return bool(is_member) and "#" not in before and not re.match(r"\w", text[offset : offset + 1])
