"""Reading a file of saved runs. Every value is text as it was typed, so `007` and `no` stay what they are."""

import re
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import regex

from gptstudio.formats.yaml_nodes import Node, compose
from gptstudio.formats.yaml_reader import YamlReader
from gptstudio.language.variables import is_variable_name
from gptstudio.library.files import TABLE_SUFFIXES
from gptstudio.runtime.request import read_timeout
from gptstudio.saved_runs.model import Expectation, ExpectedCall, Mock, SavedRun, Secret, Test, Values
from gptstudio.saved_runs.tables import CELL_STYLE, PLACEHOLDER
from gptstudio.saved_runs.values import CellText, unquoted

if TYPE_CHECKING:
    from jsonpath_rfc9535 import JSONPathQuery

VERSION = 1
DEPTH_LIMIT = 32

T = TypeVar("T")


class TestNode(NamedTuple):
    test: Test
    node: Node
    tool_names: tuple[Node, ...]
    """Each place where the test names a tool."""


def read_tests(text: str, path: Path) -> list[Test]:
    """The tests in a file's text. A fault of the whole file raises `FileError`."""
    return [entry.test for entry in read_entries(text, path)]


def read_entries(text: str, path: Path) -> list[TestNode]:
    root = compose(text, path)
    return list(_Reader(path).entries(root)) if root else []


def read_row(node: Node, path: Path) -> SavedRun:
    """A test whose cells have been filled in. Raises `FileError`."""
    return _Reader(path).run(node, is_filled=True)


def pattern_of(text: str) -> "regex.Pattern[str]":
    """A pattern whose search can be timed out, unlike one of `re`. A bad one raises `ValueError` for the user."""
    try:
        return regex.compile(text, regex.MULTILINE)
    except (regex.error, OverflowError, RecursionError) as error:
        raise ValueError(f"this is not a regular expression: {error}") from None


def query_of(text: str) -> "JSONPathQuery":
    """A JSONPath. A bad one raises `ValueError` for the user."""
    import jsonpath_rfc9535 as jsonpath

    try:
        return jsonpath.compile(text)
    except (jsonpath.JSONPathError, ValueError, OverflowError, RecursionError) as error:
        raise ValueError(f"'{text}' is not a JSONPath, such as $.rows[0].name: {error.args[0]}") from None


def exit_code_of(text: str) -> int:
    """The exit code in a text. A bad one raises `ValueError` with what to tell the user."""
    return _whole_number(text, "an exit code")


def pass_rate_of(text: str) -> Fraction:
    """A share such as `90%` or `0.9`. A bad one raises `ValueError` for the user."""
    found = re.fullmatch(r"([0-9]{1,3}(?:\.[0-9]{1,9})?) ?(%?)", text.strip())
    if found and (share := Fraction(found[1]) / (100 if found[2] else 1)) <= 1:
        return share
    raise ValueError(f"a pass rate is a share up to 100%, such as 90%, not '{text}'")


def _whole_number(text: str, what: str) -> int:
    if not re.fullmatch(r"[0-9]{1,10}", text.strip()):
        raise ValueError(f"{what} is a whole number, not '{text}'")
    return int(text)


