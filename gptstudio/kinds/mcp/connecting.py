"""Connecting a run to the server of a block."""

import asyncio
import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gptstudio.config.credential import Credential
from gptstudio.formats.json_text import JsonError
from gptstudio.formats.problems import FileError
from gptstudio.kinds.mcp.block import ServerSettings, read_server, unknown_key, variable_for
from gptstudio.kinds.mcp.client_files import ClientFile, project_folder
from gptstudio.kinds.mcp.server import Server, ServerRecipe, server_for
from gptstudio.language.body import read_body
from gptstudio.library.files import absolute, is_folder
from gptstudio.library.program import LoadedTool
from gptstudio.library.server_tools import Listing
from gptstudio.runtime.bodies import command
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.credentials.gathering import keep, with_credentials
from gptstudio.runtime.credentials.ownership import owner_of
from gptstudio.runtime.needs import Need, Setup, program_need, variable_needs
from gptstudio.runtime.outcome import AbortError, NotStartedError
from gptstudio.runtime.preparation import prepare
from gptstudio.runtime.processes.interpreter import find_program
from gptstudio.runtime.processes.process import Launch
from gptstudio.runtime.processes.tree import MARK_PREFIX
from gptstudio.runtime.questions.user import Field, Question
from gptstudio.runtime.supervisor import ProcessState
from gptstudio.runtime.threads import import_on_thread
from gptstudio.secrets.policy import secret_values

if TYPE_CHECKING:
    from gptstudio.kinds.mcp.signing_in import Tokens
    from gptstudio.kinds.mcp.streamable import SignInError

_LOCALE_AND_TEMPORARY = ("LANG", "LC_ALL", "TMPDIR")


async def list_tools(context: CallContext) -> Listing:
    """What a block's server offers. The block's credentials run first, and only this once in a run."""
    block, note = context.tool, (context.caller or context).output.note
    if (written := read_server(block.tool.body)).is_disabled:
        note(f"'{block.title}' is disabled in its block, so it has no tools.")
        return Listing()
    for key, _ in written.unknown_keys:
        note(f"'{block.title}': {unknown_key(key)}")
    variables = _places(block) | (await with_credentials(context, block, "", context.variables)).all()
    variables["GPTSCRIPT_TOOL_DIR"] = str(block.folder)
    variables |= await _inputs(context, written, variables)
    await import_on_thread("gptstudio.kinds.mcp.connection")
    recipe = await _recipe(context, written, variables)
    unnamed = [("", text) for text in (recipe.settings.url, " ".join(recipe.settings.command))]
    context.secrets.add(secret_values([*recipe.settings.env, *recipe.settings.headers, *unnamed]))
    context.output.report_progress(0, None, f"Waiting for the MCP server '{block.title}' to answer")
    server = await Connector(context, recipe).connected()
    while server.remarks:
        note(f"'{block.title}': {server.remarks.pop(0)}")
    return server.listing_for(recipe.settings.tools)._replace(handle=recipe)


class Connector:
    """The way to a recipe's server, for one connection or call."""

    def __init__(self, context: CallContext, recipe: ServerRecipe) -> None:
        self._context = context
        self._recipe = recipe
        self._tokens: Tokens | None = None

    async def connected(self) -> Server:
        """The server, ready for a call. One that cannot be had fails the run."""
        from gptstudio.kinds.mcp.streamable import SignInError

        server = await server_for(self._context.run, self._recipe)
        if server.token is not None and not self._tokens:
            await (await self._tokens_of(server)).keep_fresh()
        while True:
            server.secrets.add(self._context.secrets.values)
            await server.ensure(self._recipe)
            if server.state is ProcessState.RUNNING:
                return server
            if not (isinstance(server.failure, SignInError) and await self.answer(server, server.failure)):
                raise AbortError(server.account(self._recipe.tool, server.ending))

    async def answer(self, server: Server, refusal: "SignInError") -> bool:
        """Get the server a token that it has not refused yet, if there can be one."""
        return await (await self._tokens_of(server)).replace(refusal)

    async def _tokens_of(self, server: Server) -> "Tokens":
        if not self._tokens:
            await import_on_thread("gptstudio.kinds.mcp.signing_in")
            from gptstudio.kinds.mcp.signing_in import Tokens

            self._tokens = Tokens(self._context, server)
        return self._tokens


def script_of(block: LoadedTool) -> LoadedTool | None:
    settings = _settings_of(block)
    return _as_script(block, settings.command[0]) if settings.command and not settings.is_disabled else None


def _settings_of(block: LoadedTool) -> ServerSettings:
    try:
        return read_server(block.tool.body)
    except JsonError as error:
        raise FileError(block.problem(str(error), error.offset)) from None


