"""Sending a request of the user's own to an MCP server."""

from typing import Any

from PySide6.QtWidgets import QWidget

from gptstudio.formats.edits import EditError
from gptstudio.formats.json_values import loads
from gptstudio.ui.forms.dialog import FormDialog
from gptstudio.ui.forms.field import Field
from gptstudio.ui.forms.typed_inputs import JsonInput

_MESSAGE = "It is sent as you write it, with what the revision in use adds to every request."
_FIELDS = {"Method": {"description": "Such as resources/read, or a notification"}}


class RawRequests:
    """The dialog opens with the last request, which is often worth a second try."""

    def __init__(self, parent: QWidget) -> None:
        self._parent = parent
        self._last = "", ""

    async def ask(self) -> tuple[str, dict[str, Any]] | None:
        def read(answers: dict[str, str]) -> None:
            try:
                parameters = loads(typed.input.value().strip() or "{}")
            except ValueError as error:
                raise EditError(f"The parameters are not JSON: {error}") from None
            if not (answers["Method"].strip() and isinstance(parameters, dict)):
                raise EditError("A request needs a method, and parameters that are a JSON object.")
            self._last = answers["Method"], typed.input.value()
            requests.append((answers["Method"].strip(), parameters))

        requests: list[tuple[str, dict[str, Any]]] = []
        typed = Field("Parameters", JsonInput(least_lines=4), 'A JSON object, such as {"uri": "notes://today"}')
        dialog = FormDialog(self._parent, "Send a Request", _MESSAGE, _FIELDS, typed)
        for field, text in zip((dialog.form.fields["Method"], typed), self._last, strict=True):
            field.set_value(text or None)
        await dialog.until_done(read)
        return requests[0] if requests else None
