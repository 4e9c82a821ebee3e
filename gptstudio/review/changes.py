"""What has changed for callers and models between two states of a registry, a folder or a file."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gptstudio.agent.offers import offered_name
from gptstudio.language.schema import input_schema, schema_fault
from gptstudio.library.files import absolute
from gptstudio.library.index import IndexEntry
from gptstudio.library.local_copies import LocalCopies
from gptstudio.library.program import LoadedTool
from gptstudio.library.tool_ref import file_title
from gptstudio.review.contracts import contract_differences
from gptstudio.review.interface import EntryKey, Interface, role_of
from gptstudio.review.matching import Matching
from gptstudio.review.pairing import likely_pairs
from gptstudio.review.schemas import Difference, SchemaComparison, reworded
from gptstudio.review.sharing import credential_differences, sharing_differences
from gptstudio.review.snapshot import Warn, snapshot
from gptstudio.review.variables import variable_differences, variables_of


class Change(NamedTuple):
    file: Path
    """Where it is, or would be, in the new state."""
    line: int
    tool: str
    """A tool's title, an entry's key, or nothing for a whole file."""
    text: str
    is_breaking: bool
    old: LoadedTool | None = None
    new: LoadedTool | None = None


def _fault_of(tool: LoadedTool) -> str:
    """Why its input cannot be known, which keeps it from running."""
    if fault := tool.file.document.fault_in(tool.tool):
        return fault.message
    return f"its inputSchema cannot be read: {error}" if (error := schema_fault(tool.tool)) else ""


def compare_with_revision(path: Path, revision: str, copies: LocalCopies, warn: Warn = lambda _: None) -> "Comparison":
    """Raises `GitError`."""
    with snapshot(path, revision, copies, warn) as base:
        return Comparison(Interface(base.path, base.copies), Interface(path, copies))


class Comparison:
    def __init__(self, old: Interface, new: Interface) -> None:
        self.old, self.new = old, new
        self.matching = Matching(old, new)
        self._results = SchemaComparison(of_results=True)
        self._listed = {entry.file for each in (old, new) for entry in each.entries.values()}
        found = dict.fromkeys([*self._entry_changes(), *self._file_changes(), *self._tool_changes()])
        self.changes = sorted(found, key=lambda change: (change.file, change.line))

    def _in_new(self, relative: Path) -> Path:
        return absolute(relative, self.new.root)

    def _entry_changes(self) -> Iterator[Change]:
        old, new = self.old.entries, self.new.entries

        def is_same_target(before: IndexEntry, after: IndexEntry) -> bool:
            if before.file and after.file:
                path = self.old.relative(before.file)
                return self.matching.files.get(path, path) == self.new.relative(after.file)
            return before.reference == after.reference and not (before.file or after.file)

        def change(key: EntryKey, text: str, is_breaking: bool) -> Change:
            line = new[key].line if key in new else 1
            return Change(self._in_new(key.file), line, key.key, f"the entry in '{key.section}' {text}", is_breaking)

        gone = [key for key in old if key not in new and key.file not in self.new.faults]
        come = [key for key in new if key not in old]
        renamed = likely_pairs(gone, come, lambda one, other: is_same_target(old[one], new[other]))
        for key in gone:
            if not (now := renamed.get(key)):
                yield change(key, "was removed", not old[key].problem)
            elif now.section == key.section:
                yield change(key, f"was renamed to '{now.key}'", True)._replace(line=new[now].line)
            else:
                yield change(key, f"was moved to '{now.section}', as '{now.key}'", True)._replace(line=new[now].line)
        yield from (change(key, "was added", False) for key in come if key not in renamed.values())
        for key in (each for each in old if each in new and not is_same_target(old[each], new[each])):
            where = f"nowhere: {problem.cause}" if (problem := new[key].problem) else f"to '{new[key].reference}'"
            yield change(key, f"now leads {where}", not old[key].problem)

    def _file_changes(self) -> Iterator[Change]:
        old, new = self.old, self.new
        origins = {after: before for before, after in self.matching.files.items()}
        for path, problem in new.faults.items():
            if (before := origins.get(path, path)) not in old.faults:
                was_there = before in old.files or path not in new.files
                yield Change(self._in_new(path), problem.line or 1, "", f"cannot be loaded: {problem.cause}", was_there)
        for before, after in self.matching.files.items():
            file, tools = self._in_new(after), new.files[after]
            if before != after:
                keys = (key for key, entry in old.entries.items() if entry.file == absolute(before, old.root))
                is_followed = any(key in new.entries and new.entries[key].file == file for key in keys)
                text = f"was moved from {before.as_posix()}{', and its entry follows it' * is_followed}"
                yield Change(file, 1, "", text, not is_followed, None, next(iter(tools), None))
            first = next(iter(old.files[before]), None)
            if first and tools and self.matching.tools.get(first, tools[0]) is not tools[0]:
                text = f"is now the file's first tool, which its path stands for, in place of '{first.title}'"
                yield Change(file, tools[0].line, tools[0].title, text, True, first, tools[0])

    def _tool_changes(self) -> Iterator[Change]:
        for path, tools in self.old.files.items():
            now = self.matching.files.get(path, path)
            for old in tools:
                if new := self.matching.tools.get(old):
                    title = old.title if old.tool.name else new.title
                    for text, is_breaking in self._differences(old, new):
                        yield Change(new.file.path, new.line, title, text, is_breaking, old, new)
                elif now not in self.new.faults or self.new.files.get(now):
                    yield Change(self._in_new(now), 1, old.title, f"the {role_of(old)} was removed", True, old)
        for new in (each for each in self.new.tools if each not in self.matching.kept):
            yield Change(new.file.path, new.line, new.title, f"the {role_of(new)} was added", False, None, new)

    def _differences(self, old: LoadedTool, new: LoadedTool) -> Iterator[Difference]:
        yield from self._naming(old, new)
        if role_of(old) != role_of(new):
            only_gains = role_of(old) == "bundle" and role_of(new) in ("tool", "context")
            yield Difference(f"changed from {role_of(old)} to {role_of(new)}", not only_gains)
        if old.file.document.is_gpt or old.tool.name:  # The bundle of a document only repeats its operations.
            yield from reworded("it", old.tool.description, new.tool.description)
            yield from sharing_differences(self.matching, old, new)
        yield from credential_differences(self.matching, old, new)
        if (fault := _fault_of(new)) and not _fault_of(old):
            yield from [Difference(f"can no longer run: {fault}", True)] * (not new.file.error)
            return
        if (before := input_schema(old.tool)) != (after := input_schema(new.tool)):
            yield from SchemaComparison(of_results=False).differences("the input", before, after)
        yield from contract_differences(old, new, self._results)
        yield from variable_differences(variables_of(old), variables_of(new))

    def _naming(self, old: LoadedTool, new: LoadedTool) -> Iterator[Difference]:
        path = self.old.relative(old.file.path)
        if self.matching.files.get(path) != self.new.relative(new.file.path):
            yield Difference(f"was moved here from {path.as_posix()}", True)
        if old.tool.name and old.tool.name.lower() != new.tool.name.lower():
            yield Difference(f"was renamed to '{new.title}'" if new.tool.name else "lost its name", True)
            return
        if old.tool.name != new.tool.name:
            yield Difference(f"is now named '{new.title}'")
        before, after = self.old.served_name(old), self.new.served_name(new)
        if path == self.new.relative(new.file.path):  # Two folders that are compared lend their own names to tools.
            lent = [offered_name(file_title(each.file.path)) for each in (old, new)]
            before = after if before.replace(lent[0], lent[1], 1) == after else before
        if before and after and before.lower() != after.lower():
            yield Difference(f"is now served as '{after}', in place of '{before}'", True)
        elif bool(before) != bool(after) and self._is_alike_in_publishing(old, new):
            yield Difference(
                f"is no longer served as '{before}'" if before else f"is now served as '{after}'", bool(before)
            )

    def _is_alike_in_publishing(self, old: LoadedTool, new: LoadedTool) -> bool:
        """Whether no other change, of the index or the file, already says why a tool is served or is not."""
        is_listed_alike = (old.file.path in self._listed) == (new.file.path in self._listed)
        return is_listed_alike and role_of(old) == role_of(new) and not (old.file.error or new.file.error)
