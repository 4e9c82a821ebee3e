"""A body that is a command: an interpreter line, and perhaps a script."""

from gptstudio.language.directives import Directive
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.outcome import check_exit
from gptstudio.runtime.preparation import prepare
from gptstudio.runtime.processes.launch import launch_of, with_true_lines
from gptstudio.runtime.processes.process import run_process
from gptstudio.runtime.variables import to_bytes


async def run(context: CallContext) -> None:
    tool = context.tool
    variables = context.variables.for_body(tool, context.input, context.context_text)
    prepared = await prepare(context, tool, context.variables.all())
    stdin = to_bytes(context.input) if tool.tool.has(Directive.STDIN) else b""
    async with context.sdk.admitted(context, tool, context.variables, context.secrets) as addresses:
        with (
            launch_of(tool, {**variables, **addresses}, prepared, context.folder) as launch,
            with_true_lines(tool, launch, context.output.write) as write,
        ):
            check_exit(await run_process(launch, write, stdin, context.user.terminal))
