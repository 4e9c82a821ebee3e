"""A body that is a daemon: `#!sys.daemon`. Calling it posts the input to its path."""

from functools import partial

from gptstudio.language.body import BodyKind
from gptstudio.library.files import registry_of
from gptstudio.library.program import LoadedTool
from gptstudio.library.server_tools import key_of
from gptstudio.runtime.bodies.posting import post_input
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.credentials.gathering import saved_variables, with_credentials
from gptstudio.runtime.daemons import Daemon, DaemonRecipe
from gptstudio.runtime.outcome import NotStartedError
from gptstudio.runtime.preparation import prepare
from gptstudio.runtime.variables import Variables


async def run(context: CallContext) -> None:
    tool = context.tool
    variables = context.variables.for_body(tool, context.input, context.context_text)
    daemon = await _ready(context, tool, context.variables, {})
    await post_input(context, daemon.address + tool.tool.body.ready_path, variables, daemon)


async def start_daemon(context: CallContext, tool: LoadedTool, *, afresh: bool = False) -> Daemon:
    """Have another tool's daemon ready for this call, with the daemon's own credentials and those of the call."""
    if tool.tool.body.kind is not BodyKind.DAEMON:
        raise NotStartedError(str(tool.problem(f"'{tool.title}' cannot start: its body is not '#!sys.daemon'")))
    run, root = context.run, registry_of(tool.file.path)
    base = context.scope.variables
    lent = dict(context.variables.given.items() - base.given.items())
    if not (run.registry and run.registry.root == root):
        saved = await saved_variables(context, run.services.config.registry(root))
        base = base.giving(run.environment.beneath(saved))
    return await _ready(context, tool, await with_credentials(context, tool, "", base), lent, afresh=afresh)


async def _ready(
    context: CallContext, tool: LoadedTool, own: Variables, lent: dict[str, str], *, afresh: bool = False
) -> Daemon:
    run = context.run
    admit = partial(context.sdk.admitted, context, tool, own)
    recipe = DaemonRecipe(tool, own, lent, await prepare(context, tool, own.all()), context.request, admit)
    daemon = run.services.supervisor.get(Daemon, key_of(tool.file.path, tool.tool), recipe, run.environment)
    if afresh:
        await daemon.stop()
    await daemon.make_ready(recipe, context.secrets)
    context.sdk.serve(daemon.token, context)
    return daemon
