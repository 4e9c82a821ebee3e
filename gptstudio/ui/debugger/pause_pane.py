"""The Paused pane: a call that is about to start, and what the user can do about it."""

from collections.abc import Mapping

from PySide6.QtWidgets import QComboBox, QStackedWidget, QTreeWidgetItem, QWidget

from gptstudio.formats.json_values import dumps
from gptstudio.runtime.events import Role
from gptstudio.runtime.inputs import check_not_malformed, json_object
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.pausing import Decision, Pause
from gptstudio.ui.debugger.markup import indented
from gptstudio.ui.debugger.pauses import Pauses
from gptstudio.ui.style.icons import icon
from gptstudio.ui.widgets.basic import (
    STRETCH,
    ElidedLabel,
    button,
    column,
    framed,
    icon_button,
    label,
    row,
    styled,
    tooltip,
)
from gptstudio.ui.widgets.notices import Banner, Picture
from gptstudio.ui.widgets.plain_text import PlainText
from gptstudio.ui.widgets.tree import Tree
from gptstudio.ui.widgets.view_switch import ViewSwitch

LONGEST_INPUT = 200_000
_LONGEST_VALUE = 500
_ARGUMENTS, _VARIABLES, _RESULT = "Arguments", "Variables", "Made-up Result"
_RUN, _GIVE, _FAIL = "Run the tool", "Skip it, and give this result", "Skip it, and fail with this output"


