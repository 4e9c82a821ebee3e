"""Daemons: tools that are HTTP servers, started when first needed and then reused."""

import asyncio
import os
import socket
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from gptstudio.library.program import LoadedTool
from gptstudio.runtime import web
from gptstudio.runtime.input_secrets import secret_arguments
from gptstudio.runtime.outcome import CallError, Outcome
from gptstudio.runtime.output.call_output import CallOutput
from gptstudio.runtime.processes.interpreter import split_line
from gptstudio.runtime.processes.launch import Prepared, launch_of, with_true_lines
from gptstudio.runtime.processes.process import Process, running
from gptstudio.runtime.request import RunRequest
from gptstudio.runtime.supervisor import ManagedProcess, ProcessState
from gptstudio.runtime.variables import Variables
from gptstudio.secrets.masking import Secrets

READY_SECONDS = 120


class DaemonRecipe(NamedTuple):
    tool: LoadedTool
    own: Variables
    """The daemon's variables, with its own credentials."""
    lent: Mapping[str, str]
    """The credentials of those who call it."""
    prepared: Prepared
    request: RunRequest
    admit: Callable[[Secrets, str], AbstractAsyncContextManager[Mapping[str, str]]]
    """Admits the daemon, by its secrets and its token, to the server for SDKs and questions."""

    @property
    def variables(self) -> dict[str, str]:
        return self.own._replace(given={**self.lent, **self.own.given}).for_body(self.tool, "")

    @property
    def folder(self) -> Path:
        return self.request.folder

    def command(self) -> list[str]:
        return split_line(self.tool.tool.body.command, self.variables)

    def configuration(self) -> object:
        return self.tool.tool.body.text, {**self.own.given, **self.prepared.variables}, self.lent


class Daemon(ManagedProcess[DaemonRecipe]):
    kind = "Daemon"

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.token = ""
        self._lent: dict[str, str] = {}
        self._arguments: set[str] = set()
        """The secrets that were only some run's arguments. The log masks them, and other runs do not."""

    @property
    def address(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    async def make_ready(self, recipe: DaemonRecipe, secrets: Secrets) -> None:
        """Have the daemon running for a run with those secrets. Each learns the other's."""
        self.secrets.add(secrets.values)
        self._arguments.update(secret_arguments(recipe.request))
        self._lent |= recipe.lent  # A caller with no credentials of its own is content with those of another.
        await self.ensure(recipe._replace(lent=dict(self._lent)))
        if self.state is not ProcessState.RUNNING:
            raise CallError(f"the daemon '{recipe.tool.title}' {self.ending}\n{self.last_words()}".strip())
        secrets.add(self.secrets.values - (self._arguments - set(self.recipe.variables.values())))

    def _start(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.token, self.about = os.urandom(24).hex(), self.address
        super()._start()

    async def _live(self, output: CallOutput) -> None:
        tool, _, _, prepared, request, admit = self.recipe
        own = {"PORT": str(self.port), "GPTSCRIPT_PORT": str(self.port), "GPTSCRIPT_DAEMON_TOKEN": self.token}
        async with admit(self.secrets, self.token) as addresses:
            with (
                launch_of(tool, {**self.recipe.variables, **own, **addresses}, prepared, request.folder) as launch,
                with_true_lines(tool, launch, output.write) as write,
            ):
                async with running(launch._replace(port=self.port), write, stdin=None) as process:
                    raise CallError(Outcome.exited(await self._serve(process)))

    async def _serve(self, process: Process) -> int:
        exited = asyncio.create_task(process.wait())
        ready = asyncio.create_task(self._until_ready())
        try:
            await asyncio.wait([exited, ready], timeout=READY_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            if ready.done():
                self._become(ProcessState.RUNNING)
            elif not exited.done():
                raise CallError(
                    f"GET {self.recipe.tool.tool.body.ready_path} did not answer 200 within {READY_SECONDS} s"
                )
            return await exited
        finally:
            exited.cancel()
            ready.cancel()
            await asyncio.wait([exited, ready])

    async def _until_ready(self) -> None:
        pause = 0.02
        while True:
            with suppress(CallError):
                async with web.request("GET", self.address + self.recipe.tool.tool.body.ready_path) as response:
                    if response.status_code == 200:
                        return
            await asyncio.sleep(pause)
            pause = min(pause * 1.3, 0.5)
