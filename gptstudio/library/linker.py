"""The one graph of references. Each edge holds the tools that a reference stands for, or why it fails."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gptstudio.formats.problems import FileError
from gptstudio.language.dependencies import Dependency
from gptstudio.language.directives import MODELS, Directive
from gptstudio.language.references import Binding, Reference
from gptstudio.library.cycles import find_cycle
from gptstudio.library.files import is_gone, is_tool_file
from gptstudio.library.program import LoadedTool, ToolFile, reached
from gptstudio.library.resolver import NotFetchedError, Resolver, UnresolvedError, listed
from gptstudio.library.server_tools import NotConnectedError, is_block

CREDENTIAL_DIRECTIVES = (Directive.CREDENTIAL, Directive.SHARE_CREDENTIAL)
CHAIN_LIMIT = 100

Failure = UnresolvedError | FileError | NotFetchedError
Wanted = Callable[[Dependency], bool]
_Resolved = tuple[list[LoadedTool], Failure | None]


class MisuseError(UnresolvedError):
    """A reference's clauses cannot be read, or do not fit what it stands for."""


class BindingError(UnresolvedError):
    """A value after `with` has no parameter to go to."""


class Edge(NamedTuple):
    user: LoadedTool
    dependency: Dependency
    targets: list[LoadedTool]
    """An edge that fails may have these too, such as the tools of a faulty file: to be looked at, never run."""
    failure: Failure | None

    @property
    def reference(self) -> Reference:
        return self.dependency.reference

    @property
    def line(self) -> int:
        return self.user.file.document.line_of(self.reference.span.start)

    @property
    def onward(self) -> list[LoadedTool]:
        """What a run goes on to load: the targets, or the block whose server has yet to list them."""
        if isinstance(self.failure, NotConnectedError):
            return [self.failure.block]
        return [] if self.failure else self.targets

    @property
    def error(self) -> FileError | None:
        """What is wrong, with its file and line. To be not fetched or not connected yet is nothing wrong."""
        if isinstance(self.failure, UnresolvedError):
            about = "its model is from neither a service nor a provider: " * (self.dependency.directive in MODELS)
            return FileError(self.user.problem(f"{about}{self.failure}", self.reference.span.start))
        return None if isinstance(self.failure, NotFetchedError | NotConnectedError) else self.failure


class Graph:
    """One view of the disk, read as far as it is asked about. It never raises, runs or fetches."""

    def __init__(self, resolver: Resolver) -> None:
        self.resolver = resolver
        self._resolved: dict[Path, dict[str, _Resolved]] = {}

    def edges(self, tool: LoadedTool, wanted: Wanted = bool) -> list[Edge]:
        return [self.edge(tool, each) for each in filter(wanted, tool.dependencies) if not names_a_service(tool, each)]

    def edge(self, tool: LoadedTool, dependency: Dependency) -> Edge:
        known, target = self._resolved.setdefault(tool.file.path, {}), dependency.reference.target
        if target not in known:
            known[target] = self._resolve(dependency.reference, tool.file)
        targets, failure = known[target]
        fault = dependency.reference.fault
        return Edge(tool, dependency, targets, MisuseError(fault) if fault else failure or _misuse(dependency, targets))

    def link(self, tool: LoadedTool, wanted: Wanted = bool) -> list[Edge]:
        """Give a tool the links that sharing and running go by, and return its edges."""
        edges, tool.links, tool.is_linked = self.edges(tool, wanted), {}, True
        for _, (directive, reference, *_), targets, failure in edges:
            if directive and directive.has_references and not failure:
                tool.add_links(directive, reference, targets)
        return edges

    def link_all(self, roots: Iterable[LoadedTool], wanted: Wanted = bool) -> list[Edge]:
        """Link all that those tools lead to, and return the edges of each that was not linked before."""
        edges: list[Edge] = []

        def onward(tool: LoadedTool) -> list[LoadedTool]:
            edges.extend(own := [] if tool.is_linked else self.link(tool, wanted))
            return [target for edge in own for target in edge.onward]

        reached(roots, onward)
        return edges

    def written_in(self, paths: Iterable[Path], wanted: Wanted = bool) -> Iterator[Edge]:
        """Each reference of those files once. One that cannot be read has none."""
        for path in paths:
            with suppress(FileError):
                for tool in self.resolver.load(path):
                    yield from self.edges(tool, lambda each: wanted(each) and not each.is_inherited)

    def forget(self, path: Path) -> None:
        self.resolver.forget(path)
        self._resolved.pop(path, None)

    def _resolve(self, reference: Reference, file: ToolFile) -> _Resolved:
        try:
            targets = self.resolver.resolve(reference, file)
        except (UnresolvedError, FileError, NotFetchedError) as error:
            return [], error.with_traceback(None)
        except (OSError, ValueError):  # The system refuses even to look for such a name.
            return [], UnresolvedError(f"there is no tool or file named '{reference.source}'")
        return targets, None if targets[0].file.document is file.document else targets[0].file.error


