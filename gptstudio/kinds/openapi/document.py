"""From the text of a document to its tools, each with its place in that text."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import count, islice
from pathlib import Path
from typing import Final, NamedTuple

from gptstudio.formats.problems import FileError
from gptstudio.formats.schema_size import Sharer
from gptstudio.formats.spans import Span
from gptstudio.kinds.openapi.operation import Api, Operation
from gptstudio.kinds.openapi.parts import DocumentError, Members, read_part
from gptstudio.kinds.openapi.refs import Refs
from gptstudio.kinds.openapi.schemas import ReplySchemas, unusable_rules
from gptstudio.language.body import Body, BodyKind
from gptstudio.language.directives import Directive
from gptstudio.language.document import Diagnostic, Document, Entry, FaultScope, Parameter, Tool
from gptstudio.language.references import Reference
from gptstudio.library.program import LoadedTool
from gptstudio.library.remotes import address_of
from gptstudio.library.sources import SourceDocument

FOREIGN_NOTATION = "'#!sys.openapi' is gptscript's own notation and cannot run; name the OpenAPI document under Tools"
METHODS = ("connect", "delete", "get", "head", "options", "patch", "post", "put", "trace")
_CHANGING = {"readOnlyHint": False, "destructiveHint": True, "idempotentHint": False}
_HINTS = {method: {"readOnlyHint": True} for method in ("GET", "HEAD", "OPTIONS")}
_HINTS |= {method: _CHANGING | {"idempotentHint": True} for method in ("PUT", "DELETE")}
_LONGEST_DESCRIPTION = 1024
_MOST_REFS = 100
_ONLY_WEBHOOKS = "this document has no operations, only webhooks: requests that the API itself makes to your server"
_BROKEN = "bad-openapi"
_OPERATION_LIMIT = 20_000
_PARAMETER_LIMIT = 200_000
_DAEMON = r"http://([\w-]+)\.daemon\.gptscript\.local(?:/|$)"


class Placed(NamedTuple):
    operation: Operation
    start: int
    """Where the document has the operation's method, or else the path whose `$ref` leads to it."""


class ApiDocument(SourceDocument):
    """A document's tools are sorted by path and method, so they are not in the order of the text."""

    def __init__(self, api: Api, placed: list[Placed], faults: list[tuple[DocumentError, int]]) -> None:
        self.api: Final = api
        self.parts = api.refs.stamps
        self.reply_schemas: Final = ReplySchemas(api.refs)
        self.operations: Final = dict(_named(placed))
        """Each operation, by the name of its tool."""
        tools = [_tool(name, each, api) for name, each in self.operations.items()]
        early = ((each.operation.early_fault, each.start) for each in self.operations.values())
        diagnostics = [self.diagnostic(fault, start) for fault, start in (*faults, *early) if fault]
        super().__init__(api.root.part.text, [_bundle(api.root, tools), *tools], diagnostics=dict.fromkeys(diagnostics))

    def diagnostic(self, fault: DocumentError, start: int) -> Diagnostic:
        """A fault in another file of the document is shown at `start`, from where it was reached."""
        part = self.api.root.part
        offset, message = (fault.offset, str(fault)) if fault.part is part else (start, str(fault.problem))
        return Diagnostic(_BROKEN, FaultScope.TOOL, message, SourceDocument(part.text).rest_of_line(offset))

    def fault_in(self, tool: Tool) -> Diagnostic | None:
        placed = self.operations.get(tool.name)
        return self.diagnostic(fault, tool.start) if placed and (fault := placed.operation.fault) else None

    def check(self) -> Iterator[Diagnostic]:
        """What keeps an operation from running, and each bad `$ref`. Real documents are often slightly invalid."""
        yield from (broken := list(filter(None, map(self.fault_in, self.tools))))
        refs = {self.diagnostic(fault, 0) for fault in islice(self.api.refs.faults(), _MOST_REFS)}
        yield from (each._replace(fault="unresolved-ref") for each in refs.difference(self.diagnostics, broken))
        for fault in islice(unusable_rules(self.api.root.part), _MOST_REFS):
            yield self.diagnostic(fault, 0)._replace(fault="unusable-rule")

    def index_at(self, line: int, column: int = 0) -> int:
        """The operation that a place is in, or the first of the path that it is in. Anywhere else it is the bundle."""
        starts, indexes = self._regions
        line_start = self.line_starts[min(line, len(self.line_starts)) - 1]
        found = bisect_right(starts, line_start + column) - 1
        is_before_first = starts[found] < line_start and found + 1 < len(starts)
        return indexes[found + (is_before_first and self.line_of(starts[found + 1]) == line)]

    @cached_property
    def _regions(self) -> tuple[list[int], list[int]]:
        root = self.api.root
        paths = root.mapping("paths").starts
        regions = dict.fromkeys((0, *root.starts.values(), *paths.values()), 0)
        numbered = sorted(enumerate(self.operations.values(), 1), key=lambda each: (-each[1].start, -each[0]))
        for index, (operation, start) in numbered:
            regions[paths[operation.path]] = regions[start] = index
        starts = sorted(regions)
        return starts, [regions[start] for start in starts]


