"""Starting one process in bubblewrap, which waits with the command until we have joined up its network."""

import asyncio
import json
import os
import socket
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, ExitStack
from pathlib import Path
from typing import NamedTuple

from gptstudio.runtime.outcome import NotStartedError
from gptstudio.runtime.sandbox.bubblewrap import ISOLATION
from gptstudio.runtime.sandbox.kernel import file_in_memory
from gptstudio.runtime.sandbox.network import LOOPBACK, Network, Streams
from gptstudio.runtime.sandbox.record import Record
from gptstudio.runtime.sandbox.view import View

_PROXY_PORT = 31280
"""Below the ports that the system hands out, so it is no daemon's."""
_PROXY = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), f"http://{LOOPBACK}:{_PROXY_PORT}")
_OWN_VARIABLES = _PROXY | {"NO_PROXY": "", "no_proxy": "", "NODE_USE_ENV_PROXY": "1", "TMPDIR": "/tmp"}


class Ways(NamedTuple):
    """The ways in and out of a process's network."""

    sdk_ports: set[int]
    local: Mapping[int, str]
    """The ports of the machine that the user has allowed, each with the name that it was allowed by."""
    served: int
    """The port on which it is to be reached, or 0."""
    check: Callable[[str, int, bool], None]
    is_open: bool


class Group:
    """What the runs of one policy and one set of folders share, as they share their daemons and servers."""

    def __init__(self) -> None:
        self.networks: set[Network] = set()
        self.daemon_ports: set[int] = set()
        self.records: list[Record] = []
        """Those of the runs that are under way."""


class Enclosure:
    def __init__(self, ways: Ways, group: Group, cleanup: AsyncExitStack) -> None:
        self._ways = ways
        self._group = group
        self._cleanup = cleanup
        self._ours, self._theirs = map(cleanup.enter_context, socket.socketpair())
        self._ours.setblocking(False)
        self._handed_over = cleanup.enter_context(ExitStack())
        self.argv: list[str] = []
        self.descriptors: list[int] = []
        """The files that bubblewrap must inherit."""

    def prepare(self, program: str, options: Sequence[str], argv: Sequence[str]) -> None:
        """The options hold the variables. As bubblewrap's own, LD_PRELOAD would run a tool's code outside."""
        if any("\0" in each for each in options):
            raise NotStartedError("the command or its variables cannot be passed on: embedded null byte")
        self.descriptors = [
            file_in_memory(b"".join(os.fsencode(each) + b"\0" for each in options)),
            self._theirs.detach(),
        ]
        self.descriptors.append(os.dup(self.descriptors[1]))
        for each in self.descriptors:
            self._handed_over.callback(os.close, each)
        listed, info, block = map(str, self.descriptors)
        self.argv = [program, "--args", listed, "--info-fd", info, "--block-fd", block, "--", *argv]

    async def release(self) -> None:
        """Call this once bubblewrap has started. If that fails by itself, it says why on standard error."""
        self._handed_over.close()
        info = b""
        while not info.rstrip().endswith(b"}"):
            if not (more := await asyncio.get_running_loop().sock_recv(self._ours, 4096)):
                return
            info += more
        try:
            self._connect(Network(json.loads(info)["child-pid"]))
            self._ours.send(b".")
        except (FileNotFoundError, ProcessLookupError, BrokenPipeError):
            return
        except OSError as error:
            raise NotStartedError(f"the sandbox cannot start: {error}") from None

    def _connect(self, network: Network) -> None:
        async def proxy(client: Streams) -> None:
            from gptstudio.runtime.sandbox.proxy import serve  # Most tools never call out.

            await serve(network, ways.check, ways.is_open, client)

        def may_pass(port: int) -> bool:
            """A daemon's port may be another program's once the daemon has ended."""
            if port in ways.local:
                ways.check(ways.local[port], port, True)
            return port in ways.local or port in ways.sdk_ports or port in group.daemon_ports

        ways, group = self._ways, self._group
        self._cleanup.push_async_callback(network.close)
        network.serve(_PROXY_PORT, proxy)
        if ways.served:
            network.publish(ways.served)
            group.daemon_ports.add(ways.served)
            self._cleanup.callback(group.daemon_ports.discard, ways.served)
            for other in group.networks:
                other.forward(ways.served, group.daemon_ports.__contains__)
        for port in (*ways.sdk_ports, *ways.local, *group.daemon_ports):
            network.forward(port, may_pass)
        group.networks.add(network)
        self._cleanup.callback(group.networks.discard, network)


def options_for(view: View, folder: Path, variables: Mapping[str, str]) -> Iterator[str]:
    yield from ISOLATION
    yield from view.mounts()
    if not view.access(folder):
        yield from ("--dir", os.path.realpath(folder))
    # Root could otherwise set the kernel's parameters, even with no capability.
    yield from ("--remount-ro", "/proc", "--remount-ro", "/", "--chdir", os.path.realpath(folder))
    for pair in {**variables, **_OWN_VARIABLES}.items():
        yield from ("--setenv", *pair)
