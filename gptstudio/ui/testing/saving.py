"""Save as Test: asks what to expect of a run, and writes that beside its tool."""

import asyncio
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QComboBox, QDialogButtonBox, QGridLayout, QWidget

from gptstudio.formats.edits import EditError, TextEdit, apply_edits
from gptstudio.formats.problems import FileError
from gptstudio.formats.shapes import Shape
from gptstudio.history.requests import PastRequest
from gptstudio.language.schema import input_schema
from gptstudio.library.examples import is_example, own_copy
from gptstudio.runtime.events import Call, CallFinished
from gptstudio.runtime.outcome import STOPPED, outcome_of
from gptstudio.runtime.output.collector import Collector
from gptstudio.runtime.run import Run
from gptstudio.saved_runs.calls import described
from gptstudio.saved_runs.capturing import Capture, UsedTool
from gptstudio.saved_runs.differences import visible
from gptstudio.saved_runs.execution import tested_output
from gptstudio.saved_runs.finding import cases_of, wanted_columns
from gptstudio.saved_runs.grading import Graders, evidence_of
from gptstudio.saved_runs.model import Expectation, SavedRun, Secret, Test, recordings_file_of, tests_file_of
from gptstudio.saved_runs.outside import result_of, whole_recording
from gptstudio.saved_runs.reading import TestNode, exit_code_of, pattern_of, read_entries
from gptstudio.saved_runs.recording import RecordedVerdict, Recording
from gptstudio.saved_runs.recordings_file import RecordingsFile
from gptstudio.saved_runs.tables import CaseTable, with_cells
from gptstudio.saved_runs.writing import save
from gptstudio.ui.app.app import App
from gptstudio.ui.app.file_edits import FileEdits
from gptstudio.ui.calls.call_item import CallItem
from gptstudio.ui.forms.dialog import FormDialog
from gptstudio.ui.forms.inputs import SteadyBox, TextInput
from gptstudio.ui.forms.possible_secrets import chosen_secrets
from gptstudio.ui.forms.schema_form import Field
from gptstudio.ui.widgets.basic import (
    ElidedLabel,
    caption,
    column,
    counted,
    framed,
    home_relative,
    label,
    titled,
    tooltip,
)

EXACT, CONTAINS, MATCHES, ANYTHING = "Is exactly", "Contains", "Matches a pattern", "Is anything"
RUNS, RECORDED, MOCKED = "Really runs", "Gives its recorded result", "Is mocked with this result"
_LONGEST_TICK = 64


async def save_run(app: App, run: Run, result: Collector) -> None:
    output = tested_output(run, result)
    await _save(app, partial(Capture.of, run), lambda: output and run.secrets.with_suspects().mask(output))


async def save_past_run(app: App, item: CallItem) -> None:
    assert item.request
    calls = dict(_calls_below(item))
    output = None if item.is_cut else result_of(calls, item.call).output
    await _save(app, partial(Capture.of_past, PastRequest(item.request, item.gaps), calls), lambda: output)


def _calls_below(item: CallItem) -> Iterator[tuple[Call, CallFinished]]:
    yield item.call, CallFinished(item.call, item.started, item.outcome or STOPPED, item.seconds)
    for callee in item.callees:
        yield from _calls_below(callee)


async def _save(app: App, captured: Callable[[Collection[str]], Capture], masked: Callable[[], str | None]) -> None:
    window = app.window
    try:
        capture, output = await asyncio.to_thread(captured, ()), await asyncio.to_thread(masked)
        if (chosen := await chosen_secrets(window, capture.in_doubt, "the test and its recording")) is None:
            return
        capture = await asyncio.to_thread(captured, chosen) if chosen else capture
        dialog = SaveTestDialog(window, app.files, capture, output)
    except (EditError, FileError) as error:
        window.warn(f"This run cannot be saved as a test: {error}")
        return
    await dialog.until_done(dialog.write)
    if test := dialog.written:
        saved = f"Saved in {home_relative(test.row.table if test.row else test.file)}"
        try:
            if dialog.awaits_judges and capture.source:
                window.say(f"{saved}. Asking its judge…")
                await _record_with_judges(app, capture.source, test, output or "")
            window.say(f"{saved}.")
        except (EditError, FileError, OSError) as error:
            window.warn(
                f"{saved}, but not recorded: {error if isinstance(error, EditError) else outcome_of(error).message}"
            )


async def _record_with_judges(app: App, run: Run, test: Test, output: str) -> None:
    evidence, verdicts = evidence_of(run, output, run.unfit_to_store().mask), []
    graders = Graders(app.backend.engine, app.backend.user, test.tool_file, run.request)
    for statement in test.run.expect.judge:
        if not (grade := await graders.judge(statement, evidence)).is_given:
            raise EditError(f"its judge gave no verdict: {grade.reason}")
        verdicts.append(RecordedVerdict(statement, output, grade.passes, grade.reason))
    if run.call not in app.runs.kept:
        raise EditError("its run was cleared from the console meanwhile")
    recording = whole_recording(run, test.tool_file, test.run, verdicts)
    await asyncio.to_thread(RecordingsFile(recordings_file_of(test.tool_file)).put, (test.run, recording))


