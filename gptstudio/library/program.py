"""A tool with its references resolved, and the rules by which tools share."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, overload
from urllib.parse import urlsplit

from gptstudio.formats.problems import FileError, Problem
from gptstudio.language.body import BodyKind
from gptstudio.language.dependencies import Dependency, dependencies_of
from gptstudio.language.directives import Directive
from gptstudio.language.document import Document, Tool
from gptstudio.language.provider_meta import VALIDATE, is_provider
from gptstudio.language.references import Reference
from gptstudio.library.remotes import fetched_folder
from gptstudio.library.tool_ref import ToolRef, title_of

DAEMON_DOMAIN = ".daemon.gptscript.local"

LINKING = [directive for directive in Directive if directive.has_references]
SHARING = [directive for directive in LINKING if directive.name.startswith("SHARE_")]
USING = [directive for directive in LINKING if directive not in SHARING]


class ToolFile(NamedTuple):
    path: Path
    document: Document
    address: str | None = None
    """Where the file was downloaded from, or the remote folder that it is a stand-in for."""

    @property
    def is_remote(self) -> bool:
        return bool(self.address) or self.path.is_relative_to(fetched_folder())

    @property
    def error(self) -> FileError | None:
        """The faults that keep all of its tools from running."""
        problems = [self.document.problem(self.address or self.path, fault) for fault in self.document.file_faults]
        return FileError(*problems) if problems else None


class Link(NamedTuple):
    reference: Reference
    target: "LoadedTool"


class LoadedTool:
    block: "LoadedTool | None" = None
    """The block, for a tool of a server."""
    is_linked = False

    def __init__(self, tool: Tool, file: ToolFile) -> None:
        self.tool = tool
        self.file = file
        self.links: dict[Directive, list[Link]] = {}

    @cached_property
    def dependencies(self) -> list[Dependency]:
        return dependencies_of(self.file.document, self.tool)

    @cached_property
    def identity(self) -> tuple[str, str]:
        """A value that is the same through edits, in each resolver, and by whichever link the file is reached."""
        return os.path.realpath(self.file.path), self.tool.name.lower()

    @property
    def line(self) -> int:
        return self.file.document.line_of(self.tool.start)

    @property
    def title(self) -> str:
        return title_of(self.tool, self.file.path)

    @property
    def ref(self) -> ToolRef:
        return ToolRef.of(self.file.address or self.file.path, self.tool)

    @property
    def folder(self) -> Path:
        return self.file.path.parent

    @property
    def is_chat(self) -> bool:
        return self.tool.body.kind is BodyKind.PROMPT and self.tool.has(Directive.CHAT)

    def problem(self, cause: str, offset: int | None = None) -> Problem:
        if not self.file.document.text:
            return Problem(self.file.address or self.file.path, cause)
        line = self.file.document.line_of(self.tool.start if offset is None else offset)
        return Problem(self.file.address or self.file.path, cause, line)

    def body_problem(self, cause: str) -> Problem:
        return self.problem(cause, self.tool.body.span.start)

    def provider(self) -> Tool | None:
        """The tool itself if it is a provider; for a `validate` tool, the provider beside it."""
        if is_provider(self.tool):
            return self.tool
        if self.tool.name.lower() == VALIDATE:
            providers = list(filter(is_provider, self.file.document.tools))
            return providers[0] if len(providers) == 1 else None
        return None

    def add_links(self, directive: Directive, reference: Reference, targets: list["LoadedTool"]) -> None:
        if directive is Directive.GLOBAL_TOOLS:  # These are for the others in their file.
            directive, targets = Directive.TOOLS, [target for target in targets if target is not self]
        self.links.setdefault(directive, []).extend(Link(reference, target) for target in targets)

    def linked(self, *directives: Directive) -> list[Link]:
        return [link for directive in directives for link in self.links.get(directive, ())] if self.links else []

    def context(self) -> list[Link]:
        return self._gather(Directive.CONTEXT, Directive.SHARE_CONTEXT, "context")

    def input_filters(self) -> list[Link]:
        return self._gather(Directive.INPUT_FILTER, Directive.SHARE_INPUT_FILTER, "input")

    def output_filters(self) -> list[Link]:
        return self._gather(Directive.OUTPUT_FILTER, Directive.SHARE_OUTPUT_FILTER, "output")

    def credentials(self) -> list[Link]:
        return _credentials(self.linked(Directive.CREDENTIAL))

    def shared_credentials(self) -> list[Link]:
        return _credentials(self.linked(Directive.SHARE_CREDENTIAL))

    def callable_tools(self) -> list[Link]:
        """What a model is offered, apart from agents."""
        sharers = dict.fromkeys(tool for link in self.linked(*USING) for tool in link.target._sharers())
        links = [
            (tool, link)
            for tool in (self, *sharers)
            for link in tool.linked(Directive.TOOLS if tool is self else Directive.SHARE_TOOLS)
        ]
        # A block gives its server's tools aliases, under which one that is also named would be offered again.
        named = {link.target for tool, link in links if link.target.block is not tool}
        kept = [link for tool, link in links if link.target.block is not tool or link.target not in named]
        unique = {(_identity(link), link.reference.alias): link for link in kept if is_callable(link.target.tool)}
        return list(unique.values())

    def shared_context(self) -> list[Link]:
        """The context that a tool gets by referencing this one."""
        return _unique(_shares(self._sharers(), Directive.SHARE_CONTEXT, "context"))

    def shared_tools(self) -> list[Link]:
        return _unique(link for tool in self._sharers() for link in tool.linked(Directive.SHARE_TOOLS))

    def handover(self) -> "LoadedTool | None":
        """The agent that runs in place of a tool with no body and no context."""
        agents = self.linked(Directive.AGENTS)
        return agents[0].target if agents and self.tool.body.kind is BodyKind.BUNDLE and not self.context() else None

    def called(self) -> "tuple[LoadedTool, str] | None":
        """The target of `#!sys.call TOOL WORDS`, and the words. A tool's name may hold spaces."""
        words = self.tool.body.command.split()
        named = self._by_name()
        for count in sorted({len(name.split()) for name in named}, reverse=True):
            if target := named.get(" ".join(words[:count]).lower()):
                return target, " ".join(words[count:])
        return None

    def daemon_name(self) -> str | None:
        """The NAME of `#!http://NAME.daemon.gptscript.local`."""
        try:
            host = urlsplit(self.tool.body.command).hostname or ""
        except ValueError:
            return None
        return host.removesuffix(DAEMON_DOMAIN) if host.endswith(DAEMON_DOMAIN) else None

    def daemon(self) -> "LoadedTool | None":
        name = self.daemon_name()
        target = self._by_name().get(name) if name else None
        return target if target and target.tool.body.kind is BodyKind.DAEMON else None

    def _by_name(self) -> dict[str, "LoadedTool"]:
        """What it references, by each name that its body may use, in lower case. The first reference wins."""
        return {
            name.lower(): target
            for reference, target in reversed(self.linked(*LINKING))
            for name in (reference.alias, reference.target, target.tool.name)
            if name
        }

    def _gather(self, direct: Directive, shared: Directive, type_: str) -> list[Link]:
        own = self.linked(direct) + _of_type(self.linked(Directive.TOOLS), type_)
        sharers = dict.fromkeys(tool for link in self.linked(*USING) for tool in link.target._sharers())
        return _unique([*own, *_shares(sharers, shared, type_)])

    def _sharers(self) -> list["LoadedTool"]:
        """Whatever this tool shares, through shares of shares, and then itself."""
        return [*(link.target for link in _reach(self.linked(*SHARING), SHARING)), self]


