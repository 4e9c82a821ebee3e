"""The current tool's saved runs, to fill its form from."""

import asyncio
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox

from gptstudio.formats.problems import FileError
from gptstudio.library.files import absolute, read_text, stamp_of
from gptstudio.library.tool_ref import ToolRef
from gptstudio.runtime.request import RunRequest
from gptstudio.saved_runs.model import Test, Values, tests_file_of
from gptstudio.ui.background import Tasks


class PresetBox(QComboBox):
    """The list of saved runs is hidden while the tool has none."""

    chosen = Signal(RunRequest)

    def __init__(self) -> None:
        super().__init__()
        self._tasks = Tasks(self)
        self._file = Path()
        self._names: tuple[str, ...] = ()
        self._read_state: object = None
        self._in_file: list[Test] = []
        self._offered: list[Test] = []
        self.setAccessibleName("Saved runs")
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setPlaceholderText("Fill in from a saved run…")
        self.activated.connect(lambda index: self.chosen.emit(_request_of(self._offered[index])))
        self.hide()

    def show_tool(self, path: Path, name: str, *, is_first: bool) -> None:
        self._file, self._names = tests_file_of(path), (name.lower(), "") if is_first else (name.lower(),)
        self._offer()
        self.refresh()

    def refresh(self) -> None:
        stamp = stamp_of(self._file)
        if (self._file, stamp) != self._read_state:
            self._read_state = self._file, stamp
            self._tasks.start(self._read(self._file if stamp else None), replacing="read")

    async def _read(self, file: Path | None) -> None:
        self._in_file = await asyncio.to_thread(_tests_in, file) if file else []
        self._offer()

    def _offer(self) -> None:
        own = [test for test in self._in_file if test.file == self._file and test.run.tool.lower() in self._names]
        if own != self._offered:
            self._offered = own
            self.clear()
            self.addItems([test.run.name for test in own])
            self.setVisible(bool(own))


def _tests_in(file: Path) -> list[Test]:
    """A file that cannot be read offers nothing. Running the tests says what is wrong with it."""
    from gptstudio.saved_runs.reading import read_tests

    with suppress(FileError):
        return [test for test in read_tests(read_text(file).text, file) if not test.run.table]
    return []


def _request_of(test: Test) -> RunRequest:
    def plain(values: Values) -> dict[str, str]:
        return {name: value for name, value in values.items() if isinstance(value, str)}

    run, folder = test.run, absolute(test.file.parent / test.run.folder)
    secret = [name for name, value in run.variables.items() if not isinstance(value, str)]
    variables = plain(run.variables) | dict.fromkeys(secret, "")
    return RunRequest(
        ToolRef(""), folder, run.input, plain(run.arguments), variables, frozenset(secret), timeout=run.timeout
    )
