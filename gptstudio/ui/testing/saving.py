"""Save as Test: asks what to expect of a run, and writes that beside its tool."""

import asyncio
import re
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QDialogButtonBox, QWidget

from gptstudio.formats.edits import EditError
from gptstudio.formats.problems import FileError
from gptstudio.library.examples import is_example, own_copy
from gptstudio.runtime.output.collector import Collector
from gptstudio.runtime.run import Run
from gptstudio.saved_runs.calls import described
from gptstudio.saved_runs.capturing import Capture
from gptstudio.saved_runs.differences import visible
from gptstudio.saved_runs.execution import tested_output
from gptstudio.saved_runs.model import Expectation, Secret, recordings_file_of, tests_file_of
from gptstudio.saved_runs.reading import exit_code_of, pattern_of, read_tests
from gptstudio.saved_runs.recordings_file import RecordingsFile
from gptstudio.saved_runs.writing import save
from gptstudio.ui.app.file_edits import FileEdits
from gptstudio.ui.forms.dialog import FormDialog
from gptstudio.ui.forms.inputs import TextInput
from gptstudio.ui.forms.possible_secrets import chosen_secrets
from gptstudio.ui.forms.schema_form import Field
from gptstudio.ui.shell.window import MainWindow
from gptstudio.ui.widgets.basic import caption, column, counted, home_relative, label, tooltip

EXACT, CONTAINS, MATCHES, ANYTHING = "Is exactly", "Contains", "Matches a pattern", "Is anything"
_LONGEST_TICK = 64


async def save_as_test(window: MainWindow, files: FileEdits, run: Run, result: Collector) -> None:
    output = tested_output(run, result)
    try:
        capture = await asyncio.to_thread(Capture.of, run)
        output = output and await asyncio.to_thread(run.secrets.with_suspects().mask, output)
        if (chosen := await chosen_secrets(window, capture.in_doubt, "the test and its recording")) is None:
            return
        capture = await asyncio.to_thread(Capture.of, run, chosen) if chosen else capture
        dialog = SaveTestDialog(window, files, capture, output)
    except (EditError, FileError) as error:
        window.warn(f"This run cannot be saved as a test: {error}")
        return
    await dialog.until_done(dialog.write)
    window.say(f"Saved in {home_relative(dialog.written)}." if dialog.written else "")


class SaveTestDialog(FormDialog):
    def __init__(self, parent: QWidget, files: FileEdits, capture: Capture, output: str | None) -> None:
        self._files = files
        self._capture = capture
        self._output = output
        self.written: Path | None = None
        run, path = capture.run, tests_file_of(capture.tool_file)
        self._taken = {test.run.identity for test in read_tests(files.text(path), path)}
        ways = [CONTAINS, MATCHES, ANYTHING] if output is None else [EXACT, CONTAINS, MATCHES, ANYTHING]
        properties = {"Name": {}, "Exit code": {"type": "integer"}, "The output": {"enum": ways}}
        self.text = Field("Expected text", TextInput(least_lines=6))
        self.text.input.editor.setProperty("isCode", True)
        self._calls, self._replies = _CallTicks(capture), _RecordTick(capture)
        more = (self.text, self._calls, self._replies)
        super().__init__(parent, "Save as Test", _explanation(capture), properties, *more)
        self._name, self._code, self._way = self.form.fields.values()
        self._name.changed.connect(self._name_button)
        self._way.changed.connect(self._suggest_text)
        plain = [value for value in run.arguments.values() if isinstance(value, str) and value not in capture.in_doubt]
        self._name.set_value(" ".join(", ".join(filter(None, plain)).split())[:40] or "first run")
        self._name.input.begin_typing()
        self._code.set_value(str(run.expect.exit))
        if capture.asked_a_model and capture.calls:  # Asked again, a model keeps to its calls sooner than its words.
            self._way.set_value(ANYTHING)
        self._suggest_text()
        self.resize(560, self.height())

    def write(self, _values: object) -> None:
        run = self._capture.named(self._name.input.value(), self._calls.added_to(self._expectation()))
        tool_file = self._capture.tool_file
        tool_file = own_copy(tool_file) if is_example(tool_file) else tool_file
        path, recordings = tests_file_of(tool_file), RecordingsFile(recordings_file_of(tool_file))
        recordings.get(run)  # If that file cannot be read, neither is changed.
        if not self._files.apply(path, save(self._files.text(path), path, run)):
            self._files.show_unsaved(path)
        recordings.put(run, self._capture.recording if self._replies.tick.isChecked() else ())
        self.written = path

    def _expectation(self) -> Expectation:
        way, text = self._way.value, self.text.input.value()
        try:
            expect = Expectation(exit_code_of(self._code.input.value()))
            if way in (CONTAINS, MATCHES) and not text:
                raise ValueError("the expected text is empty, so any output would pass")
            if way == MATCHES:
                return expect._replace(matches=(pattern_of(text).pattern,))
        except ValueError as error:
            raise EditError(str(error)) from None
        if way == EXACT:
            # A text box cannot hold every character, a carriage return for one.
            return expect._replace(output=self._output if text == self._suggested else text)
        return expect._replace(contains=(text,)) if way == CONTAINS else expect

    def _suggest_text(self) -> None:
        output = self._output or ""
        line = next((line.strip() for line in output.splitlines() if line.strip()), "")
        pattern = re.sub(r"\d+", r"\\d+", re.escape(line).replace("\\ ", " "))
        self.text.input.set_value({EXACT: output, CONTAINS: line, MATCHES: pattern}.get(self._way.value or "", ""))
        self._suggested = self.text.input.value()
        self.text.setHidden(self._way.value == ANYTHING)
        self.text.describe("A Python regular expression, sought anywhere in it." if self._way.value == MATCHES else "")
        self.fit()

    def _name_button(self) -> None:
        is_taken = self._capture.run._replace(name=self._name.input.value().strip()).identity in self._taken
        self.buttons.button(QDialogButtonBox.StandardButton.Ok).setText("Replace" if is_taken else "Save")