class SaveTestDialog(FormDialog):
    def __init__(self, parent: QWidget, files: FileEdits, capture: Capture, output: str | None) -> None:
        self._files = files
        self._capture = capture
        self._output = output
        self.written: Test | None = None
        self.awaits_judges = False
        """Whether it is still to be recorded, once its judges have been asked."""
        run, path = capture.run, tests_file_of(capture.tool_file)
        entries = read_entries(files.text(path), path)
        self._taken = {entry.test.run.identity for entry in entries}
        self._rows = list(_new_rows(entries, capture, files, output or ""))
        ways = [CONTAINS, MATCHES, ANYTHING] if output is None else [EXACT, CONTAINS, MATCHES, ANYTHING]
        properties = {"Name": {}, "Exit code": {"type": "integer"}, "The output": {"enum": ways}}
        self.text = Field("Expected text", TextInput(least_lines=6))
        self.text.input.editor.setProperty("isCode", True)
        self._judge = Field("Judge", TextInput(), "Optional: what a model must find true of the result.")
        self._scorer = _box("Scorer", ["None", *capture.scorers])
        self._calls, self._tools, self._replies = _CallTicks(capture), _ToolChoices(capture), _RecordTick(capture)
        extras: list[QWidget] = [self._judge] * (capture.asked_a_model and output is not None)
        extras += [framed(titled("Scorer", self._scorer))] if capture.scorers else []
        self._own_parts = framed(column(self.text, *extras, self._calls, self._tools, spacing=12))
        self._target = _box("Save as", ["A test of its own", *(each.title for each in self._rows)])
        top = column(label(_explanation(capture), wraps=True), *[self._target] * bool(self._rows), spacing=10)
        super().__init__(parent, "Save as Test", framed(top), properties, self._own_parts, *self._rows, self._replies)
        self._name, self._code, self._way = self.form.fields.values()
        self._name.changed.connect(self._name_button)
        self._way.changed.connect(self._suggest_text)
        for changed in (self._target.activated, self._replies.tick.toggled, *self._tools.changes):
            changed.connect(self._show_choice)
        plain = [value for value in run.arguments.values() if isinstance(value, str) and value not in capture.in_doubt]
        self._name.set_value(" ".join(", ".join(filter(None, plain)).split())[:40] or "first run")
        self._code.set_value(str(run.expect.exit))
        if capture.asked_a_model and capture.calls:  # Asked again, a model keeps to its calls sooner than its words.
            self._way.set_value(ANYTHING)
        self._show_choice()
        self._suggest_text()
        self.resize(560, self.height())

    @property
    def _row(self) -> "_NewRow | None":
        return self._rows[at - 1] if (at := self._target.currentIndex()) else None

    def write(self, _values: object) -> None:
        capture, row = self._capture, self._row
        tool_file = own_copy(capture.tool_file) if is_example(capture.tool_file) else capture.tool_file
        path, recordings = tests_file_of(tool_file), RecordingsFile(recordings_file_of(tool_file))
        if row:
            test, edits = row.added(path, self._files)
        else:
            test = Test(path, 1, capture.checked(self._own_test()))
            edits = save(self._files.text(path), path, test.run)
        recordings.get(test.run)  # If that file cannot be read, neither is changed.
        source = capture.source if self._replies.tick.isChecked() else None
        self.awaits_judges = bool(source and test.run.expect.judge)
        recording = whole_recording(source, tool_file, test.run) if source and not self.awaits_judges else Recording()
        if not self._files.apply(changed := test.row.table if test.row else path, edits):
            self._files.show_unsaved(changed)
        recordings.put((test.run, recording))
        self.written = test

    def _own_test(self) -> SavedRun:
        expect = self._calls.added_to(self._expectation())._replace(
            judge=tuple(filter(None, [self._judge.input.value().strip()])),
            scorer=(self._scorer.currentText(),) if self._scorer.currentIndex() else (),
        )
        return self._tools.added_to(self._capture.run._replace(name=self._name.input.value().strip(), expect=expect))

    def _show_choice(self) -> None:
        row = self._row
        for part in (self.form, self._own_parts):
            part.setHidden(bool(row))
        for each in self._rows:
            each.setHidden(each is not row)
        self._replies.explain(row.entry.test.run if row else self._tools.added_to(self._capture.run))
        self._name_button()
        self.fit()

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
        identity = self._capture.run._replace(name=self._name.input.value().strip()).identity
        is_taken = identity in self._taken and not self._row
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


