"""The kinds of tool beyond the bodies of the .gpt format. To add one, name it in `KINDS`."""

from gptstudio.kinds import builtins, mcp, openapi, prompts
from gptstudio.library.sources import Sources
from gptstudio.runtime.kind import Kind

KINDS: list[Kind] = [
    builtins.Builtins(),
    mcp.Mcp(),
    openapi.OpenApi(),
    prompts.Prompts(),
]
SOURCES = Sources(KINDS)
