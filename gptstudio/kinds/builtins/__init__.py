"""The built-in `sys.` tools."""

from collections.abc import Collection
from contextlib import AbstractAsyncContextManager, nullcontext
from functools import cache
from typing import TYPE_CHECKING

from gptstudio.language.body import BodyKind
from gptstudio.language.document import Tool
from gptstudio.runtime.kind import BodyIcon, Kind

if TYPE_CHECKING:
    from gptstudio.kinds.builtins.definition import Builtin
    from gptstudio.library.program import LoadedTool
    from gptstudio.runtime.call import CallContext

# Each reads a file and writes it back, which two prompts must not do at once.
_REWRITING = ("sys.edit_file", "sys.write", "sys.append")


class Builtins(Kind):
    bodies = (BodyIcon(BodyKind.BUILTIN, "built-in", "amber"),)

    def named(self, name: str) -> Tool | None:
        return builtin_tools().get(name.removesuffix("?")) if name.startswith("sys.") else None

    def names(self) -> Collection[str]:
        return all_builtins()

    async def run(self, context: "CallContext") -> None:
        context.output.give(await all_builtins()[context.tool.title].run(context.arguments(), context))

    def is_outside(self, tool: "LoadedTool") -> bool:
        return tool.title.startswith(("sys.http.", "sys.download"))

    async def review(self, context: "CallContext") -> str | None:
        return await all_builtins()[context.tool.title].review(context.arguments(), context)

    def lock(self, context: "CallContext") -> AbstractAsyncContextManager[object]:
        return context.run.file_turn if context.tool.title in _REWRITING else nullcontext()


@cache
def all_builtins() -> dict[str, "Builtin"]:
    """Every built-in, in the order of their names."""
    from gptstudio.kinds.builtins import chat, datasets, files, network, system, workspace
    from gptstudio.kinds.builtins.definition import Builtin

    members = (each for module in (chat, datasets, files, network, system, workspace) for each in vars(module).values())
    return dict(sorted((each.name, each) for each in members if isinstance(each, Builtin)))


@cache
def builtin_tools() -> dict[str, Tool]:
    return {name: builtin.as_tool() for name, builtin in all_builtins().items()}


KIND = Builtins()
