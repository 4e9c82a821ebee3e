"""Preparing what a tool needs before it can run: fetched references, Python or Node packages, or a Go build."""

import re
from collections.abc import Mapping
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from gptstudio.library.program import LoadedTool
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.processes.launch import GO_PROGRAM, Prepared

if TYPE_CHECKING:
    from gptstudio.runtime.preparation.installer import Packages

# Each is a module with a `prepare` and a `packages_of`, imported only when a tool needs it.
_LANGUAGES = {"python": "python", "python3": "python", "node": "node", "npm": "node", "npx": "node", GO_PROGRAM: "go"}


async def prepare(context: CallContext, tool: LoadedTool, variables: Mapping[str, str]) -> Prepared:
    """Install or build what the interpreter of `tool` needs, on behalf of a call."""
    if not (language := _language_of(tool)):
        return Prepared()
    from gptstudio.runtime.preparation.installer import Installer

    prepared: Prepared = await language.prepare(Installer(context, tool, variables))
    if context.sandbox and prepared.folders:  # A Python that uv has provided lies there.
        return prepared._replace(folders=(*prepared.folders, context.sandbox.home_for(tool.file.path)))
    return prepared


def packages_of(tool: LoadedTool, variables: Mapping[str, str]) -> "Packages | None":
    """What `prepare` would see to, if anything. This only reads files, and raises `FileError` if it cannot."""
    language = _language_of(tool)
    return language.packages_of(tool, variables) if language else None


def _language_of(tool: LoadedTool) -> ModuleType | None:
    language = _LANGUAGES.get(re.sub(r"^python3\.\d+$", "python3", tool.tool.body.interpreter))
    return import_module(f"{__name__}.{language}") if language else None
