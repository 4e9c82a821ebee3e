"""Makes a test of a spreadsheet's rows: it asks which column is what."""

from pathlib import Path

from PySide6.QtWidgets import QDialogButtonBox

from gptstudio.formats.edits import EditError
from gptstudio.formats.problems import FileError
from gptstudio.formats.shapes import Shape
from gptstudio.language.document import Tool
from gptstudio.language.schema import input_schema
from gptstudio.library.examples import is_example, own_copy
from gptstudio.library.files import is_file, path_from, read_bytes, read_text, registry_of
from gptstudio.saved_runs.model import Expectation, ExpectedCall, SavedRun, tests_file_of
from gptstudio.saved_runs.reading import pass_rate_of, read_tests
from gptstudio.saved_runs.tables import CaseTable, key_of
from gptstudio.saved_runs.writing import save
from gptstudio.storage.atomic import create_files
from gptstudio.ui.app.file_edits import FileEdits
from gptstudio.ui.forms.dialog import FormDialog
from gptstudio.ui.shell.window import MainWindow
from gptstudio.ui.widgets.basic import counted, home_relative
from gptstudio.ui.widgets.dialogs import choose_files

_NONE = "(no column)"
_CALL, _TEXT, _JUDGE, _RATE = (
    "The tool that must be called",
    "A text that the result must contain",
    "Judge",
    "Pass rate",
)
_LIKELY = {_CALL: ("tool", "call"), _TEXT: ("answer", "expected", "contains", "output", "result")}
_QUESTIONS = ("input", "question", "prompt", "message", "query")


async def add_table(window: MainWindow, files: FileEdits, tool_file: Path, tool: Tool) -> None:
    for path in await choose_files(window, "Choose a Table", tool_file.parent, "Tables (*.csv *.tsv *.jsonl *.ndjson)"):
        try:
            if not (table := CaseTable(path, read_text(path).text)).records:
                raise EditError(f"{path.name} has no rows")
        except (EditError, FileError) as error:
            window.warn(str(error))
            return
        dialog = TableDialog(window, files, tool_file, tool, table)
        await dialog.until_done(dialog.write)
        window.say(f"Saved in {home_relative(dialog.written)}. Run Tests runs it." if dialog.written else "")


class TableDialog(FormDialog):
    def __init__(self, parent: MainWindow, files: FileEdits, tool_file: Path, tool: Tool, table: CaseTable) -> None:
        self._files, self._tool_file, self._tool, self._table = files, tool_file, tool, table
        self.written: Path | None = None
        self._inputs = {f"The argument {name}": name for name in Shape(input_schema(tool)).names} or {"The input": ""}
        columns = list(filter(None, table.columns))
        properties = {
            "Name": {},
            **{title: {"enum": [_NONE, *columns]} for title in (*self._inputs, _CALL, _TEXT)},
            _JUDGE: {"description": "Optional: what a model must find true of each result. {{column}} is a cell."},
            _RATE: {"description": "Optional: the share of rows that must pass, such as 90%."},
        }
        where = " It is copied beside the tool." * (not self._is_near)
        rows = "The one row" if len(table.records) == 1 else f"Each of the {counted(len(table.records), 'row')}"
        about = f"{rows} of {table.path.name} will be a test.{where}"
        super().__init__(parent, "Test with a Table", about, properties)
        self.buttons.button(QDialogButtonBox.StandardButton.Ok).setText("Save")
        self.form.fields["Name"].set_value(table.path.stem)
        for title, name in self._inputs.items():
            likely = (key_of(name), *_QUESTIONS) if len(self._inputs) == 1 else (key_of(name),)
            self.form.fields[title].set_value(
                next((each for key in likely for each in columns if key_of(each) == key), _NONE)
            )
        taken = set(self.values().values())
        for title, words in _LIKELY.items():
            guess = next(
                (each for word in words for each in columns if word in key_of(each) and each not in taken), _NONE
            )
            self.form.fields[title].set_value(guess)
            taken.add(guess)

    @property
    def _is_near(self) -> bool:
        return self._table.path.is_relative_to(registry_of(self._tool_file))

    def write(self, values: dict[str, str]) -> None:
        cells = {title: f"{{{{{column}}}}}" for title, column in values.items() if column not in ("", _NONE)}
        if not (given := {name: cells[title] for title, name in self._inputs.items() if title in cells}):
            raise EditError("choose the column that the tool is to get")
        if not (name := values["Name"].strip()):
            raise EditError("a test needs a name")
        try:
            rate = pass_rate_of(values[_RATE]) if values[_RATE].strip() else None
        except ValueError as error:
            raise EditError(str(error)) from None
        expect = Expectation(
            contains=(cells[_TEXT],) if _TEXT in cells else (),
            calls=(ExpectedCall(cells[_CALL]),) if _CALL in cells else (),
            judge=tuple(filter(None, [values[_JUDGE].strip()])),
        )
        path = tests_file_of(own_copy(self._tool_file) if is_example(self._tool_file) else self._tool_file)
        source = self._table.path
        target = source if source.is_relative_to(registry_of(path)) else path.with_name(source.name)
        table = path_from(path.parent, target).removeprefix("./")
        run = SavedRun(name, self._tool.name, given.pop("", ""), given, expect=expect, table=table, pass_rate=rate)
        if run.identity in (test.run.identity for test in read_tests(self._files.text(path), path)):
            raise EditError(f"this tool already has a test named '{name}'")
        edits = save(self._files.text(path), path, run)
        if not (is_file(target) and read_bytes(target) == read_bytes(source)):
            create_files({target: read_bytes(source)})
        if not self._files.apply(path, edits):
            self._files.show_unsaved(path)
        self.written = path