class PausePane(QWidget):
    def __init__(self, pauses: Pauses, keys: tuple[str, str]) -> None:
        super().__init__()
        self._pauses = pauses
        self._pause: Pause | None = None
        self._unchanged = ""
        self._title = ElidedLabel("name")
        self._remark = label(role="muted", wraps=True)
        self._banner = Banner()
        self._arguments = _text_box(_ARGUMENTS)
        self._variables = styled(Tree(_VARIABLES, 2), "table")
        self._fate = QComboBox()
        self._fate.setAccessibleName("What happens to the call")
        self._fate.addItems([_RUN, _GIVE, _FAIL])
        self._fate.currentTextChanged.connect(self._describe)
        self._result = _text_box("The made-up result")
        self._result.setPlaceholderText("Type what the caller should get.")
        self._result.textChanged.connect(self._note_result)
        self._parts: dict[str, QWidget] = {
            _ARGUMENTS: self._arguments,
            _VARIABLES: self._variables,
            _RESULT: framed(column(self._fate, self._result)),
        }
        self._stack = QStackedWidget()
        for part in self._parts.values():
            self._stack.addWidget(part)
        self._switch = ViewSwitch()
        self._switch.clicked.connect(self._show_part)
        go = button("Continue", lambda: self.go_on(steps=False), role="primary")
        go.setToolTip(f"Go on to the next breakpoint ({keys[0]})")
        step = button("Step", lambda: self.go_on(steps=True), icon("step"))
        step.setToolTip(f"Go on, and pause before the next call of any tool ({keys[1]})")
        self._for_a_pause = self._switch, self._stack, step
        heading = row(Picture(icon("paused", "amber")), self._title)
        buttons = row(go, step, STRETCH, icon_button("stop", "Stop this run", pauses.stop))
        rows = heading, self._remark, row(self._switch, STRETCH), self._stack, self._banner, buttons
        self.setLayout(layout := column(*rows, margins=(14, 10, 14, 10)))
        layout.setStretchFactor(self._stack, 1)
        self.setFocusProxy(self._arguments)

    def refresh(self) -> None:
        pause = self._pauses.waiting[0].pause if self._pauses.waiting else None
        if pause is not self._pause:
            self._pause = pause
            self._fill(pause)
        for each in self._for_a_pause:
            each.setEnabled(bool(pause))
        self._describe()

    def go_on(self, *, steps: bool) -> None:
        if not self._pause:
            self._pauses.end_stepping()
            return
        try:
            self._pauses.release(self._decision(), steps=steps)
        except CallError as error:
            self._show_part(_ARGUMENTS)
            self._banner.say(str(error), is_error=True)

    def _decision(self) -> Decision:
        if (fate := self._fate.currentText()) != _RUN:
            return Decision(result=self._result.text(), is_failure=fate == _FAIL)
        if (text := self._arguments.text()) == self._unchanged:
            return Decision()
        check_not_malformed(text)
        if (arguments := json_object(text)) is not None:
            return Decision(dumps(arguments, spaced=True))
        if self._pause and self._pause.is_by_model:
            raise CallError('the arguments must be a JSON object, such as {"name": "value"}')
        return Decision(text)

    def _fill(self, pause: Pause | None) -> None:
        input_ = pause.call.input if pause else ""
        is_too_long = len(input_) > LONGEST_INPUT
        self._arguments.setPlainText(f"{input_[:LONGEST_INPUT]}…" if is_too_long else indented(input_))
        self._arguments.setReadOnly(is_too_long or not (pause and pause.can_edit))
        self._arguments.setPlaceholderText("The call has no input." if pause else "")
        self._unchanged = self._arguments.text()
        self._banner.say(f"An input of more than {LONGEST_INPUT:,} characters cannot be edited." * is_too_long)
        self._result.clear()
        self._fate.setCurrentText(_RUN)
        self._variables.clear()
        if pause:
            inherited = QTreeWidgetItem([f"Inherited ({len(pause.inherited)})"])
            inherited.addChildren(_rows(pause.inherited))
            self._variables.addTopLevelItems([*_rows(pause.variables), inherited])
            self._variables.setColumnWidth(0, min(self._variables.sizeHintForColumn(0), self.width() * 3 // 5))
            self._show_part(_VARIABLES if self._stack.currentWidget() is self._variables else _ARGUMENTS)

    def _show_part(self, title: str) -> None:
        can_answer = bool(self._pause and self._pause.can_answer)
        self._switch.show_titles([_ARGUMENTS, _VARIABLES, *[_RESULT] * can_answer], title)
        self._stack.setCurrentWidget(self._parts[title])

    def _note_result(self) -> None:
        if self._result.text() and self._fate.currentText() == _RUN:
            self._fate.setCurrentText(_GIVE)

    def _describe(self) -> None:
        if not (pause := self._pause):
            self._title.setText("Stepping")
            self._remark.setText("The run will pause before its next call, unless you continue.")
            return
        others = len(self._pauses.waiting) - 1
        remarks = [_why_called(pause)]
        remarks += ["It will be skipped."] if self._fate.currentText() != _RUN else []
        remarks += [f"{others} more {'call waits' if others == 1 else 'calls wait'}."] if others > 0 else []
        self._title.setText(f"Paused before “{pause.tool.title}”")
        self._remark.setText(" ".join(remarks))


def _why_called(pause: Pause) -> str:
    if not pause.caller:
        return "This is the run's own tool."
    if pause.is_by_model:
        return f"The model of “{pause.caller}” calls it."
    if (role := pause.call.role) in (Role.CALLED, Role.BODY):
        return f"“{pause.caller}” calls it."
    return f"“{pause.caller}” calls it as its {role.value}."


def _text_box(name: str) -> PlainText:
    box = styled(PlainText(), "field")
    box.setProperty("isCode", True)
    box.setAccessibleName(name)
    box.setTabChangesFocus(True)
    box.setMinimumHeight(40)
    return box


def _rows(variables: Mapping[str, str]) -> list[QTreeWidgetItem]:
    """The call's own come before those that every call has."""
    rows = []
    for name in sorted(variables, key=lambda name: name.startswith("GPTSCRIPT_")):
        rows.append(item := QTreeWidgetItem([name, " ".join(variables[name][:_LONGEST_VALUE].split())]))
        for place, text in enumerate((name, variables[name])):
            item.setToolTip(place, tooltip(text))
    return rows
