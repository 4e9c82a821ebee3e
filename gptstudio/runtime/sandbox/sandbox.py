"""One run's sandbox: what it allows, and the checks on what our own process does for the run."""

import os
import re
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from copy import copy
from functools import partial
from pathlib import Path

from gptstudio.config.sandbox import HOST, READ, WRITE, Allowance, Policy
from gptstudio.formats.problems import FileError, Problem
from gptstudio.runtime.outcome import NotStartedError, RefusedHostError
from gptstudio.runtime.sandbox import variables as known
from gptstudio.runtime.sandbox.enclosure import Enclosure, Group, Ways, options_for
from gptstudio.runtime.sandbox.network import LOOPBACK
from gptstudio.runtime.sandbox.record import Record, paths_in, refusal_of
from gptstudio.runtime.sandbox.view import Access, View, is_too_wide
from gptstudio.storage.folders import cache_folder, fingerprint


class Sandbox:
    def __init__(
        self, program: str, policy: Policy, system: View, variables: Mapping[str, str], group: Group, record: Record
    ) -> None:
        """The variables are the run's own, with the shell's. A tool's must never decide what is shown."""
        self._program = program
        self.policy = policy
        self.group = group
        self.record = record
        self.variables = known.configured_indexes() | known.for_packages(variables)
        """What every process gets, beneath its own."""
        self._system = system
        self._system.show(*known.named_files(self.variables), *filter(None, [variables.get("GPTSCRIPT_BIN")]))
        self._tools = View()
        self._is_open = False
        self.sdk_ports: set[int] = set()
        self.view = self._system.copy()
        for kind, access in ((READ, Access.READ), (WRITE, Access.WRITE)):
            self.view.show(*policy.targets(kind), access=access)

    def show_workspace(self, folder: Path) -> None:
        self.view.show(folder, access=Access.WRITE)

    def show_tools(self, *places: Path) -> None:
        """Let the run read and prepare the tools in those folders, or files."""
        for view in (self.view, self._tools):
            view.show(*(place for place in places if not is_too_wide(place)))

    def check_read(self, path: Path) -> None:
        if not self.view.access(path):
            raise FileError(Problem(path, self._refuse(Allowance(READ, os.path.realpath(path)))))

    def check_write(self, path: Path) -> None:
        if not self.may_write(path):
            raise FileError(Problem(path, self._refuse(_to_write(path))))

    def check_host(self, host: str, port: int, may_be_private: bool = False, *, says_so: bool = False) -> None:
        """Raises `CallError`, which says how to allow the host."""
        if host == LOOPBACK and port in self.group.daemon_ports:
            return
        target = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        if not (self.policy.allows_host(host, port) or (self._is_open and not may_be_private)):
            raise RefusedHostError(self._refuse(Allowance(HOST, target), says_so=says_so))
        for record in self._records():
            record.reach(target)

    @asynccontextmanager
    async def enclosing(
        self, argv: Sequence[str], folder: Path, variables: Mapping[str, str], reads: Iterable[Path], port: int
    ) -> AsyncIterator[Enclosure]:
        """All that it takes to start one process inside. `port` is the one that it will serve, if it is a daemon."""
        view = self.view.copy()
        view.show(*reads)
        # Many clients pass a proxy by for the ports of their own machine.
        local = {port: host for host, port in self.policy.hosts() if port and host in (LOOPBACK, "localhost")}
        ways = Ways(self.sdk_ports, local, port, partial(self.check_host, says_so=True), self._is_open)
        async with AsyncExitStack() as cleanup:
            enclosure = Enclosure(ways, self.group, cleanup)
            enclosure.prepare(self._program, list(options_for(view, folder, {**self.variables, **variables})), argv)
            yield enclosure

    def for_fetching(self) -> "Sandbox":
        """The same with the network open, for an address that the user has agreed to."""
        other = copy(self)
        other._is_open = True
        return other

    def home_for(self, owner: Path) -> Path:
        """The home in which a file's tools are set up. With caches of its own, it cannot spoil another's packages."""
        return cache_folder() / "sandbox-1" / fingerprint(str(owner))

    def may_write(self, path: Path) -> bool:
        return self.view.access(path) is Access.WRITE

    def check_output(self, output: Path) -> None:
        """Set-up may write to its output, so a tool must not choose where that leads."""
        is_ours = Path(os.path.realpath(output)).is_relative_to(os.path.realpath(cache_folder()))
        if output.is_symlink() or not (is_ours or self._tools.access(output)):
            raise NotStartedError(f"the sandbox installs only in the run's own registry, and {output} is outside it")
        if not is_ours and self.may_write(output) and self.group.networks:
            cause = f"a running tool could put a link in place of {output}"
            raise NotStartedError(f"{cause}; to install there, run this tool once with that folder read-only")

    def for_set_up(
        self, owner: Path, output: Path, programs: Iterable[str], variables: Mapping[str, str], *, is_open: bool
    ) -> tuple["Sandbox", dict[str, str]]:
        """The sandbox and the variables in which `programs` fill `output`. It shows no file of the user's."""
        self.check_output(output)
        for each in (home := self.home_for(owner), output):
            each.mkdir(parents=True, exist_ok=True)
        variables = self.variables | known.without_logins(variables)
        other = copy(self)
        other._is_open, other.group, other.sdk_ports = is_open, Group(), set()
        other.group.records = self.group.records
        indexes = {Allowance(HOST, host) for host in known.named_hosts(variables)} if is_open else set()
        other.policy = Policy(self.policy.allowances | indexes)
        other.view = self._system.copy()
        other.view.show(*self._tools.paths(), *programs, *known.named_files(variables))
        other.view.show(home, output, access=Access.WRITE)
        return other, variables | {"HOME": str(home), "UV_LINK_MODE": "copy"}

    def explain(self, symptom: str) -> None:
        """Count as refused each file that a tool's error names, if the sandbox is why the tool missed it."""
        is_writing = re.search(r"(?i)read-only|EROFS|creat", symptom)
        # A shell names its script first.
        for path in map(Path, paths_in(symptom)[-1:] if is_writing else paths_in(symptom)):
            if is_writing and not self.may_write(path) and not (_is_ours(path) or is_too_wide(_to_write(path).target)):
                self._refuse(_to_write(path), says_so=True)
            elif os.path.exists(path) and not (self.view.access(path) or is_too_wide(path) or _is_ours(path)):  # noqa: PTH110
                self._refuse(Allowance(READ, os.path.realpath(path)), says_so=True)

    def _refuse(self, wanted: Allowance, *, says_so: bool = False) -> str:
        for record in self._records():
            record.refuse(wanted, says_so)
        return refusal_of(wanted)

    def _records(self) -> list[Record]:
        """A daemon or a server outlives its run, and then works for those that are under way."""
        return [self.record] if self.record in self.group.records else self.group.records


def _to_write(path: Path) -> Allowance:
    """Only what exists can be allowed, so a new file takes its folder."""
    real = Path(os.path.realpath(path))
    return Allowance(WRITE, str(next(filter(os.path.exists, (real, *real.parents)))))


def _is_ours(path: Path) -> bool:
    return path.is_relative_to("/dev") or path.is_relative_to("/proc")
