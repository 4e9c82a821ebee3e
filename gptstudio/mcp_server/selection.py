"""Which of the tools under some paths a client is offered."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gptstudio.formats.problems import FileError, Problem
from gptstudio.kinds import SOURCES
from gptstudio.language.body import BodyKind
from gptstudio.language.directives import Directive
from gptstudio.library.collection import scan
from gptstudio.library.files import INDEX_NAME
from gptstudio.library.linker import CREDENTIAL_DIRECTIVES, references_of, targets_of
from gptstudio.library.local_copies import LocalCopies
from gptstudio.library.program import LoadedTool, is_callable
from gptstudio.library.resolver import NotFetchedError, Resolver, UnresolvedError
from gptstudio.library.server_tools import NotConnectedError, is_block
from gptstudio.mcp_server.scope import Scope

_CALLING = {Directive.TOOLS, Directive.GLOBAL_TOOLS, Directive.SHARE_TOOLS, Directive.AGENTS}


class Selection:
    """One reading of the disk. It never raises, runs or fetches."""

    def __init__(self, scope: Scope, copies: LocalCopies) -> None:
        self.problems: list[str] = []
        self.sources: set[Path] = set()
        """The files and folders whose change could change it."""
        self._resolver = Resolver(SOURCES, copies=copies)
        self._uses: defaultdict[LoadedTool, set[Directive]] = defaultdict(set)
        entries = scope.entries()
        chosen = scope.chosen(entries)
        self.entry_names = {entry.file: entry.name for entry in reversed([*chosen, *entries])}
        """The entry that lists each file, or else the first that shares a tool of it."""
        self.problems += scope.faults(entries)
        for path in scope.paths:
            self._scan(path, {entry.file for entry in entries}, {entry.file for entry in chosen})
        found = [tool for entry in chosen for tool in self._open(entry.file)]
        self.tools = [tool for tool in self._with_shared(found) if self._is_offered(tool)]

    def _scan(self, path: Path, published: set[Path], chosen: set[Path]) -> None:
        collection = scan(SOURCES, path)
        self.sources |= {path, path / INDEX_NAME, *collection.folders, *collection.files}
        passed_over = published - chosen
        self.problems += (str(problem) for problem in collection.problems if problem.path not in passed_over)
        for file in collection.files.keys() - chosen:
            self._note_credentials(file)

    def _note_credentials(self, file: Path) -> None:
        """Note the credentials of a file that is not served, such as a provider's. Its faults do not matter here."""
        with suppress(FileError, NotFetchedError, UnresolvedError):
            for tool in self._resolver.open(str(file), file.parent):
                for directive in CREDENTIAL_DIRECTIVES:
                    for reference in tool.tool.references(directive):
                        for target in targets_of(self._resolver, tool, directive, reference):
                            self._uses[target].add(directive)

    def _open(self, file: Path) -> list[LoadedTool]:
        with self._noting_problems(file):
            return self._resolver.open(str(file), file.parent)
        return []

    def _with_shared(self, found: list[LoadedTool]) -> list[LoadedTool]:
        """Those tools and the local ones that they share. On the way it learns how each is used."""
        tools, seen = list(dict.fromkeys(found)), set(found)
        for tool in tools:
            for directive, reference in references_of(tool):
                with self._noting_problems(tool.file.path):
                    for target in targets_of(self._resolver, tool, directive, reference):
                        self._uses[target].add(directive)
                        if directive is Directive.SHARE_TOOLS and not (target in seen or target.file.is_remote):
                            tools.append(target)
                            seen.add(target)
                            self.sources.add(target.file.path)
                            self.entry_names.setdefault(target.file.path, self.entry_names[tool.file.path])
        return tools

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

    @contextmanager
    def _noting_problems(self, file: Path) -> Iterator[None]:
        try:
            yield
        except (NotFetchedError, NotConnectedError):
            pass  # A call will fetch it, or connect to it.
        except UnresolvedError as error:
            self.problems.append(str(Problem(file, str(error))))
        except FileError as error:
            self.problems += str(error).splitlines()
