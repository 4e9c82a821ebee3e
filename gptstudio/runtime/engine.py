"""The engine, which starts runs and owns what outlasts them."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from gptstudio.config.config import Config
from gptstudio.library.files import INDEX_NAME, absolute, is_folder, registry_of
from gptstudio.library.program import LoadedTool
from gptstudio.library.server_tools import Listing, key_of
from gptstudio.library.sources import Sources
from gptstudio.runtime.accepting import accepted_arguments
from gptstudio.runtime.approval import Approvals
from gptstudio.runtime.bodies.daemon import start_daemon
from gptstudio.runtime.call import CallContext, Middleware, SdkServer
from gptstudio.runtime.credentials.gathering import saved_variables
from gptstudio.runtime.environment import starting_variables, with_secrets
from gptstudio.runtime.events import Call, Listener, Role
from gptstudio.runtime.kind import Kind
from gptstudio.runtime.loading import load
from gptstudio.runtime.outcome import NotStartedError
from gptstudio.runtime.output.call_output import Sink
from gptstudio.runtime.processes.process import uninterrupted
from gptstudio.runtime.questions.user import User
from gptstudio.runtime.request import RunRequest
from gptstudio.runtime.run import Run
from gptstudio.runtime.services import Services
from gptstudio.runtime.steps import Steps
from gptstudio.runtime.variables import inherited_variables, workspace_variables
from gptstudio.secrets.policy import secret_values

if TYPE_CHECKING:
    from gptstudio.runtime.models import ModelClient

Action = Callable[[CallContext, LoadedTool], Awaitable[None]]
"""What a run does with its tool, once that is loaded."""


async def call_tool(context: CallContext, tool: LoadedTool) -> None:
    input_ = context.request.whole_input()
    if gives_a_credential(tool) and tool.tool.body.text:
        from gptstudio.runtime.credentials.by_hand import run_alone

        await run_alone(context, tool, input_)
    else:
        await context.call(tool, input_, Role.RUN)


async def restart_daemon(context: CallContext, tool: LoadedTool) -> None:
    daemon = await start_daemon(context, tool, afresh=True)
    context.output.note(f"'{tool.title}' is running at {daemon.address}")


async def connect_server(context: CallContext, tool: LoadedTool) -> None:
    """Loading the run has connected to the block's server, so this only says so."""
    names = [each.name for each in context.run.listings.get(key_of(tool.file.path, tool.tool), Listing()).tools]
    context.output.note(f"'{tool.title}' is connected. Its tools: {', '.join(names) or 'none'}")


class Engine:
    def __init__(self, config: Config, kinds: Sequence[Kind], sdk: SdkServer) -> None:
        self.config = config
        self.services = Services(config, Sources(kinds))
        self.preparation: asyncio.Task[None] | None = None
        """Work on our own environment, which every run waits for."""
        by_body = {each.body: kind for kind in kinds for each in kind.bodies}
        self._steps = Steps(by_body)
        self._approvals = Approvals(by_body)
        self._sdk = sdk
        self._runs: set[Run] = set()
        self._scratch: TemporaryDirectory[str] | None = None

    @property
    def scratch(self) -> Path:
        """The workspace of the runs that name none. It lasts until `close`."""
        self._scratch = self._scratch or TemporaryDirectory(prefix="gptstudio-workspace-", ignore_cleanup_errors=True)
        return Path(self._scratch.name)

    def start(
        self,
        request: RunRequest,
        user: User,
        model_client: "ModelClient",
        *,
        listener: Listener = lambda _: None,
        sink: Sink = lambda _: None,
        action: Action = call_tool,
        middleware: Sequence[Middleware] = (),
    ) -> Run:
        """Begin a run. The sink gets the tool's standard output untouched; the events lead to a masked copy."""
        work = partial(self._perform, action, middleware)
        run = Run(request, user, model_client, self.services, listener, sink, work)
        self._runs.add(run)
        run.finished.add_done_callback(lambda _: self._runs.discard(run))
        return run

    def running(self, call: Call) -> Run | None:
        """The run that began with a call, while it is under way."""
        return next((run for run in self._runs if run.call is call), None)

    async def close(self) -> None:
        """End every run and every daemon."""
        for run in self._runs:
            run.stop()
        await asyncio.gather(*(run.finished for run in self._runs))
        await self.services.close()
        if self.preparation and self.preparation.cancel():
            await asyncio.wait([self.preparation])
        if self._scratch:
            self._scratch.cleanup()
        await self._sdk.close()

    async def _perform(self, action: Action, middleware: Sequence[Middleware], run: Run) -> None:
        request = run.request
        if self.preparation:
            await asyncio.wait([self.preparation])
        if not is_folder(request.folder):
            raise NotStartedError(f"the working folder {request.folder} does not exist")
        context = CallContext(run, self._steps, self._sdk)
        context.middleware = [self._approvals, *middleware]
        saved = await saved_variables(context, run.registry) if run.registry else {}
        inherited = self._inherited(request)
        if request.environment:
            from gptstudio.library.environment_files import find_environment

            root = run.registry.root if run.registry else registry_of(request.folder / INDEX_NAME)
            run.environment = await asyncio.to_thread(find_environment, root, request.environment, request.unsaved)
        variables = await starting_variables(run.environment, run.credentials, inherited, saved, request.variables)
        context.variables = run.scope.variables = await with_secrets(run, variables)
        run.secrets.add(chain(*map(_secrets_of, inherited.items() | context.variables.all().items())))
        if not run.sandbox_policy:
            return await self._act(action, context)
        from gptstudio.runtime.confining import confinement

        async with confinement(context, run.sandbox_policy):
            return await self._act(action, context)

    async def _act(self, action: Action, context: CallContext) -> None:
        run, request = context.run, context.request
        tool = await load(context, lambda resolver: resolver.find(request.tool, request.folder))
        run.title = tool.title
        if request.tool.name and request.tool.name.lower() == (tool.ref.name or "").lower():
            request = request._replace(tool=request.tool._replace(name=tool.ref.name))
        run.scope.request = request._replace(arguments=accepted_arguments(tool, request))
        run.type_input(tool.tool)
        try:
            await context.perform(lambda _: action(context, tool))
        finally:
            await uninterrupted(run.model_client.close())

    def _inherited(self, request: RunRequest) -> dict[str, str]:
        inherited = inherited_variables() | workspace_variables(self._workspace(request))
        if program := inherited.pop("GPTSCRIPT_BIN", "") or self.config.gptscript_program():
            inherited["GPTSCRIPT_BIN"] = program
        return inherited

    def _workspace(self, request: RunRequest) -> Path:
        if request.workspace:
            workspace = absolute(request.folder / request.workspace)
            workspace.mkdir(parents=True, exist_ok=True)
            return workspace
        return self.scratch


@lru_cache(maxsize=1024)
def _secrets_of(variable: tuple[str, str]) -> tuple[str, ...]:
    """Runs start with nearly the same variables, and there are many to search."""
    return tuple(secret_values([variable]))


def gives_a_credential(tool: LoadedTool) -> bool:
    """`Type:` is optional, so a tool's use in its own file tells too."""
    is_marked = tool.tool.type == "credential" or tool.tool.body.declares_credential
    return is_marked or tool.tool.name.lower() in tool.file.document.credential_targets