class _CallTicks(QWidget):
    def __init__(self, capture: Capture) -> None:
        super().__init__()
        self._ticks = [(_tick(described(call)), call) for call in capture.calls]
        self._none_fails = _tick("No call may fail")
        rows = column(spacing=5)
        self.setLayout(rows)
        self._applies = bool(capture.calls or capture.asked_a_model)
        if capture.calls:
            rows.addWidget(label("Expected calls, in this order", "name"))
        for tick in (*(tick for tick, _ in self._ticks), self._none_fails):
            rows.addWidget(tick)
        if capture.failed_calls:
            warning = (
                f"{counted(capture.failed_calls, 'call')} of this run failed, so the test will fail as things are."
            )
            rows.addWidget(note := label(warning, "error", wraps=True))
            self._none_fails.toggled.connect(note.setVisible)
        if not self._applies:
            self.hide()

    def added_to(self, expect: Expectation) -> Expectation:
        calls = tuple(call for tick, call in self._ticks if tick.isChecked())
        return expect._replace(calls=calls, failed_calls=0 if self._applies and self._none_fails.isChecked() else None)


class _RecordTick(QWidget):
    def __init__(self, capture: Capture) -> None:
        super().__init__()
        self.tick = _tick("Record the model's replies")
        self.tick.setChecked(bool(capture.recording))
        self.tick.setEnabled(bool(capture.recording))
        name = recordings_file_of(capture.tool_file).name
        about = f"They go into {name}. The test then needs no model, key or network, and its tools still run."
        about = about if capture.recording else "A reply of this run failed or was stopped, so it cannot be replayed."
        self.setLayout(column(self.tick, label(about, "muted", wraps=True), spacing=4))
        if not capture.asked_a_model:
            self.hide()


def _tick(text: str) -> QCheckBox:
    is_cut = len(line := visible(text)) > _LONGEST_TICK
    tick = QCheckBox(caption(f"{line[:_LONGEST_TICK]}…" if is_cut else line))
    tick.setToolTip(tooltip(text * is_cut))
    tick.setChecked(True)
    return tick


def _explanation(capture: Capture) -> str:
    run, name = capture.run, tests_file_of(capture.tool_file).name
    place = "in your own copy of the examples" if is_example(capture.tool_file) else "beside the tool"
    secrets = [each.variable for each in (*run.arguments.values(), *run.variables.values()) if isinstance(each, Secret)]
    note = f" Its secrets stay out: the test reads {', '.join(secrets)} from the environment or the saved variables."
    what = f"input and your {counted(len(run.messages), 'message')} go" if run.messages else "input goes"
    return f"This run's {what} into {name}, {place}.{note if secrets else ''}"
