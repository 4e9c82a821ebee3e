"""The steps of a call to an operation: make the request, have it approved, add the secrets, send it."""

import asyncio
from contextlib import nullcontext

from gptstudio.kinds.openapi.arguments import request_for
from gptstudio.kinds.openapi.document import operation_of
from gptstudio.kinds.openapi.operation import Operation
from gptstudio.kinds.openapi.request import Secret
from gptstudio.kinds.openapi.security import AUTHORIZATION, secrets_for
from gptstudio.kinds.openapi.sending import send
from gptstudio.library.program import LoadedTool
from gptstudio.runtime.bodies.http import addressed_daemon
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.inputs import json_object
from gptstudio.runtime.outcome import NotStartedError
from gptstudio.runtime.questions.approval import approve

_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")


async def call_operation(context: CallContext) -> None:
    tool = context.tool
    operation = await asyncio.to_thread(_usable_operation, tool)
    try:
        if (arguments := json_object(context.input.strip() or "{}")) is None and operation.inputs:
            raise ValueError("the input must be a JSON object")
        request = request_for(operation, arguments or {})
    except ValueError as error:
        raise NotStartedError(f"{tool.title}: {error}") from None
    if operation.method not in _SAFE_METHODS:
        await approve(context, tool.title, request.described())
    secrets = await secrets_for(context, tool.title, operation, is_authorized=request.has_header(AUTHORIZATION))
    if daemon := await addressed_daemon(context):
        request = request.at(daemon.address)
        secrets.append(Secret("header", "X-GPTScript-Daemon-Token", {"GPTSCRIPT_DAEMON_TOKEN": daemon.token}))
    with daemon.serving() if daemon else nullcontext():
        await send(context, request._replace(secrets=(*request.secrets, *secrets)))


def _usable_operation(tool: LoadedTool) -> Operation:
    if not (operation := operation_of(tool)):
        cause = "'#!sys.openapi' is gptscript's own notation and cannot run; name the OpenAPI document under Tools"
        raise NotStartedError(str(tool.body_problem(cause)))
    if operation.fault:
        raise NotStartedError(str(operation.fault.problem))
    if cause := operation.server_fault:
        raise NotStartedError(str(tool.problem(f"'{tool.title}' cannot be sent: {cause}")))
    return operation
