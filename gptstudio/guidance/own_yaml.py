"""Checks and completion for the files of tests, recordings and environments."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from gptstudio.checks.checked import CheckedText
from gptstudio.checks.findings import Finding, error
from gptstudio.formats.edits import line_end, line_start
from gptstudio.formats.problems import FileError
from gptstudio.formats.shapes import Shape
from gptstudio.formats.spans import Span, trimmed
from gptstudio.formats.spelling import closest_match, did_you_mean
from gptstudio.formats.yaml_nodes import Node
from gptstudio.formats.yaml_writer import scalar
from gptstudio.guidance.completion import Completion, matching
from gptstudio.kinds import SOURCES
from gptstudio.language.document import Document
from gptstudio.language.schema import input_schema
from gptstudio.library import environments
from gptstudio.library.environment_files import environments_in
from gptstudio.library.files import RECORDINGS_SUFFIX, TABLE_SUFFIXES, TESTS_SUFFIX
from gptstudio.library.linker import link
from gptstudio.library.program import LoadedTool
from gptstudio.library.resolver import NotFetchedError, Resolver
from gptstudio.library.server_tools import NotConnectedError
from gptstudio.library.tool_ref import ToolRef
from gptstudio.saved_runs import recording
from gptstudio.saved_runs.calls import ToolNames
from gptstudio.saved_runs.finding import cases_of, is_meant_as_tests, table_of
from gptstudio.saved_runs.grading import scorer_file
from gptstudio.saved_runs.model import Expectation, ExpectedCall, Mock, SavedRun, Test
from gptstudio.saved_runs.reading import TestNode, read_entries
from gptstudio.saved_runs.recordings_file import check_recordings
from gptstudio.saved_runs.tables import PLACEHOLDER, key_of

_BAD_FILE, _BAD_TABLE, _BAD_NAME = error("bad-file"), error("bad-table"), error("unknown-name")
_MOST_ROW_FAULTS = 20
_MOST_FILES = 1000
_TOOL_KEYS = ("tool", "calls", "never", "scorer", "recorded", "real")
_ANY = "*"
Trail = tuple[str, ...]
"""The keys that lead to a place in a file."""
_TESTS: dict[Trail, Iterable[str]] = {
    (): ("version", "tests"),
    ("tests",): SavedRun._fields,
    ("tests", "expect"): Expectation._fields,
    ("tests", "expect", "calls"): ExpectedCall._fields,
    ("tests", "mocks"): Mock._fields,
    ("tests", "arguments", _ANY): ("env",),
    ("tests", "variables", _ANY): ("env",),
}
_RECORDINGS: dict[Trail, Iterable[str]] = {
    (): ("version", "definitions", "recordings"),
    ("recordings",): ("test", "tool", *recording.Recording._fields),
    ("recordings", "conversations"): ("definition", *recording.Conversation._fields),
    ("recordings", "conversations", "replies"): recording.RecordedReply._fields,
    ("recordings", "conversations", "replies", "calls"): recording.RecordedCall._fields,
    ("recordings", "results"): recording.RecordedResult._fields,
    ("recordings", "verdicts"): recording.RecordedVerdict._fields,
}
_ENVIRONMENTS: dict[Trail, Iterable[str]] = {
    (): ("version", "environments"),
    ("environments", _ANY): ("variables", "model", "servers"),
    ("environments", _ANY, "variables", _ANY): ("env", "keyring"),
}


def check_file(path: Path, text: str, unsaved: Mapping[Path, str]) -> list[Finding]:
    """This runs nothing, and starts no server."""
    file = CheckedText(path, Document(text))
    try:
        if path.name == environments.FILE_NAME:
            environments_in(text, path)
        elif path.name.endswith(RECORDINGS_SUFFIX):
            check_recordings(text, path)
        elif is_meant_as_tests(path):
            resolver = Resolver(SOURCES, unsaved)
            return [each for entry in read_entries(text, path) for each in _check_test(file, entry, resolver, unsaved)]
    except FileError as failure:
        return [file.finding(_BAD_FILE, _line(file, failure.problem.line or 1), failure.problem.cause)]
    return []


def _check_test(
    file: CheckedText, entry: TestNode, resolver: Resolver, unsaved: Mapping[Path, str]
) -> Iterator[Finding]:
    test, members = entry.test, {key.text.lower(): value for key, value in entry.node.members}
    for case in islice((each for each in cases_of(entry, unsaved) if each.fault), _MOST_ROW_FAULTS):
        yield file.finding(
            _BAD_TABLE, _line(file, members["table"].line if case.line == test.line else case.line), case.fault
        )
    if test.run.table and PLACEHOLDER.search(test.run.tool):
        return
    try:
        tool = resolver.find(ToolRef(str(test.tool_file), test.run.tool or None), test.file.parent)
    except (NotConnectedError, NotFetchedError):
        return
    except FileError as failure:
        yield file.finding(_BAD_NAME, _line(file, members.get("tool", entry.node).line), str(failure.problem))
        return
    shape = Shape(input_schema(tool.tool))
    for key, _ in members["arguments"].members if "arguments" in members else ():
        if not (shape.allows_name(key.text) or key_of(key.text) in map(key_of, shape.names) or "{{" in key.text):
            near = did_you_mean(closest_match(key.text, shape.names))
            yield file.finding(_BAD_NAME, _span(key), f"'{tool.title}' has no parameter '{key.text}'{near}")
    names, is_whole = _names_from(tool, resolver)
    for node in entry.tool_names if is_whole else ():
        is_elsewhere = node is members.get("tool") or PLACEHOLDER.search(node.text) or scorer_file(node.text)
        if not is_elsewhere and (doubt := names.doubt_about(node.text.strip())):
            yield file.finding(_BAD_NAME, _span(node), doubt)


def _names_from(tool: LoadedTool, resolver: Resolver) -> tuple[ToolNames, bool]:
    """The tools that one can reach, and whether those are all: a server's or a remote file's may be unknown."""
    names, is_whole = ToolNames(), False
    with suppress(FileError, NotFetchedError):
        is_whole = not link(resolver, tool)
    names.learn(tool)
    return names, is_whole


def _line(file: CheckedText, line: int) -> Span:
    starts = file.document.line_starts
    start = starts[min(line, len(starts)) - 1]
    return trimmed(file.text, start, line_end(file.text, start))


def _span(node: Node) -> Span:
    return Span(node.start, node.end)


def complete_file(
    path: Path, text: str, offset: int, unsaved: Mapping[Path, str], models: Callable[[], list[str]]
) -> Completion:
    """A file that is being typed is seldom valid YAML, so the place is told by indentation and brackets."""
    before = text[line_start(text, offset) : offset]
    trail, typed, is_key = _place(text, offset)
    is_tests = path.name.endswith(TESTS_SUFFIX)
    near = partial(_NearbyTest, path, text, offset, unsaved)
    if is_tests and (column := re.search(r"\{\{([^{}]*)$", before)):
        closing = "" if text.startswith("}}", offset) else "}}"
        return matching(column[1], (name + closing for name in near().columns()))
    keys = _TESTS if is_tests else _ENVIRONMENTS if path.name == environments.FILE_NAME else _RECORDINGS
    choices = [f"{key}: " for way, own in keys.items() if is_key and _leads(way, trail) for key in own]
    is_item = before.removesuffix(typed).rstrip().endswith("-") or not is_key
    if trail[-1:] == ("model",) and not is_key:
        choices += models()
    elif is_tests and trail == ("tests", "arguments") and is_key:
        choices += [f"{scalar(name)}: " for name in near().parameters()]
    elif is_tests and trail == ("tests", "table"):
        choices += [
            each.name for each in islice(path.parent.glob("*"), _MOST_FILES) if each.suffix.lower() in TABLE_SUFFIXES
        ]
    elif is_tests and trail and trail[-1] in _TOOL_KEYS and "arguments" not in trail and is_item:
        choices += map(scalar, near().tools())
    completion = matching(typed, choices)
    return completion._replace(is_likely=bool(typed) and not re.match(r"\w", text[offset : offset + 1]))


def _leads(way: Trail, trail: Trail) -> bool:
    return len(way) == len(trail) and all(step in (_ANY, key) for step, key in zip(way, trail, strict=True))


def _place(text: str, offset: int) -> tuple[Trail, str, bool]:
    """The keys above the cursor, what has been typed there, and whether that may be a key."""
    *above, line = text[:offset].split("\n")
    margin = re.compile(r" *(?:- +)*")
    depth = len(margin.findall(line)[0])
    rest, trail = line[depth:], list[str]()
    for earlier in reversed(above):
        own = len(margin.findall(earlier)[0])
        if own < depth and earlier.strip() and not earlier.lstrip().startswith("#"):
            trail.insert(0, earlier[own:].partition(":")[0].strip().lower())
            if not (depth := own):
                break
    outer: list[tuple[str, list[str]]] = []
    is_key, start = True, 0
    for token in re.finditer(r""""[^"]*"|'[^']*'|: |[\[\]{},]""", rest):
        if token[0] == ": " and is_key:
            trail, is_key = [*trail, rest[start : token.start()].strip().lower()], False
        elif token[0] in "[{":
            outer.append((token[0], trail))
            is_key = token[0] == "{"
        elif token[0] == "," and outer:
            is_key, trail = outer[-1][0] == "{", outer[-1][1]
        elif token[0] in "]}" and outer:
            is_key, trail = False, outer.pop()[1]
        else:
            continue
        start = token.end()
    return tuple(trail), rest[start:].lstrip(), is_key


