"""The kinds of tool beyond the bodies of the .gpt format. Each is a package here, with its record in `KIND`."""

from importlib import import_module

from gptstudio.library.sources import Sources
from gptstudio.runtime.kind import Kind

_PACKAGES = (
    "builtins",
    "mcp",
    "openapi",
    "prompts",
)
KINDS: list[Kind] = [import_module(f"{__name__}.{name}").KIND for name in _PACKAGES]
SOURCES = Sources(KINDS)
