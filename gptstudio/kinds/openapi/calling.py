"""The steps of a call to an operation: make the request, add the secrets, send it."""

import asyncio
from contextlib import nullcontext

from gptstudio.kinds.openapi.arguments import request_for
from gptstudio.kinds.openapi.document import FOREIGN_NOTATION, operation_of
from gptstudio.kinds.openapi.operation import Operation
from gptstudio.kinds.openapi.request import Request, Secret
from gptstudio.kinds.openapi.security import AUTHORIZATION, secrets_for
from gptstudio.kinds.openapi.sending import send
from gptstudio.library.program import LoadedTool
from gptstudio.runtime.bodies.http import addressed_daemon
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.outcome import NotStartedError


async def review_operation(context: CallContext) -> str | None:
    if context.tool.tool.hints.get("readOnlyHint"):
        return None
    return (await _prepared(context))[1].described()


async def call_operation(context: CallContext) -> None:
    operation, request = await _prepared(context)
    secrets = await secrets_for(context, context.tool, operation, is_authorized=request.has_header(AUTHORIZATION))
    if daemon := await addressed_daemon(context):
        request = request.at(daemon.address)
        secrets.append(Secret("header", "X-GPTScript-Daemon-Token", {"GPTSCRIPT_DAEMON_TOKEN": daemon.token}))
    with daemon.serving() if daemon else nullcontext():
        await send(context, request._replace(secrets=(*request.secrets, *secrets)))


async def _prepared(context: CallContext) -> tuple[Operation, Request]:
    operation = await asyncio.to_thread(_usable_operation, context.tool)
    try:
        return operation, request_for(operation, context.arguments())
    except ValueError as error:
        raise NotStartedError(f"{context.tool.title}: {error}") from None


def _usable_operation(tool: LoadedTool) -> Operation:
    if not (operation := operation_of(tool)):
        raise NotStartedError(str(tool.body_problem(FOREIGN_NOTATION)))
    if operation.fault:
        raise NotStartedError(str(operation.fault.problem))
    if cause := operation.server_fault:
        raise NotStartedError(str(tool.problem(f"'{tool.title}' cannot be sent: {cause}")))
    return operation
