"""What a saved run holds."""

from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from gptstudio.library.files import RECORDINGS_SUFFIX, TESTS_SUFFIX, absolute


class Secret(NamedTuple):
    """Stands for a value that is not in the file."""

    variable: str


Values = Mapping[str, str | Secret]


class ExpectedCall(NamedTuple):
    tool: str
    arguments: Mapping[str, Any] = {}
    """The call may have more than these."""
    fails: bool = False


class Mock(NamedTuple):
    tool: str
    arguments: Mapping[str, Any] = {}
    """The call may have more than these."""
    output: str | None = None
    error: str | None = None


class Expectation(NamedTuple):
    exit: int = 0
    output: str | None = None
    contains: tuple[str, ...] = ()
    matches: tuple[str, ...] = ()
    json: Mapping[str, Any] = {}
    """What each JSONPath must find in the result."""
    calls: tuple[ExpectedCall, ...] = ()
    never: tuple[str, ...] = ()
    failed_calls: int | None = None
    """How many calls may fail. None allows any number."""
    judge: tuple[str, ...] = ()
    """Statements for a model to agree with."""
    scorer: tuple[str, ...] = ()
    conforms: bool = False
    """Whether each reply of an API must be as its document says."""

    @property
    def lets_calls_fail(self) -> bool:
        """Whether the test allows for more failed calls than it names, so that any expected one may be among them."""
        return (self.failed_calls or 0) > sum(call.fails for call in self.calls)

    @property
    def reads_output(self) -> bool:
        return self.output is not None or bool(self.contains or self.matches or self.json)


class SavedRun(NamedTuple):
    name: str
    tool: str = ""
    """The tool's name. Empty stands for the file's first."""
    input: str = ""
    arguments: Mapping[str, str | Secret] = {}
    variables: Mapping[str, str | Secret] = {}
    folder: str = ""
    """The working folder, from the tool's own."""
    timeout: float | None = None
    expect: Expectation = Expectation()
    messages: tuple[str, ...] | None = None
    """What the user writes in a chat, one after each reply. With None, a chat gives only its first reply."""
    table: str = ""
    """The table of its cases, from the folder of the tests."""
    pass_rate: Fraction | None = None
    mocks: tuple[Mock, ...] = ()
    recorded: tuple[str, ...] = ()
    """Tools whose results are replayed, although they are the author's."""
    real: tuple[str, ...] = ()
    """Tools that are really called in a replay."""

    @property
    def identity(self) -> tuple[str, str]:
        return self.tool.lower(), self.name


class Row(NamedTuple):
    """The row of a table that a test was made from."""

    table: Path
    line: int
    test_title: str
    cells: Mapping[str, str] = {}
    """By the keys of their columns."""
    is_mentioned: bool = False
    """Whether the test takes a cell by `{{COLUMN}}`."""


class Test(NamedTuple):
    """A saved run, and where it is written."""

    file: Path
    line: int
    run: SavedRun
    fault: str = ""
    """Why its file cannot be read. Such a file counts as one test, which fails."""
    row: Row | None = None

    @property
    def identity(self) -> tuple[Path, tuple[str, str]]:
        return self.file, self.run.identity

    @property
    def title(self) -> str:
        return f"{self.run.tool}: {self.run.name}" if self.run.tool else self.run.name

    @property
    def table_file(self) -> Path:
        return absolute(self.file.parent / self.run.table)

    @property
    def tool_file(self) -> Path:
        return self.file.with_name(self.file.name[: -len(TESTS_SUFFIX)])


def tests_file_of(tool_file: Path) -> Path:
    return tool_file.with_name(tool_file.name + TESTS_SUFFIX)


def recordings_file_of(tool_file: Path) -> Path:
    return tool_file.with_name(tool_file.name + RECORDINGS_SUFFIX)
