"""The writer makes a form's changes in the open file."""

from collections.abc import Callable, Hashable

from gptstudio.formats.edits import TextEdit
from gptstudio.language.document import Document
from gptstudio.ui.app.documents import OpenDocuments
from gptstudio.ui.forms.inputs import Input

Change = Callable[[Document, int], list[TextEdit]]
"""A change makes edits from a document and the index of the current tool in it. It may raise `EditError`."""


class FormWriter:
    def __init__(self, documents: OpenDocuments) -> None:
        self._documents = documents

    def write(self, change: Change, *, typing_in: Hashable = None) -> None:
        """Make a change as one step of the editor's undo; keystrokes in one field share a step."""
        if not (buffer := self._documents.current):
            return
        buffer.parse_now()
        if (index := buffer.tool_index) is not None and not buffer.is_read_only:
            buffer.apply(change(buffer.document, index), joining=typing_in)
            if buffer.tool_index != index:
                buffer.go_to_tool(index)


def show_trimmed(input_: Input, value: str) -> None:
    """The file holds a value without the space that the user has just typed. Leave that in the field."""
    if input_.value().strip() != value:
        input_.show_value(value)
