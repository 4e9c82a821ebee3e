"""How a form changes the open file."""

from collections.abc import Callable, Hashable

from gptstudio.language.document import Document
from gptstudio.language.edits import TextEdit
from gptstudio.ui.editor.tabs import EditorTabs
from gptstudio.ui.form.inputs import Input

Change = Callable[[Document, int], list[TextEdit]]
"""From a document and the index of the current tool in it. May raise `EditError`."""


class FormWriter:
    def __init__(self, editors: EditorTabs) -> None:
        self._editors = editors

    def write(self, change: Change, *, typing_in: Hashable = None) -> None:
        """One step of the editor's undo; keystrokes in one field share a step."""
        if not (page := self._editors.current):
            return
        page.buffer.parse_now()
        if (index := page.tool_index) is not None and not page.edit.isReadOnly():
            page.buffer.apply(change(page.buffer.document, index), joining=typing_in)
            if page.tool_index != index:
                page.go_to_tool(index)


def show_trimmed(input_: Input, value: str) -> None:
    """The file holds a value without the space that the user has just typed. Leave that in the field."""
    if input_.value().strip() != value:
        input_.show_value(value)