def link(resolver: Resolver, root: LoadedTool) -> list[LoadedTool]:
    """Link all that a run of `root` needs, or raise what is wrong. Gives the blocks that must be connected first."""
    graph, unconnected, files_away = Graph(resolver), [], {root: 0}

    def onward(tool: LoadedTool) -> Iterator[LoadedTool]:
        for edge in graph.link(tool, lambda each: each.is_needed):
            if edge.failure and not edge.onward:
                raise edge.error or edge.failure
            for target in edge.onward:
                away = files_away[tool] + (target.file is not tool.file)
                if files_away.setdefault(target, away) > CHAIN_LIMIT:
                    cause = f"references lead from file to file more than the limit of {CHAIN_LIMIT} times"
                    raise FileError(tool.problem(cause, edge.reference.span.start))
                yield target
        try:
            for shared in resolver.share_server(tool) if is_block(tool.tool) else ():
                files_away.setdefault(shared, files_away[tool])
                yield shared
        except NotConnectedError:
            unconnected.append(tool)

    reached([root], onward)
    if cycle := find_cycle(root):
        raise FileError(cycle)
    return unconnected


def follow(resolver: Resolver, tool: LoadedTool, dependency: Dependency) -> LoadedTool:
    """The target of a reference that a run has left until it is used."""
    edge = Graph(resolver).edge(tool, dependency)
    if edge.failure:
        raise edge.error or edge.failure
    return edge.targets[0]


def names_a_service(tool: LoadedTool, dependency: Dependency) -> bool:
    """Whether `Model: x from NAME` can only mean a model service, which a user's settings name and no file does."""
    name = dependency.reference.target
    if dependency.directive not in MODELS or dependency.reference.tool or not re.fullmatch(r"\w[\w .-]*", name):
        return False
    return tool.file.document.index_named(name) is None and not is_tool_file(Path(name)) and is_gone(tool.folder / name)


def bound_parameter(binding: Binding, target: LoadedTool) -> str:
    """The parameter of `target` that a `with` value goes to."""
    names = [parameter.name for parameter in target.tool.parameters]
    if binding.parameter is None:
        if len(names) == 1:
            return names[0]
        raise BindingError(f"say which parameter of '{target.title}' gets {binding.value}, with 'as NAME'")
    for name in names:
        if name.strip().lower() == binding.parameter.lower():
            return name
    raise BindingError(f"'{target.title}' has no parameter '{binding.parameter}', only: {listed(names)}")


def _misuse(dependency: Dependency, targets: list[LoadedTool]) -> UnresolvedError | None:
    reference = dependency.reference
    if reference.alias and len(targets) > 1:
        return MisuseError(f"'{reference.tool}' matches several tools, which cannot share one alias")
    if dependency.directive in CREDENTIAL_DIRECTIVES:
        return None
    if reference.check is not None:
        return MisuseError("'checked with' is for credentials only")
    try:
        for binding in reference.bindings:
            for target in (each for each in targets if each.tool.parameters):
                bound_parameter(binding, target)
    except BindingError as error:
        return error
    return None
