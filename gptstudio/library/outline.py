"""What lists and trees show of a file: its tools' names and kinds."""

from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from gptstudio.formats.json_text import JsonError
from gptstudio.formats.problems import Problem
from gptstudio.language.body import BodyKind
from gptstudio.language.dependencies import written_in
from gptstudio.language.directives import MODELS, Directive
from gptstudio.language.document import Document, Tool
from gptstudio.language.provider_meta import NO_META, ProviderMeta, is_provider, meta_fault, read_meta
from gptstudio.library.tool_ref import title_of


class ToolKind(StrEnum):
    """What a tool is for. A list shows any other tool by the kind of its body."""

    AGENT = "agent"
    CONTEXT = "context"
    FILTER = "filter"
    CREDENTIAL = "credential"
    MODEL_PROVIDER = "model provider"
    AUTH_PROVIDER = "auth provider"


_BY_TYPE = {
    "context": ToolKind.CONTEXT,
    "input": ToolKind.FILTER,
    "output": ToolKind.FILTER,
    "credential": ToolKind.CREDENTIAL,
    "agent": ToolKind.AGENT,
}


class ToolOutline(NamedTuple):
    title: str
    kind: str
    description: str
    parameters: tuple[str, ...]
    name: str = ""
    meta: ProviderMeta | None = None
    """A provider's description, if it can be read."""
    group: str = ""
    is_block: bool = False


class Icons(NamedTuple):
    """Where a tool's icon is, for each theme: an address, or a path."""

    light: str = ""
    dark: str = ""

    @classmethod
    def among(cls, texts: Mapping[str, str]) -> "Icons":
        return cls(texts.get("icon", "").strip(), texts.get("iconDark", "").strip())


class FileOutline(NamedTuple):
    tools: tuple[ToolOutline, ...] = ()
    problem: Problem | None = None
    category: str = ""
    icons: Icons = Icons()
    """The category and the icons are those of the first tool."""
    sources: tuple[str, ...] = ()
    """What the tools reference outside the file, as it is written."""


def kind_of(tool: Tool) -> str:
    if tool.has(Directive.MODEL_PROVIDER):
        return ToolKind.MODEL_PROVIDER
    if is_provider(tool):
        return ToolKind.AUTH_PROVIDER
    if tool.body.kind is BodyKind.PROMPT and tool.has(Directive.CHAT):
        return ToolKind.AGENT
    return _BY_TYPE.get(tool.type) or tool.body.kind


def outline_tool(tool: Tool, path: Path, meta: ProviderMeta | None = None) -> ToolOutline:
    names = tuple(parameter.name for parameter in tool.parameters)
    description = " ".join(tool.description.split())
    return ToolOutline(
        title_of(tool, path), kind_of(tool), description, names, tool.name, meta, tool.group, tool.body.is_block
    )


def outline(document: Document, path: Path) -> FileOutline:
    problem = document.problem(path, document.diagnostics[0]) if document.diagnostics else None
    tools = []
    for tool in document.tools:
        meta = None
        try:
            meta = read_meta(document, tool) if is_provider(tool) else None
        except JsonError as error:
            problem = problem or Problem(path, meta_fault(error), document.line_of(error.offset))
        tools.append(outline_tool(tool, path, meta))
    if not tools:
        return FileOutline(problem=problem)
    metadata = document.tools[0].metadata
    own = tools[0].meta.texts if tools[0].meta else {}
    icons = Icons.among(own if own.get("icon") else metadata)
    category = " ".join(metadata.get("category", "").split())
    return FileOutline(tuple(tools), problem, category, icons, _sources(document))


def as_auth_provider(file: FileOutline) -> FileOutline:
    """The outline of a file that an index lists as an auth provider, whatever its first tool says of itself."""
    listed = [tool._replace(kind=ToolKind.AUTH_PROVIDER, meta=tool.meta or NO_META) for tool in file.tools[:1]]
    return file._replace(tools=(*listed, *file.tools[1:]))


def _sources(document: Document) -> tuple[str, ...]:
    written = sorted((each for _, each in written_in(document)), key=lambda each: each.directive in MODELS)
    references = (each.reference for each in written)
    return tuple(dict.fromkeys(each.source for each in references if document.index_named(each.target) is None))