async def block_needs(block: LoadedTool, setup: Setup) -> list[Need]:
    settings, variables = _settings_of(block), setup.variables.all()
    if settings.is_disabled:
        return []
    variables = _places(block) | variables
    asked = _declared_inputs(block)
    needs = list(variable_needs(block, [name for name in settings.variables if name not in asked], variables))
    if settings.command and "${" not in (program := settings.command[0]):
        variables |= settings.env
        if script := _as_script(block, program):
            return [*needs, *await asyncio.to_thread(list, command.needs(script, setup))]
        folder = _folder(block, settings, setup.request.folder)
        needs.append(await asyncio.to_thread(program_need, block, program, variables, folder))
    return needs


def _places(block: LoadedTool) -> dict[str, str]:
    """The variables that VS Code and its like define."""
    folder = block.folder if block.file.document.is_gpt else project_folder(block.file.path)
    places = {"workspaceFolder": folder, "workspaceFolderBasename": folder.name, "userHome": Path.home()}
    return {name: str(value) for name, value in places.items()} | {"pathSeparator": os.sep}


def _declared_inputs(block: LoadedTool) -> dict[str, dict[str, Any]]:
    document = block.file.document
    return (
        {variable_for(key): each for key, each in document.inputs.items()} if isinstance(document, ClientFile) else {}
    )


async def _inputs(context: CallContext, written: ServerSettings, variables: Mapping[str, str]) -> dict[str, str]:
    """The inputs of a VS Code file that no variable gives. They are asked for once, and kept as a credential."""
    block, store, declared = context.tool, context.run.credentials, _declared_inputs(context.tool)
    if not (wanted := [each for each in written.variables if each in declared and each not in variables]):
        return {}
    async with store.turn(name := f"inputs of {block.file.path}"):
        kept, users = await store.get(name), (owner_of(block.file.path),)
        values = dict(kept.env) if kept and kept.users == users else {}
        if fields := tuple(_field(each, declared[each]) for each in wanted if each not in values):
            message = f"{block.file.path.name} leaves these to you: {', '.join(each.name for each in fields)}"
            values |= await context.user.answer(Question(block.title, message, fields))
            await keep(context, name, Credential(values, users=users), says_so=True)
    context.secrets.add(values[each] for each in wanted if declared[each].get("password"))
    return {each: values[each] for each in wanted}


def _field(name: str, declared: dict[str, Any]) -> Field:
    choices = declared["options"] if isinstance(declared.get("options"), list) else []
    options = tuple(str(each.get("value", "") if isinstance(each, dict) else each) for each in choices)
    about, default = (str(declared.get(key) or "") for key in ("description", "default"))
    return Field(name, about, bool(declared.get("password")), options, default, is_required=True)


def _folder(block: LoadedTool, settings: ServerSettings, working: Path) -> Path:
    return absolute(settings.folder, working if block.file.document.is_gpt else project_folder(block.file.path))


def _as_script(block: LoadedTool, program: str) -> LoadedTool | None:
    """The tool whose packages a block's command gets. Another client's server gets none, as under that client."""
    if not (block.file.document.is_gpt and re.fullmatch(r"python(3(\.\d+)?)?|node", program)):
        return None
    return LoadedTool(block.tool._replace(body=read_body(f"#!{program}", block.tool.body.span)), block.file)


async def _recipe(context: CallContext, written: ServerSettings, variables: Mapping[str, str]) -> ServerRecipe:
    from gptstudio.kinds.mcp.connection import live

    block = context.tool
    try:
        settings = written.expanded(variables)
    except KeyError as error:
        cause = f"'{block.title}' needs the variable {error.args[0]}, which is not set"
        raise NotStartedError(str(block.body_problem(cause))) from None
    if not settings.command:
        return ServerRecipe(block, settings, None, context.request, live)
    script, own = _as_script(block, settings.command[0]), {**variables, **dict(settings.env)}
    added = (await prepare(context, script, own)).variables if script else {}
    try:
        launch = await asyncio.to_thread(_launch, settings, variables, added, _folder(block, settings, context.folder))
    except NotStartedError as error:
        raise NotStartedError(str(block.body_problem(str(error)))) from None
    return ServerRecipe(block, settings, launch, context.request, live, added)


def _launch(settings: ServerSettings, variables: Mapping[str, str], added: Mapping[str, str], folder: Path) -> Launch:
    from mcp.client.stdio import DEFAULT_INHERITED_ENV_VARS

    basics = {
        name: variables[name] for name in (*DEFAULT_INHERITED_ENV_VARS, *_LOCALE_AND_TEMPORARY) if name in variables
    }
    # A GPT Studio that started us finds our descendants by its mark.
    marks = {name: value for name, value in os.environ.items() if name.startswith(MARK_PREFIX)}
    own = basics | marks | {name.upper() if sys.platform == "win32" else name: value for name, value in settings.env}
    own |= added
    program, *arguments = settings.command
    if not is_folder(folder):
        raise NotStartedError(f'its "cwd", {folder}, is not a folder')
    if not program:
        raise NotStartedError('its "command" is empty')
    return Launch([find_program(program, own, folder), *arguments], folder, own)
