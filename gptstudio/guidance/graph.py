"""Two views of what a tool leads to: the rows of the Graph pane, and the members of a bundle."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from gptstudio.formats.spans import NOWHERE
from gptstudio.language.directives import Directive
from gptstudio.language.document import Tool
from gptstudio.language.references import Reference
from gptstudio.library.linker import Graph
from gptstudio.library.program import SHARING, LoadedTool
from gptstudio.library.remotes import find_remote
from gptstudio.library.server_tools import is_block

ROW_LIMIT = 150


@dataclass(eq=False)
class GraphRow:
    title: str
    tool: LoadedTool | None
    """The row's tool, or None for a reference that leads nowhere or has not been fetched."""
    depth: int = 0
    users: dict["GraphRow", list[str]] = field(default_factory=dict)
    """Each tool that leads to this one, and by which directives. The row is below the first, unless it is the root."""
    below: list["GraphRow"] = field(default_factory=list)

    @property
    def other_users(self) -> list["GraphRow"]:
        return list(self.users)[1 if self.depth else 0 :]

    @property
    def edge(self) -> str:
        """The directives that lead to this row's tool."""
        return ", ".join(dict.fromkeys(label for labels in self.users.values() for label in labels))

    def flattened(self) -> Iterator["GraphRow"]:
        yield self
        for row in self.below:
            yield from row.flattened()


def graph_rows(graph: Graph, root: LoadedTool) -> list[GraphRow]:
    """The rows for `root` and all that it uses. A tool with several users is below the one nearest to the root."""
    rows: dict[object, GraphRow] = {root.identity: GraphRow(root.title, root)}
    waiting = list(rows.values())
    for user in waiting:
        for label, key, title, target in _targets(graph, user.tool) if user.tool else ():
            if key not in rows and len(rows) <= ROW_LIMIT:
                rows[key] = GraphRow(title, target, user.depth + 1)
                user.below.append(rows[key])
                waiting.append(rows[key])
            if key in rows:
                rows[key].users.setdefault(user, []).append(label)
    return list(waiting[0].flattened())


def _targets(graph: Graph, tool: LoadedTool) -> Iterator[tuple[str, object, str, LoadedTool | None]]:
    """The label, the key, the title and the tool of each row that a tool leads to."""
    for edge in graph.edges(tool):
        dependency, targets = edge.dependency, [] if edge.failure else edge.targets
        yield from ((dependency.label, target.identity, target.title, target) for target in targets)
        if not targets:
            written, is_remote = dependency.reference.target, find_remote(dependency.reference.source)
            yield dependency.label, written if is_remote else (tool.file.path, written), written, None


class Member(NamedTuple):
    title: str
    tool: LoadedTool | None
    """None for a reference that leads nowhere or has not been fetched."""
    is_context: bool = False


def members_of(graph: Graph, bundle: LoadedTool) -> list[Member]:
    """The tools and the context that a prompt gets from `Tools: BUNDLE`. A server's block stands for its tools."""
    edges = graph.link_all([bundle], lambda each: each.directive in SHARING)
    prompt = LoadedTool(Tool(), bundle.file)
    prompt.add_links(Directive.TOOLS, Reference(NOWHERE, NOWHERE, (), bundle.title), [bundle])
    members = [Member(reference.alias or tool.title, tool) for reference, tool in prompt.callable_tools()]
    members += (Member(tool.title, tool) for edge in edges for tool in edge.onward if is_block(tool.tool))
    members += (Member(edge.reference.target, None) for edge in edges if not edge.onward)
    members += (Member(tool.title, tool, is_context=True) for _, tool in prompt.context())
    return [member for member in dict.fromkeys(members) if member.tool is not bundle]
