"""What a check is given: a .gpt file or an index.yaml, with the means to place a finding in it."""

import os
from itertools import islice
from pathlib import Path

from gptstudio.checks.findings import Code, Finding, Fix
from gptstudio.formats.edits import TextEdit, line_end
from gptstudio.formats.encoding import Encoding
from gptstudio.formats.problems import FileError, Problem, cut, printable
from gptstudio.formats.spans import Span, trimmed
from gptstudio.formats.spelling import Speller
from gptstudio.language.document import Document
from gptstudio.library.cycles import Cycles
from gptstudio.library.files import file_for
from gptstudio.library.index import IndexEntry, Section, referenced_path, sections_of
from gptstudio.library.linker import Edge, Graph
from gptstudio.library.program import LINKING, LoadedTool
from gptstudio.library.resolver import Resolver
from gptstudio.storage.scan_cache import looking_at

_LONGEST_MESSAGE = 1000
# Comparing each wrong path with every name in a huge folder would take quadratic time.
_NAME_LIMIT = 300


class CheckedText:
    """A text under check, which makes the findings and fixes that lie in it."""

    def __init__(self, path: Path, document: Document) -> None:
        self.path = path
        self.document = document
        self.text = document.text
        self.speller = Speller()

    def finding(self, code: Code, span: Span, message: str, fix: Fix | None = None) -> Finding:
        line = self.document.line_of(span.start)
        column = span.start - self.document.line_starts[line - 1] + 1
        plain = printable(cut(message, _LONGEST_MESSAGE))
        return Finding(self.path, line, column, span, code.severity, code.name, plain, fix)

    def fix(self, title: str, *edits: TextEdit) -> Fix:
        return Fix(title, self.path, edits)

    def respelling(self, span: Span, word: str | None) -> Fix | None:
        return self.fix(f"Change to '{word}'", TextEdit(span, word)) if word else None

    def closest_path(self, written: str, folder: Path) -> str | None:
        """A path to a tool that differs from `written` by a slip in its last part."""
        if self.speller.has_given_up:
            return None
        parent, slash, name = written.rstrip("/").rpartition("/")
        looking_at(folder / (parent + slash))
        try:
            with os.scandir(folder / (parent + slash)) as entries:
                names = [entry.name for entry in islice(entries, _NAME_LIMIT + 1)]
        except (OSError, ValueError):
            return None
        near = self.speller.closest_match(name, names) if len(names) <= _NAME_LIMIT else None
        return parent + slash + near if near and near != name and file_for(folder / (parent + slash + near)) else None

    def rest_of_line(self, offset: int) -> Span:
        return trimmed(self.text, offset, line_end(self.text, offset))

    def line(self, number: int | None) -> Span:
        starts = self.document.line_starts
        return self.rest_of_line(starts[min(number or 1, len(starts)) - 1])


class CheckedFile(CheckedText):
    """A .gpt file under check, with its tools linked as far as their references lead."""

    def __init__(
        self, path: Path, document: Document, encoding: Encoding, tools: list[LoadedTool], graph: Graph, cycles: Cycles
    ) -> None:
        super().__init__(path, document)
        self.encoding = encoding
        self.tools = tools
        self.graph = graph
        self.cycles = cycles
        self._edges: dict[LoadedTool, list[Edge]] = {}
        self.misread: list[Span] = []
        """The parts of the file that an earlier mistake garbles, in order. Findings in them are dropped."""

    def edges(self, tool: LoadedTool) -> list[Edge]:
        """The references that a tool has written itself."""
        if tool not in self._edges:
            self._edges[tool] = self.graph.edges(tool, lambda each: not each.is_inherited)
        return self._edges[tool]

    def is_whole(self, tool: LoadedTool) -> bool:
        """Whether all that a tool is linked to is known."""
        return not any(edge.failure for edge in self.graph.edges(tool, lambda each: each.directive in LINKING))


class CheckedIndex(CheckedText):
    """An index.yaml under check. `tool_files` and `referenced` are filled once the files around it have been read."""

    def __init__(self, path: Path, text: str, resolver: Resolver) -> None:
        super().__init__(path, Document(text))
        self.root = path.parent
        self.sections: tuple[Section, ...] = ()
        self.problem: Problem | None = None
        try:
            self.sections = sections_of(text, path)
        except FileError as error:
            self.problem = error.problem
        self.entries = [self._counting_unsaved(entry, resolver) for each in self.sections for entry in each.entries]
        self.registered = [entry.file for entry in self.entries if entry.file]
        self.tool_files: dict[Path, str] = {}
        """The registry's .gpt files, each with the kind of its first tool."""
        self.referenced: set[str] = set()
        """The real paths of the files that another file references."""

    def _counting_unsaved(self, entry: IndexEntry, resolver: Resolver) -> IndexEntry:
        is_missing = entry.reference and entry.problem
        if is_missing and (file := resolver.file_for(referenced_path(self.root, entry.reference))):
            return entry._replace(file=file, problem=None)
        return entry
