"""The immutable model of a .gpt file. Every part knows its span in the text."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping
from enum import Enum, StrEnum, auto
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any, Final, NamedTuple

from gptstudio.formats.problems import Problem
from gptstudio.formats.spans import NOWHERE, Span
from gptstudio.language.body import Body
from gptstudio.language.directives import Directive
from gptstudio.language.references import Reference

Scalar = str | bool | int | float


class FaultScope(Enum):
    """How much a fault makes unusable."""

    SYNTAX = auto()
    """The text has no meaning: gptscript refuses to parse it."""
    FILE = auto()
    """The file parses, but none of its tools can run."""
    TOOL = auto()
    """Only the tool that holds the fault cannot run."""


class Fault(StrEnum):
    """What is wrong with a text. A member's value is the code that users see."""

    BAD_VALUE = "bad-value"
    BAD_PARAMETER = "bad-parameter"
    BAD_REFERENCE = "bad-reference"
    UNREADABLE = "unreadable"
    NAMELESS_TOOL = "nameless-tool"
    REPEATED_TOOL = "repeated-tool"
    MISPLACED_GLOBAL = "misplaced-global"


class Diagnostic(NamedTuple):
    fault: str
    """A `Fault`, or a code of a kind's own."""
    scope: FaultScope
    message: str
    span: Span


class Entry(NamedTuple):
    """One `KEY: value` of a header, with the lines that continue it."""

    directive: Directive
    key_span: Span
    value_span: Span
    value: str
    name_span: Span | None = None
    """The name of a parameter or the key of metadata: what stands before the value's own colon."""
    references: tuple[Reference, ...] = ()


class Parameter(NamedTuple):
    name: str
    description: str


HINTS = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")
_TRUTH = {"true": True, "false": False}


def hints_in(metadata: Mapping[str, str]) -> dict[str, bool]:
    written = ((name, metadata[name].lower()) for name in HINTS if name in metadata)
    return {name: _TRUTH[value] for name, value in written if value in _TRUTH}


class Tool(NamedTuple):
    span: Span = NOWHERE
    """The tool's whole block, from the divider above it."""
    start: int = 0
    """Where the tool's first directive, or else its body, begins."""
    header: tuple[Entry, ...] = ()
    values: Mapping[Directive, Scalar] = {}
    parameters: tuple[Parameter, ...] = ()
    metadata: Mapping[str, str] = {}
    body: Body = Body()
    schema: Callable[[], dict[str, Any]] | None = None
    """The JSON Schema of the input, for a tool whose source knows more than `parameters` say. It is made on demand."""
    group: str = ""
    """The heading under which lists show the tool, for a source that sorts its tools."""
    route: str = ""
    """What the tool's form says above its description, such as a method and a path."""
    uses_files: bool = False
    """Whether a model's calls to it must keep their order."""
    hints: Mapping[str, bool] = {}
    """What a call does to the world, by MCP's names, such as `readOnlyHint`."""

    @property
    def name(self) -> str:
        return str(self.values.get(Directive.NAME, ""))

    @property
    def description(self) -> str:
        return str(self.values.get(Directive.DESCRIPTION, ""))

    @property
    def type(self) -> str:
        return str(self.values.get(Directive.TYPE, ""))

    def has(self, directive: Directive) -> bool:
        """Whether a boolean directive is true."""
        return self.values.get(directive) is True

    def references(self, directive: Directive) -> list[Reference]:
        return [item for entry in self.header if entry.directive is directive for item in entry.references]


class TextBlock(NamedTuple):
    span: Span
    title_span: Span
    """The block's title: the line that starts with `!`."""
    content_span: Span
    """The lines below the title, trimmed."""
    is_closed: bool
    """Whether a divider ends the block, rather than the end of the file."""
    describes: str | None = None
    """The tool name or pattern of a `!metadata:TOOL:KEY` block."""
    key: str = ""
    missed_divider: Span | None = None
    """The first line that was meant to end the block: dashes, but not exactly `---`, above the start of another."""


class MetadataBlocks:
    """A file's `!metadata:` blocks, by the tools that they are about."""

    def __init__(self, blocks: Iterable[Tool | TextBlock]) -> None:
        self._by_name: dict[str, list[TextBlock]] = {}
        for block in blocks:
            if isinstance(block, TextBlock) and block.describes is not None:
                self._by_name.setdefault(block.describes, []).append(block)
        self._patterns = [name for name in self._by_name if "*" in name]
        for pattern in self._patterns:  # Every tool is tried on these, so those that are overridden are let go.
            self._by_name[pattern] = list({block.key: block for block in self._by_name[pattern]}.values())

    def about(self, name: str) -> list[TextBlock]:
        """The metadata blocks for a tool of this name. Of several with one key, the last wins."""
        patterns = (pattern for pattern in self._patterns if pattern != name and describes(pattern, name))
        return [block for each in (name, *patterns) for block in self._by_name.get(each, ())]


