"""A form that checks its input, with a switch that shows the whole of it as JSON."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QScrollArea, QToolButton, QWidget

from gptstudio.formats.json_values import ValueFault, dumps, leaves, with_strings_replaced
from gptstudio.formats.shapes import Schema, SchemaError, Shape
from gptstudio.runtime.accepting import InputError, Rules, accept
from gptstudio.secrets.masking import MASK
from gptstudio.secrets.policy import secrets_in
from gptstudio.ui.background import timer
from gptstudio.ui.forms.field import Field
from gptstudio.ui.forms.schema_form import SchemaForm
from gptstudio.ui.forms.typed_inputs import JsonInput
from gptstudio.ui.forms.value_field import Unreadable, read_typed_json
from gptstudio.ui.widgets.basic import STRETCH, column, label, row, sentence, styled

_IDLE_MILLISECONDS = 600
_MOST_SAID = 5


class JsonForm(QWidget):
    changed = Signal()

    def __init__(self, folder: Callable[[], Path] = Path.home) -> None:
        super().__init__()
        self._schema: Schema = {}
        self.rules: Rules | None = None
        self._masked: dict[str, str] = {}
        """The secrets that the JSON leaves out, by the texts that stand in their places."""
        self._is_insistent = False
        """Whether to point out what is missing, which would only nag before the first attempt."""
        self._flagged = False
        self._fields = SchemaForm(folder)
        self._json = Field("Input as JSON", JsonInput(least_lines=6, most_lines=24))
        self._json.title.hide()
        self._json.hide()
        self._as_fields = self._side("Fields", "Show the input as fields")
        self._as_json = self._side("JSON", "Show the input as JSON")
        self._as_fields.setChecked(True)
        self.switch = QWidget()
        """The buttons that choose between the fields and the JSON. An owner may move them to a line of its own."""
        self.switch.setLayout(row(STRETCH, self._as_fields, self._as_json, spacing=0))
        self._no_fields = label("Its schema names no fields. Give any arguments as JSON.", "muted", wraps=True)
        self.setLayout(column(self.switch, self._no_fields, self._fields, self._json, spacing=4))
        self.setFocusProxy(self._fields)
        self._idle = timer(self, lambda: self._flag(self.faults()), _IDLE_MILLISECONDS)
        for part in (self._fields, self._json):
            part.changed.connect(self._idle.start)
            part.changed.connect(self.changed)

    def clear(self) -> None:
        """Forget all, so that no undo history and no revealed secret passes to what is shown next."""
        self._is_insistent = False
        self._idle.stop()
        self.show_schema({}, {})

    def show_schema(self, schema: Schema, values: Mapping[str, Any] | Unreadable, rules: Rules | None = None) -> None:
        """The fields are made of the schema, and the input is checked by the rules that a run would use."""
        self._schema, self.rules = schema, rules
        is_json = self._as_json.isChecked() or isinstance(values, Unreadable)
        if isinstance(values, Unreadable):
            self._json.input.show_value(values)
        elif any(isinstance(leaf, Unreadable) for _, leaf in leaves(values)):
            is_json = False
        elif is_json and not (self._json.isVisibleTo(self) and values and self.data() == values):
            self._show_json(values)
        if not is_json:
            self._fields.show_schema(schema, {} if isinstance(values, Unreadable) else values)
        self._show_side(is_json=is_json)
        if self._flagged:
            self._idle.start()

    def data(self) -> dict[str, Any] | Unreadable:
        """The input as it stands, with all that is `Unreadable` in it."""
        if not self._as_json.isChecked():
            data: dict[str, Any] = self._fields.data()
            return data
        text = self._json.input.value()
        value = read_typed_json(text) if text.strip() else {}
        if not isinstance(value, dict | Unreadable):
            value = Unreadable(text)
            value.fault = "must be an object in {braces}"
        return value if isinstance(value, Unreadable) else with_strings_replaced(value, self._masked)

    def values(self) -> dict[str, Any]:
        """The input, once it has no faults. JSON that cannot be read counts as none."""
        return {} if isinstance(data := self.data(), Unreadable) else data

    def unreadable(self) -> list[ValueFault]:
        return [ValueFault(place, leaf.fault) for place, leaf in leaves(self.data()) if isinstance(leaf, Unreadable)]

    def faults(self) -> list[ValueFault]:
        if unreadable := self.unreadable():
            return unreadable
        try:
            if self.rules:
                accept("", self.rules, self.values())
        except InputError as error:
            return error.faults
        except SchemaError:
            pass  # The run says where the schema is at fault.
        return []

    def faults_shown(self) -> list[ValueFault]:
        """Show all that is wrong with the input, and go to the first of it."""
        self._is_insistent = True
        self._idle.stop()
        self._go_to(self._flag(faults := self.faults()))
        return faults

    def _flag(self, faults: list[ValueFault]) -> list[Field]:
        faults = [fault for fault in faults if self._is_insistent or not fault.is_absence]
        self._flagged = bool(faults)
        if not self._as_json.isChecked():
            return list(self._fields.flag(faults))
        self._json.flag("\n".join(sentence(f"{fault}.") for fault in faults[:_MOST_SAID]))
        return [self._json] if faults else []

    def _go_to(self, flagged: list[Field]) -> None:
        if not flagged:
            return
        flagged[0].setFocus()
        around = self.parentWidget()
        while around and not isinstance(around, QScrollArea):
            around = around.parentWidget()
        if isinstance(around, QScrollArea):  # The place is known only once the new labels have been laid out.
            QTimer.singleShot(0, flagged[0], partial(around.ensureWidgetVisible, flagged[0].fault))

    def _side(self, text: str, purpose: str) -> QToolButton:
        side = styled(QToolButton(), "side")
        side.setText(text)
        side.setAccessibleName(purpose)
        side.setToolTip(purpose)
        side.setCheckable(True)
        side.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        side.clicked.connect(lambda: self._switch(to_json=side is self._as_json))
        return side

    def _switch(self, *, to_json: bool) -> None:
        """What is not JSON has no place on the other side, so it must be mended first."""
        self._show_side(is_json=(is_json := self._json.isVisibleTo(self)))
        if to_json == is_json:
            return
        if unreadable := self.unreadable():
            self._go_to(self._flag(unreadable))
            return
        values = self.values()
        if to_json:
            self._show_json(values)
        else:
            self._fields.show_schema(self._schema, values)
        self._show_side(is_json=to_json)
        self._flag(self.faults())

    def _show_json(self, values: Mapping[str, Any]) -> None:
        secrets = dict.fromkeys(secrets_in(Shape(self._schema), values))
        masks = {secret: f"{MASK} {number}" if number > 1 else MASK for number, secret in enumerate(secrets, 1)}
        self._masked = {mask: secret for secret, mask in masks.items()}
        shown = with_strings_replaced(dict(values), masks)
        self._json.input.show_value(dumps(shown, "  "))
        self._json.describe("Dots stand for a secret, which is sent unless you change them." if masks else "")

    def _show_side(self, *, is_json: bool) -> None:
        self._as_json.setChecked(is_json)
        self._as_fields.setChecked(not is_json)
        self._no_fields.setHidden(is_json or bool(Shape(self._schema).names))
        coming, leaving = (self._json, self._fields) if is_json else (self._fields, self._json)
        coming.show()
        self.setFocusProxy(coming)
        if (focused := self.window().focusWidget()) and leaving.isAncestorOf(focused):
            coming.setFocus()
        leaving.hide()