class FileTools(Sequence[LoadedTool]):
    """The tools of a file. Each is made when it is first asked for, so that one among thousands costs no more."""

    def __init__(self, file: ToolFile) -> None:
        self._file = file
        self._made: dict[int, LoadedTool] = {}

    def __len__(self) -> int:
        return len(self._file.document.tools)

    @overload
    def __getitem__(self, index: int) -> LoadedTool: ...
    @overload
    def __getitem__(self, index: slice) -> list[LoadedTool]: ...
    def __getitem__(self, index: int | slice) -> LoadedTool | list[LoadedTool]:
        if isinstance(place := range(len(self))[index], range):
            return [self[each] for each in place]
        if place not in self._made:
            self._made[place] = LoadedTool(self._file.document.tools[place], self._file)
        return self._made[place]


def is_callable(tool: Tool) -> bool:
    return not tool.body.only_shares and tool.type in ("", "tool", "agent")


def reached(roots: Iterable[LoadedTool], onward: Callable[[LoadedTool], Iterable[LoadedTool]]) -> list[LoadedTool]:
    """Those tools and all that they lead to, each once, the nearest first."""
    tools = list(dict.fromkeys(roots))
    seen = set(tools)
    for tool in tools:
        for target in onward(tool):
            if target not in seen:
                seen.add(target)
                tools.append(target)
    return tools


def _credentials(links: list[Link]) -> list[Link]:
    unique = {(_identity(link), link.reference.alias): link for link in _reach(links, [Directive.SHARE_CREDENTIAL])}
    return [link for link in unique.values() if link.target.tool.body.kind is not BodyKind.BUNDLE]


def _reach(links: list[Link], onward: list[Directive]) -> Iterator[Link]:
    """Each link, followed at once by those that its target leads on to. Rings end where they close."""
    entered: set[LoadedTool] = set()
    waiting = links[::-1]
    while waiting:
        link = waiting.pop()
        yield link
        if link.target not in entered:
            entered.add(link.target)
            waiting += link.target.linked(*onward)[::-1]


def _shares(sharers: Iterable[LoadedTool], shared: Directive, type_: str) -> Iterator[Link]:
    for tool in sharers:
        yield from tool.linked(shared)
        yield from _of_type(tool.linked(Directive.SHARE_TOOLS), type_)


def _of_type(links: list[Link], type_: str) -> list[Link]:
    return [link for link in links if link.target.tool.type == type_]


def _identity(link: Link) -> object:
    return link.target, link.reference.bindings, link.reference.passes_input


def _unique(links: Iterable[Link]) -> list[Link]:
    first: dict[object, Link] = {}
    for link in links:
        first.setdefault(_identity(link), link)
    return list(first.values())
