"""Renaming a tool wherever its registry names it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gptstudio.agent.offers import offered_name
from gptstudio.formats.edits import EditError, TextEdit
from gptstudio.formats.problems import FileError, Problem
from gptstudio.formats.spans import Span
from gptstudio.guidance.links import Links
from gptstudio.language.body import BodyKind
from gptstudio.language.changes import FileChange
from gptstudio.language.directives import Directive
from gptstudio.language.document import Tool
from gptstudio.language.metadata import rename_tool
from gptstudio.language.parser import parse
from gptstudio.language.references import is_plain
from gptstudio.library.files import may_hold
from gptstudio.library.linker import Edge
from gptstudio.library.program import DAEMON_DOMAIN, LINKING, LoadedTool, is_callable, reached
from gptstudio.saved_runs import recordings_file, writing
from gptstudio.saved_runs.finding import wanted_columns
from gptstudio.saved_runs.model import Test, recordings_file_of, tests_file_of
from gptstudio.saved_runs.reading import read_entries
from gptstudio.saved_runs.tables import PLACEHOLDER, CaseTable, key_of

_PROSE = (Directive.DESCRIPTION, Directive.PARAM)


class RenamePlan(NamedTuple):
    changes: list[FileChange]
    leftovers: list[Problem]
    """What only the user can reword: patterns that reach the tool, and its old name in text for a model."""


def check_renamable(tool: LoadedTool) -> None:
    path, document, _ = tool.file
    if not (path.is_absolute() and not tool.file.is_remote and document.text and document.is_gpt):
        raise EditError("only a tool of your own .gpt files can be renamed")


def plan_rename(links: Links, tool: LoadedTool, name: str) -> RenamePlan:
    """The changes that rename a tool with its references and tests. Raises `EditError` or `FileError`."""
    check_renamable(tool)
    name = " ".join(name.split())
    if name and (not is_plain(name) or "*" in name):
        raise EditError("a reference could not name that: leave out commas, stars and the words as, with and from")
    path, document, _ = tool.file
    changes = {path: FileChange(path, document.text, rename_tool(document, document.tools.index(tool.tool), name))}
    leftovers = []
    for usage in links.usages(tool):
        path, document, _ = usage.user.file
        if not document.is_gpt:
            leftovers.append(Problem(path, "the address of its server has this daemon's name"))
            continue
        edits = changes.setdefault(path, FileChange(path, document.text, [])).edits
        edits += [edit for edit in _edits_for(usage, tool.tool.name, name) if edit not in edits]
        if "*" in (usage.reference.tool or ""):
            leftovers.append(usage.user.problem("this pattern may no longer match", usage.reference.span.start))
    leftovers += [*_unread(links, tool), *_mentions(links, tool, name)]
    made = [change for change in changes.values() if change.edits]
    return RenamePlan([*made, *_changes_in_tests(links, tool, name, made)], list(dict.fromkeys(leftovers)))


def _changes_in_tests(links: Links, tool: LoadedTool, name: str, changes: list[FileChange]) -> Iterator[FileChange]:
    """The tests of a file that uses the tool may expect a call of it, unless that file has a namesake."""
    old = tool.tool.name
    users = [path for path, text, _ in changes if parse(text).index_named(old) is None]
    renames = [(tests_file_of(path), writing.rename_tool) for path in dict.fromkeys([tool.file.path, *users])]
    for path, rename in (*renames, (recordings_file_of(tool.file.path), recordings_file.rename_tool)):
        text = links.text_of(path)
        if old and (edits := rename(text, path, old, " ".join(name.split()))):
            yield FileChange(path, text, edits)
    if old:
        yield from _changes_in_tables(links, [path for path, _ in renames], old, " ".join(name.split()))


def _changes_in_tables(links: Links, test_files: list[Path], old: str, new: str) -> Iterator[FileChange]:
    """A column holds names of tools if a test has it in the place of one."""
    columns, tests = defaultdict[Path, set[str]](set), dict[Path, Test]()
    for test, _, names in (entry for path in test_files for entry in read_entries(links.text_of(path), path)):
        for found in filter(None, (PLACEHOLDER.fullmatch(each.text.strip()) for each in names if test.run.table)):
            columns[test.table_file].add(key_of(found[1]))
            tests[test.table_file] = test
    for path, keys in columns.items():
        table, edits = CaseTable(path, links.text_of(path), wanted_columns(tests[path], links.texts)), []
        for record in table.records:
            cells = table.cells(record)
            if renamed := {key: new for key in keys if cells.get(key, "").strip().lower() == old.lower()}:
                edits.append(table.change(record, renamed))
        if edits:
            yield FileChange(path, table.text, edits)


def _unread(links: Links, tool: LoadedTool) -> Iterator[Problem]:
    for path in links.files_around(tool) if tool.tool.name else ():
        try:
            links.resolver.load(path)
        except FileError as error:
            if may_hold(path, tool.tool.name):
                yield Problem(path, f"it may name '{tool.title}', but cannot be read: {error.problem.cause}")


def _edits_for(usage: Edge, old: str, new: str) -> Iterator[TextEdit]:
    reference, directive, document = usage.reference, usage.dependency.directive, usage.user.file.document
    if document.index_named(reference.target) is not None:  # Otherwise a bare word is a path, which stays.
        yield usage.dependency.edit(reference.target_span, new)
    elif (reference.tool or "").lower() == old.lower() and old:
        yield usage.dependency.edit(reference.name_spans(document.text)[0], new)
    if old and directive in LINKING and (reference.alias or "").lower() != old.lower():
        for user in document.tools if directive is Directive.GLOBAL_TOOLS else [usage.user.tool]:
            yield from _in_body(user, old, new)


def _in_body(user: Tool, old: str, new: str) -> Iterator[TextEdit]:
    """The edit for a body that names the renamed tool, as `#!sys.call` and a daemon's address do."""
    body, name = user.body, re.escape(old)
    shapes: dict[str, str] = {
        BodyKind.CALL: rf"\S+\s+({name})(?!\S)",
        BodyKind.HTTP: rf"[^/]+//({name}){re.escape(DAEMON_DOMAIN)}",
    }
    if body.kind in shapes and (named := re.match(shapes[body.kind], body.first_line, re.IGNORECASE)):
        if body.kind is BodyKind.HTTP and not re.fullmatch(r"[\w-]+", new):
            raise EditError("this name stands in an address, where it can hold only letters, digits and -")
        yield TextEdit(Span(body.span.start + named.start(1), body.span.start + named.end(1)), new)


