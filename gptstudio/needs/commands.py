"""The needs of a body: its program, its packages, and the variables that its first line cannot do without."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from gptstudio.kinds import SOURCES
from gptstudio.kinds.mcp.block import read_server
from gptstudio.language.body import BodyKind
from gptstudio.language.variables import spellings
from gptstudio.library.program import LoadedTool
from gptstudio.needs.need import Kind, Need, Remedy
from gptstudio.runtime.preparation import packages_of
from gptstudio.runtime.processes.interpreter import installed_program, program_name, program_variables, variables_in

_NODE = "Node.js from nodejs.org"
_PYTHON = "Python from python.org"
_MAKERS = {
    "git": "Git from git-scm.com",
    "uvx": "uv from astral.sh",
    "go": "Go from go.dev",
    **dict.fromkeys(("node", "npm", "npx"), _NODE),
    **dict.fromkeys(("python", "python3"), _PYTHON),
}
_BY_A_RUN = "A run does this first, once you agree."


def body_needs(tool: LoadedTool, variables: Mapping[str, str], folder: Path) -> Iterator[Need]:
    """What a tool's body needs. A list of packages that cannot be read raises `FileError`."""
    body = tool.tool.body
    if body.kind is BodyKind.HTTP:
        host = re.split(r"[/?#]", body.command.partition("://")[2])[0]
        yield from _variable_needs(tool, variables_in(host), variables)
    elif body.kind in (BodyKind.COMMAND, BodyKind.DAEMON):
        yield from _command_needs(tool, {**variables, "GPTSCRIPT_TOOL_DIR": str(tool.folder)}, folder)
    elif body.kind is BodyKind.MCP and not SOURCES.check_body(tool.tool):
        settings = read_server(body)
        yield from _variable_needs(tool, settings.variables, variables)
        if settings.command and "${" not in settings.command[0]:
            yield program_need(tool, settings.command[0], {**variables, **dict(settings.env)}, folder)


def program_need(tool: LoadedTool, name: str, variables: Mapping[str, str], folder: Path) -> Need:
    if "/" in name:
        advice = "No program that can be started is at that path. Put one there, or change the tool's #! line."
    else:
        advice = f"Install {_MAKERS.get(name, name)}, and see that its folder is on PATH."
    return Need(Kind.PROGRAM, name, bool(installed_program(name, variables, folder)), Remedy.USER, tool.ref, advice)


def _command_needs(tool: LoadedTool, variables: Mapping[str, str], folder: Path) -> Iterator[Need]:
    line = tool.tool.body.command
    yield from _variable_needs(tool, parts := program_variables(line), variables)
    packages = packages_of(tool, variables)
    is_known = all(variables.get(part) and part not in _arguments_of(tool) for part in parts)
    if is_known and not (packages and packages.gives_interpreter) and (name := program_name(line, variables)):
        yield program_need(tool, name, variables, folder)
    if packages:
        yield from (program_need(tool, name, variables, folder) for name in packages.programs)
        kind, name = (Kind.PACKAGES, packages.title) if packages.title else (Kind.PROGRAM, tool.tool.body.interpreter)
        yield Need(kind, name, packages.is_ready, Remedy.PREPARE, tool.ref, _BY_A_RUN, packages.place)


def _variable_needs(tool: LoadedTool, names: list[str], variables: Mapping[str, str]) -> Iterator[Need]:
    """What a credential will set is not known before it runs, so a tool that has one is taken to get them all."""
    for name in names:
        if not (name.startswith("GPTSCRIPT_") or name in _arguments_of(tool) or tool.credentials()):
            advice = "Set it in the environment, or among the registry's saved variables."
            yield Need(Kind.VARIABLE, name, bool(variables.get(name)), Remedy.REGISTRY_SETTINGS, tool.ref, advice)


def _arguments_of(tool: LoadedTool) -> set[str]:
    return {name for parameter in tool.tool.parameters for name in spellings(parameter.name)}
