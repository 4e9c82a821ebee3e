"""The tools of servers. They join the file of their block, once a run has connected to the server."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gptstudio.formats.problems import FileError
from gptstudio.language.body import Body, BodyKind
from gptstudio.language.directives import Directive
from gptstudio.language.document import Document, Tool
from gptstudio.language.references import Reference
from gptstudio.language.schema import Schema
from gptstudio.library.program import LoadedTool, is_callable
from gptstudio.library.sources import typed_tool
from gptstudio.library.tool_ref import ToolRef, title_of

BlockKey = tuple[Path, str]


class ListedTool(NamedTuple):
    kind: str
    """The kind of its body."""
    name: str
    description: str
    schema: Schema
    alias: str = ""
    needs_approval: bool = True
    hints: Mapping[str, bool] = {}
    output_schema: Schema | None = None
    target: str = ""
    """What its server knows it by."""
    is_shared: bool = True
    """Whether its block and a plain pattern give it. If not, it is for a reference that names it."""


class Listing(NamedTuple):
    """What a server says that it offers."""

    tools: tuple[ListedTool, ...] = ()
    instructions: str = ""
    handle: Any = None
    """What their kind needs to call these tools."""


class NotConnectedError(FileError):
    """A name or a pattern may stand for tools of a server, which only connecting can tell."""

    def __init__(self, block: LoadedTool) -> None:
        super().__init__(block.problem(f"the tools of '{block.title}' are not known until its server is connected"))
        self.block = block


class ServerTool(LoadedTool):
    def __init__(self, listed: ListedTool, block: LoadedTool) -> None:
        super().__init__(as_tool(listed, block.tool), block.file)
        self.listed = listed
        self.block: LoadedTool = block

    @property
    def ref(self) -> ToolRef:
        return super().ref._replace(
            name=name_in_file(self.tool.name, self.block.tool, self.file.path, self.file.document)
        )


def key_of(path: Path, block: Tool) -> BlockKey:
    return path, block.name.lower()


def is_block(tool: Tool) -> bool:
    return tool.body.is_block


def name_in_file(name: str, block: Tool, path: Path, document: Document) -> str:
    """A name that leads to a server's tool, and starts no other server on the way."""
    is_plain = block is next(filter(is_block, document.tools)) and document.index_named(name) is None
    return name if is_plain else f"{title_of(block, path)}/{name}"


def as_tool(listed: ListedTool, block: Tool) -> Tool:
    """A server's tool stands where its block does."""
    tool = typed_tool(listed.name, listed.description, listed.schema, Body(listed.kind, span=block.body.span))
    return tool._replace(span=block.span, start=block.start, hints=listed.hints)


def _blocks(own: Sequence[LoadedTool]) -> list[LoadedTool]:
    return [own[index] for index in own[0].file.document.server_indexes] if own else []


def _named(tools: Sequence[ServerTool], name: str) -> ServerTool | None:
    """A server's names are case-sensitive, so another spelling counts only where it can mean just one."""
    alike = [tool for tool in tools if tool.tool.name.lower() == name.lower()]
    return next((tool for tool in alike if tool.tool.name == name or len(alike) == 1), None)


class ServerTools:
    """The tools that one resolver knows servers to have. Each method takes the own tools of one file."""

    def __init__(self, listings: Mapping[BlockKey, Listing]) -> None:
        self._listings = listings
        self._tools: dict[LoadedTool, list[ServerTool]] = {}

    def of(self, block: LoadedTool) -> list[ServerTool]:
        """The tools of one server, which must be connected."""
        if block not in self._tools:
            self._tools[block] = [ServerTool(listed, block) for listed in self._listing(block).tools]
        return self._tools[block]

    def joining(self, own: Sequence[LoadedTool]) -> Iterator[ServerTool]:
        """The tools that join a file, server by server. Of several with one name, the first counts."""
        taken = set()
        for block in _blocks(own):
            for tool in self.of(block):
                if (name := tool.tool.name) not in taken and block.file.document.index_named(name) is None:
                    taken.add(name)
                    yield tool

    def open_to(self, own: Sequence[LoadedTool], pattern: str) -> list[ServerTool]:
        """The tools that a pattern may match. One that is not shared needs its prefix, as in `resource:*`."""
        prefixes = tuple(f"{each.partition(':')[0].strip()}:" for each in pattern.lower().split("|") if ":" in each)
        return [tool for tool in self.joining(own) if tool.listed.is_shared or tool.tool.name.startswith(prefixes)]

    def named(self, own: Sequence[LoadedTool], name: str) -> ServerTool | None:
        """The tool that is called `NAME`, or `BLOCK/NAME` whatever else has that name."""
        for block in _blocks(own):
            if name.lower().startswith(prefix := f"{block.title.lower()}/"):
                return _named(self.of(block), name[len(prefix) :])
        if own and own[0].file.document.index_named(name) is not None:
            return None
        return next(filter(None, (_named(self.of(block), name) for block in _blocks(own))), None)

    def known(self, own: Sequence[LoadedTool]) -> list[ServerTool]:
        """The tools that have been looked at so far."""
        return [tool for block in _blocks(own) for tool in self._tools.get(block, ())]

    def share(self, block: LoadedTool, own: Sequence[LoadedTool]) -> list[LoadedTool]:
        """Make a block the bundle of its server's tools and instructions. Gives the tools that it now shares."""
        place = block.tool.body.span
        rivals = {tool.tool.name.lower(): tool for tool in own if is_callable(tool.tool)}
        shared = [rivals.get(tool.tool.name.lower(), tool) for tool in self.of(block) if tool.listed.is_shared]
        for tool in shared:
            alias = tool.listed.alias if isinstance(tool, ServerTool) else None
            reference = Reference(place, place, (), tool.tool.name, alias=alias or None)
            block.add_links(Directive.SHARE_TOOLS, reference, [tool])
        if instructions := self._listing(block).instructions:
            name, body = f"{block.title} instructions", Body(BodyKind.ECHO, f"\n{instructions}", place)
            context = Tool(start=block.tool.start, values={Directive.NAME: name}, body=body)
            block.add_links(
                Directive.SHARE_CONTEXT, Reference(place, place, (), name), [LoadedTool(context, block.file)]
            )
        return shared

    def _listing(self, block: LoadedTool) -> Listing:
        if (listing := self._listings.get(key_of(block.file.path, block.tool))) is None:
            raise NotConnectedError(block)
        return listing