def describes(pattern: str, name: str) -> bool:
    """Whether the TOOL of `!metadata:TOOL:KEY` stands for a tool of this name."""
    return pattern == name or ("*" in pattern and "/" not in name and fnmatchcase(name, pattern))


class Document:
    """A parsed file. Two documents are equal only if they are the same object, so comparing them costs nothing."""

    is_gpt = True
    """Whether the text has the syntax of a .gpt file, so that its checks and edits apply."""

    def __init__(
        self,
        text: str,
        blocks: Iterable[Tool | TextBlock] = (),
        dividers: Iterable[Span] = (),
        comments: Iterable[Span] = (),
        dropped: Iterable[Span] = (),
        diagnostics: Iterable[Diagnostic] = (),
    ) -> None:
        self.text: Final = text
        self.blocks: Final = tuple(blocks)
        self.dividers: Final = tuple(dividers)
        """The `---` and `===` lines."""
        self.comments: Final = tuple(comments)
        self.dropped: Final = tuple(dropped)
        """Header lines that mean nothing: unknown lower-case keys, and directives of a block that is no tool."""
        self.diagnostics: Final = tuple(diagnostics)

    @cached_property
    def tools(self) -> tuple[Tool, ...]:
        return tuple(block for block in self.blocks if isinstance(block, Tool))

    @cached_property
    def names(self) -> list[str]:
        return [tool.name for tool in self.tools if tool.name]

    @cached_property
    def server_indexes(self) -> list[int]:
        """Which of `tools` stand for a server's."""
        return [index for index, tool in enumerate(self.tools) if tool.body.is_block]

    @cached_property
    def metadata_blocks(self) -> MetadataBlocks:
        return MetadataBlocks(self.blocks)

    @cached_property
    def global_tools(self) -> list[Reference]:
        return self.tools[0].references(Directive.GLOBAL_TOOLS) if self.tools else []

    @cached_property
    def credential_targets(self) -> set[str]:
        """What its tools use as credentials, in lower case."""
        directives = Directive.CREDENTIAL, Directive.SHARE_CREDENTIAL
        return {each.target.lower() for tool in self.tools for used in directives for each in tool.references(used)}

    @cached_property
    def global_models(self) -> list[Reference]:
        return self.tools[0].references(Directive.GLOBAL_MODEL) if self.tools else []

    @cached_property
    def missed_dividers(self) -> list[Span]:
        return [block.missed_divider for block in self.blocks if isinstance(block, TextBlock) and block.missed_divider]

    @cached_property
    def file_faults(self) -> list[Diagnostic]:
        """The diagnostics that keep all of the file's tools from running."""
        return [diagnostic for diagnostic in self.diagnostics if diagnostic.scope is not FaultScope.TOOL]

    @cached_property
    def line_starts(self) -> tuple[int, ...]:
        return (0, *accumulate(len(line) + 1 for line in self.text.split("\n")[:-1]))

    def line_of(self, offset: int) -> int:
        """The line that holds an offset, counted from 1."""
        return bisect_right(self.line_starts, offset)

    def problem(self, path: Path | str, diagnostic: Diagnostic) -> Problem:
        return Problem(path, diagnostic.message, self.line_of(diagnostic.span.start))

    def fault_in(self, tool: Tool) -> Diagnostic | None:
        return next((each for each in self.diagnostics if tool.span.start <= each.span.start < tool.span.end), None)

    def index_named(self, name: str) -> int | None:
        """Which of `tools` has this name, in any letter case."""
        return self._indexes.get(name.lower())

    def index_at(self, line: int, column: int = 0) -> int | None:
        """Which of `tools` a line is about: the one it is in or describes, else the nearest above.

        The column counts only in a source that can have several tools on one line.
        """
        if not self.tools:
            return None
        offset = self.line_starts[min(line, len(self.line_starts)) - 1]
        block = self.blocks[max(bisect_right(self.blocks, offset, key=_start) - 1, 0)]
        if isinstance(block, TextBlock) and block.describes and block.describes.lower() in self._indexes:
            return self.index_named(block.describes)
        return max(bisect_right(self.tools, offset, key=_start) - 1, 0)

    @cached_property
    def _indexes(self) -> dict[str, int]:
        return {tool.name.lower(): index for index, tool in reversed(list(enumerate(self.tools)))}


def _start(block: Tool | TextBlock) -> int:
    return block.span.start