class _Reader(YamlReader):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._tool_names: list[Node] = []
        self._awaits_cells = False

    def entries(self, root: Node) -> Iterator[TestNode]:
        self.check_version(root, VERSION, "tests")
        tests = self.members(root, "version", "tests").get("tests")
        if tests is None or tests.is_blank:
            return
        if tests.kind != "sequence":
            self.refuse(tests, "'tests' must be a list, with '- name: …' at the start of each")
        seen = set()
        for node in tests.items:
            self._tool_names.clear()
            if (run := self.run(node)).identity in seen:
                self.refuse(node, f"this tool already has a test named '{run.name}'")
            seen.add(run.identity)
            yield TestNode(Test(self.path, node.line, run), node, tuple(self._tool_names))

    def run(self, node: Node, *, is_filled: bool = False) -> SavedRun:
        members = self.members(node, *SavedRun._fields)
        table = self.free_text(members.get("table")).strip()
        if "table" in members and not table.lower().endswith(TABLE_SUFFIXES):
            self.refuse(members["table"], "'table' names a .csv, .tsv or .jsonl file; a spreadsheet can save as CSV")
        self._awaits_cells = bool(table) and not is_filled
        input_, folder = (self.free_text(members.get(key)) for key in ("input", "folder"))
        if not (name := self.text(members.get("name"))).strip():
            self.refuse(node, "each test needs a 'name'")
        tool = self._tool_name(members["tool"]) if "tool" in members else ""
        arguments, variables = (self._values(members.get(key)) for key in ("arguments", "variables"))
        for variable in variables:
            if not is_variable_name(variable):
                self.refuse(members["variables"], f"'{variable}' cannot be a variable's name")
        if "arguments" in members and not (arguments or input_):
            input_ = "{}"
        timeout = self._parsed(members.get("timeout"), read_timeout)
        expect = self._expectation(members.get("expect"))
        messages = tuple(map(self._message, self.items(members["messages"]))) if "messages" in members else None
        rate = self._parsed(members.get("pass_rate"), pass_rate_of, takes_cells=False)
        mocks = tuple(map(self._mock, self.items(members.get("mocks"))))
        recorded, real = (tuple(map(self._called_tool, self.items(members.get(key)))) for key in ("recorded", "real"))
        if both := {each.lower() for each in recorded} & {each.lower() for each in real}:
            self.refuse(members["real"], f"'{min(both)}' is under both 'recorded' and 'real'")
        run = SavedRun(name.strip(), tool, input_, arguments, variables, folder, timeout, expect, messages)
        return run._replace(table=table, pass_rate=rate, mocks=mocks, recorded=recorded, real=real)

    def pairs(self, node: Node | None) -> list[tuple[Node, Node]]:
        for key, _ in (pairs := super().pairs(node)):
            if key.kind != "scalar":
                self.refuse(key, 'text belongs here; put it in quotes if it starts with [ or {, as in "{{column}}"')
        return pairs

    def _mock(self, node: Node) -> Mock:
        members = self.members(node, *Mock._fields)
        if "tool" not in members or not members.keys() & {"output", "error"}:
            self.refuse(node, "each mock needs a 'tool', and an 'output' or an 'error'")
        output, error = (self.free_text(members.get(key)) for key in ("output", "error"))
        if output and error and not (self._awaits_cells and PLACEHOLDER.search(output + error)):
            self.refuse(node, "a mock has an 'output' or an 'error', not both")
        tool, arguments = self._called_tool(members["tool"]), self._expected_members(members.get("arguments"))
        fails = bool(error) or "output" not in members
        return Mock(tool, arguments, error=error or "it failed") if fails else Mock(tool, arguments, output)

    def _message(self, node: Node) -> str:
        if node.kind == "mapping":
            self.refuse(node, "a message is plain text; put it in quotes if it holds a colon")
        if not self.text(node).strip():
            self.refuse(node, "this message is empty; a # starts a comment unless quoted")
        return self.free_text(node)

    def _expectation(self, node: Node | None) -> Expectation:
        members = self.members(node, *Expectation._fields)
        contains, matches, calls, never, judge, scorer = (
            self.items(members.get(key)) for key in ("contains", "matches", "calls", "never", "judge", "scorer")
        )
        for item in (*contains, *matches, *judge):
            if not self.text(item):
                self.refuse(item, "this is empty, so any output would pass; a # starts a comment unless quoted")
        for item in matches:
            self._parsed(item, pattern_of)
        for key, _ in self.pairs(members.get("json")):
            self._parsed(key, query_of)
        return Expectation(
            self._parsed(members.get("exit"), exit_code_of) or 0,
            self.free_text(members["output"]) if "output" in members else None,
            tuple(map(self.free_text, contains)),
            tuple(map(self.free_text, matches)),
            self._expected_members(members.get("json")),
            tuple(map(self._call, calls)),
            tuple(map(self._called_tool, never)),
            self._parsed(members.get("failed_calls"), lambda text: _whole_number(text, "'failed_calls'")),
            tuple(map(self.free_text, judge)),
            tuple(map(self._called_tool, scorer)),
            self._switch(members, "conforms"),
        )

    def _call(self, node: Node) -> ExpectedCall:
        if node.kind == "scalar":
            return ExpectedCall(self._called_tool(node))
        if "tool" not in (members := self.members(node, *ExpectedCall._fields)):
            self.refuse(node, "each call needs a 'tool'")
        tool, arguments = self._called_tool(members["tool"]), self._expected_members(members.get("arguments"))
        return ExpectedCall(tool, arguments, self._switch(members, "fails"))

    def _switch(self, members: Mapping[str, Node], key: str) -> bool:
        if (text := self.text(members[key]).strip().lower() if key in members else "false") not in ("true", "false"):
            self.refuse(members[key], f"'{key}' is true or false")
        return text == "true"

    def _called_tool(self, node: Node) -> str:
        return self._tool_name(node) or self.refuse(node, "a tool's name belongs here")

    def _tool_name(self, node: Node) -> str:
        self._tool_names.append(node)
        return self.text(node).strip()

    def _expected_members(self, node: Node | None, depth: int = 0) -> dict[str, Any]:
        return {name: self._expected(value, depth + 1) for name, value in self.named(node).items()}

    def _expected(self, node: Node, depth: int) -> Any:
        if depth > DEPTH_LIMIT:
            self.refuse(node, f"this value is nested deeper than the limit of {DEPTH_LIMIT}")
        if node.kind == "mapping":
            return self._expected_members(node, depth)
        if node.kind == "sequence":
            return [self._expected(item, depth + 1) for item in self.items(node)]
        if node.style == CELL_STYLE:
            return CellText(self.text(node))
        return self.text(node) if node.style else unquoted(self.free_text(node))

    def _values(self, node: Node | None) -> Values:
        def value_of(value: Node) -> str | Secret:
            if [key.text for key, _ in value.members] == ["env"]:
                return Secret(self.text(value.members[0][1]))
            return self.free_text(value)

        return {name: value_of(value) for name, value in self.named(node).items()}

    def _parsed(self, node: Node | None, parse: Callable[[str], T], *, takes_cells: bool = True) -> T | None:
        if node is None or (takes_cells and self._awaits_cells and PLACEHOLDER.search(node.text)):
            return None
        try:
            return parse(self.text(node))
        except ValueError as error:
            self.refuse(node, str(error))
