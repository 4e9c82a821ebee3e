"""The built-in `sys.` tools."""

from collections.abc import Mapping

from gptstudio.runtime.builtins import files, network, system
from gptstudio.runtime.builtins.definition import Surroundings, ToolDefinition
from gptstudio.runtime.calls import OpenCall
from gptstudio.runtime.scope import Scope


def registry() -> list[ToolDefinition]:
    """Every built-in, in the order of their names."""
    members = (member for module in (files, network, system) for member in vars(module).values())
    return sorted((member for member in members if isinstance(member, ToolDefinition)), key=lambda tool: tool.name)


async def run_builtin(name: str, input_: str, variables: Mapping[str, str], call: OpenCall, scope: Scope) -> None:
    definition = next(definition for definition in registry() if definition.name == name)
    call.give(await definition.function(input_, Surroundings(scope.request.folder, variables, call, scope.user)))
