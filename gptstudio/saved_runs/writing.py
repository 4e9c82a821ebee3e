"""Changes to a file of saved runs, as text edits: whatever else was written there stays as it is."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from gptstudio.formats.edits import TextEdit
from gptstudio.formats.yaml_edits import YamlEditor, verified
from gptstudio.formats.yaml_nodes import Node, compose
from gptstudio.formats.yaml_writer import Value, Verbatim, flow
from gptstudio.saved_runs.model import Expectation, ExpectedCall, Mock, SavedRun, Secret, Values
from gptstudio.saved_runs.reading import VERSION, read_entries, read_tests

_HEADING = f"# Saved runs of the tools beside this file. `gptstudio test` runs them.\nversion: {VERSION}\n"


def save(text: str, path: Path, run: SavedRun) -> list[TextEdit]:
    """Add a run, or replace the one of its name and tool. Raises `EditError` or `FileError`."""
    entries = read_entries(text, path)
    wanted = {entry.test.run.identity: entry.test.run for entry in entries} | {run.identity: run}
    editor, written = YamlEditor(text, compose(text, path)), dict(_members(run))
    if same := next((entry for entry in entries if entry.test.run.identity == run.identity), None):
        edits = [editor.replace_item(same.node, written)]
    elif entries:
        edits = [editor.add_item_after(entries[-1].node, written)]
    else:
        edits = editor.change({}, {"tests": [written]}, _HEADING)
    return _verified(text, path, edits, list(wanted.values()))


def rename_tool(text: str, path: Path, old: str, new: str) -> list[TextEdit]:
    """Rename a tool wherever a test names it."""

    def renamed(name: str) -> str:
        return new if name.lower() == old.lower() else name

    def renamed_in(run: SavedRun) -> SavedRun:
        calls = tuple(call._replace(tool=renamed(call.tool)) for call in run.expect.calls)
        never, scorer, recorded, real = (
            tuple(map(renamed, names)) for names in (run.expect.never, run.expect.scorer, run.recorded, run.real)
        )
        expect = run.expect._replace(calls=calls, never=never, scorer=scorer)
        mocks = tuple(mock._replace(tool=renamed(mock.tool)) for mock in run.mocks)
        return run._replace(tool=renamed(run.tool), expect=expect, mocks=mocks, recorded=recorded, real=real)

    entries = read_entries(text, path)
    edits = renaming(text, (node for entry in entries for node in entry.tool_names), old, new)
    return _verified(text, path, edits, [renamed_in(entry.test.run) for entry in entries])


def renaming(text: str, names: Iterable[Node], old: str, new: str) -> list[TextEdit]:
    """The edits that put a new name in each of these places that has the old. By aliases, one place may recur."""
    editor = YamlEditor(text, None)
    return list({editor.replace_scalar(name, new) for name in names if name.text.strip().lower() == old.lower()})


def _members(run: SavedRun) -> Iterator[tuple[str, Value]]:
    yield "name", run.name
    if run.tool:
        yield "tool", run.tool
    if run.input and (run.input != "{}" or run.arguments):
        yield "input", run.input
    if run.arguments or run.input == "{}":
        yield "arguments", _values(run.arguments)
    if run.variables:
        yield "variables", _values(run.variables)
    if run.folder:
        yield "folder", run.folder
    if run.timeout:
        yield "timeout", int(run.timeout) if run.timeout % 1 == 0 else run.timeout
    if run.messages is not None:
        yield "messages", run.messages
    if run.table:
        yield "table", run.table
    if run.pass_rate is not None:
        yield "pass_rate", Verbatim(f"{float(run.pass_rate * 100):.12g}%")
    if run.mocks:
        yield "mocks", list(map(_mock, run.mocks))
    yield from ((key, flow(names)) for key, names in (("recorded", run.recorded), ("real", run.real)) if names)
    yield "expect", dict(_expected(run.expect))


def _expected(expect: Expectation) -> Iterator[tuple[str, Value]]:
    yield "exit", expect.exit
    if expect.output is not None:
        yield "output", expect.output
    for key, texts in (
        ("contains", expect.contains),
        ("matches", expect.matches),
        ("judge", expect.judge),
        ("scorer", expect.scorer),
    ):
        if texts:
            yield key, texts if len(texts) > 1 else texts[0]
    if expect.json:
        yield "json", {query: flow(value) for query, value in expect.json.items()}
    if expect.calls:
        yield "calls", list(map(_call, expect.calls))
    if expect.never:
        yield "never", flow(expect.never)
    if expect.failed_calls is not None:
        yield "failed_calls", expect.failed_calls
    if expect.conforms:
        yield "conforms", flow(True)


def _call(call: ExpectedCall) -> Value:
    return flow({key: value for key, value in call._asdict().items() if value})


def _mock(mock: Mock) -> Value:
    arguments = {"arguments": flow(mock.arguments)} if mock.arguments else {}
    return {"tool": mock.tool, **arguments} | ({"output": mock.output} if mock.error is None else {"error": mock.error})


def _values(values: Values) -> dict[str, Value]:
    return {
        name: flow({"env": value.variable}) if isinstance(value, Secret) else value for name, value in values.items()
    }


def _verified(text: str, path: Path, edits: list[TextEdit], wanted: list[SavedRun]) -> list[TextEdit]:
    return verified(text, path, edits, lambda changed: [test.run for test in read_tests(changed, path)] == wanted)
