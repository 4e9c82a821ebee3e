"""A body that is a daemon, `#!sys.daemon`, and posting a call's input to one or to any other address."""

import json
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from functools import partial

from gptstudio.language.body import BodyKind
from gptstudio.library.files import registry_of
from gptstudio.library.program import LoadedTool
from gptstudio.library.server_tools import key_of
from gptstudio.runtime import web
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.credentials.gathering import saved_variables, with_credentials
from gptstudio.runtime.daemons import Daemon, DaemonRecipe
from gptstudio.runtime.inputs import arguments_of, json_object
from gptstudio.runtime.outcome import CallError, NotStartedError
from gptstudio.runtime.output.collector import RESULT_LIMIT
from gptstudio.runtime.preparation import prepare
from gptstudio.runtime.spool import Stream
from gptstudio.runtime.variables import Variables, to_bytes


async def run(context: CallContext) -> None:
    tool = context.tool
    variables = context.body_variables()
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
    base = base.for_tool(tool)
    try:
        return await _ready(context, tool, await with_credentials(context, tool, "", base), lent, afresh=afresh)
    except CallError:
        if base.withholding_note and not context.variables.fetched_from:
            context.output.note(base.withholding_note)
        raise


async def _ready(
    context: CallContext, tool: LoadedTool, own: Variables, lent: dict[str, str], *, afresh: bool = False
) -> Daemon:
    run = context.run
    if not context.sandbox:  # There, each workspace has daemons of its own.
        own = own.in_workspace(context.request.daemon_workspace)
    admit = partial(context.sdk.admitted, context, tool, own)
    recipe = DaemonRecipe(tool, own, lent, await prepare(context, tool, own.all()), context.request, admit)
    daemon = run.services.supervisor.get(Daemon, key_of(tool.file.path, tool.tool), recipe, run.environment)
    if afresh:
        await daemon.stop()
    await daemon.make_ready(recipe, context.secrets)
    context.sdk.serve(daemon.token, context)
    return daemon


async def post_input(context: CallContext, address: str, variables: Mapping[str, str], daemon: Daemon | None) -> None:
    if daemon:  # A fetched daemon can ask for variables by name.
        withheld = context.variables.for_tool(daemon.recipe.tool).withheld.keys() - context.variables.given.keys()
        variables = {name: value for name, value in variables.items() if name not in withheld}
    content = context.input
    if isinstance(body := arguments_of(content).get("body"), str):
        content = body
    headers = [
        ("Content-Type", "text/plain" if json_object(content) is None else "application/json"),
        ("X-GPTScript-Tool-Name", context.tool.tool.name),
        *([("X-GPTScript-Daemon-Token", daemon.token)] if daemon else []),
        *(("X-GPTScript-Env", f"{name}={variables[name]}") for name in _sent_variables(variables, daemon)),
    ]
    for _, value in headers:
        if any(character in value for character in "\r\n\0"):
            raise CallError(f"{value.partition('=')[0]} holds a line break, which an HTTP header cannot")
    encoded = [(name.encode(), to_bytes(value.strip())) for name, value in headers]
    with daemon.serving() if daemon else nullcontext():
        await _post(context, address, to_bytes(content), encoded)


async def _post(context: CallContext, address: str, content: bytes, headers: list[tuple[bytes, bytes]]) -> None:
    async with web.request("POST", address, content, headers, follow=False) as response:
        await web.check_status(response)
        if response.headers.get("content-type", "").startswith("application/json"):
            context.output.write(Stream.STDOUT, _unquoted(await web.read_whole(response, RESULT_LIMIT)))
        else:
            async for chunk in web.chunks(response):
                context.output.write(Stream.STDOUT, chunk)


def _sent_variables(variables: Mapping[str, str], daemon: Daemon | None) -> list[str]:
    requested = daemon.recipe.tool.tool.metadata.get("requestedEnvVars", "") if daemon else ""
    names = _items(requested) + _items(variables.get("GPTSCRIPT_HTTP_ENV", ""))
    prefixes = ("GPTSCRIPT_WORKSPACE_", *_items(variables.get("GPTSCRIPT_HTTP_ENV_PREFIX", "")))
    return sorted(name for name in variables if name in names or name.startswith(prefixes))


def _items(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _unquoted(data: bytes) -> bytes:
    if data.lstrip().startswith(b'"'):
        with suppress(ValueError):
            return to_bytes(json.loads(data))
    return data
