"""The HTTP server as a child of the window, which a team's calls then cannot slow down."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from gptstudio.mcp_server.configuration import Choice, http_configuration, program
from gptstudio.mcp_server.endpoint import ANNOUNCEMENT, TOKEN_VARIABLE
from gptstudio.mcp_server.scope import Scope
from gptstudio.runtime.outcome import CallError, Outcome
from gptstudio.runtime.output.call_output import CallOutput
from gptstudio.runtime.processes.process import Launch, run_process
from gptstudio.runtime.spool import Stream
from gptstudio.runtime.supervisor import ProcessState, Service


class Order(NamedTuple):
    choice: Choice
    port: int
    token: str
    folder: Path
    """The tools' working folder."""
    allows_actions: bool = False

    def launch(self) -> Launch:
        options = [f"--http={self.port}", *(["--allow-actions"] if self.allows_actions else [])]
        argv = [*program(), "mcp", *options, *self.choice.arguments()]
        return Launch(argv, self.folder, {**os.environ, TOKEN_VARIABLE: self.token})


class HttpChild(Service):
    kind = "HTTP server"
    _order: Order

    @property
    def title(self) -> str:
        return f"{Scope(self._order.choice.paths).name} over HTTP"

    @property
    def file(self) -> Path:
        return self._order.choice.paths[0]

    async def restart(self, order: Order | None = None) -> None:
        await self.stop()
        if not self.is_alive:  # Or else another restart has come first.
            self._order = order or self._order
            self.port, self.about = self._order.port, ""
            self.secrets.add([self._order.token])
            self._start()

    def configuration(self) -> str:
        return http_configuration(self._order.choice.paths, self.about, self._order.token)

    async def _live(self, output: CallOutput) -> None:
        def write(stream: Stream, data: bytes) -> None:
            output.write(stream, data)
            if self.state is ProcessState.STARTING and (
                url := re.search(rf"{ANNOUNCEMENT} (\S+/mcp)", self.last_words())
            ):
                self.about = url[1]
                self._become(ProcessState.RUNNING)

        raise CallError(Outcome.exited(await run_process(self._order.launch(), write)))
