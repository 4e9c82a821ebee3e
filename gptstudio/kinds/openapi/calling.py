"""The steps of a call to an operation: make the request, add the secrets, send it."""

import asyncio
import os
from contextlib import nullcontext
from pathlib import Path
from urllib.parse import urlsplit

from gptstudio.kinds.openapi.arguments import request_for
from gptstudio.kinds.openapi.document import FOREIGN_NOTATION, operation_of
from gptstudio.kinds.openapi.operation import Operation
from gptstudio.kinds.openapi.request import Request, Secret
from gptstudio.kinds.openapi.security import AUTHORIZATION, key_needs, secrets_for
from gptstudio.kinds.openapi.sending import send
from gptstudio.kinds.openapi.servers import NoServerError, server_for, server_of_call
from gptstudio.language.schema import REQUEST_BODY
from gptstudio.library.program import LoadedTool
from gptstudio.runtime.approval import chooser_of
from gptstudio.runtime.bodies.http import addressed_daemon
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.events import SERVER
from gptstudio.runtime.needs import Need, NeedKind, Remedy, Setup
from gptstudio.runtime.outcome import NotStartedError
from gptstudio.secrets.files import is_secret_file


async def review_operation(context: CallContext) -> str | None:
    only_reads = context.tool.tool.hints.get("readOnlyHint")
    if only_reads and REQUEST_BODY not in context.arguments():
        return None
    *_, request = await _prepared(context)
    if only_reads and not _private_files(context, request):
        return None
    environment = context.run.environment.name
    return (f"In the environment '{environment}':\n" if environment else "") + request.described()


async def stakes_of(context: CallContext) -> str:
    *_, request = await _prepared(context)
    environment, files = context.run.environment.name, ", ".join(map(str, _private_files(context, request)))
    return " ".join(filter(None, [environment and f"in {environment}", files and f"with {files}"]))


async def call_operation(context: CallContext) -> None:
    operation, server, request = await _prepared(context)
    client = context.request.client
    if client and chooser_of(context) == client and (files := _private_files(context, request)):
        rule = "only files from the working folder or the workspace, and none that may hold secrets"
        raise NotStartedError(f"{files[0]} is not sent: an MCP client may send {rule}")
    context.output.attach(SERVER, {"host": urlsplit(server).netloc.rpartition("@")[2]})
    is_authorized = request.has_header(AUTHORIZATION)
    secrets = await secrets_for(context, context.tool, operation, server, is_authorized=is_authorized)
    if daemon := await addressed_daemon(context) if server == operation.default_server else None:
        request = request.at(daemon.address)
        secrets.append(Secret("header", "X-GPTScript-Daemon-Token", {"GPTSCRIPT_DAEMON_TOKEN": daemon.token}))
    with daemon.serving() if daemon else nullcontext():
        await send(context, operation, request._replace(secrets=(*request.secrets, *secrets)))


async def operation_needs(tool: LoadedTool, setup: Setup) -> list[Need]:
    if not (operation := operation_of(tool)):
        return []
    await asyncio.sleep(0)  # A thread for each of thousands would take longer than the work.
    try:
        server = server_for(tool.file.path, operation, setup)
    except NoServerError as error:
        remedy = Remedy.ENVIRONMENT if setup.environment.name else Remedy.USER
        advice = f"{str(error)[0].upper()}{str(error)[1:]}."
        return [Need(NeedKind.SERVER, f"for {tool.file.path.name}", False, remedy, tool.ref, advice, tool.file.path)]
    return await key_needs(tool, operation, server, setup)


async def _prepared(context: CallContext) -> tuple[Operation, str, Request]:
    """The operation, its server, and its request with no key yet."""
    tool = context.tool
    operation = await asyncio.to_thread(_usable_operation, tool)
    try:
        server = await server_of_call(context, operation)
        folders = context.folder, context.variables.workspace
        return operation, server, request_for(operation, server, context.arguments(), folders)
    except NoServerError as error:
        raise NotStartedError(str(tool.problem(f"'{tool.title}' cannot be sent: {error}"))) from None
    except ValueError as error:
        raise NotStartedError(f"{tool.title}: {error}") from None


def _private_files(context: CallContext, request: Request) -> list[Path]:
    """Those that lie outside the working folder and the workspace, or may hold secrets. A link counts by both names."""
    folders = [os.path.realpath(each) for each in (context.folder, context.variables.workspace) if request.files]
    real = {path: Path(os.path.realpath(path)) for path in request.files}
    return [
        target
        for path, target in real.items()
        if is_secret_file(path) or is_secret_file(target) or not any(map(target.is_relative_to, folders))
    ]


def _usable_operation(tool: LoadedTool) -> Operation:
    if not (operation := operation_of(tool)):
        raise NotStartedError(str(tool.body_problem(FOREIGN_NOTATION)))
    if operation.fault:
        raise NotStartedError(str(operation.fault.problem))
    return operation