class _ToolChoices(QWidget):
    """What each tool does in the test."""

    def __init__(self, capture: Capture) -> None:
        super().__init__()
        self._outside = capture.outside
        self._boxes: list[tuple[UsedTool, QComboBox]] = []
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.addWidget(label("In the test", "name"), 0, 0)
        for number, tool in enumerate(capture.tools, 1):
            ways = [RUNS, RECORDED] if capture.source else [RUNS]
            ways = [MOCKED] if tool.is_made_up else [*(ways[::-1] if tool.title in self._outside else ways), MOCKED]
            self._boxes.append((tool, box := _box(f"{tool.title} in the test", ways)))
            (name := ElidedLabel("")).setText(tool.title)
            grid.addWidget(name, number, 0)
            grid.addWidget(box, number, 1)
        grid.setColumnStretch(0, 1)
        self.changes = [box.activated for _, box in self._boxes]
        if not capture.tools:
            self.hide()

    def added_to(self, run: SavedRun) -> SavedRun:
        chosen = [(tool, box.currentText()) for tool, box in self._boxes]
        return run._replace(
            mocks=tuple(mock for tool, way in chosen if way == MOCKED for mock in tool.mocks),
            recorded=tuple(tool.title for tool, way in chosen if way == RECORDED and tool.title not in self._outside),
            real=tuple(tool.title for tool, way in chosen if way == RUNS and tool.title in self._outside),
        )


class _RecordTick(QWidget):
    def __init__(self, capture: Capture) -> None:
        super().__init__()
        self._capture = capture
        self.tick = _tick("Record the model's replies")
        self.tick.setChecked(bool(capture.source and capture.asked_a_model))
        self.tick.setEnabled(bool(capture.source))
        self._about = label(role="muted", wraps=True)
        self.setLayout(column(self.tick, self._about, spacing=4))
        if not capture.asked_a_model:
            self.tick.setChecked(bool(capture.source))  # For the tools that are to give their recorded results.
            self.hide()

    def explain(self, test: SavedRun) -> None:
        """Say just what will run each time that the test does."""
        capture, is_recorded = self._capture, self.tick.isChecked()
        running = capture.running_in(test, is_recorded=is_recorded)
        if is_recorded:
            about = f"They go into {recordings_file_of(capture.tool_file).name}, and the test then asks no model."
        elif capture.source:
            about = "The test asks its model each time."
        elif capture.is_past:
            about = "History has masked this run, so it cannot be replayed. Record in the Tests pane asks anew."
        else:
            about = "A reply of this run failed or was stopped, so it cannot be replayed."
        tools = (
            f" Really run each time: {', '.join(running)}." if running else " None of the tools that it called runs."
        )
        self._about.setText(about + tools * bool(capture.made))


class _NewRow(QWidget):
    """The cells of one more row, for a test that has a table."""

    def __init__(self, entry: TestNode, table: CaseTable, capture: Capture, output: str) -> None:
        super().__init__()
        self.entry = entry
        self.title = f"A row of {entry.test.run.table}, in “{entry.test.run.name}”"
        self._capture = capture
        names = dict(zip(table.keys, table.columns, strict=True))
        self._fields = {key: Field(names[key], TextInput()) for key in table.keys if key}
        for key, cell in capture.cells_for(entry.test.run, table, output).items():
            self._fields[key].set_value(cell)
        self.setLayout(column(*self._fields.values(), spacing=10))

    def added(self, path: Path, files: FileEdits) -> tuple[Test, list[TextEdit]]:
        """The new row's test, and the edit that adds it. `path` is the file of tests, which may be a new copy."""
        cells = {key: field.input.value() for key, field in self._fields.items()}
        for key, cell in cells.items():
            self._capture.check(f"the cell of '{key}'", cell, "leave it out")
        if not "".join(cells.values()).strip():
            raise EditError("the row is empty")
        entry = self.entry._replace(test=self.entry.test._replace(file=path))
        table = _table_in(entry.test, files)
        edits = [table.add(cells)]
        if (test := cases_of(entry, {table.path: apply_edits(table.text, edits)})[-1]).fault:
            raise EditError(test.fault)
        return test._replace(run=with_cells(test.run, cells, Shape(input_schema(self._capture.tool.tool)).names)), edits


def _new_rows(entries: list[TestNode], capture: Capture, files: FileEdits, output: str) -> Iterator[_NewRow]:
    tool = capture.tool
    is_first = not tool.tool.name or not tool.file.document.index_named(tool.tool.name)
    for entry in entries:
        if entry.test.run.table and entry.test.run.tool.lower() in (capture.run.tool.lower(), *[""] * is_first):
            with suppress(FileError):  # Running the tests says what is wrong with that table.
                yield _NewRow(entry, _table_in(entry.test, files), capture, output)


def _table_in(test: Test, files: FileEdits) -> CaseTable:
    return CaseTable(test.table_file, files.text(test.table_file), wanted_columns(test, {}))


def _box(name: str, choices: list[str]) -> QComboBox:
    box = SteadyBox()
    box.setAccessibleName(name)
    box.addItems(choices)
    return box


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