def _mentions(links: Links, tool: LoadedTool, new: str) -> Iterator[Problem]:
    """The old name in what a model may read beside the tool: the texts of its users, and of all that they use."""
    if not is_callable(tool.tool) or offered_name(tool.title).lower() == offered_name(new).lower():
        return  # No model has known it by its name, or none will see a difference.
    users = defaultdict[object, list[LoadedTool]](list)
    for edge in links.edges_around(tool):
        for target in edge.targets:
            is_global = edge.dependency.directive is Directive.GLOBAL_TOOLS
            users[target.identity] += links.resolver.tools_of(edge.user.file) if is_global else [edge.user]
    spellings = (r"[\s_-]*".join(map(re.escape, each.split())) for each in (tool.title, offered_name(tool.title)))
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(spellings)})(?!\w)", re.IGNORECASE)
    for near in reached(reached([tool], lambda each: users[each.identity]), links.targets):
        body, is_renamed = near.tool.body, near.identity == tool.identity
        spans = [entry.value_span for entry in near.tool.header if entry.directive in _PROSE and not is_renamed]
        spans += [body.span] if body.kind in (BodyKind.PROMPT, BodyKind.ECHO) else []
        for span in spans if not near.file.is_remote else ():
            for found in pattern.finditer(near.file.document.text, *span):
                yield near.problem(f"a model still reads '{tool.title}' here", found.start())
