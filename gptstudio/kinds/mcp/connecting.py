"""Connecting a run to the server of a block."""

import asyncio
import os
import sys
from collections.abc import Mapping
from pathlib import Path

from gptstudio.formats.json_text import JsonError
from gptstudio.kinds.mcp.block import ServerSettings, read_server, unknown_key
from gptstudio.kinds.mcp.server import Server, ServerRecipe, server_for
from gptstudio.library.files import absolute, is_folder
from gptstudio.library.program import LoadedTool
from gptstudio.library.server_tools import Listing
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.credentials.gathering import with_credentials
from gptstudio.runtime.needs import Need, Setup, program_need, variable_needs
from gptstudio.runtime.outcome import AbortError, NotStartedError
from gptstudio.runtime.processes.interpreter import find_program
from gptstudio.runtime.processes.process import Launch
from gptstudio.runtime.processes.tree import MARK_PREFIX
from gptstudio.runtime.supervisor import ProcessState
from gptstudio.runtime.threads import import_on_thread
from gptstudio.secrets.policy import secret_values

_LOCALE_AND_TEMPORARY = ("LANG", "LC_ALL", "TMPDIR")


async def list_tools(context: CallContext) -> Listing:
    """What a block's server offers. The block's credentials run first, and only this once in a run."""
    block, note = context.tool, (context.caller or context).output.note
    if (written := read_server(block.tool.body)).is_disabled:
        note(f"'{block.title}' is disabled in its block, so it has no tools.")
        return Listing()
    for key, _ in written.unknown_keys:
        note(f"'{block.title}': {unknown_key(key)}")
    variables = (await with_credentials(context, block, "", context.variables)).all()
    variables["GPTSCRIPT_TOOL_DIR"] = str(block.folder)
    await import_on_thread("gptstudio.kinds.mcp.connection")
    recipe = await asyncio.to_thread(_recipe, context, written, variables)
    unnamed = [("", text) for text in (recipe.settings.url, " ".join(recipe.settings.command))]
    context.secrets.add(secret_values([*recipe.settings.env, *recipe.settings.headers, *unnamed]))
    context.output.report_progress(0, None, f"Waiting for the MCP server '{block.title}' to answer")
    server = await connected(context, recipe)
    while server.remarks:
        note(f"'{block.title}': {server.remarks.pop(0)}")
    return server.listing_for(recipe.settings.tools)._replace(handle=recipe)


async def connected(context: CallContext, recipe: ServerRecipe) -> Server:
    """The recipe's server, ready for a call. One that cannot be had fails the run."""
    from gptstudio.kinds.mcp.streamable import SignInError

    server = await server_for(context.run, recipe)
    tokens = None
    if recipe.settings.url:  # Only a server at an address can ask to sign in, and OAuth is slow to import.
        await import_on_thread("gptstudio.kinds.mcp.signing_in")
        from gptstudio.kinds.mcp.signing_in import Tokens

        tokens = Tokens(context, server)
        await tokens.keep_fresh()
    while True:
        server.secrets.add(context.secrets.values)
        await server.ensure(recipe)
        if server.state is ProcessState.RUNNING:
            return server
        if not (tokens and isinstance(server.failure, SignInError) and await tokens.replace(server.failure.challenge)):
            raise AbortError(server.account(recipe.tool, server.ending))


async def block_needs(block: LoadedTool, setup: Setup) -> list[Need]:
    try:
        settings, variables = read_server(block.tool.body), setup.variables.all()
    except JsonError:  # Loading reports that.
        return []
    if settings.is_disabled:
        return []
    needs = list(variable_needs(block, settings.variables, variables))
    if settings.command and "${" not in (program := settings.command[0]):
        variables |= settings.env
        needs.append(
            await asyncio.to_thread(
                program_need, block, program, variables, absolute(settings.folder, setup.request.folder)
            )
        )
    return needs


def _recipe(context: CallContext, written: ServerSettings, variables: Mapping[str, str]) -> ServerRecipe:
    from gptstudio.kinds.mcp.connection import live

    block, folder = context.tool, context.folder
    try:
        settings = written.expanded(variables)
        launch = _launch(settings, variables, absolute(settings.folder, folder)) if settings.command else None
    except KeyError as error:
        cause = f"'{block.title}' needs the variable {error.args[0]}, which is not set"
        raise NotStartedError(str(block.body_problem(cause))) from None
    except NotStartedError as error:
        raise NotStartedError(str(block.body_problem(str(error)))) from None
    return ServerRecipe(block, settings, launch, context.request, live)


def _launch(settings: ServerSettings, variables: Mapping[str, str], folder: Path) -> Launch:
    from mcp.client.stdio import DEFAULT_INHERITED_ENV_VARS

    basics = {
        name: variables[name] for name in (*DEFAULT_INHERITED_ENV_VARS, *_LOCALE_AND_TEMPORARY) if name in variables
    }
    # A GPT Studio that started us finds our descendants by its mark.
    marks = {name: value for name, value in os.environ.items() if name.startswith(MARK_PREFIX)}
    own = basics | marks | {name.upper() if sys.platform == "win32" else name: value for name, value in settings.env}
    program, *arguments = settings.command
    if not is_folder(folder):
        raise NotStartedError(f'its "cwd", {folder}, is not a folder')
    if not program:
        raise NotStartedError('its "command" is empty')
    return Launch([find_program(program, own, folder), *arguments], folder, own)
