"""GPT Studio: write and run GPTScript tools.

Only the names in `__all__` are public. The packages below this one may change in any release.
"""

from importlib import import_module

from gptstudio.version import __version__

TYPE_CHECKING = False  # Importing `typing` for this would slow every command.
if TYPE_CHECKING:
    from gptstudio.api import (
        ParsedFile,
        ParsedTool,
        RunResult,
        ToolDefinition,
        ToolError,
        generate_schema,
        parse_file,
        registry,
        run_tool,
    )

__all__ = [
    "ParsedFile",
    "ParsedTool",
    "RunResult",
    "ToolDefinition",
    "ToolError",
    "__version__",
    "generate_schema",
    "parse_file",
    "registry",
    "run_tool",
]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.api"), name)
