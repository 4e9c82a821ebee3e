"""A body that is a command: an interpreter line, and perhaps a script."""

import re
from collections.abc import Iterator, Mapping

from gptstudio.language.directives import Directive
from gptstudio.library.program import LoadedTool
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.needs import Need, NeedKind, Remedy, Setup, is_argument, program_need, variable_needs
from gptstudio.runtime.outcome import check_exit
from gptstudio.runtime.preparation import packages_of, prepare
from gptstudio.runtime.processes.interpreter import program_name, program_variables
from gptstudio.runtime.processes.launch import launch_of, with_true_lines
from gptstudio.runtime.processes.process import run_process
from gptstudio.runtime.variables import to_bytes

_GPTSCRIPT = "GPTSCRIPT_BIN"
_STARTS_GPTSCRIPT = r'(?m)^(#!|exec )?"?\$(GPTSCRIPT_BIN\b|\{GPTSCRIPT_BIN\})'
_GET_GPTSCRIPT = "Install gptscript ('pip install gptscript'), and put it on PATH or name it in Settings."


async def run(context: CallContext) -> None:
    tool = context.tool
    variables = context.body_variables()
    prepared = await prepare(context, tool, context.variables.all())
    stdin = to_bytes(context.input) if tool.tool.has(Directive.STDIN) else b""
    async with context.sdk.admitted(context, tool, context.variables, context.secrets) as addresses:
        with (
            launch_of(tool, {**variables, **addresses}, prepared, context.folder) as launch,
            with_true_lines(tool, launch, context.output.write) as write,
        ):
            _warn_of_packed_values(context, variables, launch.variables)
            code = await run_process(launch, write, stdin, context.user.terminal)
    if code and _GPTSCRIPT in tool.tool.body.text and not variables.get(_GPTSCRIPT):
        context.output.note(f"'{tool.title}' uses {_GPTSCRIPT}, which is not set. {_GET_GPTSCRIPT}")
    check_exit(code)


def _warn_of_packed_values(context: CallContext, given: Mapping[str, str], sent: Mapping[str, str]) -> None:
    """An SDK unpacks a value that was too long for the platform. A script that expands `$NAME` gets the envelope."""
    body = context.tool.tool.body.text
    for name, value in sent.items():
        is_packed = value.startswith('{"_gz":') and value != given.get(name)
        if is_packed and "_gz" not in body and re.search(rf"\$\{{?{re.escape(name)}\b", body):
            remedy = "With 'Stdin: true', the whole input is on standard input."
            context.output.warn(f'${name} is too long for a variable, so it holds {{"_gz": …}}. {remedy}')


def needs(tool: LoadedTool, setup: Setup) -> Iterator[Need]:
    """A daemon needs the same. A list of packages that cannot be read raises `FileError`."""
    line, folder = tool.tool.body.command, setup.request.folder
    variables = setup.variables.for_body(tool, "")
    yield from variable_needs(tool, parts := program_variables(line), variables)
    if re.search(_STARTS_GPTSCRIPT, tool.tool.body.text):
        is_found = bool(variables.get(_GPTSCRIPT) or setup.config.gptscript_program())
        yield Need(NeedKind.PROGRAM, "gptscript", is_found, Remedy.USER, tool.ref, _GET_GPTSCRIPT)
    packages = packages_of(tool, variables)
    is_known = all(variables.get(part) and not is_argument(tool, part) for part in parts)
    if is_known and not (packages and packages.gives_interpreter) and (name := program_name(line, variables)):
        yield program_need(tool, name, variables, folder)
    if packages:
        yield from (program_need(tool, name, variables, folder) for name in packages.programs)
        kind = NeedKind.PACKAGES if packages.title else NeedKind.PROGRAM
        name, advice = packages.title or tool.tool.body.interpreter, "A run does this first, once you agree."
        yield Need(kind, name, packages.is_ready, Remedy.PREPARE, tool.ref, advice, packages.place, _install)


async def _install(context: CallContext, tool: LoadedTool) -> None:
    await prepare(context, tool, context.variables.for_tool(tool).all())
