"""Changes to a file of saved runs, as text edits: whatever else was written there stays as it is."""

import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ruamel.yaml.nodes import CollectionNode, MappingNode, Node

from gptstudio.formats.edits import TextEdit, apply_edits, insertion, line_end, line_start
from gptstudio.formats.spans import Span
from gptstudio.formats.yaml_edits import verify
from gptstudio.saved_runs.dumping import dumped, in_brackets, in_lines, in_one_line, renaming
from gptstudio.saved_runs.model import Expectation, ExpectedCall, SavedRun, Secret, Values
from gptstudio.saved_runs.reading import VERSION, Entry, read_entries, read_tests

_HEADING = f"# Saved runs of the tools beside this file. `gptstudio test` runs them.\nversion: {VERSION}\n"


def save(text: str, path: Path, run: SavedRun) -> list[TextEdit]:
    """Add a run, or replace the one of its name and tool. Raises `EditError` or `FileError`."""
    entries = read_entries(text, path)
    wanted = {entry.test.run.identity: entry.test.run for entry in entries} | {run.identity: run}
    return _verified(text, path, [_edit_for(text, entries, run)], list(wanted.values()))


def rename_tool(text: str, path: Path, old: str, new: str) -> list[TextEdit]:
    """Rename a tool wherever a test runs it, or expects or forbids a call of it."""

    def renamed(name: str) -> str:
        return new if name.lower() == old.lower() else name

    def renamed_in(run: SavedRun) -> SavedRun:
        calls = tuple(call._replace(tool=renamed(call.tool)) for call in run.expect.calls)
        expect = run.expect._replace(calls=calls, never=tuple(map(renamed, run.expect.never)))
        return run._replace(tool=renamed(run.tool), expect=expect)

    entries = read_entries(text, path)
    edits = renaming((node for entry in entries for node in entry.tool_names), old, new)
    return _verified(text, path, edits, [renamed_in(entry.test.run) for entry in entries])


def _edit_for(text: str, entries: list[Entry], run: SavedRun) -> TextEdit:
    item = dumped([dict(_members(run))])
    if not entries:
        if listed := re.search(r"(?im)^tests *:( *\[ *\])?", text):
            end = line_end(text, listed.end())
            return TextEdit(Span(listed.start(), end), f"tests:{text[listed.end() : end]}\n{item.rstrip()}")
        heading = "" if re.search(r"(?im)^version *:", text) else _HEADING
        return insertion(len(text), ("\n" if text and not text.endswith("\n") else "") + f"{heading}tests:\n{item}")
    same = next((entry for entry in entries if entry.test.run.identity == run.identity), None)
    node = (same or entries[-1]).node
    dash, end = text.rfind("-", 0, node.start_mark.index), _end_of(text, node)
    start = line_start(text, dash)
    item = textwrap.indent(textwrap.dedent(item), " " * (dash - start)).removesuffix("\n")
    if same:
        return TextEdit(Span(start, end), item)
    # A blank line would become part of a `|+` block above it, and so would a missing last newline.
    return insertion(end, f"\n{item}" if text.endswith("\n", 0, end) else f"\n\n{item}")


def _end_of(text: str, node: Node) -> int:
    """The end of an entry's last line. Its own end mark lies further on, past the next entry's comments."""
    end = 0
    while isinstance(node, CollectionNode) and not node.flow_style:
        key, node = node.value[-1] if isinstance(node, MappingNode) else (node.value[-1],) * 2
        end = key.end_mark.index
    end = max(end, node.end_mark.index if node.value != "" else 0)
    blank_lines = len(node.value) - len(node.value.rstrip("\n")) - 1 if isinstance(node.value, str) else 0
    end = line_end(text, len(text[:end].rstrip()))
    return end + blank_lines if blank_lines > 0 and getattr(node, "style", "") in ("|", ">") else end


def _members(run: SavedRun) -> Iterator[tuple[str, Any]]:
    yield "name", in_lines(run.name)
    if run.tool:
        yield "tool", in_lines(run.tool)
    if run.input and (run.input != "{}" or run.arguments):
        yield "input", in_lines(run.input)
    if run.arguments or run.input == "{}":
        yield "arguments", _values(run.arguments)
    if run.variables:
        yield "variables", _values(run.variables)
    if run.folder:
        yield "folder", in_lines(run.folder)
    if run.timeout:
        yield "timeout", int(run.timeout) if run.timeout % 1 == 0 else run.timeout
    if run.messages is not None:
        yield "messages", list(map(in_lines, run.messages))
    yield "expect", dict(_expected(run.expect))


def _expected(expect: Expectation) -> Iterator[tuple[str, Any]]:
    yield "exit", expect.exit
    if expect.output is not None:
        yield "output", in_lines(expect.output)
    for key, texts in (("contains", expect.contains), ("matches", expect.matches)):
        if texts:
            yield key, list(map(in_lines, texts)) if len(texts) > 1 else in_lines(texts[0])
    if expect.json:
        yield "json", {in_one_line(query): in_brackets(value) for query, value in expect.json.items()}
    if expect.calls:
        yield "calls", list(map(_call, expect.calls))
    if expect.never:
        yield "never", in_brackets(expect.never)
    if expect.failed_calls is not None:
        yield "failed_calls", expect.failed_calls


def _call(call: ExpectedCall) -> Any:
    return in_brackets(call._asdict() if call.arguments else {"tool": call.tool})


def _values(values: Values) -> dict[str, Any]:
    return {
        in_one_line(name): in_brackets({"env": value.variable}) if isinstance(value, Secret) else in_lines(value)
        for name, value in values.items()
    }


def _verified(text: str, path: Path, edits: list[TextEdit], wanted: list[SavedRun]) -> list[TextEdit]:
    verify(path, lambda: [test.run for test in read_tests(apply_edits(text, edits), path)] == wanted)
    return edits