def operation_of(tool: LoadedTool) -> Operation | None:
    document = tool.file.document
    placed = document.operations.get(tool.tool.name) if isinstance(document, ApiDocument) else None
    return placed.operation if placed else None


def read_api(path: Path, text: str, *, is_meant: bool) -> Document | None:
    """The document in a text, or None if it holds something else. One that `is_meant` as a document may be broken."""
    address = address_of(path)
    try:
        root = read_part(address or path, text).root
        if not (isinstance(root, Members) and _has_version(root)):
            return None
        if not root.get("paths"):
            if not root.get("webhooks"):
                return None
            raise FileError(root.fault(_ONLY_WEBHOOKS, "webhooks").problem)
        return _document(Api(root, Refs(root.part, path.parent), address, {}, Sharer()))
    except FileError as error:
        if not is_meant:
            return None
        starts = (whole := SourceDocument(text)).line_starts
        span = whole.rest_of_line(starts[min(error.problem.line or 1, len(starts)) - 1])
        return SourceDocument(text, diagnostics=[Diagnostic(_BROKEN, FaultScope.SYNTAX, error.problem.cause, span)])


def _has_version(root: Members) -> bool:
    return root.text("openapi").startswith("3") or root.text("swagger").startswith("2")


def _document(api: Api) -> ApiDocument:
    if not (paths := api.root.mapping("paths")):
        raise FileError(api.root.fault("'paths' must map each path, such as /pets, to its methods", "paths").problem)
    placed: list[Placed] = []
    faults = []
    parameters = 0
    for path in sorted(key for key in paths if not key.startswith("x-")):
        try:
            if not isinstance(paths[path], Members | None):
                raise paths.fault("a path must map methods, such as 'get', to operations", path)
            item = api.refs.followed(written := paths.mapping(path))
        except DocumentError as fault:
            faults.append((fault, paths.starts[path]))
            continue
        for number, method in enumerate(filter(item.__contains__, METHODS)):
            # Aliases let a short text stand for any number of either.
            parameters += len(item.sequence("parameters")) + len(item.mapping(method).sequence("parameters"))
            if len(placed) == _OPERATION_LIMIT or parameters > _PARAMETER_LIMIT:
                cause = f"it is past the limit of {_OPERATION_LIMIT:,} operations or {_PARAMETER_LIMIT:,} parameters"
                raise FileError(paths.fault(cause, path).problem)
            # Operations that a `$ref` or an alias brings in are written elsewhere. Each still needs a place of its own.
            start = written.starts.get(method, -1)
            start = start if start > paths.starts[path] else paths.starts[path] + number
            placed.append(Placed(Operation(api, path, method, item), start))
    return ApiDocument(api, placed, faults)


def _named(placed: list[Placed]) -> Iterator[tuple[str, Placed]]:
    """Names are told apart in any letter case. One that is taken gets a number."""
    numbers: dict[str, Iterator[int]] = {}
    for each in placed:
        operation = each.operation
        from_path = re.sub(r"[^A-Za-z0-9_-]", "", operation.method.lower() + operation.path.replace("/", "_"))
        name = wanted = " ".join(operation.written.text("operationId").split()) or from_path
        while name.lower() in numbers:
            name = f"{wanted}_{next(numbers[wanted.lower()])}"
        numbers[name.lower()] = count(2)
        yield name, each


def _tool(name: str, placed: Placed, api: Api) -> Tool:
    operation, start = placed
    written, span = operation.written, Span(start, start)
    description = (written.text("description").strip() or written.text("summary").strip())[:_LONGEST_DESCRIPTION]
    daemon = None if api.address else re.match(_DAEMON, operation.default_server)
    tag = next(iter(written.sequence("tags")), "")
    return Tool(
        span,
        start,
        (_entry(Directive.TOOLS, [Reference(span, span, (), "./tool.gpt", daemon[1])], span),) if daemon else (),
        {Directive.NAME: name, Directive.DESCRIPTION: description},
        tuple(Parameter(argument, each.description) for argument, each in operation.inputs.items()),
        body=Body(BodyKind.OPENAPI, f"#!sys.openapi {operation.default_server}", span),
        schema=operation.schema,
        group=tag if isinstance(tag, str) else "",
        route=f"{operation.method} {operation.path}",
        hints=_HINTS.get(operation.method, _CHANGING),
    )


def _bundle(root: Members, tools: list[Tool]) -> Tool:
    title = root.mapping("info").text("title").strip() or "this API"
    shared = [Reference(tool.span, tool.span, (), tool.name) for tool in tools]
    header = (_entry(Directive.SHARE_TOOLS, shared, Span(0, 0)),)
    return Tool(header=header, values={Directive.DESCRIPTION: f"The operations of {title}. Pick one to run it."})


def _entry(directive: Directive, references: list[Reference], span: Span) -> Entry:
    return Entry(directive, span, span, "", references=tuple(references))
