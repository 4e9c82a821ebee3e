"""A body that is an address: `#!https://…`, or `#!http://NAME.daemon.gptscript.local/…` for a daemon."""

import re
from collections.abc import Iterator
from urllib.parse import quote, urlsplit

from gptstudio.library.program import LoadedTool
from gptstudio.runtime.bodies.daemon import post_input, start_daemon
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.daemons import Daemon
from gptstudio.runtime.needs import Need, Setup, variable_needs
from gptstudio.runtime.outcome import NotStartedError
from gptstudio.runtime.processes.interpreter import expand, variables_in
from gptstudio.runtime.variables import to_bytes


async def run(context: CallContext) -> None:
    variables = context.body_variables()
    address = expand(context.tool.tool.body.command, variables, lambda value: quote(to_bytes(value), safe=":"))
    if _steps_in(address) > _steps_in(context.tool.tool.body.command):
        raise NotStartedError(f"a value of '.' or '..' would lead '{context.tool.title}' to another path")
    if daemon := await addressed_daemon(context):
        address = daemon.address + urlsplit(address)._replace(scheme="", netloc="").geturl()
    await post_input(context, address, variables, daemon)


def _steps_in(address: str) -> int:
    return sum(segment in (".", "..") for segment in re.split("[?#]", address)[0].split("/"))


def needs(tool: LoadedTool, setup: Setup) -> Iterator[Need]:
    host = re.split(r"[/?#]", tool.tool.body.command.partition("://")[2])[0]
    return variable_needs(tool, variables_in(host), setup.variables.all())


async def addressed_daemon(context: CallContext) -> Daemon | None:
    tool = context.tool
    if not (name := tool.daemon_name()):
        return None
    if not (daemon := tool.daemon()):
        cause = f"no daemon named '{name}' is among this tool's references; add 'Tools: {name}'"
        raise NotStartedError(str(tool.body_problem(cause)))
    return await start_daemon(context, daemon)