class _NearbyTest:
    """The test that the cursor is in, as far as its lines above tell."""

    def __init__(self, path: Path, text: str, offset: int, unsaved: Mapping[Path, str]) -> None:
        above = text[: line_start(text, offset)]
        first = re.search(r"(?m)^( *- +)", above)
        own = above[above.rfind(f"\n{first[1]}") :] if first else ""
        found = dict(
            re.findall(rf"""(?m)^[ -]{{{len(first[1]) if first else 0}}}(tool|table): *["']?([^"'\n]*)""", own)
        )
        self._test = Test(path, 1, SavedRun("", found.get("tool", "").strip(), table=found.get("table", "").strip()))
        self._unsaved = unsaved
        self._resolver = Resolver(SOURCES, unsaved)

    def columns(self) -> list[str]:
        with suppress(FileError):
            return list(filter(None, table_of(self._test, self._unsaved).columns))
        return []

    def parameters(self) -> list[str]:
        return list(Shape(input_schema(tool.tool)).names) if (tool := self._tool()) else []

    def tools(self) -> list[str]:
        return _names_from(tool, self._resolver)[0].known if (tool := self._tool()) else []

    def _tool(self) -> LoadedTool | None:
        test = self._test
        with suppress(FileError, NotFetchedError):
            return self._resolver.find(ToolRef(str(test.tool_file), test.run.tool or None), test.file.parent)
        return None
