"""Which of the tools under some paths a client is offered."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from gptstudio.formats.problems import FileError, Problem
from gptstudio.kinds import SOURCES
from gptstudio.language.body import BodyKind
from gptstudio.language.directives import Directive
from gptstudio.library.collection import scan
from gptstudio.library.document_cache import DocumentCache
from gptstudio.library.linker import CREDENTIAL_DIRECTIVES, Graph
from gptstudio.library.local_copies import LocalCopies
from gptstudio.library.program import LINKING, LoadedTool, is_callable, reached
from gptstudio.library.resolver import Resolver, UnresolvedError
from gptstudio.library.server_tools import is_block
from gptstudio.mcp_server.scope import Scope

_CALLING = {Directive.TOOLS, Directive.GLOBAL_TOOLS, Directive.SHARE_TOOLS, Directive.AGENTS}


class Selection:
    """One reading of the disk. It never raises, runs or fetches."""

    def __init__(self, scope: Scope, copies: LocalCopies, documents: DocumentCache | None = None) -> None:
        self.problems: list[str] = []
        self._graph = Graph(Resolver(SOURCES, copies=copies, documents=documents))
        self._uses: defaultdict[LoadedTool, set[Directive | None]] = defaultdict(set)
        entries = scope.entries()
        chosen = scope.chosen(entries)
        self.entry_names = {entry.file: entry.name for entry in reversed([*chosen, *entries])}
        """The entry that lists each file, or else the first that shares a tool of it."""
        self.problems += scope.faults(entries)
        for path in scope.paths:
            self._scan(path, {entry.file for entry in entries}, {entry.file for entry in chosen})
        found = [tool for entry in chosen for tool in self._open(entry.file)]
        self.tools = [tool for tool in reached(found, self._shared_by) if self._is_offered(tool)]

    def _scan(self, path: Path, published: set[Path], chosen: set[Path]) -> None:
        collection = scan(SOURCES, path)
        passed_over = published - chosen
        self.problems += (str(problem) for problem in collection.problems if problem.path not in passed_over)
        # A file that is not served, such as a provider's, may still show that a tool is a credential.
        others = collection.files.keys() - chosen
        for edge in self._graph.written_in(others, lambda each: each.directive in CREDENTIAL_DIRECTIVES):
            for target in edge.targets:
                self._uses[target].add(edge.dependency.directive)

    def _open(self, file: Path) -> Sequence[LoadedTool]:
        try:
            return self._graph.resolver.open(str(file), file.parent)
        except FileError as error:
            self.problems += str(error).splitlines()
        except UnresolvedError as error:
            self.problems.append(str(Problem(file, str(error))))
        return []

    def _shared_by(self, tool: LoadedTool) -> Iterator[LoadedTool]:
        """The local tools that a tool shares. On the way this learns how each of its references is used."""
        for edge in self._graph.edges(tool):
            self.problems += str(edge.error or "").splitlines()
            directive = edge.dependency.directive
            for target in edge.targets if directive in LINKING else ():
                self._uses[target].add(directive)
                if directive is Directive.SHARE_TOOLS and not (edge.failure or target.file.is_remote):
                    self.entry_names.setdefault(target.file.path, self.entry_names[tool.file.path])
                    yield target

    def _is_offered(self, tool: LoadedTool) -> bool:
        if is_block(tool.tool):
            cause = f"'{tool.title}' is an MCP server itself, so it is left out: give it to the client directly"
            self.problems.append(str(tool.body_problem(cause)))
        if not is_callable(tool.tool) or tool.provider() or tool.tool.body.declares_credential:
            return False
        if tool.tool.body.kind in (BodyKind.DAEMON, BodyKind.BUILTIN):
            return False
        # `Type:` is optional, so its use tells too. Called directly, a credential tool would give its secret away.
        uses = self._uses[tool]
        return uses.isdisjoint(CREDENTIAL_DIRECTIVES) and not (uses and uses.isdisjoint(_CALLING))
