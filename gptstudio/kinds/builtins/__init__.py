"""The built-in `sys.` tools."""

from gptstudio.kinds.builtins import chat, datasets, files, network, system, workspace
from gptstudio.kinds.builtins.definition import Builtin

_MODULES = (chat, datasets, files, network, system, workspace)
_MEMBERS = (member for module in _MODULES for member in vars(module).values())
BUILTINS = {tool.name: tool for tool in sorted((m for m in _MEMBERS if isinstance(m, Builtin)), key=lambda m: m.name)}
"""Every built-in, in the order of their names."""
